"""A device inside pytest's process. Its bus, clock and files outlast a restart of its core."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import Any

from ovos_bus_client.message import Message
from ovos_config import Configuration
from ovos_config.locations import get_xdg_data_save_path

from pytest_thalovant._options import Options
from pytest_thalovant._voice import pipeline, transformers
from pytest_thalovant._voice.clock import Clock
from pytest_thalovant._voice.fair_polls import polls_timed_by_cpu
from pytest_thalovant._voice.loading import skills_loaded
from pytest_thalovant._voice.module_state import ModuleState
from pytest_thalovant._voice.network import network_that_is
from pytest_thalovant._voice.player_service import silent_players
from pytest_thalovant._voice.routing import Router
from pytest_thalovant._voice.runner import Step
from pytest_thalovant._voice.speaker import instant_speech
from pytest_thalovant._voice.turn_runner import TurnRunner
from pytest_thalovant._watching.watch import Watch
from pytest_thalovant.rig import (
    BootedCore,
    BootError,
    VirtualClock,
    client_bus,
    napping,
    upstream,
    user_layers,
    virtual_time,
    wait_until,
)


class LocalDevice:
    def __init__(
        self,
        cleanup: ExitStack,
        watch: Watch,
        options: Options,
        classes: Mapping[str, Any],
        chains: transformers.Chosen,
        boot_core: Callable[..., AbstractContextManager[BootedCore]],
    ) -> None:
        """`boot_core` is `rig.booted` with all but its bus."""
        self._watch, self._options, self._classes = watch, options, classes
        self._chains, self._boot_core = chains, boot_core
        self.skills: Mapping[str, Any] = {}
        self.network = cleanup.enter_context(network_that_is(online=options.network))
        self.bus = client_bus()
        cleanup.callback(self.bus.courier.close)
        cleanup.enter_context(polls_timed_by_cpu(self.bus.courier))
        watch.recorders.append(self.bus.recorder)

        source = cleanup.enter_context(virtual_time())
        packages = {skill_type.__module__.partition(".")[0] for skill_type in classes.values()}
        modules = [m for n, m in list(sys.modules.items()) if n.partition(".")[0] in packages]
        source.reach(modules)
        # A module that holds tests as well is not the skill's to lose.
        own = (module for module in modules if "@pytest_ar" not in getattr(module, "__dict__", ()))
        self._as_imported = ModuleState(own, classes.values())
        store = Path(get_xdg_data_save_path(), "schedule.json")
        store.parent.mkdir(parents=True, exist_ok=True)
        self._clock = VirtualClock(self.bus, store, source)

        naps = cleanup.enter_context(napping(source))
        self.runner = TurnRunner(self.bus, None, [], watch, naps, options)
        self.runner.settler.time = source
        self.clock = Clock(self.runner, self._clock)
        cleanup.enter_context(instant_speech(self.runner))
        replies = {"gui.status.request": {"connected": options.screen}, **options.replies}
        for topic, data in replies.items():
            self.runner.stand_ins.reply_to(topic, data)
        self._power = cleanup.enter_context(ExitStack())

    def power_on(self) -> None:
        __tracebackhide__ = True
        watch, runner, enter = self._watch, self.runner, self._power.enter_context
        watch.whole_device = False
        runner.open()
        with self.bus.for_one_boot():
            try:
                core = enter(self._boot_core(bus=self.bus.reconnected))
            except BootError:
                watch.check()  # A pipeline plugin under test has a traceback to show.
                raise
            enter(user_layers())
            self._clock.start_scheduler()
            self._power.callback(self._clock.stop_scheduler)
        upstream.shut_down_once(core.pipelines.values())
        live = [*transformers.loaded(core.service).values(), *core.pipelines.values()]
        self._power.callback(_clear_method_caches, [*map(type, live), *self._classes.values()])
        enter(upstream.skill_apis_on(self.bus))
        self._chains.require_loaded(core.service, watch)
        runner.follow(Router(core.service, self._classes))
        runner.stages[:] = Configuration()["intents"]["pipeline"]

        watch.whole_device = True
        watch.engine_packages = {type(plugin).__module__.partition(".")[0] for plugin in live}
        padatious = core.pipelines.get(pipeline.PADATIOUS)
        with self.bus.for_one_boot():
            enter(silent_players(self.bus))
            cache = self._options.model_cache
            self.skills = enter(skills_loaded(runner, self._classes, padatious, cache))
        self._power.callback(upstream.stop_forgetting, core.pipelines.get(pipeline.ADAPT))
        if self._options.screen:
            self.bus.inject(Message("mycroft.gui.available", {"permanent": True}))
        watch.skills |= self.skills

    def restart(self, step: Step, downtime: float) -> None:
        __tracebackhide__ = True
        if downtime:
            self._clock.source.require_movable()
        self._power.close()
        wait_until(lambda: not self.runner.claimed(), self.runner.timeout)
        self._watch.ignore_repeats(False)
        self._as_imported.restore()
        self._clock.skip(downtime)
        self.power_on()
        self.clock._catch_up(step)


def _clear_method_caches(types: Iterable[Any]) -> None:
    """An `lru_cache` on a method keeps its instance, and through the bus the whole stack."""
    for owner in types:
        for base in getattr(owner, "__mro__", ()):
            for member in vars(base).values():
                if hasattr(type(member), "cache_clear"):
                    member.cache_clear()
