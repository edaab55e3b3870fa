"""What a skill is explored in: the guard, a world, a fixed time, and a strict listener."""

from __future__ import annotations

import inspect
import itertools
import random
import signal
import threading
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime, timezone
from types import FrameType

from pytest_thalovant._errors import SetupError
from pytest_thalovant._explore.guard import Guard, guarding
from pytest_thalovant._explore.listener import Listener
from pytest_thalovant._home import process_home
from pytest_thalovant._options import Options
from pytest_thalovant._voice.probe import Probe
from pytest_thalovant._voice.voice import Voice
from pytest_thalovant.rig import Record, record_hooks, upstream

OFFLINE = "offline"
_PAGE = b"<!DOCTYPE html><html><head><title>Sign in</title></head><body>Sign in</body></html>"
BAD_ANSWERS = {
    "timeout": upstream.HttpAnswer(None),
    "http-500": upstream.HttpAnswer(500, "text/plain", b"Internal Server Error"),
    "empty": upstream.HttpAnswer(200, "application/json"),
    "html": upstream.HttpAnswer(200, "text/html; charset=utf-8", _PAGE),
}
# A weekday evening in OVOS's packaged zone, when it is tomorrow in UTC.
_START = datetime(2026, 6, 11, 1, 20, tzinfo=timezone.utc)


class ImportHangs(SystemExit):
    """Not an `Exception`, which the module might catch."""


class Conditions:
    def __init__(self, cleanup: ExitStack, guard: Guard, options: Options, seed: int) -> None:
        self.guard = guard
        #: The servers whose requests the world has answered.
        self.answered: list[str] = []
        self._cleanup = cleanup
        self._import_limit = options.load_timeout
        self._seed = seed

    def attach(self, voice: Voice) -> Probe:
        probe = Probe(voice)
        listener = Listener(probe)
        self._cleanup.enter_context(upstream.rendering_every_line(listener.read_lines))
        self._cleanup.enter_context(upstream.reading_every_kit_line(listener.read_lines))
        for hook in (self._reseed, listener.hear):
            record_hooks.append(hook)
            self._cleanup.callback(record_hooks.remove, hook)
        return probe

    def _reseed(self, record: Record) -> None:
        """What a skill picks at random then depends on the sentence, and not on earlier ones."""
        if record.injected and (said := record.frame.data.get("utterances")):
            random.seed(f"{self._seed} {said}")

    @contextmanager
    def ending_a_hung_import(self) -> Iterator[None]:
        """An import runs on pytest's own thread, where only a signal can end it.

        A slow one moves on from module to module. One that hangs is in the same one at two looks.
        """
        seen: list[FrameType] = []

        def end(number: int, frame: FrameType | None) -> None:
            stack = [outer for outer, _ in traceback.walk_stack(frame or inspect.currentframe())]
            modules = [
                inner
                for inner, outer in itertools.pairwise(stack)
                if inner.f_code.co_name == "<module>" and "importlib" in outer.f_code.co_filename
            ]
            if seen and seen == modules[:1]:
                raise ImportHangs(f"still importing after {2 * self._import_limit:g} s")
            seen[:] = modules[:1]

        if threading.current_thread() is not threading.main_thread():
            yield
            return
        handler = signal.signal(signal.SIGALRM, end)
        timer = signal.setitimer(signal.ITIMER_REAL, self._import_limit, self._import_limit)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, *timer)
            signal.signal(signal.SIGALRM, handler)


@contextmanager
def conditions(options: Options, world: str = OFFLINE, seed: int = 0) -> Iterator[Conditions]:
    """Enter it before the skill is imported."""
    __tracebackhide__ = True
    # Before the guard, which is not for OVOS's own imports.
    import ovos_workshop.skills  # noqa: F401
    import time_machine

    if world not in (OFFLINE, *BAD_ANSWERS):
        raise SetupError(f"a world is one of {', '.join((OFFLINE, *BAD_ANSWERS))}, not {world!r}")
    home = process_home().base
    (home / "tmp").mkdir(exist_ok=True)
    if options.model_cache:
        with suppress(OSError):
            options.model_cache.mkdir(parents=True, exist_ok=True)
    with ExitStack() as cleanup:
        cleanup.enter_context(upstream.temporary_files_in(home / "tmp"))
        cleanup.enter_context(upstream.with_no_other_processes())
        cleanup.enter_context(time_machine.travel(_START.timestamp()))
        guard = cleanup.enter_context(guarding(filter(None, (home, options.model_cache))))
        entered = Conditions(cleanup, guard, options, seed)

        def answer(host: str, port: int) -> upstream.HttpAnswer | None:
            if guard.may_reach(host, port):
                return None
            entered.answered.append(f"{host}:{port}")
            return BAD_ANSWERS[world]

        if world != OFFLINE:
            cleanup.enter_context(upstream.answering_http(answer))
        yield entered
