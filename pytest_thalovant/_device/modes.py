"""Gives a test its voice on a device."""

from __future__ import annotations

import json
import logging
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from inspect import signature
from typing import Any, Protocol

import pytest
import websocket

from pytest_thalovant._device.attached import AttachedRunner
from pytest_thalovant._device.core import BOOT
from pytest_thalovant._device.parcels import pack_class
from pytest_thalovant._device.services import Launcher, Services
from pytest_thalovant._device.spawned import SpawnedRunner
from pytest_thalovant._errors import DeviceError, SetupError, SkillError
from pytest_thalovant._options import Options
from pytest_thalovant._voice import skills, transformers
from pytest_thalovant._voice.plan import Plan, languages, plan_of
from pytest_thalovant._voice.transcript import Transcript
from pytest_thalovant._voice.voice import Voice
from pytest_thalovant._watching.watch import Watch
from pytest_thalovant._wording import near_misses
from pytest_thalovant.rig import (
    OFFLINE_AND_SYNCHRONOUS,
    PIPELINE_GROUP,
    Process,
    ProcessError,
    Relay,
    fresh_ovos,
    merged,
    upstream,
)
from pytest_thalovant.rig.labelled import TestersClient
from thalovant_skillkit._tools.discovery import NoSkillError, find_skills

#: Fixtures that change pytest's own process, so that the test would not test what it says.
_LOCAL_FIXTURES = frozenset(
    [
        "monkeypatch",
        "mocker",
        "responses",
        "requests_mock",
        "httpx_mock",
        "respx_mock",
        "vcr",
        "freezer",
        "time_machine",
        "caplog",
        "isolated_xdg",
    ]
)
_LOG_LINES = 60
_TOLD = "see the error of {test}"


class Device(Protocol):
    def voice(self, test: pytest.Item, cleanup: ExitStack, watch: Watch, options: Options) -> Voice:
        """Closing `cleanup` leaves the device ready for the next test."""


@dataclass
class _LogEnd:
    """Follows the transcript under -vv."""

    process: Process

    def lines(self, *, with_messages: bool) -> Iterator[str]:
        if with_messages:
            yield f"the log of {self.process.name} ends"
            yield from (f"    {line}" for line in self.process.log.splitlines()[-_LOG_LINES:])


class Processes:
    def __init__(self, cleanup: ExitStack) -> None:
        self._services = Services(cleanup)
        #: The first test that each boot failed for. None stands for the bus.
        self._dead_boots: dict[str | None, str] = {}

    def voice(self, test: pytest.Item, cleanup: ExitStack, watch: Watch, options: Options) -> Voice:
        __tracebackhide__ = True
        _skip_if_local(test, options)
        plan = plan_of(cleanup, watch, options)
        job = _job(plan, options)
        boot = json.dumps([job, plan.config], sort_keys=True, default=repr)
        if first := self._dead_boots.get(None) or self._dead_boots.get(boot):
            pytest.skip(f"the processes do not start: {_TOLD.format(test=first)}")
        relay = self._services.relay()
        stages = [upstream.stage_id(stage) for stage in plan.stages]
        config = merged(
            merged(OFFLINE_AND_SYNCHRONOUS, {"intents": {"pipeline": stages}}), plan.config
        )
        config = merged(config, relay.config)
        stages = config["intents"]["pipeline"]
        try:
            json.dumps(config)
        except TypeError as error:
            raise SetupError(f"the configuration is saved as JSON: {error}") from None
        zone = {"TZ": os.environ["TZ"]}
        launcher = self._services.launcher(config, _plugin_modules(stages, job["only"]), zone)
        with self._failing_once(None, test):
            relay.wait_for_clients()
        cleanup.enter_context(fresh_ovos(config))
        bus = cleanup.enter_context(closing(TestersClient(relay.url, labelled=True)))
        runner = SpawnedRunner(
            bus, stages, watch, options, lambda what: _fault(relay, launcher, what)
        )
        for topic, data in options.replies.items():
            runner.stand_ins.reply_to(topic, data, None)
        cleanup.enter_context(launcher.core({**job, "seed": test.nodeid, "path": _import_path()}))
        watch.transcripts += [Transcript(runner, plan.left_out), _LogEnd(launcher.process)]
        with self._failing_once(boot, test):
            try:
                runner.await_boot(BOOT)
            except (SetupError, SkillError):
                print(launcher.process.log)
                raise
        cleanup.callback(runner.shut_down)
        if not watch.allow_errors:
            watch.check()
        return Voice(runner, dict.fromkeys(plan.classes), plan.langs, None)

    @contextmanager
    def _failing_once(self, boot: str | None, test: pytest.Item) -> Iterator[None]:
        __tracebackhide__ = True
        try:
            yield
        except (ProcessError, DeviceError) as error:
            self._dead_boots[boot] = test.nodeid
            raise DeviceError(str(error)) from None


class RunningDevice:
    def __init__(self, url: str) -> None:
        self._url = url
        self._lost_in: str | None = None

    def voice(self, test: pytest.Item, cleanup: ExitStack, watch: Watch, options: Options) -> Voice:
        __tracebackhide__ = True
        _skip_if_local(test, options)
        for name in ("settings", "config", "pipeline", "transformers", "host_zone", "replies"):
            if getattr(options, name) not in (None, {}):
                pytest.skip(f"the test needs ovos({name}=...), and a running device keeps its own")
        if self._lost_in:
            pytest.skip(f"the device is gone: {_TOLD.format(test=self._lost_in)}")
        wanted, langs = _skill_ids(options, cleanup), languages(options)
        try:
            websocket.create_connection(self._url, timeout=options.timeout).close()
        except (OSError, websocket.WebSocketException) as error:
            self._lost_in = test.nodeid
            raise DeviceError(f"cannot reach the device at {self._url}: {error}") from None
        cleanup.enter_context(fresh_ovos({"lang": langs[0], "secondary_langs": langs[1:]}))
        bus = cleanup.enter_context(closing(TestersClient(self._url, labelled=False)))
        runner = AttachedRunner(bus, self._url, watch, options)

        @cleanup.callback
        def leave() -> None:
            runner.leave()
            self._lost_in = test.nodeid if runner.broken else None

        runner.ask_for_skills()
        for skill_id in wanted:
            if skill_id not in runner.skill_ids:
                hint = near_misses(skill_id, runner.skill_ids, noun="skills")
                raise SetupError(f"the device has not loaded the skill {skill_id!r}. {hint}")
        watch.transcripts.append(Transcript(runner))
        return Voice(runner, dict.fromkeys(wanted), langs, None)


def _skip_if_local(test: pytest.Item, options: Options) -> None:
    __tracebackhide__ = True
    if options.screen or not options.network:
        option = "screen=True" if options.screen else "network=False"
        pytest.skip(f"the test needs ovos({option}), which only pytest's own process can give")
    function = getattr(test, "function", None)
    for name in sorted(_LOCAL_FIXTURES & set(signature(function).parameters if function else ())):
        pytest.skip(f"the test needs `{name}`, which does not reach the device's process")


def _skill_ids(options: Options, cleanup: ExitStack) -> list[str]:
    """A skill that is named by its id need not be installed here."""
    __tracebackhide__ = True
    wanted, root = options.skills, options.root
    if wanted is None:
        with suppress(NoSkillError):
            return [skill.skill_id for skill in find_skills(root)]
        return []
    if isinstance(wanted, Mapping):
        return list(wanted)
    ids: list[str] = []
    for one in wanted if isinstance(wanted, list | tuple) else [wanted]:
        is_id = isinstance(one, str) and "/" not in one and not (root / one).is_dir()
        ids += [one] if is_id else skills.resolve([one], root, cleanup)
    return ids


def _job(plan: Plan, options: Options) -> dict[str, Any]:
    __tracebackhide__ = True
    level = logging.getLogger("OVOS").getEffectiveLevel()
    return {
        "skills": _packed(plan.classes),
        "transformers": {kind: _packed(one) for kind, one in plan.transformers.by_kind.items()},
        "only": transformers.enabled(plan.config),
        "settings": plan.settings,
        "langs": plan.langs,
        "timeout": options.timeout,
        "load_timeout": options.load_timeout,
        "answered": list(options.replies),
        "model_cache": options.model_cache and str(options.model_cache),
        "log_level": min(level, logging.INFO),
    }


def _packed(classes: Mapping[str, Any]) -> dict[str, Any]:
    __tracebackhide__ = True
    parcels = {name: pack_class(one) for name, one in classes.items()}
    for name in (name for name, parcel in parcels.items() if parcel is None):
        pytest.skip(
            f"the core's process cannot import {name!r}: define its class at a module's top"
        )
    return parcels


def _import_path() -> list[str]:
    return [os.path.abspath(folder) for folder in sys.path]


def _plugin_modules(stages: list[str], transformers_by_group: Mapping[str, list[str]]) -> list[str]:
    wanted = {PIPELINE_GROUP: [*map(upstream.plugin_of_stage, stages)], **transformers_by_group}
    return [
        point.module
        for group, names in wanted.items()
        for point in upstream.scan_plugin_group(group)
        if point.name in names
    ]


def _fault(relay: Relay, launcher: Launcher, what: str | None) -> ProcessError | None:
    death = relay.process.death() or launcher.death()
    return death or (launcher.process.error(what) if what else None)
