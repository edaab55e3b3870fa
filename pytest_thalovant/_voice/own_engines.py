"""The pipeline plugins that a test gives by class or by checkout. They are code under test."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from pytest_thalovant._errors import SetupError
from pytest_thalovant._voice.skills import from_checkout
from pytest_thalovant.rig import PIPELINE_GROUP, upstream
from thalovant_skillkit._tools.discovery import Checkout, Skill


def resolve(
    wanted: Sequence[Any] | None, root: Path, cleanup: ExitStack
) -> tuple[list[str] | None, dict[str, type]]:
    """`wanted` with an id in the place of each class and checkout, and the classes by id."""
    __tracebackhide__ = True
    if wanted is None:
        return None, {}
    names: list[str] = []
    classes: dict[str, type] = {}
    for one in wanted:
        if isinstance(one, str) and not (one.startswith((".", "~")) or "/" in one or os.sep in one):
            names.append(one)
            continue
        if not upstream.has_pipeline_plugins():
            raise SetupError("this ovos-core has no pipeline plugins: they need ovos-core>=2")
        if isinstance(one, type):
            found = {_id_of(one, root): one}
        else:
            found = from_checkout(_declared_in(root / Path(one).expanduser()), root, cleanup)
        for plugin_id, plugin in found.items():
            if not callable(getattr(plugin, "match", None)):
                raise SetupError(f"pipeline takes a subclass of PipelinePlugin, not {plugin!r}")
            if classes.setdefault(plugin_id, plugin) is not plugin:
                raise SetupError(f"two pipeline plugins are called {plugin_id!r}: rename one")
        names += found
    # Beside its own stage ids, a plugin only says where their code is.
    staged = {upstream.plugin_of_stage(name) for name in names if name not in classes}
    return [name for name in dict.fromkeys(names) if name not in staged & classes.keys()], classes


def has_tiers(plugin: type) -> bool:
    from ovos_plugin_manager.templates.pipeline import ConfidenceMatcherPipeline

    return issubclass(plugin, ConfidenceMatcherPipeline)


def _declared_in(folder: Path) -> list[Skill]:
    __tracebackhide__ = True
    if not folder.is_dir():
        raise SetupError(f"{folder} is not a folder: give that of the pipeline plugin's repository")
    checkout = Checkout(folder, groups=(PIPELINE_GROUP,))
    if checkout.packaging.errors:
        raise SetupError(str(checkout.packaging.errors[0]))
    plugins = [one for one in checkout.skills if one.entry_point and one.class_name]
    if checkout.dangling or not plugins:
        raise SetupError(
            f"{checkout.root} declares no pipeline plugin that it holds: in pyproject.toml, under "
            f'[project.entry-points."{PIPELINE_GROUP}"], write "plugin-id" = "package:Class"'
        )
    return plugins


def _id_of(plugin: type, root: Path) -> str:
    """Its entry point's name, under which it is configured; or else one made of its own."""
    own = Checkout(root, groups=(PIPELINE_GROUP,)).entry_points.built
    declared = [(point.name, point.target) for point in own]
    declared += [(point.name, point.value) for point in upstream.scan_plugin_group(PIPELINE_GROUP)]
    for name, target in declared:
        parts = re.split(r"\s*[.:]\s*", target)
        if (parts[0], parts[-1]) == (plugin.__module__.partition(".")[0], plugin.__name__):
            return name
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", plugin.__name__).lower()
