"""A worker that has imported and collected, and the forks of it that run tests."""

from __future__ import annotations

import contextlib
import os
import signal
import socket
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path

from ...judging.verdict import Result
from ...refusal import Refused
from ...running.runner import Job, Run, run_suites
from .reach import MappedTest, mask
from .worker_setup import SOCKET, Swap, traced_into

TIMED_OUT = "it hung, or its process died"


class CannotStart(Refused):
    """The suites could not be imported."""


class CannotSwap(Exception):
    """The mutant has to be imported."""


class Fork:
    def __init__(self, line: Connection, pid: int) -> None:
        self._line, self._pid = line, pid
        self.is_alive = True

    def run(self, test: MappedTest, patience: float = 1) -> Result:
        """A spin is judged by CPU time. Only a deadlock needs the wall clock, which load moves."""
        self._line.send((test.result.id, 5 + 4 * test.cost))
        if not self._line.poll(patience * (30 + 10 * test.result.seconds)):
            self.kill()
        elif result := self._line.recv():
            return replace(result, trace="")
        self.is_alive = False
        return replace(test.result, outcome="error", message=TIMED_OUT)

    def end(self) -> None:
        self._line.send(None)
        if self._line.poll(30):
            self._line.recv()
        else:
            self.kill()

    def kill(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.kill(self._pid, signal.SIGKILL)
        while self._line.recv() is not None:
            pass


class Server:
    def __init__(self, line: Connection, modules: Sequence[str]) -> None:
        self._line = line
        line.send(list(modules))
        lines, has_broken_files = line.recv()
        if has_broken_files:
            raise CannotStart("a test file cannot be imported")
        #: By path, the lines that ran before any fork.
        self.has_run = {path: mask(numbers) for path, numbers in lines.items()}

    @contextmanager
    def fork(self, swap: Swap | None = None) -> Iterator[Fork]:
        self._line.send(swap)
        pid, is_swapped = self._line.recv()
        fork = Fork(self._line, pid)
        if not is_swapped:
            fork.end()
            raise CannotSwap
        try:
            yield fork
        except BaseException:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
            raise
        if fork.is_alive:
            fork.end()


@contextmanager
def serving(job: Job, modules: Sequence[str] = ()) -> Iterator[Server]:
    """A worker that has collected the tests of `job`, and imported `modules` too.

    Only with `modules` is it traced, and fit for swaps.
    """
    with (
        tempfile.TemporaryDirectory(prefix="tc-") as folder,
        ThreadPoolExecutor(1) as supervisor,
        socket.create_server(f"{folder}/line", family=socket.AF_UNIX) as listener,
    ):
        env = (traced_into(Path(folder)) if modules else {}) | {SOCKET: f"{folder}/line"}
        job = replace(job, plugins=[f"{__package__}.serving"], env=env, workers=1, timeout=0)
        with _accepted(listener, supervisor.submit(run_suites, job)) as line:
            yield Server(line, modules)


def _accepted(listener: socket.socket, run: Future[Run]) -> Connection:
    listener.settimeout(0.1)
    while not run.done():
        with contextlib.suppress(TimeoutError):
            return Connection(listener.accept()[0].detach())
    raise CannotStart(str(run.exception() or "\n".join(run.result().problems)))
