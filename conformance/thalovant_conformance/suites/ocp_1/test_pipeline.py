"""The OCP pipeline plugin and the requester's interface, before a player that only listens."""

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.components import matching, media_search
from thalovant_conformance.drivers.components.media import OCP, PAUSED, STOPPED, album, code, track
from thalovant_conformance.drivers.components.media_search import PLUGIN, SEARCHED

clause = pytest.mark.clause
on_entries = pytest.mark.one_session("The form of an entry does not depend on the session.")

ENTRY_TYPES = {
    **dict.fromkeys(["title", "artist", "image", "skill_id"], str),
    **dict.fromkeys(["playback", "media_type", "length", "match_confidence"], int | float),
}


def search(core, found="abc"):
    return offer(core, [track(name, match_confidence=60 + n) for n, name in enumerate(found)])


def offer(core, results):
    media_search.use_pipeline(core)
    media_search.load_skill(core, results)
    pending = core.begin_saying("play some jazz")
    pending.wait_for(SEARCHED)
    core.timeline.run_until(lambda: pending.so_far.all(f"{OCP}.search.end"), 60)
    return pending.finish()


def entries_of(play):
    return [
        play.data["media"],
        *play.data.get("playlist", []),
        *play.data.get("disambiguation", []),
    ]


@clause("OCP-1/4.2/search-start-comes-first")
def test_search_starts_before_any_provider_is_asked(core):
    search(core).in_order(f"{OCP}.search.start", SEARCHED)


@clause("OCP-1/4.2/search-end-comes-last")
@pytest.mark.parametrize("found", ["abc", ""], ids=["results", "nothing"])
def test_search_ends_after_the_providers(core, found):
    trace = search(core, found)

    trace.in_order(trace.some(SEARCHED)[-1], trace.one(f"{OCP}.search.end"))


@clause("OCP-1/4.2/search-end-comes-last")
@pytest.mark.one_session("Only a named session is read from the request.")
def test_search_ends_for_a_session_that_has_secondary_languages_alone(wire):
    session = {"session_id": wire.session_id, "secondary_langs": ["en-US"]}

    trace = media_search.search_alone(wire, "jazz", session)

    if not trace.all(f"{OCP}.search.start"):
        probes.guard(f"{OCP}.search", "this plugin starts no search for such a session")
    trace.in_order(f"{OCP}.search.start", f"{OCP}.search.end")


@clause("OCP-1/4/every-message-has-session")
def test_messages_of_a_search_have_a_session(core):
    search(core).every(f"{OCP}.*", lambda message: isinstance(message.session, dict))


@clause("OCP-1/4/every-message-has-session")
@pytest.mark.one_session("A null session stands for the default one.")
def test_request_has_a_session_though_its_cause_had_a_null_one(wire):
    requester = media_search.requester(wire)
    cause = wire.message("test.cause", session=None)

    request = wire.do(lambda: requester.pause(source_message=cause)).one(f"{OCP}.pause")

    assert request.context.get("session") is not None


@clause("OCP-1/4.2.1/play-has-media")
def test_play_request_holds_an_entry(core):
    media = search(core).one(f"{OCP}.play").data["media"]

    assert media["uri"] in [track(name)["uri"] for name in "abc"]


@clause("OCP-1/4.2.1/play-has-media")
@on_entries
@pytest.mark.parametrize("holding", ["track", "stream", "albums"])
def test_play_request_for_an_album_holds_an_entry(core, holding):
    first = {
        "track": track("a"),
        # How a skill offers what a stream extractor must resolve.
        "stream": {"extractor_id": "tape", "stream": "a", "playback": code("playback", "AUDIO")},
        "albums": album(album(track("a"))),
    }[holding]

    media = offer(core, [album(first, match_confidence=80)]).one(f"{OCP}.play").data["media"]

    is_entry = bool(media.get("uri") or media.get("playlist"))
    assert is_entry, "expected media with a uri or with members, saw neither"


@clause("OCP-1/4.2.1/media-is-in-playlist")
@on_entries
def test_requested_entry_is_in_the_playlist(core):
    play = search(core).one(f"{OCP}.play").data

    assert play["media"]["uri"] in [entry["uri"] for entry in play.get("playlist", [play["media"]])]


@clause("OCP-1/4.5/entry-has-uri-or-playlist")
@on_entries
def test_entries_are_well_formed(core):
    for entry in entries_of(search(core).one(f"{OCP}.play")):
        assert entry.get("playlist") or isinstance(entry["uri"], str)
        assert all(isinstance(entry[f], kind) for f, kind in ENTRY_TYPES.items() if f in entry)
        assert 0 <= entry.get("match_confidence", 0) <= 100


@clause("OCP-1/4.5/omit-entry-status")
@on_entries
def test_entries_have_no_status(core):
    for entry in entries_of(search(core).one(f"{OCP}.play")):
        assert "status" not in entry


@clause("OCP-1/4.4/consumers-do-not-poll")
@pytest.mark.one_session("Whether the plugin polls does not depend on the session.")
def test_plugin_learns_of_a_pause_from_the_report(core):
    search(core).one(f"{OCP}.play")

    core.emit(f"{OCP}.player.state", {"state": PAUSED})
    trace = core.say("resume")

    trace.one(f"{OCP}.resume")
    trace.none(f"{OCP}.status")


@clause("OCP-1/4.4.1/types-meaningless-without-media")
@pytest.mark.one_session("It calls match itself, and compares two statuses.")
def test_media_type_of_an_idle_player_makes_no_difference(core):
    media_search.use_pipeline(core)
    media_search.load_skill(core)
    idle = {"player_state": STOPPED, "media_state": code("media", "NO_MEDIA")}

    for content in ("MUSIC", "GAME"):
        core.emit(f"{OCP}.status.response", {**idle, "media_type": code("content", content)})
        match = matching.claimed(core, f"{PLUGIN}-high", "open media player")
        assert match.intent_name == "open", content


@clause("OCP-1/4.2.2/seek-has-one-field")
@pytest.mark.one_session("The form of the request does not depend on the session.")
def test_seek_request_has_one_field(bench):
    requester = media_search.requester(bench)
    cause = bench.message("test.cause")

    for seek in (requester.seek_forward, requester.seek_backward):
        request = bench.do(lambda seek=seek: seek(5, source_message=cause)).one(f"{OCP}.seek")
        assert ("seconds" in request.data) != ("seekValue" in request.data)
