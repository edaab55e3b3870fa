"""The rig's child processes, held to loopback, from any Python environment."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from pytest_thalovant import rig
from pytest_thalovant.rig import HOST, PATIENCE, Process, ProcessError, Relay, accepts, free_port

from ...running import sandbox

__all__ = ["HOST", "PATIENCE", "Process", "ProcessError", "Relay", "accepts", "free_port"]


def running(
    command: Sequence[str | Path],
    folder: Path,
    *,
    config: Mapping[str, Any] | None = None,
    env: Mapping[str, str] | None = None,
) -> AbstractContextManager[Process]:
    """Run `command` with its home in `folder`, one for each process, and always stop it.

    `config` becomes its mycroft.conf. Its XDG_CONFIG_HOME is `folder/home/.config`, where other
    files can be put beforehand. A restart may use the same folder.
    """
    shutil.rmtree(folder / "site", ignore_errors=True)
    return rig.running(
        command, folder, {**sandbox.environment(folder), **(env or {})}, config or {}
    )


@contextmanager
def messagebus(
    folder: Path, python: str | Path = sys.executable, *, settings: Mapping[str, Any] | None = None
) -> Iterator[Relay]:
    """The ovos-messagebus of `python`'s environment, on a free port and taking clients.

    `settings` adds to the `websocket` section of its configuration.
    """
    port = free_port()
    config = {"websocket": {**(settings or {}), **rig.bus_config(port)["websocket"]}}
    with running([python, "-m", "ovos_messagebus"], folder, config=config) as process:
        relay = Relay(process, port)
        relay.wait_for_clients()
        yield relay
