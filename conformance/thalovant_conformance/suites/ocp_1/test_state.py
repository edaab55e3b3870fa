"""The state axes, their reports, and the status query."""

from itertools import groupby

import pytest

from thalovant_conformance.drivers.components.media import (
    OCP,
    PAUSED,
    PLAYING,
    STOPPED,
    code,
    member,
    names,
    played,
    player_states,
    reported,
    track,
)

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("The player, as shipped, serves the default session alone.")

STATUS_AXES = {
    "player_state": "player",
    "media_state": "media",
    "loop_state": "loop",
    "playback_type": "playback",
}
STATUS_TYPES = {
    **dict.fromkeys([*STATUS_AXES, "media_type", "playlist_size", "playlist_position"], (int,)),
    **dict.fromkeys(["title", "artist", "image"], (str,)),
    "shuffle": (bool,),
    "next_track": (dict, type(None)),
    "next_track_hint": (str, type(None)),
}
LOADED = ("LOADED_MEDIA", "BUFFERED_MEDIA")


def track_starts(player):
    """Each way in which a track comes to play."""
    yield player.play("a", "abc", disambiguation=[track("a"), track("b")])
    yield player.request("next")
    yield player.finish_track()
    yield player.request("previous")
    player.request("stop")
    yield player.play("d")


def families(trace):
    """The reported track states without their kind of back end, a repeated one counted once."""
    return [name for name, _ in groupby(state.split("_")[0] for state in reported(trace, "track"))]


def whole_cycle(player):
    player.tape.unloadable.add(track("x")["uri"])
    player.play("a", "ab")
    for verb in ("pause", "resume", "repeat.set", "status", "next", "stop"):
        player.request(verb)
    player.play("c")
    player.finish_track()
    player.play("x")
    return player.bench.everything()


@clause("OCP-1/3/values-stay-on-their-axis")
def test_every_reported_value_is_on_its_axis(player):
    trace = whole_cycle(player)

    assert set(player_states(trace)) == {STOPPED, PLAYING, PAUSED}
    assert reported(trace, "media")
    assert reported(trace, "track")
    for status in trace.some(f"{OCP}.status.response"):
        for field, axis in STATUS_AXES.items():
            member(axis, status.data[field])


@clause("OCP-1/3/values-stay-on-their-axis")
def test_value_from_a_request_is_not_reported_off_its_axis(player):
    player.play(track("a", playback=999))

    status = player.status

    for field, axis in STATUS_AXES.items():
        member(axis, status[field])


@clause("OCP-1/3/unknown-value-is-neutral")
def test_unknown_playback_type_is_not_kept(player):
    player.play(track("a", playback=999))

    member("playback", player.status["playback_type"])


@clause("OCP-1/3.1/player-state-is-numeric")
def test_player_state_travels_as_its_code(player):
    traces = [player.play("a"), player.request("pause"), player.request("stop")]

    states = [trace.some(f"{OCP}.player.state")[-1].data["state"] for trace in traces]

    assert states == [1, 2, 0]
    assert not any(isinstance(state, bool) for state in states)


@clause("OCP-1/3.1/player-state-is-numeric")
def test_status_gives_the_player_state_as_its_code(player):
    states = [player.status["player_state"]]
    player.play("a")
    states.append(player.status["player_state"])
    player.request("pause")
    states.append(player.status["player_state"])

    assert states == [0, 1, 2]
    assert not any(isinstance(state, bool) for state in states)


@clause("OCP-1/3.2/media-state-is-separate")
def test_paused_track_is_still_loaded(player):
    player.play("a")
    player.request("pause")

    status = player.status

    assert status["player_state"] == PAUSED
    assert member("media", status["media_state"]) in LOADED


@clause("OCP-1/3.3/loop-and-shuffle-are-tracked")
def test_three_loop_modes_and_a_shuffle_flag(player):
    player.play("a", "ab")
    statuses = [player.status]

    for verb, data in [
        ("repeat.set", {}),
        ("repeat.toggle", {}),
        ("repeat.set", {"mode": "track"}),
        ("shuffle.set", {}),
    ]:
        player.request(verb, **data)
        statuses.append(player.status)

    modes = {member("loop", status["loop_state"]) for status in statuses}
    assert modes >= {"NONE", "REPEAT", "REPEAT_TRACK"}
    assert [statuses[0]["shuffle"], statuses[-1]["shuffle"]] == [False, True]


@clause("OCP-1/3.3/single-writer-of-state")
@pytest.mark.parametrize(
    ("axis", "forged"),
    [("player", "STOPPED"), ("media", "END_OF_MEDIA"), ("track", "PLAYING_VIDEO")],
    ids=["player", "media", "track"],
)
def test_forged_report_changes_nothing(player, axis, forged):
    player.play("a", "ab")
    player.request("pause")
    before = player.status

    player.request(f"{axis}.state", state=code(axis, forged))

    assert before["player_state"] == PAUSED
    assert player.status == before


@clause("OCP-1/3.4/playing-track-implies-playing")
def test_playing_track_state_waits_for_the_back_end(player, bench):
    player.tape.load_time = 5

    early = player.play("a")
    late = bench.elapse(5)

    assert "PLAYING_AUDIO" not in reported(early, "track")
    assert "PLAYING_AUDIO" in reported(late.after(late.one("@tape.play")), "track")
    assert player.status["player_state"] == PLAYING


@clause("OCP-1/3.4/pause-is-no-track-state")
@pytest.mark.parametrize("verb", ["pause", "cork"])
def test_pause_leaves_the_track_axis_alone(player, verb):
    player.play("a")

    trace = player.request(verb)

    assert player_states(trace) == [PAUSED]
    trace.none(f"{OCP}.track.state")


@clause("OCP-1/3.4/track-transitions-in-order")
def test_track_is_queued_and_then_playing(player):
    for trace in track_starts(player):
        assert families(trace) in (["QUEUED", "PLAYING"], ["DISAMBIGUATION", "QUEUED", "PLAYING"])


@clause("OCP-1/4/every-message-has-session")
def test_players_messages_have_a_session(player):
    whole_cycle(player).every(f"{OCP}.*", lambda message: isinstance(message.session, dict))


@clause("OCP-1/4.4/announce-player-state")
def test_player_states_are_announced(player):
    steps = [player.play("a"), player.request("pause"), player.request("resume")]
    steps.append(player.finish_track())

    assert [player_states(step) for step in steps] == [[PLAYING], [PAUSED], [PLAYING], [STOPPED]]


@clause("OCP-1/4.4/announce-media-state")
def test_media_states_are_announced(player):
    assert set(reported(player.play("a"), "media")) & set(LOADED)
    assert "END_OF_MEDIA" in reported(player.finish_track(), "media")


@clause("OCP-1/4.4/announce-media-state")
def test_state_during_a_slow_load_was_announced(player, bench):
    player.tape.load_time = 5
    player.play("a")

    state = member("media", player.status["media_state"])

    assert ["NO_MEDIA", *reported(bench.everything(), "media")][-1] == state


@pytest.mark.parametrize(
    "axis",
    [
        pytest.param("media", marks=clause("OCP-1/4.4/announce-media-state")),
        pytest.param("player", marks=clause("OCP-1/4.4/announce-player-state")),
    ],
)
@pytest.mark.parametrize("ending", ["stop", "end", "failure"])
def test_last_reports_agree_with_the_status(player, bench, axis, ending):
    player.tape.unloadable.add(track("x")["uri"])
    endings = {
        "stop": lambda: player.request("stop"),
        "end": player.finish_track,
        "failure": lambda: player.play("x"),
    }

    for step in (lambda: player.play("a"), endings[ending], lambda: player.play("b")):
        step()

        status, trace = player.status, bench.everything()
        assert reported(trace, axis)[-1:] == [member(axis, status[f"{axis}_state"])]


@clause("OCP-1/4.4/announce-track-state")
def test_track_state_is_announced(player):
    for trace in track_starts(player):
        assert {"QUEUED_AUDIO", "PLAYING_AUDIO"} <= set(reported(trace, "track"))


@clause("OCP-1/4.4.1/status-is-answered")
def test_status_is_a_reply_when_idle_and_when_playing(player):
    idle = player.ask("status")
    player.play("a")
    busy = player.ask("status")

    assert [answer.data["player_state"] for answer in (idle, busy)] == [STOPPED, PLAYING]
    assert [answer.context["destination"] for answer in (idle, busy)] == ["remote", "remote"]


@clause("OCP-1/4.4.1/status-has-every-field")
def test_status_has_every_field(player):
    idle = player.status
    player.play(track("a", artist="Ada"))
    playing = player.status
    player.request("pause")

    for status in (idle, playing, player.status):
        for field, kinds in STATUS_TYPES.items():
            assert isinstance(status[field], kinds), field
    assert (playing["title"], playing["artist"]) == ("a", "Ada")


@clause("OCP-1/4.4.1/idle-status-values")
def test_idle_status(player):
    status = player.status

    assert member("media", status["media_state"]) == "NO_MEDIA"
    assert [status["title"], status["artist"], status["image"]] == ["", "", ""]


@clause("OCP-1/4.4.1/next-track-preview")
def test_next_track_follows_queue_and_loop_mode(player):
    player.play("a", "ab")
    first = player.status
    player.request("next")
    last = player.status
    player.request("repeat.set")
    looping = player.status

    assert last["next_track"] is None
    assert first["next_track"]
    assert looping["next_track"]
    assert names([first["next_track"], looping["next_track"]]) == ["b", "a"]
    assert [status["next_track_hint"] for status in (first, last, looping)] == [None] * 3


@clause("OCP-1/4.4.1/next-track-hint")
def test_hint_says_why_the_next_track_is_unknown(player):
    player.play(track("s", playback=code("playback", "SKILL"), skill_id="radio.test"))
    delegated = player.status
    player.play("a", "abc")
    player.request("shuffle.set")
    shuffled = player.status

    assert (delegated["next_track"], delegated["next_track_hint"]) == (None, "external")
    assert shuffled["next_track_hint"] == (None if shuffled["next_track"] else "shuffle")


@clause("OCP-1/4.4.1/queries-change-nothing")
def test_queries_change_nothing(player):
    player.play("a", [track(name, match_confidence=n) for n, name in enumerate("abc")])
    before = player.status

    for query in ("status", "disambiguation", "likes", "collection"):
        trace = player.request(query, **({"name": "mix"} if query == "collection" else {}))
        trace.none(f"{OCP}.player.state", f"{OCP}.media.state", f"{OCP}.track.state", "@tape.*")

    assert player.status == before
    assert played(player.request("next")) == ["b"]


@clause("OCP-1/4.4/announce-player-state")
def test_playing_is_the_last_report_once_the_queue_has_moved_on(player, bench):
    player.play("a", "ab")

    assert played(player.finish_track()) == ["b"]

    assert player_states(bench.everything())[-1] == PLAYING


@clause("OCP-1/4.4.1/idle-status-values")
@pytest.mark.parametrize("seconds", [0.5, 5], ids=["at-once", "later"])
def test_status_after_a_stop_that_unloads(player, bench, seconds):
    player.begin_playing(track("a", artist="Ada", image="https://covers.invalid/a.png"), seconds)
    player.request("stop")

    status = player.status

    assert played(bench.everything()) == ["a"]
    # A player may also keep a stopped track loaded.
    if not status["playlist_size"]:
        assert member("media", status["media_state"]) == "NO_MEDIA"
        assert [status["title"], status["artist"], status["image"]] == ["", "", ""]


@clause("OCP-1/3.4/playing-track-implies-playing")
def test_no_track_is_reported_playing_on_a_stopped_player(player, bench):
    player.tape.load_time = 0.5
    player.begin_playing("a", 0.25)
    bench.everything().one("@tape.load")

    trace = player.request("stop")

    stopped = trace.some(f"{OCP}.player.state", state=STOPPED)[0]
    assert "PLAYING_AUDIO" not in reported(trace.after(stopped), "track")
