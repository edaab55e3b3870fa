"""One test's view of the code under test: its files, its threads, its errors and its traffic."""

from __future__ import annotations

import inspect
import multiprocessing
import os
import sys
import threading
import traceback
import weakref
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from types import FrameType
from typing import Any

import pytest

from pytest_thalovant import _warnings
from pytest_thalovant._errors import LoggedError, MissingDialog, MissingFile, SkillError
from pytest_thalovant._wording import summary_of
from pytest_thalovant.rig import (
    Abandoned,
    Frame,
    Party,
    Recorder,
    Work,
    announce,
    current_work,
    end_threads,
    frames,
    upstream,
)

_SHOWN_ERRORS = 3
_STDLIB = sys.stdlib_module_names - {"test"}
#: The files and folders of all the code that this process has had under test.
_ever_watched: set[str] = set()
_spared_processes: weakref.WeakSet[Any] = weakref.WeakSet()


@dataclass(frozen=True)
class Caught:
    error: BaseException
    #: The traceback as it is shown.
    text: str
    work: Work | None


class Watch:
    def __init__(self, *, allow_errors: bool = False) -> None:
        self.allow_errors = allow_errors
        #: Whether all that runs is the test's doing, so that the core's errors count too.
        self.whole_device = False
        #: The packages of the pipeline plugins that are loaded.
        self.engine_packages: set[str] = set()
        self.caught: list[Caught] = []
        #: The traffic of each bus that the test used.
        self.recorders: list[Recorder] = []
        #: The live skills, by id.
        self.skills: dict[str, Any] = {}
        #: Each has `lines(with_messages=)`.
        self.transcripts: list[Any] = []
        #: The threads that a skill started, as against those that OVOS runs its handlers on.
        self.own_threads: weakref.WeakSet[threading.Thread] = weakref.WeakSet()
        #: Takes the failures of jobs and tasks that nobody has looked at.
        self.unseen_failures: Callable[[], list[BaseException]] = list
        self.cleanup = ExitStack()
        self._paths: tuple[str, ...] = ()
        self._reported = 0
        self._old_news: set[str] = set()
        self._tapped: list[Any] = []
        self._outliving = weakref.WeakSet(threading.enumerate())
        self._older_processes = multiprocessing.active_children()

    def watch_class(self, watched: Any) -> None:
        """Count the files of a skill or plugin, and of its own bases, as code under test."""
        for base in getattr(watched, "__mro__", (watched,)):
            name = getattr(base, "__module__", "")
            file = getattr(sys.modules.get(name), "__file__", None)
            top = name.partition(".")[0]
            if not file or frames.party_of_module(name) in Party.FRAMEWORK or top in _STDLIB:
                continue
            package = getattr(sys.modules.get(top), "__file__", None) or ""
            in_package = os.path.basename(package) == "__init__.py"
            path = os.path.dirname(package) + os.sep if in_package else file
            self._paths = (*self._paths, path)
            _ever_watched.add(path)
            _warnings.packages_under_test.add(top)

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
        self.cleanup.callback(bus.remove, "message", record)
        self._tapped.append(bus)
        self.recorders.append(recorder)
        return recorder

    def is_watched(self, frame: FrameType) -> bool:
        file = frame.f_code.co_filename
        # A checkout's own virtual environment is not part of the skill.
        return file.startswith(self._paths) and any(
            file.startswith(path) and "site-packages" not in file[len(path) :]
            for path in self._paths
        )

    def runs_watched_code(self, thread: threading.Thread) -> bool:
        return any(map(self.is_watched, frames.frames_of(thread)))

    def passes_watched_code(self, error: BaseException) -> bool:
        return any(self.is_watched(frame) for frame, _ in traceback.walk_tb(error.__traceback__))

    def note_thread_start(self, thread: threading.Thread) -> None:
        """A thread is the skill's own unless OVOS code lies between the skill and its start."""
        # The process must be able to exit, whatever becomes of it.
        thread.daemon = True
        if upstream.is_pool_worker(thread):
            return  # A pool's jobs are followed one by one, and the pool may be a module's.
        stack = [frame for frame, _ in traceback.walk_stack(inspect.currentframe())]
        if upstream.serves_processes(thread) or any(map(_is_importing, stack)):
            self._outliving.add(thread)
        for frame in stack:
            if self.is_watched(frame):
                self.own_threads.add(thread)
                return
            if frames.party_of(frame) in Party.DISPATCHER | Party.BUS:
                return

    def add(self, error: BaseException, text: str | None = None) -> None:
        from ovos_workshop.decorators.killable import AbortEvent

        if isinstance(error, AbortEvent | Abandoned):
            return
        if summary_of(error) in self._old_news:
            return
        if not any(error is caught.error for caught in self.caught):
            self.caught.append(Caught(error, text or self.format(error), current_work()))
            announce()

    def ignore_repeats(self, ignore: bool = True) -> None:
        """Before a shutdown, which may trip again over what a turn has already reported."""
        reported = self.caught[: self._reported] if ignore else ()
        self._old_news = {summary_of(caught.error) for caught in reported}

    def format(self, error: BaseException) -> str:
        """The traceback, from the first frame of the code under test."""
        start = error.__traceback__
        while start and not self.is_watched(start.tb_frame):
            start = start.tb_next
        lines = traceback.format_exception(type(error), error, start or error.__traceback__)
        return "".join(lines).rstrip()

    def take(self) -> list[Caught]:
        """What was caught and not yet taken."""
        for recorder in self.recorders:
            while recorder.faults:
                fault = recorder.faults.pop(0)
                if self.whole_device or self.passes_watched_code(fault.error):
                    self.add(
                        fault.error,
                        f"In a subscriber of {fault.topic}:\n{self.format(fault.error)}",
                    )
        for error in self.unseen_failures():
            self.add(error, f"In a job whose result nobody asked for:\n{self.format(error)}")
        new = self.caught[self._reported :]
        self._reported += len(new)
        return new

    def check(self) -> list[BaseException]:
        """Raise `SkillError` for what is not yet taken; if errors are allowed, return them."""
        __tracebackhide__ = True
        new = self.take()
        errors = [caught.error for caught in new]
        for error in errors:
            if isinstance(error, pytest.exit.Exception):
                raise error  # Somebody quit the debugger.
        if new and not self.allow_errors:
            texts = list(dict.fromkeys(caught.text for caught in new))[:_SHOWN_ERRORS]
            if not isinstance(errors[0], MissingDialog | MissingFile | LoggedError):
                who = "the skill" if self.passes_watched_code(errors[0]) else "the skill's work"
                texts.insert(0, f"{who} raised {summary_of(errors[0])}")
            raise SkillError("\n\n".join(texts), errors) from None
        return errors

    def end_leftover_threads(self) -> None:
        """End the skill's threads of this test. Those that an import started live on."""
        end_threads(
            thread
            for thread in threading.enumerate()
            if thread not in self._outliving
            and thread is not threading.current_thread()
            and (thread in self.own_threads or self.runs_watched_code(thread))
        )
        for process in multiprocessing.active_children():
            if process in self._older_processes:
                continue
            if upstream.ends_at_exit(process):
                _spared_processes.add(process)
            else:
                # Python would wait for it at exit.
                process.kill()
                process.join()


def end_spared_processes() -> None:
    """At exit, Python would wait for an executor's job however long it takes."""
    for process in multiprocessing.active_children():
        if process in _spared_processes and not process.daemon:
            process.kill()


def threads_that_block_exit() -> list[threading.Thread]:
    """The skills' threads, started by an import before any test, that Python would wait for."""
    paths = tuple(_ever_watched)
    return [
        thread
        for thread in threading.enumerate()
        if not thread.daemon
        and thread is not threading.main_thread()
        and any(frame.f_code.co_filename.startswith(paths) for frame in frames.frames_of(thread))
    ]


def _is_importing(frame: FrameType) -> bool:
    return frame.f_code.co_name == "<module>" and frames.module_of(frame) != "__main__"
