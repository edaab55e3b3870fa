"""The runner's child process: pytest, tied to the life of its parent."""

from __future__ import annotations

import faulthandler
import os
import signal
import sys
import threading


def _die_with_parent(lifeline: int) -> None:
    os.read(lifeline, 1)
    os.killpg(0, signal.SIGKILL)


def main() -> None:
    lifeline, *arguments = sys.argv[1:]
    threading.Thread(target=_die_with_parent, args=[int(lifeline)], daemon=True).start()
    # The runner asks for the stacks before it kills a hung worker.
    faulthandler.register(signal.SIGUSR1, file=os.dup(2))
    # A shell starts background jobs with SIGINT ignored, and the runner stops workers with it.
    signal.signal(signal.SIGINT, signal.default_int_handler)

    import pytest

    code = pytest.main(arguments)
    sys.stdout.flush()
    sys.stderr.flush()
    # A normal exit would wait for any thread that a component left behind.
    os._exit(int(code))


if __name__ == "__main__":
    main()
