"""What a test's options come to, wherever the stack is to run."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from pytest_thalovant import _notices
from pytest_thalovant._errors import SetupError
from pytest_thalovant._options import Options
from pytest_thalovant._project.limits import refuse_huge_templates
from pytest_thalovant._voice import own_engines, pipeline, skills
from pytest_thalovant._voice.transformers import Chosen, choose
from pytest_thalovant._watching.watch import Watch
from pytest_thalovant._wording import near_misses
from pytest_thalovant.rig import merged, process_zone


@dataclass(frozen=True)
class Plan:
    #: The skills, and their settings, by id.
    classes: dict[str, Any]
    settings: dict[str, Any]
    langs: list[str]
    stages: list[str]
    #: Why each stage of a device that is not among them is not.
    left_out: Mapping[str, str]
    transformers: Chosen
    config: dict[str, Any]


def plan_of(cleanup: ExitStack, watch: Watch, options: Options) -> Plan:
    """Imports the skills. The process has the device's zone until `cleanup` closes."""
    __tracebackhide__ = True
    cleanup.enter_context(process_zone(options.config, options.host_zone))
    classes = skills.resolve(options.skills, options.root, cleanup)
    for skill_type in classes.values():
        watch.watch_class(skill_type)
    langs = languages(options)
    refuse_huge_templates(classes, langs, options.root)
    names, engines = own_engines.resolve(options.pipeline, options.root, cleanup)
    chosen = pipeline.choose(names, classes.values(), options.config, engines)
    _notices.pending.extend(chosen.notices)
    transformers = choose(options.transformers, watch, engines=engines)
    settings = _settings_by_skill(options.settings, list(classes))
    try:
        json.dumps(settings)
    except TypeError as error:
        raise SetupError(f"settings are saved as JSON: {error}") from None
    config = merged(merged(transformers.config, options.config), chosen.config)
    config |= {"lang": langs[0], "secondary_langs": langs[1:]}
    # A connection of the skill's own could not be followed, and in process would find no bus.
    config = merged(config, {"websocket": {"shared_connection": True}})
    return Plan(classes, settings, langs, chosen.stages, chosen.left_out, transformers, config)


def languages(options: Options) -> list[str]:
    __tracebackhide__ = True
    import langcodes

    configured = [options.config.get("lang", "en-US"), *options.config.get("secondary_langs", ())]
    langs = []
    for lang in options.langs or configured:
        if not langcodes.tag_is_valid(lang):
            raise SetupError(f"{lang!r} is not a language tag: write one like 'en-US' or 'de-DE'")
        langs.append(langcodes.standardize_tag(lang))
    return list(dict.fromkeys(langs))


def _settings_by_skill(settings: Mapping[str, Any], ids: Sequence[str]) -> dict[str, Any]:
    __tracebackhide__ = True
    by_skill = {name: value for name, value in settings.items() if name in ids}
    plain = {name: value for name, value in settings.items() if name not in ids}
    if plain and len(ids) != 1:
        name = next(iter(plain))
        raise SetupError(
            f"with {len(ids)} skills loaded, settings are keyed by skill id, and {name!r} is not "
            f"one. {near_misses(name, ids, noun='skills')}"
        )
    return merged({ids[0]: plain}, by_skill) if plain else by_skill
