"""The processes of `--ovos-device=processes`: one bus for the run, and a core for each test."""

from __future__ import annotations

import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from pytest_thalovant import rig
from pytest_thalovant._device.launcher import STATUS_FILE
from pytest_thalovant.rig import Process, ProcessError, Relay

# The launchers of this many configurations are kept, at some 100 MB each.
_KEPT_LAUNCHERS = 3


class Launcher:
    """A process that has imported ovos-core under one configuration."""

    def __init__(self, config: Mapping[str, Any], modules: Sequence[str], env: Mapping[str, str]):
        self.cleanup = ExitStack()
        self._config = config
        self.process, self._folder = _launch(self.cleanup, ["ovos_core", *modules], config, env)

    @contextmanager
    def core(self, job: Mapping[str, Any]) -> Iterator[None]:
        """A new core, in an empty home."""
        status = self._folder / STATUS_FILE
        status.unlink(missing_ok=True)
        self._tell(json.dumps(job))
        try:
            yield
        finally:
            self._tell("")
            with suppress(ProcessError):
                self.process.wait_until(status.exists)
                shutil.rmtree(self._folder / "home", ignore_errors=True)
                rig.write_config(rig.home_environment(self._folder), self._config)
                self.process.forget_log()

    def death(self) -> ProcessError | None:
        status = self._folder / STATUS_FILE
        if status.exists():
            return self.process.ending(int(status.read_text()))
        return self.process.death()

    def _tell(self, line: str) -> None:
        assert self.process.child.stdin
        with suppress(OSError):
            self.process.child.stdin.write(f"{line}\n".encode())
            self.process.child.stdin.flush()


class Services:
    """Starts each process when it is first needed, and again if it has died."""

    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        self._relay: Relay | None = None
        self._launchers: dict[str, Launcher] = {}

    def relay(self) -> Relay:
        """It may not be listening yet."""
        if self._relay is None or not self._relay.process.alive:
            port = rig.free_port()
            process, _ = _launch(self._cleanup, ["ovos_messagebus"], rig.bus_config(port), {})
            self._relay = Relay(process, port)
        return self._relay

    def launcher(
        self, config: Mapping[str, Any], modules: Sequence[str], env: Mapping[str, str]
    ) -> Launcher:
        key = json.dumps([config, env], sort_keys=True)
        launcher = self._launchers.pop(key, None)
        if launcher is None or not launcher.process.alive:
            launcher = Launcher(config, modules, env)
            self._cleanup.enter_context(launcher.cleanup)
        self._launchers[key] = launcher
        for old in list(self._launchers)[:-_KEPT_LAUNCHERS]:
            self._launchers.pop(old).cleanup.close()
        return launcher


def _launch(
    cleanup: ExitStack, arguments: Sequence[str], config: Mapping[str, Any], env: Mapping[str, str]
) -> tuple[Process, Path]:
    folder = Path(tempfile.mkdtemp(prefix="ovos-device-"))
    cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
    path = os.pathsep.join(map(os.path.abspath, os.environ.get("PYTHONPATH", "").split(os.pathsep)))
    surroundings = rig.home_environment(folder) | dict(env)
    surroundings |= {"PYTHONPATH": path} if os.environ.get("PYTHONPATH") else {}
    command = [sys.executable, "-m", "pytest_thalovant._device.launcher", *arguments]
    name = arguments[0].replace("_", "-")
    process = rig.running(command, folder, surroundings, config, tethered=name)
    return cleanup.enter_context(process), folder
