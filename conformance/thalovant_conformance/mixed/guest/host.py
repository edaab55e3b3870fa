"""Hosts one side of a cell: `python host.py core`, or `python host.py skill SKILL_ID`.

Beside OVOS's traffic it answers a follow-up, once it has finished all that came before. That is
how the judge knows that a message will never come, without waiting out a window.
"""

from __future__ import annotations

import json
import os
import sys
import threading
import traceback
import uuid
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from importlib import metadata
from pathlib import Path
from typing import Any

from ovos_bus_client import MessageBusClient

READY, SETTLE, SETTLED = "mixed.host.ready", "mixed.host.settle", "mixed.host.settled"
# Their senders allow half a second or so for an answer, which a busy machine would miss.
_QUESTIONS = (".ping", ".request", ".is_ready")
# A timer of more seconds than this is a time-out, not work in hand.
_LONGEST_DELAY = 5
_PLUGINS = [
    f"ovos-{name}-pipeline-plugin"
    for name in ("stop", "converse", "padatious", "adapt", "fallback")
]


class Work:
    """The bus handlers that are running, and the threads that they started."""

    def __init__(self) -> None:
        self.changed = threading.Condition()
        self.unfinished: set[object] = set()
        self._here = threading.local()

    def follow(self) -> None:
        submit, start = ThreadPoolExecutor.submit, threading.Thread.start

        def submit_followed(pool: Any, job: Any, /, *args: Any, **kwargs: Any) -> Future[Any]:
            # The pool's own threads never end.
            was_working, self._here.working = self._is_working(), False
            try:
                return submit(pool, self._followed(job), *args, **kwargs)
            finally:
                self._here.working = was_working

        def start_followed(thread: Any) -> None:
            is_time_out = isinstance(thread, threading.Timer) and thread.interval > _LONGEST_DELAY
            if self._is_working() and not is_time_out:
                thread.run = self._followed(thread.run)
            start(thread)

        ThreadPoolExecutor.submit = submit_followed  # type: ignore[method-assign]
        threading.Thread.start = start_followed  # type: ignore[method-assign, assignment]

    def wait(self, until: Callable[[], object]) -> None:
        with self.changed:
            self.changed.wait_for(until)

    def _is_working(self) -> bool:
        return getattr(self._here, "working", False)

    def _followed(self, job: Callable[..., Any]) -> Callable[..., Any]:
        token = object()
        with self.changed:
            self.unfinished.add(token)

        def followed(*args: Any, **kwargs: Any) -> Any:
            self._here.working = True
            try:
                return job(*args, **kwargs)
            finally:
                with self.changed:
                    self.unfinished.discard(token)
                    self.changed.notify_all()

        return followed


class Bus(MessageBusClient):
    """Upstream's client. The follow-ups pass beside it, so they touch no session."""

    def __init__(self, side: str) -> None:
        self._side = side
        self._work = Work()
        self._work.follow()
        self._answered: set[str] = set()
        super().__init__()
        self.run_in_thread()
        self.connected_event.wait()

    def on_message(self, *args: Any) -> None:
        frame = json.loads(args[-1])
        topic, data = frame["type"], frame.get("data")
        if topic == SETTLE and data["side"] == self._side:
            threading.Thread(target=self._answer, args=[data["token"]], daemon=True).start()
        elif topic == SETTLED:
            with self._work.changed:
                self._answered.add(data["token"])
                self._work.changed.notify_all()
        elif topic not in (SETTLE, READY):
            super().on_message(*args)

    def emit(self, message: Any) -> None:
        """A question returns only when the other side has had its say, and has been heard."""
        with self._work.changed:
            earlier = set(self._work.unfinished)
        super().emit(message)
        if message.msg_type.endswith(_QUESTIONS):
            token = uuid.uuid4().hex
            self._tell(SETTLE, side="skill" if self._side == "core" else "core", token=token)
            self._work.wait(lambda: token in self._answered and self._work.unfinished <= earlier)

    def announce(self, **facts: Any) -> None:
        packages = {
            dist.name.lower().replace("_", "-"): dist.version
            for dist in reversed(list(metadata.distributions()))
        }
        self._tell(READY, side=self._side, packages=packages, **facts)

    def _answer(self, token: str) -> None:
        self._work.wait(lambda: not self._work.unfinished)
        self._tell(SETTLED, token=token)

    def _tell(self, topic: str, **data: Any) -> None:
        self.client.send(json.dumps({"type": topic, "data": data, "context": {}}))


def host_core() -> None:
    """The intent service, with only the stages on trial and none of the installed skills."""
    from ovos_core import intent_services
    from ovos_utils.process_utils import ProcessStatus

    bus = Bus("core")
    if hasattr(intent_services, "PersonaService"):
        # ovos-core 1 builds every stage; these are slow, or dial out.
        for name in ("CommonQAService", "OCPPipelineMatcher", "PersonaService"):
            setattr(intent_services, name, _Absent)
        service = intent_services.IntentService(bus)
        pipeline = [plugin.split("-")[1] for plugin in _PLUGINS]
        separator = "_"
    else:
        from ovos_core.intent_services.service import IntentService
        from ovos_plugin_manager import pipeline as finder

        installed = metadata.entry_points(group="opm.pipeline")
        plugins = {entry.name: entry.load() for entry in installed if entry.name in _PLUGINS}
        finder.find_pipeline_plugins = lambda: plugins
        service = IntentService(bus, preload_pipelines=False)
        service.handle_reload_pipelines(None)
        if missing := sorted(set(_PLUGINS) - set(service.pipeline_plugins)):
            raise RuntimeError(f"the core did not load {', '.join(missing)}")
        pipeline, separator = _PLUGINS, "-"
    stop, converse, template, keyword, fallback = pipeline
    high = [f"{stage}{separator}high" for stage in (stop, template, keyword)]
    # A skill's launcher waits for this, which the skill manager would say.
    ProcessStatus("skills", bus).set_ready()
    bus.announce(pipeline=[high[0], converse, *high[1:], f"{fallback}{separator}medium"])
    threading.Event().wait()


class _Absent:
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass

    def __getattr__(self, name: str) -> Callable[..., None]:
        return lambda *args, **kwargs: None


def host_skill(skill_id: str) -> None:
    """The skill, in the container that `ovos-skill-launcher` runs."""
    from ovos_workshop.skill_launcher import SkillContainer

    bus = Bus("skill")

    class Container(SkillContainer):
        def load_skill(self, message: Any = None) -> None:
            super().load_skill(message)
            if self.skill_loader.instance is None:
                raise RuntimeError("the skill did not load")
            prefix = f"{skill_id}:"
            topics = [str(name) for name in bus.emitter.event_names()]
            bus.announce(binds=[t.removeprefix(prefix) for t in topics if t.startswith(prefix)])

    Container(skill_id, str(Path(__file__).with_name("skill")), bus).run()


if __name__ == "__main__":
    try:
        host_core() if sys.argv[1] == "core" else host_skill(sys.argv[2])
    except Exception:
        traceback.print_exc()
        # OVOS's threads would keep a failed host alive, and the judge waiting.
        os._exit(1)
