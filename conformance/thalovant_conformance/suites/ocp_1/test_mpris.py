"""The MPRIS bridge, on a D-Bus of the test's own with scripted desktop players."""

from functools import partial

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.base.trace import LOG
from thalovant_conformance.drivers.components.media import (
    PLAYING,
    STOPPED,
    code,
    member,
    played,
    player_states,
    reported,
    track,
)
from thalovant_conformance.drivers.components.mpris import BridgedPlayer, HeadlessPlayer

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("The player, as shipped, serves the default session alone.")

TEN_SECONDS = 10_000_000


@pytest.fixture
def exported(bench):
    """Role A alone."""
    return BridgedPlayer(bench, export=True, control=False)


@pytest.fixture
def bridged(bench):
    """Both roles."""
    return BridgedPlayer(bench, export=True, control=True)


def calls(trace):
    """What the desktop's players were told."""
    return [note.topic.removeprefix("@desktop.") for note in trace.all("@desktop.*")]


def targets(trace):
    """The players that were told anything, `own` among them."""
    own = ["own"] if trace.all("@tape.*") else []
    return sorted({*own, *(note.data["player"] for note in trace.all("@desktop.*"))})


def need_control(player, other):
    """Skip unless a pause reaches the desktop at all, which another clause demands."""
    if not calls(player.request("pause")):
        probes.guard("external-control", "this player controls no external one")
    player.after(lambda: other.user_sets("Playing"))


@clause("OCP-1/3.2/media-state-is-separate")
def test_external_track_that_its_user_stops_has_not_ended(bridged):
    radio = bridged.beside("radio")
    assert bridged.status["player_state"] == PLAYING

    bridged.after(lambda: radio.user_sets("Stopped"))

    assert member("media", bridged.status["media_state"]) != "END_OF_MEDIA"


@clause("OCP-1/6/integrate-with-mpris")
def test_media_keys_drive_the_player_as_shipped(bench):
    player = BridgedPlayer(bench, export=None)
    player.play("a")

    player.press("Pause").one("@tape.pause")

    assert player.shows("PlaybackStatus") == "Paused"


@clause("OCP-1/6/roles-configured-separately")
@pytest.mark.parametrize(
    ("export", "control"),
    [(True, True), (True, False), (False, True), (False, False)],
    ids=["both", "export", "control", "neither"],
)
def test_each_role_follows_its_own_setting(bench, export, control):
    player = BridgedPlayer(bench, export=export, control=control)
    player.beside("radio")

    roles = {"export": bool(player.exports()), "control": bool(calls(player.request("pause")))}

    assert roles == {"export": export, "control": control}


@clause("OCP-1/6.1/only-valid-mpris-strings")
def test_playback_status_is_valid_in_every_state(exported):
    shown = {exported.shows("PlaybackStatus")}
    exported.play("a", "ab")
    for verb in ("status", "pause", "resume", "cork", "uncork", "next", "stop"):
        exported.request(verb)
        shown.add(exported.shows("PlaybackStatus"))

    assert shown == {"Playing", "Paused", "Stopped"}


@clause("OCP-1/6.1/only-valid-mpris-strings")
def test_loop_status_is_valid_in_every_mode(exported):
    exported.play("a", "ab")
    shown = {exported.shows("LoopStatus")}
    for verb, data in [*[("toggle", {})] * 3, ("set", {}), ("set", {"mode": "track"})]:
        exported.request(f"repeat.{verb}", **data)
        shown.add(exported.shows("LoopStatus"))

    assert {"None"} < shown <= {"None", "Track", "Playlist"}


@clause("OCP-1/6.1/only-valid-mpris-strings")
def test_title_that_is_no_dbus_string_is_not_exported_as_it_is(exported):
    assert exported.shows("PlaybackStatus") == "Stopped"

    # ID3 tags part their values with NUL. The daemon drops whoever sends one in a string.
    exported.play(track("a", title="one\0two"))

    assert exported.shows("PlaybackStatus") == "Playing"


@clause("OCP-1/6.1/survive-missing-dbus")
def test_player_carries_on_with_no_session_bus(bench):
    player = HeadlessPlayer(bench, control=True)

    assert played(player.play("a", "ab")) == ["a"]
    player.request("pause").one("@tape.pause")
    assert played(player.request("next")) == ["b"]


@clause("OCP-1/6.1/survive-missing-dbus")
def test_missing_session_bus_is_logged(bench):
    HeadlessPlayer(bench)
    bench.log_everything()

    lines = [line.data["text"].lower() for line in bench.everything().all(LOG)]

    assert any(word in line for line in lines for word in ("d-bus", "dbus", "session bus"))


@clause("OCP-1/4.3.1/unseekable-is-not-advertised")
@pytest.mark.parametrize("declared", [{}, {"can_seek": False}], ids=["absent", "false"])
def test_skill_that_cannot_seek_is_not_shown_as_seekable(exported, declared):
    exported.request("announce", skill_id="tape.test", skill_name="Tape", can_seek=True)
    exported.request("announce", skill_id="radio.test", skill_name="Radio", **declared)
    exported.play("a")

    exported.play(track("s", playback=code("playback", "SKILL"), skill_id="radio.test"))

    assert exported.shows("PlaybackStatus") == "Playing"
    assert exported.shows("CanSeek") is False


@clause("OCP-1/4.3.1/unseekable-is-not-advertised")
def test_request_that_starts_nothing_leaves_a_skills_track_unseekable(exported):
    exported.request("announce", skill_id="radio.test", skill_name="Radio")
    exported.play(track("s", playback=code("playback", "SKILL"), skill_id="radio.test"))
    record = {"playlist": [track("b"), track("c")], "playback": code("playback", "AUDIO")}

    exported.play({**record, "position": "side A"})

    # A player that passes over the extra field has gone on to the album.
    shown = exported.status["title"], exported.shows("CanSeek")
    assert shown in [("s", False), ("b", True), ("b", False)]


@clause("OCP-1/6.1/capabilities-are-truthful")
def test_abilities_for_its_own_track_are_what_the_keys_do(exported):
    assert exported.shows("CanSeek") is False
    exported.play("a")

    for ability, press, effect in (
        ("CanSeek", ("Seek", "x", TEN_SECONDS), "@tape.seek"),
        ("CanPause", ("Pause",), "@tape.pause"),
        ("CanPlay", ("Play",), "@tape.resume"),
    ):
        assert exported.shows(ability) is bool(exported.press(*press).all(effect)), ability


@clause("OCP-1/6.1/capabilities-are-truthful")
@pytest.mark.parametrize(
    ("ability", "method"),
    [("CanGoNext", "Next"), ("CanGoPrevious", "Previous")],
    ids=["on", "back"],
)
def test_abilities_to_skip_follow_the_place_in_the_queue(exported, ability, method):
    for name in "ab":
        exported.play(name, "ab")

        shown = exported.shows(ability)

        assert shown is bool(set(played(exported.press(method))) - {name}), name


@clause("OCP-1/6.1/capabilities-are-truthful")
def test_abilities_that_an_external_source_lacks_are_not_shown(bridged):
    lacking = dict.fromkeys(("CanSeek", "CanPause", "CanGoNext", "CanGoPrevious"), False)
    bridged.beside("radio", **lacking)
    if bridged.status["title"] != "radio":
        probes.guard("external-control", "this player follows no external one")

    assert [ability for ability in lacking if bridged.shows(ability)] == []


@clause("OCP-1/2/control-reaches-external-source")
def test_transport_requests_reach_an_external_player(bridged):
    radio = bridged.beside("radio")

    assert calls(bridged.request("next")) == ["Next"]
    assert calls(bridged.request("previous")) == ["Previous"]
    bridged.request("pause")
    assert radio.status == "Paused"
    bridged.request("resume")
    assert radio.status == "Playing"
    bridged.request("stop")
    assert radio.status != "Playing"


@clause("OCP-1/2/control-reaches-external-source")
def test_seek_reaches_an_external_player(bridged):
    need_control(bridged, bridged.beside("radio"))

    assert calls(bridged.request("seek", seekValue=30_000)) in (["Seek"], ["SetPosition"])


@clause("OCP-1/2/control-reaches-external-source")
@pytest.mark.parametrize(("mode", "setting"), [("shuffle", "Shuffle"), ("repeat", "LoopStatus")])
@pytest.mark.parametrize("verb", ["set", "toggle"])
def test_mode_requests_reach_an_external_player(bridged, mode, setting, verb):
    radio = bridged.beside("radio")
    need_control(bridged, radio)

    bridged.request(f"{mode}.{verb}").some(f"@desktop.{setting}")

    assert radio.shows(setting) not in (False, "None")


@clause("OCP-1/6.2/external-control-off-by-default")
def test_desktop_is_left_alone_as_shipped(bench):
    player = BridgedPlayer(bench, export=None)
    player.beside("radio")

    for verb in ("next", "pause", "resume", "stop"):
        player.request(verb)
    player.play("a").some("@tape.play")

    bench.everything().none("@desktop.*")


@clause("OCP-1/6.2/ignore-list-has-own-export")
def test_listed_player_is_left_alone(bridged):
    bridged.ignore(bridged.beside("call"))
    need_control(bridged, bridged.beside("radio"))

    bridged.request("next")

    assert targets(bridged.bench.everything()) == ["radio"]


@clause("OCP-1/6.2/ignore-list-has-own-export")
@pytest.mark.parametrize("listed", ["shipped", "configured"])
def test_own_export_is_not_taken_for_an_external_player(bridged, listed):
    if listed == "configured":
        bridged.ignore(bridged.beside("call", PlaybackStatus="Paused"), own_export=False)

    trace = bridged.play("a")

    status = bridged.status
    # One verdict, since how far a player gets in following itself is a race.
    plays_on = (
        played(trace) == ["a"]
        and not trace.all("@tape.stop")
        and (status["player_state"], status["playback_type"])
        == (PLAYING, code("playback", "AUDIO"))
    )
    assert plays_on, "expected its own track to play on, saw it give way"


@clause("OCP-1/6.2/control-most-recent-external")
@pytest.mark.parametrize("order", ["ab", "ba"])
def test_request_goes_to_the_player_that_was_active_last(bridged, order):
    players = {name: bridged.beside(name, PlaybackStatus="Paused") for name in "ab"}
    for name in order:
        bridged.after(partial(players[name].user_sets, "Playing"))

    assert targets(bridged.request("next")) == [order[-1]]


@clause("OCP-1/6.3/one-target-per-control-request")
@pytest.mark.parametrize("last", ["own", "external"])
def test_request_acts_on_one_player(bridged, last):
    others = [bridged.beside("radio"), bridged.beside("video")]
    bridged.play("a", "abc")
    for other in others if last == "external" else ():
        bridged.after(partial(other.user_sets, "Playing"))

    verbs = ("next", "previous", "pause", "resume", "stop")
    reached = {verb: targets(bridged.request(verb)) for verb in verbs}

    assert reached["pause"]
    assert {verb: names for verb, names in reached.items() if len(names) > 1} == {}


@clause("OCP-1/4.5/entry-image-follows-gui-rules")
def test_entry_made_of_an_external_track_has_no_file_for_an_image(bench, bridged):
    cover = bench.folder / "cover.png"
    cover.write_bytes(b"\x89PNG\r\n\x1a\n a zebra")
    radio = bridged.beside("radio", art=cover.as_uri())
    if bridged.status["title"] != "radio":
        probes.guard("external-control", "this player follows no external one")

    bridged.request("like", uri=radio.uri)

    images = [entry.get("image", "") for entry in bridged.ask("likes").data["entries"]]
    assert images
    assert {image.partition(":")[0] for image in images} <= {"", "http", "https", "data"}


@clause("OCP-1/4.3/stop")
def test_stop_leaves_an_external_track_stopped(bridged):
    need_control(bridged, bridged.beside("radio"))

    bridged.request("stop")

    assert bridged.status["player_state"] == STOPPED


@clause("OCP-1/4.3/repeat-requests")
def test_looping_is_switched_on_for_an_external_track(bridged):
    need_control(bridged, bridged.beside("radio"))

    bridged.request("repeat.set")

    assert member("loop", bridged.status["loop_state"]) != "NONE"


@clause("OCP-1/4.4/announce-track-state")
def test_external_track_that_takes_over_is_announced(bridged):
    radio = bridged.beside("radio", PlaybackStatus="Paused")
    bridged.play("a")

    trace = bridged.after(partial(radio.user_sets, "Playing"))

    if bridged.status["title"] != "radio":
        probes.guard("external-control", "this player follows no external one")
    assert "PLAYING_MPRIS" in reported(trace, "track")


@clause("OCP-1/4.3/shuffle-requests")
def test_shuffle_is_switched_on_for_an_external_track(bridged):
    radio = bridged.beside("radio")
    need_control(bridged, radio)

    bridged.request("shuffle.set")

    assert radio.shows("Shuffle") is True


@clause("OCP-1/8/backend-death-is-stopped")
def test_death_of_an_external_player_is_reported(bridged):
    radio = bridged.beside("radio")
    if bridged.status["title"] != "radio":
        probes.guard("external-control", "this player follows no external one")

    # A player may want several failed polls before it gives the program up.
    traces = [bridged.after(radio.die), *(bridged.after(lambda: None) for _ in range(5))]

    assert STOPPED in [state for trace in traces for state in player_states(trace)]


@clause("OCP-1/4.3/resume")
def test_paused_external_track_is_resumed(bridged):
    radio = bridged.beside("radio")
    need_control(bridged, radio)
    bridged.request("pause")

    bridged.request("resume").one("@desktop.Play")

    assert bridged.status["player_state"] == PLAYING


@clause("OCP-1/4.3/resume")
def test_external_track_that_was_retitled_while_paused_is_resumed(bridged):
    radio = bridged.beside("radio")
    need_control(bridged, radio)
    bridged.request("pause")
    bridged.between_polls(partial(radio.retitle, "the news"))

    bridged.request("resume")

    assert bridged.status["player_state"] == PLAYING


@clause("OCP-1/4.3/uncork-leaves-user-pause")
def test_uncork_leaves_an_external_track_that_was_retitled_while_paused(bridged):
    radio = bridged.beside("radio")
    need_control(bridged, radio)
    bridged.request("pause").one("@desktop.Pause")
    bridged.between_polls(partial(radio.retitle, "the news"))
    bridged.request("cork")

    bridged.request("uncork").none("@desktop.Play")
