"""Runs ovos-messagebus or ovos-core for as long as pytest holds this process's input open.

The core's modules are imported once. Each job that is then written to the input gets a fork, so
a test pays for no import and inherits nothing from the test before it.
"""

from __future__ import annotations

import importlib
import json
import os
import runpy
import select
import shutil
import signal
import sys
import threading
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

#: Written in the launcher's folder when a fork is gone, with its exit status.
STATUS_FILE = "status"
_POLL = 0.02


def main(service: str, *plugins: str) -> None:
    with suppress(ImportError):
        from memory_tempfile import SUITABLE_PATHS

        # OVOS would keep its named locks in /dev/shm, shared with a live assistant.
        SUITABLE_PATHS.clear()
    if service == "ovos_core":
        _serve_cores(plugins)
    else:
        threading.Thread(target=_end_with_input, daemon=True).start()
        sys.argv[1:] = []
        runpy.run_module(service, run_name="__main__")


def _end_with_input() -> None:
    while os.read(0, 1):
        pass
    _leave()


def _leave(*_: object) -> NoReturn:
    """A pytest that was killed cannot remove the folder."""
    shutil.rmtree(Path.cwd(), ignore_errors=True)
    os._exit(0)


def _serve_cores(modules: tuple[str, ...]) -> None:
    from pytest_thalovant._device import core

    for module in modules:
        # The core reports one that does not import.
        with suppress(Exception):
            importlib.import_module(module)
    core.prepare()
    lifeline, held = os.pipe()
    fork = None
    # Unbuffered, or `select` would miss a line that has been read ahead.
    with open(0, "rb", buffering=0, closefd=False) as jobs:
        while True:
            if fork and os.waitid(os.P_PID, fork, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                _end(fork)
                fork = None
            if select.select([jobs], [], [], _POLL if fork else None)[0]:
                line = jobs.readline()
                _end(fork)
                fork = None
                if not line:
                    _leave()
                if line.strip() and not (fork := os.fork()):
                    os.close(held)
                    _be_a_core(json.loads(line), lifeline)


def _end(fork: int | None) -> None:
    """With whatever its skills started."""
    if fork:
        for kill in (os.kill, os.killpg):
            with suppress(ProcessLookupError):
                kill(fork, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(fork, 0)[1])
        Path("status.new").write_text(str(status))
        os.replace("status.new", STATUS_FILE)


def _be_a_core(job: Any, lifeline: int) -> NoReturn:
    from pytest_thalovant._device import core

    def end_with_launcher() -> None:
        os.read(lifeline, 1)
        os.killpg(0, signal.SIGKILL)

    try:
        os.setpgid(0, 0)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.chdir(Path.home())
        threading.Thread(target=end_with_launcher, daemon=True).start()
        core.run(job)
        os._exit(0)
    except BaseException:
        traceback.print_exc()
        os._exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
