"""What holds of the player whoever renders the track: a screen, a skill or a desktop program."""

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.components.media import (
    OCP,
    PAUSED,
    PLAYING,
    Player,
    code,
    member,
    player_states,
    reported,
    track,
)
from thalovant_conformance.drivers.components.mpris import BridgedPlayer

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("The player, as shipped, serves the default session alone.")

RADIO = "radio.test"


def skills_track():
    return track("s", playback=code("playback", "SKILL"), skill_id=RADIO)


def beside_a_desktop_track(bench):
    player = BridgedPlayer(bench, export=True, control=True)
    radio = player.beside("radio")
    if player.status["title"] != "radio":
        probes.guard("external-control", "this player follows no external one")
    return player, radio


def start(bench, way, **data):
    """A player with a track playing. A mixed queue has gone on from audio to a skill's track."""
    if way == "external":
        return beside_a_desktop_track(bench)[0]
    player = Player(bench)
    entry = player.add_screen(way)[1] if way in ("video", "web") else skills_track()
    player.request("announce", skill_id=RADIO, skill_name="Radio")
    if way == "mixed":
        player.play("a", ["a", entry], **data)
        player.request("next")
    else:
        player.play(entry, **data)
    return player


@pytest.fixture(params=["video", "web", "skill", "mixed", "external"])
def playing(request, bench):
    player = start(bench, request.param)
    assert player.status["player_state"] == PLAYING
    return player


@clause("OCP-1/3.1/player-state-is-numeric", "OCP-1/3.4/pause-is-no-track-state")
def test_pause_is_told_as_a_player_state_code(playing):
    trace = playing.request("pause")

    assert player_states(trace)[-1:] == [PAUSED]
    assert reported(trace, "track") == []


@clause("OCP-1/4.4.1/queries-change-nothing", "OCP-1/4.4.1/status-is-answered")
def test_queries_leave_any_track_as_it_was(playing):
    before = playing.status

    for query in ("disambiguation", "likes", "collection"):
        trace = playing.request(query, name="mix")
        trace.none("@screen.*", "@tape.*", "@desktop.*", f"{OCP}.{RADIO}.*")

    assert playing.status == before


@clause("OCP-1/4.2.1/repeat-flag-sets-loop")
@pytest.mark.parametrize("way", ["video", "web", "skill", "mixed"])
def test_repeat_flag_holds_for_any_track(bench, way):
    player = start(bench, way, repeat=True)

    assert member("loop", player.status["loop_state"]) == "REPEAT"


@clause("OCP-1/4.2.1/repeat-flag-sets-loop")
def test_repeat_flag_holds_after_a_desktop_track_was_paused(bench):
    player, _ = beside_a_desktop_track(bench)
    player.request("pause")

    player.play("a", repeat=True).some("@tape.play")

    assert member("loop", player.status["loop_state"]) == "REPEAT"
