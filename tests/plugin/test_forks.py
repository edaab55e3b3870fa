"""A fork runs other libraries' hooks, and filelock's waits there for any thread inside it."""

import subprocess
import sys

import pytest

FORK = """
import os, threading

gate, arrived, let_go = threading.Condition(), threading.Event(), []

def wait_at_the_gate():
    with gate:
        arrived.set()
        gate.wait_for(lambda: let_go)

def fork():
    if not (child := os.fork()):
        announce()
        os._exit(7)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])

{early}
from pytest_thalovant.rig import Work, announce, following_threads, wait_until
{late}

with following_threads():
    work = Work(fork)
    arrived.wait()
    seemed_over = wait_until(lambda: work.at_rest, 0.1)
    with gate:
        let_go.append(True)
        gate.notify_all()
    wait_until(lambda: work.settled, 30)
print(seemed_over, work.result)
"""
HOOK = "os.register_at_fork(before=wait_at_the_gate)"


@pytest.mark.parametrize(("early", "late"), [(HOOK, ""), ("", HOOK)], ids=["older", "newer"])
def test_work_that_waits_in_a_fork_hook_is_still_under_way(early, late):
    command = [sys.executable, "-c", FORK.format(early=early, late=late)]

    done = subprocess.run(command, capture_output=True, text=True, timeout=60)

    assert done.stdout == "False 7\n", done.stderr
