"""Loads and shuts down the skills under test, through ovos-core's skill manager."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from ovos_bus_client.message import Message

from pytest_thalovant._engine_cache import cache_in
from pytest_thalovant._errors import SetupError, SkillError
from pytest_thalovant._voice.settings_watcher import SettingsWatcher
from pytest_thalovant._voice.skills import load_failure
from pytest_thalovant._voice.trained_models import training_once
from pytest_thalovant._voice.turn_runner import TurnRunner
from pytest_thalovant.rig import upstream
from thalovant_skillkit._runtime.languages import same_language


class LiveSkills(Mapping[str, Any]):
    """The skills by id. The manager replaces one that is deactivated and activated again."""

    def __init__(self, manager: Any, classes: Mapping[str, Any]) -> None:
        self._loaders = manager.plugin_skills
        self._ids = list(classes)

    def __getitem__(self, skill_id: str) -> Any:
        if (skill := getattr(self._loaders.get(skill_id), "instance", None)) is None:
            raise KeyError(skill_id)
        return skill

    def __iter__(self) -> Iterator[str]:
        return (skill_id for skill_id in self._ids if skill_id in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)


@contextmanager
def skills_loaded(
    runner: TurnRunner, classes: Mapping[str, Any], padatious: Any, model_cache: Path | None
) -> Iterator[LiveSkills]:
    __tracebackhide__ = True
    bus = runner.bus
    with ExitStack() as cleanup:
        cleanup.enter_context(upstream.templates_reused(cache_in(model_cache)))
        cleanup.enter_context(upstream.samples_reused(cache_in(model_cache)))
        watcher = functools.partial(SettingsWatcher, bus.courier, classes)
        manager = cleanup.enter_context(upstream.skill_manager(bus, dict(classes), watcher))
        skills = LiveSkills(manager, classes)
        cleanup.callback(shut_down, runner, manager, skills)
        cleanup.callback(upstream.stop_training, padatious)
        with training_once(padatious, model_cache):
            title = f"loading {', '.join(classes)}"
            work = runner.run_aside(title, functools.partial(upstream.load_skills, manager))
            require_loaded(runner, manager, classes, skills, work.error)

        def announce_ready() -> None:
            bus.inject(Message("mycroft.skills.train"))
            bus.inject(Message("mycroft.skills.initialized"))
            manager.status.set_ready()
            bus.inject(Message("mycroft.ready"))

        with runner.settler.starting_up():
            runner.run_aside("starting up", announce_ready)
        yield skills


def require_loaded(
    runner: TurnRunner,
    manager: Any,
    classes: Mapping[str, Any],
    skills: LiveSkills,
    fatal: BaseException | None,
) -> None:
    __tracebackhide__ = True
    missing = [skill_id for skill_id in classes if skill_id not in skills]
    for skill_id in missing:
        if skill_id in manager.blacklist:
            raise SetupError(
                f"{skill_id!r} is in skills.blacklisted_skills, so the core does not load it: add "
                'ovos(config={"skills": {"blacklisted_skills": []}})'
            )
        requirements = getattr(classes[skill_id], "runtime_requirements", None)
        if fatal and requirements is not None and not hasattr(requirements, "network_before_load"):
            raise SkillError(
                f"the skill {skill_id!r} ends this core's skill manager, so that a device loads no "
                f"more skills: the core reads runtime_requirements on the class, and got "
                f"{requirements!r}. Make it a @classproperty that gives RuntimeRequirements.",
                [fatal],
            )
    if missing or fatal:
        errors = [caught.error for caught in runner.watch.take()]
        raised = [error for error in errors if error.__traceback__]
        skill_id = (missing or list(classes))[0]
        cause = fatal or next(iter(raised or errors), None) or RuntimeError("see the captured log")
        raise load_failure(skill_id, classes[skill_id], cause, runner.watch)


def shut_down(runner: TurnRunner, manager: Any, skills: LiveSkills) -> None:
    __tracebackhide__ = True
    runner.close()
    runner.watch.ignore_repeats()
    runner.bus.courier.when_quiet = lambda: None
    try:
        for skill_id, skill in reversed(list(skills.items())):
            end = functools.partial(upstream.shut_down, skill)
            if error := runner.run_aside(f"shutting down {skill_id}", end).error:
                runner.watch.add(error)
    finally:
        runner.cancel_timers()
        runner.watch.end_leftover_threads()


def require_resources(skills: Mapping[str, Any], langs: Sequence[str]) -> None:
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
