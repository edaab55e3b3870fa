"""Boots a voice: a core, a scheduler, a silent speaker and the skills under test."""

from __future__ import annotations

import functools
import gc
import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from pytest_thalovant import _notices
from pytest_thalovant._errors import SetupError
from pytest_thalovant._options import Options
from pytest_thalovant._project.limits import refuse_huge_templates
from pytest_thalovant._voice import pipeline
from pytest_thalovant._voice import skills as _skills
from pytest_thalovant._voice import transformers as _transformers
from pytest_thalovant._voice.local_device import LocalDevice
from pytest_thalovant._voice.transcript import Transcript
from pytest_thalovant._voice.voice import Voice
from pytest_thalovant._watching.catching import watching
from pytest_thalovant._watching.watch import Watch
from pytest_thalovant._wording import near_misses
from pytest_thalovant.rig import (
    booted,
    merged,
    process_zone,
    sandbox,
    upstream,
)
from thalovant_skillkit._runtime.languages import same_language

# A finished stack is one big cycle, and Python would let dozens pile up before collecting them.
_COLLECT_EVERY = 10
_boots = itertools.count(1)


@contextmanager
def open_voice(options: Options, *, allow_errors: bool = False) -> Iterator[Voice]:
    """A voice with isolation of its own, for use outside a fixture. Leaving raises `SkillError`
    for errors that no turn has reported."""
    __tracebackhide__ = True
    with sandbox(), watching(allow_errors=allow_errors) as watch:
        with ExitStack() as cleanup:
            cleanup.callback(watch.end_leftover_threads)
            yield start_voice(cleanup, watch, options)
        watch.check()


def start_voice(cleanup: ExitStack, watch: Watch, options: Options) -> Voice:
    """Boot inside a sandbox. Closing `cleanup` shuts everything down."""
    __tracebackhide__ = True
    if next(_boots) % _COLLECT_EVERY == 0:
        gc.collect()
    cleanup.enter_context(process_zone(options.config, options.host_zone))
    classes = _skills.resolve(options.skills, options.root, cleanup)
    for skill_type in classes.values():
        watch.watch_class(skill_type)
    langs = _languages(options)
    refuse_huge_templates(classes, langs, options.root)
    chosen = pipeline.choose(options.pipeline, classes.values(), options.config)
    stages = chosen.stages
    _notices.pending.extend(chosen.notices)
    if pipeline.OCP in map(upstream.plugin_of_stage, stages):
        cleanup.enter_context(upstream.ocp_trained_on_demand())
    transformers = _transformers.choose(options.transformers, watch)
    for skill_id, settings in _settings_by_skill(options.settings, list(classes)).items():
        try:
            upstream.write_settings(skill_id, settings)
        except TypeError as error:
            raise SetupError(f"settings are saved as JSON: {error}") from None

    config = merged(merged(transformers.config, options.config), chosen.config)
    config |= {"lang": langs[0], "secondary_langs": langs[1:]}
    # A skill with a connection of its own would look for a real bus.
    config = merged(config, {"websocket": {"shared_connection": True}})
    only = _transformers.enabled(config)
    core = functools.partial(booted, stages, config=config, plugins=transformers.plugins, only=only)
    device = LocalDevice(cleanup, watch, options, classes, transformers, core)
    watch.transcripts.append(Transcript(device.runner, chosen.left_out))
    device.power_on()
    _require_resources(device.skills, langs)
    if not watch.allow_errors:
        watch.check()
    return Voice(device.runner, device.skills, langs, device)


def _languages(options: Options) -> list[str]:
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


def _require_resources(skills: Mapping[str, Any], langs: Sequence[str]) -> None:
    """A language that no skill has files for would just match nothing."""
    __tracebackhide__ = True
    import langcodes

    folders = (
        folder
        for skill in skills.values()
        for kind in ("locale", "vocab", "dialog")
        for folder in Path(skill.res_dir, kind).glob("*")
    )
    have = sorted({f.name for f in folders if f.is_dir() and langcodes.tag_is_valid(f.name)})
    for lang in langs if have else ():
        if not any(same_language(lang, other) for other in have):
            raise SetupError(
                f"no loaded skill has {lang} resources: add locale/{lang}, or choose among "
                f"{', '.join(have)} with @pytest.mark.ovos(langs=[...])"
            )
