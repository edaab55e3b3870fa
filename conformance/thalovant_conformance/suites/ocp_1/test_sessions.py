"""Session scoping, and stop."""

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.components import media_search
from thalovant_conformance.drivers.components.media import (
    OCP,
    PAUSED,
    PLAYING,
    STOPPED,
    Player,
    played,
    player_states,
    track,
)
from thalovant_conformance.drivers.components.mpris import BridgedPlayer

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session(
    "Each test names the sessions that it sets against each other."
)

OTHER = "elsewhere"


@clause("OCP-1/4.4.1/queries-bypass-session-gate")
@pytest.mark.parametrize("query", ["status", "disambiguation", "likes", "collection"])
def test_any_session_may_ask(player, query):
    data = {"name": "mix"} if query == "collection" else {}
    if query == "collection":
        player.need_collections()

    answer = player.ask(query, session_id=OTHER, **data)

    assert answer.session["session_id"] == OTHER


@clause("OCP-1/5/session-selects-player")
def test_play_in_another_session_leaves_this_player_idle(player):
    player.play("a", session_id=OTHER)
    assert player.status["player_state"] == STOPPED

    player.play("b")
    assert player.status["player_state"] == PLAYING


@clause("OCP-1/5/session-selects-player")
def test_player_that_takes_named_sessions_tells_them_apart(player):
    player.embed_in("here")
    player.play("a")
    assert player.status["player_state"] == PLAYING

    player.request("pause", session_id=OTHER)

    assert player.status["player_state"] == PLAYING


@clause("OCP-1/5/sessions-are-isolated")
def test_control_in_another_session_changes_nothing_here(player):
    player.play("a", "ab")
    before = player.status

    modes = ("shuffle.set", "shuffle.toggle", "repeat.set", "repeat.toggle")
    for verb in ("pause", "next", "previous", "duck", "cork", *modes, "stop"):
        player.request(verb, session_id=OTHER).none("@tape.*")
        assert player.status == before, verb
    player.request("seek", seconds=5, session_id=OTHER).none("@tape.*")
    player.play("x", "xyz", session_id=OTHER).none("@tape.*")

    assert before["player_state"] == PLAYING
    assert player.status == before


@clause("OCP-1/5/sessions-are-isolated")
def test_another_session_undoes_nothing_here(player):
    player.play("a", "ab")
    for verb in ("shuffle.set", "repeat.set", "cork"):
        player.request(verb)
    before = player.status

    for verb in ("shuffle.unset", "repeat.unset", "uncork", "resume"):
        player.request(verb, session_id=OTHER).none("@tape.*")

    assert before["player_state"] == PAUSED
    assert player.status == before


@clause("OCP-1/5/reports-carry-session")
def test_reports_name_the_session_that_is_playing(player):
    player.embed_in("kitchen")

    trace = player.play("a")

    assert played(trace) == ["a"]
    for axis in ("player", "media", "track"):
        trace.every(f"{OCP}.{axis}.state", lambda m: m.session.get("session_id") == "kitchen")
    ending = player.finish_track()
    ending.every(f"{OCP}.player.state", lambda m: m.session.get("session_id") == "kitchen")


def dispatch_stop(player, **session):
    # The pipeline plugin and the service's own skill are the handlers that stand for the player.
    for handler in (OCP, player.service.voice_skill.skill_id):
        player.emit(f"{handler}:stop", **session)


@clause("OCP-1/7/stop-dispatch-stops-playback")
def test_stop_dispatch_stops_playback(core):
    media_search.use_pipeline(core, stub_player=False)
    player = Player(core)
    assert played(player.play("a")) == ["a"]

    dispatch_stop(player)

    assert player.status["player_state"] == STOPPED


@clause("OCP-1/7/global-stop-stops-playback")
@pytest.mark.parametrize("paused", [False, True], ids=["playing", "paused"])
def test_global_stop_stops_playback(player, paused):
    player.play("a", "ab")
    if paused:
        player.request("pause")

    trace = player.emit("ovos.stop")

    trace.one("@tape.stop")
    assert player_states(trace) == [STOPPED]


@clause("OCP-1/7/stop-is-session-scoped", "OCP-1/5/sessions-are-isolated")
@pytest.mark.parametrize("kind", ["global", "dispatch"])
def test_stop_in_another_session_leaves_playback_alone(core, kind):
    media_search.use_pipeline(core, stub_player=False)
    player = Player(core)
    assert played(player.play("a")) == ["a"]

    if kind == "global":
        player.emit("ovos.stop", session_id=OTHER)
    else:
        dispatch_stop(player, session_id=OTHER)

    core.everything().none("@tape.stop")
    assert player.status["player_state"] == PLAYING


@clause("OCP-1/7/global-stop-stops-playback")
def test_global_stop_between_a_bad_entry_and_the_next_holds(player, bench):
    bad = track("x", scheme="wax")
    player.begin_playing(bad, 1, playlist=[bad, track("b")])

    player.emit("ovos.stop")
    bench.elapse(5)

    assert player.status["player_state"] == STOPPED


@clause("OCP-1/7/stop-dispatch-stops-playback")
def test_stop_dispatch_leaves_an_external_track_stopped(core):
    media_search.use_pipeline(core, stub_player=False)
    player = BridgedPlayer(core, export=True, control=True)
    player.beside("radio")
    player.after(core.start)
    if player.status["title"] != "radio":
        probes.guard("external-control", "this player follows no external one")

    dispatch_stop(player)

    assert player.status["player_state"] == STOPPED
