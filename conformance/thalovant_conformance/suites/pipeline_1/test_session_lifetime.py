"""Rounds on a deployment that gives sessions a time to live."""

import itertools
import time
from unittest import mock

import pytest

pytestmark = [
    pytest.mark.clause("PIPELINE-1/9.5/exactly-one-end-marker"),
    pytest.mark.any_spelling("the end marker's topic is judged on its own"),
    pytest.mark.in_process("it moves the core's wall clock"),
]


@pytest.mark.parametrize("ttl", [0, 60])
def test_round_after_the_lifetime_has_run_out_ends_once(core, ttl):
    core.configure({"session": {"ttl": ttl}})
    core.use_pipeline(core.stage())
    core.say("hello")
    core.elapse(ttl + 2)

    core.say_next("hello").one("ovos.utterance.handled")


def test_round_in_which_the_lifetime_runs_out_ends_once(core):
    core.configure({"session": {"ttl": 0}})
    core.use_pipeline(core.stage())
    core.start()
    now, seconds = time.time, itertools.count()

    # As on a slow device, no two readings of the clock fall in the same second.
    with mock.patch("time.time", lambda: now() + next(seconds)):
        trace = core.say("hello")

    trace.one("ovos.utterance.handled")
