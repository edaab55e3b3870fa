"""The runner's child process: pytest, tied to the life of its parent."""

from __future__ import annotations

import faulthandler
import gc
import os
import signal
import sys
import threading

_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000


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

    # A test's stack is garbage all at once, so the usual frequent collections find little.
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS, 5, 5)
    import pytest

    # pytest would end with five full collections, to look for exceptions in finalizers.
    code = pytest.main([*arguments, "-p", "no:unraisableexception"])
    sys.stdout.flush()
    sys.stderr.flush()
    # A normal exit would wait for any thread that a component left behind.
    os._exit(int(code))


if __name__ == "__main__":
    main()
