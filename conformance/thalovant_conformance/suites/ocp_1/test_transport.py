"""Playback and control requests."""

import pytest

from thalovant_conformance.drivers.calls import seen
from thalovant_conformance.drivers.components.media import (
    OCP,
    PAUSED,
    PLAYING,
    STOPPED,
    code,
    member,
    played,
    player_states,
    reported,
    track,
)

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("The player, as shipped, serves the default session alone.")


@clause("OCP-1/2/one-player-per-session")
def test_track_on_a_second_back_end_replaces_the_first(player):
    assert played(player.play("a")) == ["a"]

    trace = player.play(track("b", scheme="disc"))

    assert played(trace) == ["b"]
    assert player.status["title"] == "b"
    assert trace.all("@tape.stop") or trace.all("@tape.pause"), "both tracks are sounding"


@clause("OCP-1/2/control-acquires-no-media")
def test_only_a_play_request_changes_the_queue(player):
    player.play("a", "abc")

    for verb in ("pause", "resume", "next", "seek", "previous", "repeat.set", "shuffle.set"):
        trace = player.request(verb, **({"seconds": 5} if verb == "seek" else {}))
        trace.none(f"{OCP}.search", f"{OCP}.search.start", f"{OCP}.play")
        assert set(played(trace)) <= set("abc")
        assert player.status["playlist_size"] == 3

    assert played(player.play("x", "xy")) == ["x"]
    assert player.status["playlist_size"] == 2


@clause("OCP-1/2/control-acquires-no-media")
def test_controls_fetch_nothing_when_the_queue_runs_out_or_is_stopped(player):
    player.play("a", "ab")
    modes = [f"{mode}.{how}" for mode in ("shuffle", "repeat") for how in ("toggle", "unset")]
    holds = ["duck", "unduck", "cork", "uncork"]

    for verb in (*modes, *holds, "next", "next", "previous", "stop", "resume", "next"):
        trace = player.request(verb)
        trace.none(f"{OCP}.search", f"{OCP}.search.start", f"{OCP}.play")
        assert set(played(trace)) <= set("ab")
        assert player.status["playlist_size"] <= 2


@clause("OCP-1/4.2.1/play-starts-media")
def test_play_starts_the_entry(player):
    trace = player.play("b", "ab")

    assert played(trace) == ["b"]
    assert player_states(trace)[-1:] == [PLAYING]


@clause("OCP-1/4.2.1/repeat-flag-sets-loop")
def test_repeat_flag_loops_the_queue(player):
    player.play("a", "ab", repeat=True)

    assert played(player.finish_track()) == ["b"]
    assert played(player.finish_track()) == ["a"]


@clause("OCP-1/4.2.1/repeat-flag-sets-loop")
def test_repeat_flag_holds_for_an_entry_with_a_providers_own_field(player):
    player.play(track("a", extractor_id="archive"), repeat=True)

    assert member("loop", player.status["loop_state"]) == "REPEAT"


@clause("OCP-1/4.2.2/absolute-seek")
@pytest.mark.parametrize("also", [{}, {"seconds": 5}], ids=["alone", "with-offset"])
def test_seek_value_is_a_position(player, also):
    player.play("a")
    player.tape.position = 60_000

    player.request("seek", seekValue=30_000, **also).one("@tape.seek", position=30_000)


@clause("OCP-1/4.2.2/absolute-seek")
def test_seek_value_of_zero_is_the_start(player):
    player.play("a")
    player.tape.position = 60_000

    player.request("seek", seekValue=0, seconds=5).one("@tape.seek", position=0)


@clause("OCP-1/4.2.2/relative-seek")
def test_seconds_count_from_the_live_position(player):
    player.play("a")
    player.tape.position = 60_000

    player.request("seek", seconds=-10).one("@tape.seek", position=50_000)
    player.request("seek", seconds=25).one("@tape.seek", position=75_000)


@clause("OCP-1/4.2.2/relative-seek-is-atomic")
def test_concurrent_offsets_add_up(player, bench):
    player.play("a")
    player.tape.read_time = 0.1

    for _ in range(5):
        bench.begin_emit(f"{OCP}.seek", {"seconds": 1}, session={"session_id": player.session_id})
    bench.elapse(2)

    assert seen(player.tape.position) == 5_000


@clause("OCP-1/4.3/pause")
def test_pause(player):
    player.play("a")

    trace = player.request("pause")

    trace.one("@tape.pause")
    assert player_states(trace) == [PAUSED]


@clause("OCP-1/4.3/pause")
def test_pause_holds_a_track_that_is_still_loading(player, bench):
    player.tape.load_time = 5
    player.play("a")

    player.request("pause")
    bench.elapse(5)

    assert player.status["player_state"] == PAUSED


@clause("OCP-1/4.3/resume")
def test_resume(player):
    player.play("a")
    player.request("pause")

    trace = player.request("resume")

    trace.one("@tape.resume")
    assert player_states(trace) == [PLAYING]


@clause("OCP-1/4.3/stop")
@pytest.mark.parametrize("paused", [False, True], ids=["playing", "paused"])
def test_stop(player, paused):
    player.play("a", "ab")
    if paused:
        player.request("pause")

    trace = player.request("stop")

    trace.one("@tape.stop")
    assert player_states(trace) == [STOPPED]
    assert played(trace) == []


@clause("OCP-1/4.3/stop")
def test_track_that_is_stopped_while_loading_never_starts(player, bench):
    player.tape.load_time = 5
    player.play("a")

    player.request("stop")

    assert played(bench.elapse(5)) == []
    assert player.status["player_state"] == STOPPED


@clause("OCP-1/4.3/next")
def test_next(player):
    player.play("a", "abc")

    assert played(player.request("next")) == ["b"]
    assert player.status["playlist_position"] == 1


@clause("OCP-1/4.3/previous")
def test_previous(player):
    player.play("c", "abc")

    assert played(player.request("previous")) == ["b"]
    assert player.status["playlist_position"] == 1


@clause("OCP-1/4.3/next", "OCP-1/4.3/previous")
def test_steps_go_by_place_where_a_track_is_queued_twice(player):
    player.play("b", "bacad")

    steps = [player.request(verb) for verb in ["next"] * 4 + ["previous"] * 2]

    assert [name for step in steps for name in played(step)] == list("acadac")


@clause("OCP-1/4.3/shuffle-requests")
def test_shuffle_requests(player):
    player.play("a", "ab")
    steps = [("set", True)] * 2 + [("unset", False)] * 2 + [("toggle", True), ("toggle", False)]

    for verb, expected in steps:
        player.request(f"shuffle.{verb}")
        assert player.status["shuffle"] is expected, verb


@clause("OCP-1/4.3/repeat-requests")
def test_repeat_requests(player):
    player.play("a", "ab")

    for verb, looping in [("set", True)] * 2 + [("unset", False)] * 2 + [("toggle", True)]:
        player.request(f"repeat.{verb}")
        assert (member("loop", player.status["loop_state"]) != "NONE") is looping, verb


@clause("OCP-1/4.3/repeat-requests")
def test_toggling_switches_looping_off_too(player):
    player.play("a", "ab", repeat=True)

    # The way there may lead through the other loop mode.
    modes = []
    for _ in range(2):
        player.request("repeat.toggle")
        modes.append(member("loop", player.status["loop_state"]))

    assert "NONE" in modes


@clause("OCP-1/4.3/repeat-mode-field")
@pytest.mark.parametrize(
    ("data", "then"),
    [({}, "a"), ({"mode": "queue"}, "a"), ({"mode": "track"}, "b")],
    ids=["absent", "queue", "track"],
)
def test_repeat_mode_says_what_is_looped(player, data, then):
    player.play("b", "ab")

    player.request("repeat.set", **data)

    assert played(player.finish_track()) == [then]


@clause("OCP-1/4.3/duck")
def test_duck_only_lowers_the_volume(player):
    player.play("a")

    trace = player.request("duck")

    trace.one("@tape.lower")
    trace.none("@tape.pause")
    assert player.status["player_state"] == PLAYING


@clause("OCP-1/4.3/unduck")
def test_unduck_restores_once(player, bench):
    player.play("a")
    player.request("unduck").none("@tape.restore")
    player.request("duck")
    player.request("duck")

    trace = player.request("unduck")

    assert len(trace.some("@tape.restore")) == len(bench.everything().all("@tape.lower"))
    player.request("unduck").none("@tape.restore")


@clause("OCP-1/4.3/unduck")
def test_volume_comes_back_though_a_pause_came_between(player, bench):
    player.play("a")

    for verb in ("duck", "pause", "resume", "unduck"):
        player.request(verb)

    bench.everything().one("@tape.restore")


@clause("OCP-1/4.3/cork")
def test_cork_pauses_until_uncork(player):
    player.play("a")

    corked, uncorked = player.request("cork"), player.request("uncork")

    corked.one("@tape.pause")
    uncorked.one("@tape.resume")
    assert (player_states(corked), player_states(uncorked)) == ([PAUSED], [PLAYING])


@clause("OCP-1/4.3/cork")
def test_uncork_resumes_though_an_unduck_came_between(player):
    player.play("a")

    for verb in ("duck", "cork", "unduck", "uncork"):
        player.request(verb)

    assert player.status["player_state"] == PLAYING


@clause("OCP-1/4.3/uncork-leaves-user-pause")
@pytest.mark.parametrize(
    "verbs", ["pause", "pause-cork", "cork-pause", "duck-pause", "cork-resume-pause"]
)
def test_uncork_leaves_a_requested_pause(player, verbs):
    player.play("a")
    for verb in verbs.split("-"):
        player.request(verb)

    player.request("uncork").none("@tape.resume")

    assert player.status["player_state"] == PAUSED


@clause("OCP-1/4.3/control-without-media-is-noop")
@pytest.mark.parametrize(
    "verb", ["pause", "resume", "stop", "next", "previous", "seek", "cork", "uncork"]
)
def test_idle_player_ignores_control(player, verb):
    trace = player.request(verb, **({"seconds": 5} if verb == "seek" else {}))

    trace.none("@tape.*")
    trace.none("@log", level="ERROR")
    assert set(player_states(trace)) <= {STOPPED}
    assert player.status["player_state"] == STOPPED


@clause("OCP-1/8/play-without-uri-is-rejected")
def test_entry_without_a_uri_reaches_no_back_end(player):
    nowhere = {key: value for key, value in track("x").items() if key != "uri"}

    trace = player.play(nowhere)

    trace.none("@*.load")
    assert PLAYING not in player_states(trace)
    assert played(player.play("a")) == ["a"]


@clause("OCP-1/8/play-without-uri-is-rejected")
def test_entry_without_a_uri_does_not_borrow_the_last_one(player):
    assert played(player.play("a")) == ["a"]
    nowhere = {key: value for key, value in track("x").items() if key != "uri"}

    player.play(nowhere).none("@*.load")


@clause("OCP-1/8/load-failure-is-invalid-media")
def test_load_failure_is_reported(player):
    player.tape.unloadable.add(track("a")["uri"])

    assert "INVALID_MEDIA" in reported(player.play("a"), "media")


@clause("OCP-1/8/load-failure-is-invalid-media")
def test_entry_that_no_back_end_takes_is_reported(player):
    assert "INVALID_MEDIA" in reported(player.play(track("a", scheme="wax")), "media")


@clause("OCP-1/8/backend-death-is-stopped")
@pytest.mark.parametrize("queue", ["a", "ab"], ids=["last", "more-queued"])
def test_death_of_the_back_end_is_reported(player, queue):
    assert played(player.play("a", queue)) == ["a"]

    assert player_states(player.do(player.tape.die))[:1] == [STOPPED]


@clause("OCP-1/4.2.1/play-starts-media")
def test_entry_with_nothing_but_a_uri_is_played(player):
    assert played(player.play({"uri": track("a")["uri"]})) == ["a"]


@clause("OCP-1/8/play-without-uri-is-rejected")
def test_extra_fields_do_not_stand_in_for_a_uri(player):
    rendered = {"playback": code("playback", "SKILL"), "skill_id": "radio.test"}

    trace = player.play({"extractor_id": "radio", "stream": "x", **rendered})

    trace.none(f"{OCP}.radio.test.play")
    player.play(track("s", **rendered)).one(f"{OCP}.radio.test.play")
