"""Media that a skill renders itself: the player's side, then a real skill's."""

import pytest

from thalovant_conformance.drivers.actors.onlooker import listening_once
from thalovant_conformance.drivers.components.media import OCP, code, names, reported, track
from thalovant_conformance.drivers.components.media_search import load_skill

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("The player, as shipped, serves the default session alone.")

RADIO = "radio.test"


def play_on_skill(player, **announced):
    player.request("announce", skill_id=RADIO, skill_name="Radio", **announced)
    player.play(track("s", playback=code("playback", "SKILL"), skill_id=RADIO))


def render(bench):
    """Take a real skill through a playback, as a player would, and give all that it sent."""
    skill = load_skill(bench)
    for verb in ("play", "pause", "resume", "next", "previous", "stop"):
        bench.emit(f"{OCP}.{skill.skill_id}.{verb}", track("s") if verb == "play" else {})
    return skill, bench.everything()


@clause("OCP-1/4.3.1/delegate-verbs-to-skill")
def test_verbs_go_to_the_rendering_skill(player):
    play_on_skill(player)

    for verb in ("pause", "resume", "next", "previous", "stop"):
        player.request(verb).one(f"{OCP}.{RADIO}.{verb}")


@clause("OCP-1/3.4/track-transitions-in-order")
def test_skills_track_is_queued_before_it_plays(player, bench):
    play_on_skill(player)

    player.request("pause").one(f"{OCP}.{RADIO}.pause")
    states = [state for state in reported(bench.everything(), "track") if "SKILL" in state]
    assert states[:1] != ["PLAYING_SKILL"]


@clause("OCP-1/4.4.2/like-defaults-to-current")
def test_like_means_the_track_that_a_skill_renders(player):
    play_on_skill(player)

    player.request("like")

    assert names(player.ask("likes").data["entries"]) == ["s"]


@clause("OCP-1/4.3.1/seek-delegation-keeps-payload", "OCP-1/4.3.1/delegate-verbs-to-skill")
def test_seek_goes_to_a_skill_that_declared_it(player):
    play_on_skill(player, can_seek=True)

    for data in ({"seekValue": 30_000}, {"seconds": -10}):
        player.request("seek", **data).one(f"{OCP}.{RADIO}.seek", **data)


@clause("OCP-1/4.3.1/no-seek-without-declaration")
@pytest.mark.parametrize("declared", [{}, {"can_seek": False}], ids=["absent", "false"])
def test_seek_is_kept_from_other_skills(player, declared):
    player.request("announce", skill_id="tape.test", skill_name="Tape", can_seek=True)
    play_on_skill(player, **declared)

    for data in ({"seekValue": 30_000}, {"seconds": 10}):
        player.request("seek", **data).none(f"{OCP}.{RADIO}.seek")

    player.request("pause").one(f"{OCP}.{RADIO}.pause")


@clause("OCP-1/4.5/ignore-entry-status")
def test_status_of_a_skills_entry_makes_no_difference(player):
    def answer_to_a_seek(name, **fields):
        entry = track(name, playback=code("playback", "SKILL"), skill_id=RADIO, **fields)
        player.play(entry).one(f"{OCP}.{RADIO}.play")
        return bool(player.request("seek", seconds=5).all("*speak"))

    answer_to_a_seek("r")
    plain = answer_to_a_seek("s")

    marked = answer_to_a_seek("t", status=code("track", "PLAYING_SKILL"))

    assert marked == plain, "expected a seek to be answered alike with and without a status"


@clause("OCP-1/4.3.1/skill-announces-itself")
def test_skill_announces_itself_and_claims_no_seek_that_it_lacks(bench):
    skill = load_skill(bench)

    for announcement in bench.everything().some(f"{OCP}.announce", skill_id=skill.skill_id):
        assert not announcement.data.get("can_seek")


@clause("OCP-1/4.3.1/skill-subscribes-to-own-verbs")
def test_skill_acts_on_its_own_verbs(bench):
    _, trace = render(bench)

    trace.in_order("@skill.pause", "@skill.resume", "@skill.next", "@skill.previous", "@skill.stop")


@clause("OCP-1/4.3.1/skill-does-not-emit-own-verbs")
def test_skill_sends_none_of_its_own_verbs(bench):
    skill, trace = render(bench)

    trace.some("@skill.pause")
    trace.none(f"{OCP}.{skill.skill_id}.*")


@clause("OCP-1/4.1/outsiders-do-not-author-state")
def test_skill_reports_no_state(bench):
    _, trace = render(bench)

    trace.some("@skill.pause")
    trace.none(f"{OCP}.player.state", f"{OCP}.media.state", f"{OCP}.track.state")


@clause("OCP-1/4.3.1/skill-subscribes-to-own-verbs")
def test_skill_acts_on_its_own_verb_after_another_skill_listened_for_it_once(bench):
    topic = f"{OCP}.{load_skill(bench).skill_id}"
    listening_once(bench, f"{topic}.next")
    bench.emit(f"{topic}.play", track("s"))
    bench.emit(f"{topic}.next").some("@skill.next")

    bench.emit(f"{topic}.next").some("@skill.next")
