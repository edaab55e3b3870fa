"""A second stop, on stop routines that upstream wrote: an author's own is not judged."""

import time

import pytest

from thalovant_conformance.drivers.base import skills
from thalovant_conformance.drivers.base.topics import off_spec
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


@pytest.mark.clause("STOP-1/4.3/duplicate-stop-is-no-op")
@pytest.mark.any_spelling("which topics a skill hears is another clause")
@pytest.mark.one_session("A game belongs to no session.")
def test_game_that_is_being_saved_is_not_saved_again(bench):
    from ovos_workshop.skills.game_skill import ConversationalGameSkill

    class Game(ConversationalGameSkill):
        def on_save_game(self):
            bench.note("@saving")
            time.sleep(1)

    files = {"en-US/game.voc": "chess"}
    game = skills.load(bench, Game, files=files, skill_voc_filename="game")
    game.settings["auto_save"] = True
    bench.emit(off_spec(f"ovos.common_play.{game.skill_id}.play"))

    for _ in range(2):
        bench.begin_emit(stop_topic(bench, game.skill_id))
        bench.elapse(0.3)
    bench.elapse(3)
    # Shutting down would save once more, in real time.
    game.settings["auto_save"] = False

    assert len(bench.everything().all("@saving")) == 1
