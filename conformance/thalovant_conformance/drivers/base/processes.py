"""Child processes with a throwaway home, held to loopback, from any Python environment."""

from __future__ import annotations

import json
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...running import sandbox
from ...text_files import read_leniently

HOST = "127.0.0.1"
#: Seconds that a start may take, on a busy machine too.
PATIENCE = 90
_RETRY = 0.05
_GRACE = 5


class ProcessError(RuntimeError):
    """A process exited, or never became ready."""


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return int(probe.getsockname()[1])


def accepts(port: int) -> bool:
    """Whether something listens on this loopback port."""
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


class Process:
    def __init__(self, child: subprocess.Popen[bytes], log_file: Path) -> None:
        self.child = child
        self._log_file = log_file

    @property
    def log(self) -> str:
        """Its standard output and error so far."""
        return read_leniently(self._log_file)

    @property
    def alive(self) -> bool:
        return self.child.poll() is None

    def wait_until(self, ready: Callable[[], object], timeout: float = PATIENCE) -> None:
        """Ask `ready` until it holds. Gives up at once if the process exits."""
        deadline = time.monotonic() + timeout
        while not ready():
            if not self.alive:
                raise self._error(f"exited with status {self.child.returncode}")
            if time.monotonic() > deadline:
                raise self._error(f"was not ready after {timeout:g} s")
            with suppress(subprocess.TimeoutExpired):
                self.child.wait(_RETRY)

    def stop(self) -> None:
        self.child.terminate()
        try:
            self.child.wait(_GRACE)
        except subprocess.TimeoutExpired:
            self.child.kill()
            self.child.wait()

    def _error(self, what: str) -> ProcessError:
        return ProcessError(f"{self.child.args!r} {what}:\n{self.log[-4000:]}")


@contextmanager
def running(
    command: Sequence[str | Path],
    folder: Path,
    *,
    config: Mapping[str, Any] | None = None,
    env: Mapping[str, str] | None = None,
) -> Iterator[Process]:
    """Run `command` with its home in `folder`, one for each process, and always stop it.

    `config` becomes its mycroft.conf. Its XDG_CONFIG_HOME is `folder/home/.config`, where other
    files can be put beforehand. A restart may use the same folder.
    """
    shutil.rmtree(folder / "site", ignore_errors=True)
    surroundings = {**sandbox.environment(folder), "PYTHONUNBUFFERED": "1", **(env or {})}
    config_file = Path(surroundings["XDG_CONFIG_HOME"], "mycroft", "mycroft.conf")
    config_file.parent.mkdir(exist_ok=True)
    config_file.write_text(json.dumps(config or {}), encoding="utf-8")
    log_file = folder / "output.log"
    with log_file.open("wb") as log:
        child = subprocess.Popen(
            [str(part) for part in command],
            cwd=folder,
            env=surroundings,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=subprocess.STDOUT,
        )
    process = Process(child, log_file)
    try:
        yield process
    finally:
        process.stop()


@dataclass(frozen=True)
class Relay:
    """A running ovos-messagebus."""

    process: Process
    port: int

    @property
    def url(self) -> str:
        return f"ws://{HOST}:{self.port}/core"

    @property
    def config(self) -> dict[str, Any]:
        """The configuration that points OVOS at it."""
        return _bus_config(self.port)


@contextmanager
def messagebus(folder: Path, python: str | Path = sys.executable) -> Iterator[Relay]:
    """The ovos-messagebus of `python`'s environment, on a free port and taking clients."""
    import websocket

    port = free_port()
    with running([python, "-m", "ovos_messagebus"], folder, config=_bus_config(port)) as process:
        relay = Relay(process, port)
        # It logs that it has started before it listens.
        process.wait_until(lambda: accepts(port))
        with closing(websocket.create_connection(relay.url, timeout=PATIENCE)):
            pass
        yield relay


def _bus_config(port: int) -> dict[str, Any]:
    return {"websocket": {"host": HOST, "port": port, "route": "/core", "ssl": False}}
