"""Inside the core's process: the real `ovos_core` main, watched as a voice in pytest's own is."""

from __future__ import annotations

import dataclasses
import functools
import gc
import logging
import random
import sys
import threading
import traceback
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ovos_bus_client.message import Message
from ovos_config import Configuration
from ovos_config.locations import get_xdg_config_save_path

from pytest_thalovant._device.parcels import pack_error, unpack_class
from pytest_thalovant._errors import SetupError, SkillError
from pytest_thalovant._options import Options
from pytest_thalovant._voice import loading, pipeline, transformers
from pytest_thalovant._voice.player_service import silent_players
from pytest_thalovant._voice.routing import Router
from pytest_thalovant._voice.skills import import_failure
from pytest_thalovant._voice.speaker import instant_speech
from pytest_thalovant._voice.trained_models import training_once
from pytest_thalovant._voice.turn_runner import TurnRunner
from pytest_thalovant._watching.catching import watching
from pytest_thalovant.rig import (
    PATIENCE,
    PIPELINE_GROUP,
    POLL,
    Work,
    napping,
    offering,
    upstream,
    virtual_time,
    wait_until,
)
from pytest_thalovant.rig.labelled import CoresClient

#: The token of the one answer that nobody asks for.
BOOT = "boot"


def prepare() -> None:
    """Do what every fork would."""
    upstream.core_main()
    upstream.installed_pipelines()
    for group in transformers.enabled({}):
        upstream.scan_plugin_group(group)
    # Or each fork's first collection would copy all of it.
    gc.freeze()


def run(job: Mapping[str, Any]) -> None:
    sys.path[:] = job["path"]
    random.seed(job["seed"])
    handler = logging.StreamHandler(sys.stdout)
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    log = logging.getLogger("OVOS")
    log.handlers, log.propagate = [handler], False
    log.setLevel(job["log_level"])
    core = _Core(job)
    upstream.run_core(core.connect, core.make_manager)


class _Runner(TurnRunner):
    """Waits for works. The steps are kept in pytest's process."""

    started: Collection[Work] = ()

    def claimed(self) -> set[Work]:
        return set(self.started)


class _Core:
    def __init__(self, job: Mapping[str, Any]) -> None:
        self._job = job
        # Never closed: the process ends with the test.
        self._patches = ExitStack()
        self._booting = True
        self._watch = self._patches.enter_context(watching())

    def connect(self) -> CoresClient:
        self._bus = CoresClient()
        self._bus.on_aside = self._on_request
        self._watch.recorders.append(self._bus.recorder)
        return self._bus

    def make_manager(self, make: Callable[[], Any]) -> Any:
        """Boots too, so that the `start` that the main then calls has nothing left to do."""
        self._answer(BOOT, functools.partial(self._boot, make))
        return _Started()

    def _boot(self, make: Callable[[], Any]) -> str:
        job, bus, watch, enter = self._job, self._bus, self._watch, self._patches.enter_context
        classes = {name: _imported(name, one) for name, one in job["skills"].items()}
        chosen = transformers.Chosen(
            {
                kind: {name: _imported(name, one) for name, one in chain.items()}
                for kind, chain in job["transformers"].items()
            }
        )
        for watched in (classes, *chosen.by_kind.values()):
            for one in watched.values():
                watch.watch_class(one)
        for skill_id in classes:
            # Two handlers that end together would both try to make it, and one would raise.
            Path(get_xdg_config_save_path(), "skills", skill_id).mkdir(parents=True, exist_ok=True)
        for skill_id, settings in job["settings"].items():
            upstream.write_settings(skill_id, settings)
        stages = Configuration()["intents"]["pipeline"]
        wanted = [upstream.plugin_of_stage(stage) for stage in stages]
        enter(offering(only={PIPELINE_GROUP: wanted, **job["only"]}, extra=chosen.plugins))
        enter(upstream.only_skills(classes))
        enter(pipeline.readied(stages))
        source = enter(virtual_time())
        naps = enter(napping(source))
        packages = {one.__module__.partition(".")[0] for one in classes.values()}
        source.reach(m for n, m in list(sys.modules.items()) if n.partition(".")[0] in packages)
        self._answer_for_absent_services()

        self._manager = manager = make()
        # The intent service loads its plugins when its own message comes back.
        wait_until(self._nothing_is_handled, PATIENCE, POLL)
        self._router = Router(manager.intents, classes)
        options = Options(timeout=job["timeout"], load_timeout=job["load_timeout"])
        self._runner = runner = _Runner(bus, self._router, stages, watch, naps, options)
        enter(instant_speech(runner))
        enter(silent_players(bus))
        pipelines = upstream.loaded_pipelines(manager.intents)
        if missing := sorted(set(wanted) - set(pipelines)):
            texts = [caught.text for caught in watch.take()]
            raise SetupError("\n\n".join([f"{', '.join(missing)} did not load", *texts]))
        chosen.require_loaded(manager.intents, watch)

        watch.whole_device = True
        live = [*transformers.loaded(manager.intents).values(), *pipelines.values()]
        watch.engine_packages = {type(plugin).__module__.partition(".")[0] for plugin in live}
        self._skills = loading.LiveSkills(manager, classes)
        self._padatious = pipelines.get(pipeline.PADATIOUS)
        if self._padatious is None:
            # ovos-core 2 would wait a minute for it.
            bus.on("mycroft.skills.train", lambda m: bus.inject(m.reply("mycroft.skills.trained")))
        cache = job["model_cache"] and Path(job["model_cache"])
        with training_once(self._padatious, cache):
            fatal = self._start_manager(f"loading {', '.join(classes)}")
            loading.require_loaded(runner, manager, classes, self._skills, fatal)
        self._booting = False
        loading.require_resources(self._skills, job["langs"])
        runner.run_aside("starting up", lambda: bus.inject(Message("mycroft.ready")))
        return runner.utterance_topic

    def _nothing_is_handled(self) -> bool:
        strands = self._bus.own_work.strands()
        return self._bus.is_quiet() and not any(one.is_handler or not one.thread for one in strands)

    def _start_manager(self, title: str) -> BaseException | None:
        """Gives what ended its thread, if something did."""
        manager, run, deaths = self._manager, self._manager.run, list[BaseException]()

        def run_to_the_end() -> None:
            try:
                run()
            except BaseException as error:
                deaths.append(error)
                raise

        def start() -> None:
            manager.start()
            while not wait_until(lambda: deaths or manager.is_all_loaded(), 1):
                pass

        manager.run = run_to_the_end
        self._runner.run_aside(title, start)
        return next(iter(deaths), None)

    def _answer_for_absent_services(self) -> None:
        """Unanswered, the core waits for a screen, and then dials out to see if it is online."""
        for topic, data in {
            "ovos.PHAL.internet_check": {"internet_connected": True, "network_connected": True},
            "gui.status.request": {"connected": False},
        }.items():
            if topic not in self._job["answered"]:
                self._bus.on(topic, functools.partial(self._respond, data))

    def _respond(self, data: dict[str, Any], request: Message) -> None:
        if self._booting or request.msg_type.startswith("gui."):
            self._bus.inject(request.response(data))

    def _on_request(self, request: Mapping[str, Any]) -> None:
        if "call" in request:
            self._runner.started = self._works(request["claimed"])
            call = functools.partial(getattr(self, f"do_{request['call']}"), **request["arguments"])
            threading.Thread(target=self._answer, args=(request["token"], call)).start()

    def _answer(self, token: str, call: Callable[[], Any]) -> None:
        answer: dict[str, Any] = {"answers": token}
        try:
            answer["result"] = call()
            answer |= self._news()
        except (SetupError, SkillError) as error:
            answer["raised"] = pack_error(error)
        except Exception:
            answer["raised"] = pack_error(RuntimeError(f"in the core:\n{traceback.format_exc()}"))
        self._bus.send_aside(answer)

    def _news(self) -> dict[str, Any]:
        number = self._bus.labels.number
        matches, heard = self._router.matches.copy(), self._router.heard.copy()
        return {
            "errors": [(pack_error(one.error), one.text) for one in self._watch.take()],
            "questions": [(number(work), room) for work, room in self._runner.questions()],
            "matches": [(number(work), dataclasses.asdict(one)) for work, one in matches.items()],
            "unanswered": [
                (number(one.work), one.frame.topic)
                for one in self._bus.recorder.records[:]
                if one.unanswered
            ],
            "heard": [(number(work), text) for work, text in heard.items()],
        }

    def _works(self, numbers: Sequence[int]) -> list[Work]:
        return [self._bus.labels.work(number) for number in numbers]

    def do_nothing(self) -> None:
        pass

    def do_prepare(self) -> None:
        self._runner.prepare()

    def do_rest(self, works: Sequence[int], timeout: float, **options: Any) -> bool:
        return self._runner.come_to_rest(self._works(works), timeout, **options)

    def do_where_stuck(self, works: Sequence[int]) -> str:
        return self._runner.where_stuck(self._works(works))

    def do_give_up(self, room: str) -> None:
        self._runner.give_up(room)

    def do_shut_down(self) -> None:
        upstream.stop_training(self._padatious)
        loading.shut_down(self._runner, self._manager, self._skills)


class _Started:
    def start(self) -> None:
        pass

    def shutdown(self) -> None:
        pass


def _imported(name: str, parcel: Mapping[str, Any]) -> Any:
    try:
        return unpack_class(parcel)
    except Exception as error:
        raise import_failure(name, error) from None
