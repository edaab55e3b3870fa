"""Runs a program so that nothing it started outlives it, and shows that it is still going."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

_TICK = 0.25
_SECONDS_TO_CLEAN_UP = 5
_SECONDS_BETWEEN_LINES = 15
_ENDING = (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM))
# They would bring the caller's packages, or its own pytest run, into the stack's environment.
_NOT_PASSED_ON = ("PYTHONPATH", "PYTHONHOME", "PYTHONDONTWRITEBYTECODE", "VIRTUAL_ENV", "PYTEST_")


@dataclass(frozen=True)
class Ended:
    status: int
    output: str


class Progress:
    """On standard error: a line that is rewritten in a terminal, and a few lines elsewhere."""

    def __init__(self) -> None:
        self._in_place = sys.stderr.isatty()
        self._label = ""
        self._began = self._shown = 0.0

    def begin(self, label: str) -> None:
        self._label, self._began = label, time.monotonic()
        self._shown = self._began
        self._write(f"{label} ...", last=False)

    def tick(self, detail: str = "") -> None:
        now = time.monotonic()
        if self._in_place or now - self._shown >= _SECONDS_BETWEEN_LINES:
            self._shown = now
            self._write(f"{self._label} ... {detail} ({now - self._began:.0f} s)", last=False)

    def end(self, result: str) -> None:
        self.say(f"{self._label}: {result} ({time.monotonic() - self._began:.0f} s)")

    def say(self, line: str) -> None:
        self._write(line, last=True)

    def _write(self, line: str, *, last: bool) -> None:
        if self._in_place and not last:
            line = line[: shutil.get_terminal_size().columns - 1]  # A wrapped one would stay.
        text = f"\r\x1b[K{line}" + "\n" * last if self._in_place else f"{line}\n"
        with suppress(OSError):
            print(text, end="", file=sys.stderr, flush=True)


@contextmanager
def ending_as_on_ctrl_c() -> Iterator[None]:
    """A cancelled job and a closed terminal must clean up too."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    caught = {one for one in _ENDING if signal.getsignal(one) is signal.SIG_DFL}
    for number in caught:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in caught:
            signal.signal(number, signal.SIG_DFL)


def run(
    command: Sequence[str | Path],
    folder: Path,
    tick: Callable[[], None],
    variables: Mapping[str, str] | None = None,
) -> Ended:
    kept = {k: v for k, v in os.environ.items() if not k.startswith(_NOT_PASSED_ON)}
    # A file, since a pipe stays open for as long as any grandchild lives.
    with TemporaryFile() as output:
        child = subprocess.Popen(
            command,
            cwd=folder,
            env={**kept, "NO_COLOR": "1", **(variables or {})},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            while not _has_ended(child, _TICK):
                tick()
        finally:
            _end_group(child)
        output.seek(0)
        return Ended(child.returncode, output.read().decode(errors="replace").strip())


def _has_ended(child: subprocess.Popen[bytes], seconds: float) -> bool:
    with suppress(subprocess.TimeoutExpired):
        child.wait(seconds)
    return child.returncode is not None


def _end_group(child: subprocess.Popen[bytes]) -> None:
    try:
        if child.poll() is None:
            # Only pytest itself can end the servers that it put in groups of their own.
            os.killpg(child.pid, signal.SIGINT)
            _has_ended(child, _SECONDS_TO_CLEAN_UP)
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
        child.wait()
