"""Child processes with a throwaway home, and ovos-messagebus as one."""

from __future__ import annotations

import json
import os
import site
import socket
import subprocess
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HOST = "127.0.0.1"
#: Seconds that a start may take, on a busy machine too.
PATIENCE = 90
_RETRY = 0.05
_GRACE = 5
_TETHER_GRACE = 0.5
_LOG_END = 4000
# Each would lead OVOS to the files or the services of the user's own assistant.
_DROPPED_PREFIXES = ("XDG_", "OVOS_", "MYCROFT_", "DBUS_", "PULSE_")
_FOLDERS = {
    "HOME": "home",
    "TMPDIR": "tmp",
    "XDG_CACHE_HOME": "home/.cache",
    "XDG_CONFIG_DIRS": "etc",
    "XDG_CONFIG_HOME": "home/.config",
    "XDG_DATA_DIRS": "share",
    "XDG_DATA_HOME": "home/.local/share",
    "XDG_RUNTIME_DIR": "run",
    "XDG_STATE_HOME": "home/.local/state",
}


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


def acknowledge(connection: Any) -> None:
    """The relay holds a small frame back until the last is acknowledged, by default 40 ms on."""
    with suppress(AttributeError, OSError):
        connection.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)


class Process:
    def __init__(self, child: subprocess.Popen[bytes], log_file: Path, name: str) -> None:
        self.child = child
        self.name = name
        self._log_file = log_file

    @property
    def log(self) -> str:
        """Its standard output and error so far."""
        return self._log_file.read_text(encoding="utf-8", errors="replace")

    @property
    def alive(self) -> bool:
        return self.child.poll() is None

    def wait_until(self, ready: Callable[[], object], timeout: float = PATIENCE) -> None:
        """Ask `ready` until it holds. Gives up at once if the process exits."""
        deadline = time.monotonic() + timeout
        while not ready():
            if death := self.death():
                raise death
            if time.monotonic() > deadline:
                raise self.error(f"was not ready after {timeout:g} s")
            with suppress(subprocess.TimeoutExpired):
                self.child.wait(_RETRY)

    def stop(self) -> None:
        if self.child.stdin:
            with suppress(OSError):
                self.child.stdin.close()
            with suppress(subprocess.TimeoutExpired):
                self.child.wait(_TETHER_GRACE)
        self.child.terminate()
        try:
            self.child.wait(_GRACE)
        except subprocess.TimeoutExpired:
            self.child.kill()
            self.child.wait()

    def forget_log(self) -> None:
        os.truncate(self._log_file, 0)

    def death(self) -> ProcessError | None:
        return None if self.alive else self.ending(self.child.returncode)

    def ending(self, status: int) -> ProcessError:
        return self.error(
            f"exited with status {status}" if status >= 0 else f"was ended by signal {-status}"
        )

    def error(self, what: str) -> ProcessError:
        return ProcessError(f"{self.name} {what}. Its log ends:\n{self.log[-_LOG_END:]}")


def home_environment(folder: Path, without: Collection[str] = ()) -> dict[str, str]:
    """Lay out a home under `folder`, and return the environment that uses it."""
    env = {
        k: v
        for k, v in os.environ.items()
        if not k.startswith(_DROPPED_PREFIXES) and k not in without
    }
    for name, place in _FOLDERS.items():
        (folder / place).mkdir(mode=0o700, parents=True, exist_ok=True)
        env[name] = str(folder / place)
    return env | {
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "HF_HUB_OFFLINE": "1",
        # onnxruntime reports to its maker from native code, which no socket guard can see.
        "ORT_DISABLE_TELEMETRY": "1",
        # Packages from `pip install --user` must survive the change of home.
        "PYTHONUSERBASE": site.getuserbase(),
        "TRANSFORMERS_OFFLINE": "1",
    }


def write_config(env: Mapping[str, str], config: Mapping[str, Any]) -> None:
    config_file = Path(env["XDG_CONFIG_HOME"], "mycroft", "mycroft.conf")
    config_file.parent.mkdir(exist_ok=True)
    config_file.write_text(json.dumps(config), encoding="utf-8")


@contextmanager
def running(
    command: Sequence[str | Path],
    folder: Path,
    env: Mapping[str, str],
    config: Mapping[str, Any],
    *,
    tethered: str | None = None,
) -> Iterator[Process]:
    """Run `command` in `folder`, with `config` as its mycroft.conf, and always stop it.

    `tethered` names a process that ends when its input does. The terminal's Ctrl-C passes it by.
    """
    write_config(env, config)
    log_file = folder / "output.log"
    log_file.unlink(missing_ok=True)
    with log_file.open("ab") as log:
        child = subprocess.Popen(
            [str(part) for part in command],
            cwd=folder,
            env={**env, "PYTHONUNBUFFERED": "1"},
            stdin=subprocess.PIPE if tethered else subprocess.DEVNULL,
            stdout=log,
            stderr=subprocess.STDOUT,
            start_new_session=bool(tethered),
        )
    process = Process(child, log_file, tethered or repr(child.args))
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
        return bus_config(self.port)

    def wait_for_clients(self) -> None:
        """It logs that it has started before it listens."""
        import websocket

        self.process.wait_until(lambda: accepts(self.port))
        with closing(websocket.create_connection(self.url, timeout=PATIENCE)):
            pass


def bus_config(port: int) -> dict[str, Any]:
    return {"websocket": {"host": HOST, "port": port, "route": "/core", "ssl": False}}
