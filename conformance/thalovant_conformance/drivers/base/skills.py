"""Loads real ovos-workshop skills onto a bench."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pytest_thalovant.rig import upstream

from .driver import Driver


def write_files(folder: Path, files: Mapping[str, str | bytes]) -> Path:
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def load(
    bench: Driver,
    skill_class: type,
    *,
    skill_id: str | None = None,
    files: Mapping[str, str | bytes] | None = None,
    **options: Any,
) -> Any:
    """Construct a skill, and shut it down when the test ends.

    `files` are its resources, by path under `locale/`. Without them, a skill that ships its own
    keeps those.
    """
    skill_id = skill_id or f"{bench.fresh('skill')}.test"
    if files is not None:
        folder = bench.folder / bench.fresh("resources")
        (folder / "locale" / "en-US").mkdir(parents=True)
        write_files(folder / "locale", files)
        options["resources_dir"] = str(folder)
    skill = bench.result_of(lambda: skill_class(bus=bench.bus, skill_id=skill_id, **options))
    bench.cleanup.callback(upstream.shut_down, skill)
    return skill


def id_of(actor: Any) -> Any:
    """An actor's or a real skill's id. Anything else stands for itself."""
    return getattr(actor, "id", None) or getattr(actor, "skill_id", None) or actor
