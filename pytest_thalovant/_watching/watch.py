"""Catches the skill errors that OVOS swallows, and keeps a test's bus traffic.

OVOS reports a handler's exception to its log and at most as text on the bus. It logs from inside
the `except` block, though, where the exception and its traceback can still be had.
"""

from __future__ import annotations

import inspect
import logging
import os
import re
import sys
import threading
import traceback
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from types import FrameType
from typing import Any

from pytest_thalovant._errors import MissingDialog, SkillError
from pytest_thalovant._wording import summary_of
from pytest_thalovant.rig import (
    Frame,
    Party,
    Recorder,
    Work,
    announce,
    current_work,
    following_threads,
    frames,
    thread_start_hooks,
    upstream,
)

# `get_response` and `speak_dialog` are also given whole sentences, which have no file.
_DIALOG_KEY = re.compile(r"[A-Za-z0-9_./-]*[A-Za-z0-9_]")
_SHOWN_ERRORS = 3
_STDLIB = sys.stdlib_module_names - {"test"}
_LOG = logging.getLogger("OVOS")


@dataclass(frozen=True)
class Caught:
    error: BaseException
    #: The traceback as it is shown.
    text: str
    work: Work | None


class Watch:
    """One test's view of the code under test."""

    def __init__(self, *, allow_errors: bool = False) -> None:
        self.allow_errors = allow_errors
        self.caught: list[Caught] = []
        #: The traffic of each bus that the test used.
        self.recorders: list[Recorder] = []
        #: The live skills, by id.
        self.skills: dict[str, Any] = {}
        #: Each has `lines(with_messages=)`.
        self.transcripts: list[Any] = []
        #: The threads that a skill started, as against those that OVOS runs its handlers on.
        self.own_threads: weakref.WeakSet[threading.Thread] = weakref.WeakSet()
        self._paths: tuple[str, ...] = ()
        self._reported = 0
        self._tapped: list[Any] = []
        self._older_threads = set(threading.enumerate())
        self._cleanup = ExitStack()

    def watch_class(self, watched: Any) -> None:
        """Count the files of a skill or plugin, and of its own bases, as code under test."""
        for base in getattr(watched, "__mro__", (watched,)):
            name = getattr(base, "__module__", "")
            file = getattr(sys.modules.get(name), "__file__", None)
            if (
                not file
                or frames.party_of_module(name) in Party.FRAMEWORK
                or name.split(".")[0] in _STDLIB
            ):
                continue
            package = getattr(sys.modules.get(name.partition(".")[0]), "__file__", None) or ""
            in_package = os.path.basename(package) == "__init__.py"
            path = os.path.dirname(package) + os.sep if in_package else file
            self._paths = (*self._paths, path)

    def tap(self, bus: Any) -> Recorder | None:
        """Record a bus that is not the rig's, unless that is being done."""
        if any(bus is tapped for tapped in self._tapped):
            return None
        from ovos_bus_client.message import Message

        recorder = Recorder()

        def record(serialized: str) -> None:
            message = Message.deserialize(serialized)
            recorder.add(Frame(message.msg_type, message.data, message.context))

        bus.on("message", record)
        self._cleanup.callback(bus.remove, "message", record)
        self._tapped.append(bus)
        self.recorders.append(recorder)
        return recorder

    def is_watched(self, frame: FrameType) -> bool:
        file = frame.f_code.co_filename
        # A checkout's own virtual environment is not part of the skill.
        return any(
            file.startswith(path) and "site-packages" not in file[len(path) :]
            for path in self._paths
        )

    def runs_watched_code(self, thread: threading.Thread) -> bool:
        return any(map(self.is_watched, frames.frames_of(thread)))

    def note_thread_start(self, thread: threading.Thread) -> None:
        """A thread is the skill's own unless OVOS code lies between the skill and its start."""
        for frame, _ in traceback.walk_stack(inspect.currentframe()):
            if self.is_watched(frame):
                self.own_threads.add(thread)
                return
            if frames.party_of(frame) in Party.DISPATCHER | Party.BUS:
                return

    def add(self, error: BaseException, text: str | None = None) -> None:
        from ovos_workshop.decorators.killable import AbortEvent

        if isinstance(error, AbortEvent | SystemExit):
            return
        if not any(error is caught.error for caught in self.caught):
            self.caught.append(Caught(error, text or self.format(error), current_work()))
            announce()

    def format(self, error: BaseException) -> str:
        """The traceback, from the first frame of the code under test."""
        start = error.__traceback__
        while start and not self.is_watched(start.tb_frame):
            start = start.tb_next
        lines = traceback.format_exception(type(error), error, start or error.__traceback__)
        return "".join(lines).rstrip()

    def _collect_bus_faults(self) -> None:
        for recorder in self.recorders:
            while recorder.faults:
                fault = recorder.faults.pop(0)
                if self._passes_watched_code(fault.error):
                    self.add(fault.error)
                else:
                    _LOG.error("a subscriber of %s raised", fault.topic, exc_info=fault.error)

    def take(self) -> list[Caught]:
        """What was caught and not yet taken."""
        self._collect_bus_faults()
        new = self.caught[self._reported :]
        self._reported += len(new)
        return new

    def check(self) -> list[BaseException]:
        """Raise `SkillError` for what is not yet taken; if errors are allowed, return them."""
        __tracebackhide__ = True
        new = self.take()
        errors = [caught.error for caught in new]
        if new and not self.allow_errors:
            texts = list(dict.fromkeys(caught.text for caught in new))[:_SHOWN_ERRORS]
            if not isinstance(errors[0], MissingDialog):
                texts.insert(0, f"the skill raised {summary_of(errors[0])}")
            raise SkillError("\n\n".join(texts), errors) from None
        return errors

    def end_leftover_threads(self) -> None:
        """End the threads of this test that are still inside the code under test."""
        left = [
            thread
            for thread in threading.enumerate()
            if thread not in self._older_threads
            and thread is not threading.current_thread()
            and self.runs_watched_code(thread)
        ]
        for thread in left:
            frames.abandon(thread)

    def _passes_watched_code(self, error: BaseException) -> bool:
        return any(self.is_watched(frame) for frame, _ in traceback.walk_tb(error.__traceback__))

    def _look_at_handled_exception(self) -> None:
        error = sys.exc_info()[1]
        if error is None or error.__traceback__ is None:
            return
        catcher = error.__traceback__.tb_frame
        # What a skill catches is its own business; a finalizer belongs to an earlier test.
        if self.is_watched(catcher):
            return
        if any(frame.f_code.co_name == "__del__" for frame, _ in traceback.walk_stack(catcher)):
            return
        of_ovos = frames.party_of(catcher) in Party.FRAMEWORK | Party.PLUGIN
        if upstream.calls_handlers(catcher) or (of_ovos and self._passes_watched_code(error)):
            self.add(error)

    def _thread_died(self, args: threading.ExceptHookArgs) -> bool:
        error = args.exc_value
        if error and (upstream.is_killable(args.thread) or self._passes_watched_code(error)):
            self.add(error)
            return True
        return False

    def _rendered(self, dialog: upstream.Rendered) -> None:
        if not dialog.found:
            self._missing_dialog(dialog.name)

    def _missing_dialog(self, key: object) -> None:
        if not isinstance(key, str) or not _DIALOG_KEY.fullmatch(key):
            return
        stack = list(traceback.walk_stack(inspect.currentframe()))[::-1]
        own = [(frame, line) for frame, line in stack if self.is_watched(frame)]
        where = "".join(traceback.StackSummary.extract(own[-2:]).format()).rstrip()
        lang = upstream.lang_being_spoken(frame for frame, _ in stack[::-1]) or "<language>"
        error = MissingDialog(
            f"the skill spoke the dialog {key!r}, which has no file: add "
            f"locale/{lang}/{key}.dialog, or correct the name"
        )
        self.add(error, f"{error}\n{where}".rstrip())


class _Log(logging.Logger):
    """Stands in for OVOS's loggers, and passes their records on to pytest's log capture."""

    def __init__(self, watch: Watch) -> None:
        super().__init__("OVOS")
        self.parent = _LOG
        self._watch = watch

    def isEnabledFor(self, level: int) -> bool:
        if level >= logging.WARNING:
            self._watch._look_at_handled_exception()
            caller = sys._getframe(2)
            if not self._watch.is_watched(caller):
                self._watch._missing_dialog(upstream.dialog_without_renderer(caller))
        return _LOG.isEnabledFor(level)


class _LibraryHandler(logging.Handler):
    def __init__(self, watch: Watch) -> None:
        super().__init__(logging.WARNING)
        self._watch = watch

    def emit(self, record: logging.LogRecord) -> None:
        self._watch._look_at_handled_exception()


@contextmanager
def watching(*, allow_errors: bool = False) -> Iterator[Watch]:
    """A watch over everything that runs in the scope. The caller does the last `check`."""
    watch = Watch(allow_errors=allow_errors)
    with watch._cleanup as stack:
        stack.enter_context(following_threads())
        stack.enter_context(upstream.logging_to(_Log(watch)))
        stack.enter_context(upstream.always_logging_problems())
        stack.enter_context(upstream.following_dialogs(watch._rendered))
        stack.enter_context(upstream.catching_thread_deaths(watch._thread_died))
        thread_start_hooks.append(watch.note_thread_start)
        stack.callback(thread_start_hooks.remove, watch.note_thread_start)
        library, handler = logging.getLogger("thalovant_skillkit"), _LibraryHandler(watch)
        library.addHandler(handler)
        stack.callback(library.removeHandler, handler)
        stack.callback(watch.end_leftover_threads)
        yield watch
