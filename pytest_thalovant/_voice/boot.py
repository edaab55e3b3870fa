"""Boots a voice: a core, a scheduler, a silent speaker and the skills under test."""

from __future__ import annotations

import functools
import gc
import itertools
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from ovos_bus_client.message import Message
from ovos_bus_client.session import SessionManager
from ovos_config import Configuration
from ovos_config.locations import get_xdg_data_save_path

from pytest_thalovant._errors import SetupError, SkillError
from pytest_thalovant._options import Options
from pytest_thalovant._voice import pipeline
from pytest_thalovant._voice import skills as _skills
from pytest_thalovant._voice import transformers as _transformers
from pytest_thalovant._voice.clock import Clock
from pytest_thalovant._voice.routing import Router
from pytest_thalovant._voice.trained_models import training_once
from pytest_thalovant._voice.transcript import Transcript
from pytest_thalovant._voice.turn_runner import TurnRunner
from pytest_thalovant._voice.voice import Voice
from pytest_thalovant._watching.watch import Watch, watching
from pytest_thalovant._wording import near_misses
from pytest_thalovant.rig import (
    BootedCore,
    Work,
    booted,
    captured,
    current_work,
    merged,
    napping,
    sandbox,
    upstream,
    user_layers,
    virtual_clock,
)
from thalovant_skillkit._runtime.languages import same_language

# Leaves a started turn that speaks without end time to be interrupted.
_BACKGROUND_SPEECH_SECONDS = 0.1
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
    classes = _skills.resolve(options.skills, options.root, cleanup)
    for skill_type in classes.values():
        watch.watch_class(skill_type)
    langs = _languages(options)
    stages = pipeline.stages_for(options.pipeline, classes.values())
    transformers = _transformers.choose(options.transformers, watch)
    for skill_id, settings in _settings_by_skill(options.settings, list(classes)).items():
        try:
            upstream.write_settings(skill_id, settings)
        except TypeError as error:
            raise SetupError(f"settings are saved as JSON: {error}") from None

    config = merged(transformers.config, options.config)
    config |= {"lang": langs[0], "secondary_langs": langs[1:]}
    stack = cleanup.enter_context(
        booted(
            stages, config=config, plugins=transformers.plugins, only=_transformers.enabled(config)
        )
    )
    live = [*_transformers.loaded(stack.service).values(), *stack.pipelines.values()]
    cleanup.callback(_clear_method_caches, [*map(type, live), *classes.values()])
    cleanup.enter_context(user_layers())
    cleanup.enter_context(upstream.skill_apis_on(stack.bus))
    watch.recorders.append(stack.bus.recorder)
    transformers.require_loaded(stack.service, watch)

    store = Path(get_xdg_data_save_path(), "schedule.json")
    store.parent.mkdir(parents=True, exist_ok=True)
    clock = cleanup.enter_context(virtual_clock(stack.bus, store, ticking=True))
    naps = cleanup.enter_context(napping(clock.source))
    packages = {skill_type.__module__.partition(".")[0] for skill_type in classes.values()}
    clock.source.reach(m for n, m in list(sys.modules.items()) if n.partition(".")[0] in packages)
    router = Router(stack.service, classes)
    runner = TurnRunner(
        stack.bus, router, Configuration()["intents"]["pipeline"], watch, naps, options
    )
    watch.transcripts.append(Transcript(runner))
    cleanup.enter_context(_instant_speech(runner))

    skills: dict[str, Any] = {}
    cleanup.callback(_shut_down, runner, skills)
    cleanup.callback(upstream.stop_training, stack.pipelines.get(pipeline.PADATIOUS))
    _load(runner, stack, classes, skills, options.model_cache)
    _require_resources(skills, langs)
    watch.skills |= skills
    if not watch.allow_errors:
        watch.check()
    return Voice(runner, skills, langs, Clock(runner, clock))


def _clear_method_caches(types: Iterable[Any]) -> None:
    """An `lru_cache` on a method keeps its instance, and through the bus the whole stack."""
    for owner in types:
        for base in getattr(owner, "__mro__", ()):
            for member in vars(base).values():
                if hasattr(type(member), "cache_clear"):
                    member.cache_clear()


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


def _load(
    runner: TurnRunner,
    stack: BootedCore,
    classes: Mapping[str, Any],
    skills: dict[str, Any],
    model_cache: Path | None,
) -> None:
    __tracebackhide__ = True
    with training_once(stack.pipelines.get(pipeline.PADATIOUS), model_cache):
        for skill_id, skill_type in classes.items():
            work = _run(
                runner,
                f"loading {skill_id}",
                functools.partial(skill_type, bus=stack.bus, skill_id=skill_id),
            )
            if work.error:
                runner.watch.take()
                raise _skills.load_failure(skill_id, skill_type, work.error, runner.watch)
            skills[skill_id] = work.result

    def announce_ready() -> None:
        for topic in ("mycroft.skills.train", "mycroft.skills.initialized", "mycroft.ready"):
            stack.bus.inject(Message(topic))

    _run(runner, "starting up", announce_ready)


def _run(runner: TurnRunner, title: str, action: Any) -> Work:
    """Run skill code that is no turn. The threads that it starts are not waited for."""
    __tracebackhide__ = True
    timeout = runner.load_timeout
    work = Work(action, name=title)
    runner.other_works.append(work)
    if not runner.settler.settle([work], timeout, linger=0):
        stuck = runner.settler.where_stuck([work])
        raise SkillError(f"{title} timed out after {timeout:g} s\n{stuck}")
    return work


def _shut_down(runner: TurnRunner, skills: dict[str, Any]) -> None:
    __tracebackhide__ = True
    runner.close()
    try:
        for skill_id, skill in reversed(skills.items()):
            work = _run(
                runner, f"shutting down {skill_id}", functools.partial(upstream.shut_down, skill)
            )
            if work.error:
                runner.watch.add(work.error)
    finally:
        runner.cancel_timers()
        runner.watch.end_leftover_threads()


@contextmanager
def _instant_speech(runner: TurnRunner) -> Iterator[None]:
    """Stand in for the audio service: every sentence is over as soon as it has begun."""

    def speak(message: Message) -> None:
        for edge in ("start", "end"):
            runner.bus.inject(message.forward(f"recognizer_loop:audio_output_{edge}"))

    def wait_while_speaking(timeout: float = 15, session: Any = None) -> None:
        (session or SessionManager.get()).is_speaking = False
        if current_work() in runner.claimed():
            time.sleep(_BACKGROUND_SPEECH_SECONDS)

    for topic in captured.SPEECH:
        runner.bus.on(topic, speak)
    with upstream.waiting_for_speech_with(wait_while_speaking):
        yield
