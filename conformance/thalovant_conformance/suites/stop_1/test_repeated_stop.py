"""A second stop, on a published skill: the stop routine is the author's, not the framework's."""

import pytest

from thalovant_conformance.drivers.components.polled_skills import published
from thalovant_conformance.drivers.dialects.outcomes import speeches
from thalovant_conformance.drivers.dialects.stopping import broadcast_topic, stop_topic


@pytest.mark.clause("STOP-1/4.3/duplicate-stop-is-no-op")
@pytest.mark.any_spelling("which topics a skill hears is another clause")
@pytest.mark.parametrize("second", ["targeted", "broadcast"])
def test_parrot_takes_its_leave_once(bench, second):
    parrot = published(bench, "ovos-skill-parrot")
    start = next(topic for topic, _ in parrot.events if "start_parrot" in topic)
    stop = stop_topic(bench, parrot.skill_id)
    repeats = [stop if second == "targeted" else broadcast_topic(bench)]
    bench.emit(start, {"utterance": "start parrot", "lang": "en-US"})

    def stop_again(speech):
        while repeats:
            bench.send(bench.message(repeats.pop()))

    # It speaks from inside its stop routine.
    for topic in ("ovos.utterance.speak", "speak"):
        bench.on(topic, stop_again)
    trace = bench.emit(stop)

    assert len(speeches(trace)) == 1
    assert [m for m in trace if m.topic.endswith(".response") and "error" in m.data] == []
