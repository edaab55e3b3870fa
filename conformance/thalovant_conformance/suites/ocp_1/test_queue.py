"""The queue, its entries, candidates, likes and collections."""

import pytest

from thalovant_conformance.drivers.components.media import (
    OCP,
    album,
    code,
    member,
    names,
    played,
    track,
)

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("The player, as shipped, serves the default session alone.")

A, B, C, D = "abcd"


def candidates(player):
    return player.ask("disambiguation").data["entries"]


def likes(player):
    return names(player.ask("likes").data["entries"])


def repeat_track(player):
    """A player that ignores the request's mode gets there by toggling."""
    player.request("repeat.set", mode="track")
    if member("loop", player.status["loop_state"]) != "REPEAT_TRACK":
        player.request("repeat.toggle")
    assert member("loop", player.status["loop_state"]) == "REPEAT_TRACK"


@clause("OCP-1/4.2.1/queue-defaults-to-media")
def test_queue_is_the_playlist_or_the_one_entry(player):
    player.play(A, "abc")
    assert player.status["playlist_size"] == 3

    player.play(D)
    assert player.status["playlist_size"] == 1


@clause("OCP-1/4.2.1/disambiguation-defaults-to-playlist")
def test_playlist_stands_in_for_candidates(player):
    player.play(D, disambiguation=[track(D), track("e")])

    player.play(A, "abc")

    assert sorted(names(candidates(player))) == [A, B, C]


@clause("OCP-1/4.2.1/position-found-by-uri")
@pytest.mark.parametrize(("verb", "then"), [("next", C), ("previous", A)], ids=["next", "previous"])
def test_entry_is_located_by_its_uri(player, verb, then):
    player.play(track(B, title="another title"), "abc")

    assert player.status["playlist_position"] == 1
    assert played(player.request(verb)) == [then]


@pytest.mark.parametrize(
    ("verb", "then"),
    [
        pytest.param("next", C, id="next", marks=clause("OCP-1/4.3/next")),
        pytest.param("previous", A, id="previous", marks=clause("OCP-1/4.3/previous")),
    ],
)
def test_skip_moves_one_place_from_a_retitled_entry(player, verb, then):
    player.play(track(B, title="another title"), "abc")

    assert played(player.request(verb)) == [then]


@clause("OCP-1/4.4.2/disambiguation-returns-candidates")
def test_candidates_are_those_of_the_last_request(player):
    assert candidates(player) == []

    for batch in ("abcd", "xy"):
        player.play(batch[0], disambiguation=[track(name) for name in batch])
        answer = player.ask("disambiguation")
        assert sorted(names(answer.data["entries"])) == list(batch)
        assert answer.context["destination"] == "remote"


@clause("OCP-1/4.4.2/disambiguation-is-sorted")
def test_best_candidate_comes_first(player):
    scored = {name: track(name, match_confidence=n) for name, n in [(A, 40), (C, 90), (D, 70)]}

    player.play(scored[A], disambiguation=[scored[A], track(B), scored[C], scored[D]])

    assert names(candidates(player)) == [C, D, A, B]


@clause("OCP-1/4.4.2/disambiguation-is-sorted")
def test_score_of_zero_comes_before_no_score(player):
    entries = [track(A, match_confidence=100), track(B), track(C, match_confidence=0)]

    player.play(entries[0], disambiguation=entries)

    assert names(candidates(player)) == [A, C, B]


@clause("OCP-1/4.4.2/like-adds-entry")
def test_like_names_a_queued_entry(player):
    player.play(A, "ab")

    player.request("like", uri=track(B)["uri"])

    assert likes(player) == [B]


@clause("OCP-1/4.4.2/like-adds-entry")
def test_liked_entry_takes_nothing_from_the_track_that_is_playing(player):
    player.play(A, "ab")

    player.request("like", uri=track(B)["uri"])

    assert [entry.get("title") or B for entry in player.ask("likes").data["entries"]] == [B]


@clause("OCP-1/4.4.2/unlike-removes-entry")
def test_unlike_names_an_entry(player):
    player.play(A, "ab")
    for name in (A, B):
        player.request("like", uri=track(name)["uri"])

    player.request("unlike", uri=track(B)["uri"])

    assert likes(player) == [A]


@clause("OCP-1/4.4.2/like-defaults-to-current")
def test_like_and_unlike_default_to_the_current_track(player):
    player.play(B, "ab")

    player.request("like")
    assert likes(player) == [B]
    player.request("unlike")
    assert likes(player) == []


@clause("OCP-1/4.4.2/like-is-session-gated")
def test_another_session_cannot_like_or_unlike(player):
    player.play(A, "ab")
    player.request("like", uri=track(A)["uri"])

    player.request("like", uri=track(B)["uri"], session_id="elsewhere")
    player.request("unlike", uri=track(A)["uri"], session_id="elsewhere")

    assert likes(player) == [A]


@clause("OCP-1/4.4.2/likes-query")
def test_likes_come_as_a_reply(player):
    for name in (A, B):
        player.play(name)
        player.request("like", uri=track(name)["uri"])

    answer = player.ask("likes")

    assert sorted(names(answer.data["entries"])) == [A, B]
    assert answer.context["destination"] == "remote"


@clause("OCP-1/4.4.3/liked-songs-is-reserved")
def test_likes_are_no_collection(player):
    player.need_collections()
    player.play(A)
    player.request("like")

    trace = player.request("collection", name="liked songs")

    assert likes(player) == [A]
    assert not any(m.data["entries"] for m in trace.all("ovos.common_play.collection.response"))


@clause("OCP-1/4.4.3/collection-is-answered")
def test_collection_query_gets_a_reply(player):
    player.play(A)

    answer = player.ask("collection", name="recently played")

    assert answer.data["name"] == "recently played"
    assert isinstance(answer.data["entries"], list)
    assert answer.context["destination"] == "remote"


@clause("OCP-1/4.4.3/unknown-collection-is-empty")
def test_unknown_collection_is_empty(player):
    assert player.ask("collection", name="nope").data["entries"] == []


@clause("OCP-1/4.5/length-in-milliseconds")
@pytest.mark.parametrize(
    ("given", "allowed"),
    [({"length": 180_000}, [180_000]), ({}, [-1, None])],
    ids=["known", "unknown"],
)
def test_length_of_an_entry_that_the_player_gives_out(player, given, allowed):
    player.play(track(A, **given))

    entries = candidates(player)

    assert names(entries) == [A]
    assert entries[0].get("length") in allowed


@clause("OCP-1/4.5/ignore-entry-status")
@pytest.mark.parametrize("status", ["playing", 999, "x"])
def test_status_of_an_entry_is_ignored(player, status):
    value = code("track", "PLAYING_AUDIO") if status == "playing" else status

    trace = player.play(track(A, status=value), [track(A, status=value), track(B, status=value)])

    assert played(trace) == [A]
    assert played(player.request("next")) == [B]


@clause("OCP-1/4.5/ignore-unknown-entry-fields")
def test_unknown_fields_are_passed_over(player):
    entries = [track(name, x_mood={"tempo": [1]}, label="Blue Note") for name in (A, B)]

    assert played(player.play(entries[0], entries)) == [A]
    assert played(player.request("next")) == [B]


@clause("OCP-1/4.5.1/nonempty-playlist-marks-a-playlist")
def test_members_alone_make_an_entry_a_playlist(player):
    assert played(player.play(track(A, playlist=[]))) == [A]

    record = album(track(B), track(C), uri="tape://x", media_type=code("content", "MUSIC"))

    assert played(player.play(record)) == [B]
    assert played(player.request("next")) == [C]


@clause("OCP-1/4.5.1/playlist-uri-is-not-played")
def test_handle_of_a_playlist_reaches_no_back_end(player, bench):
    record = album(track(B), uri="tape://handle", playback=code("playback", "AUDIO"))

    player.play(record)
    player.play(A, [A, record])
    player.request("next")

    bench.everything().every("@tape.load", lambda load: load.data["uri"] != record["uri"])


@clause("OCP-1/4.5.1/flatten-depth-first")
def test_nested_queue_plays_depth_first(player, bench):
    player.play(A, [A, album(track(B), album(track(C))), D])

    for _ in range(3):
        player.request("next")

    assert played(bench.everything()) == [A, B, C, D]


@clause("OCP-1/4.5.2/queue-is-reported-flat")
def test_status_counts_leaves(player):
    player.play(C, [A, album(track(B), track(C)), D])

    status = player.status

    assert (status["playlist_size"], status["playlist_position"]) == (4, 2)


@clause("OCP-1/4.5.2/disambiguation-keeps-nesting")
def test_album_among_the_candidates_stays_whole(player):
    player.play(A, disambiguation=[track(A), album(track(B), track(C))])

    albums = [entry["playlist"] for entry in candidates(player) if entry.get("playlist")]

    assert [names(members) for members in albums] == [[B, C]]


@clause("OCP-1/4.4.2/disambiguation-returns-candidates")
def test_album_is_not_lost_from_the_candidates(player):
    player.play(A, disambiguation=[track(A), album(track(B), track(C))])

    # Whether it comes whole or flattened is another clause.
    assert len(candidates(player)) > 1


@clause("OCP-1/4.5.2/repeat-track-replays-leaf")
def test_repeated_track_plays_again(player):
    player.play(B, "abc")
    repeat_track(player)

    assert played(player.finish_track()) == [B]
    assert player.status["playlist_position"] == 1


@clause("OCP-1/4.5.2/explicit-skip-overrides-repeat-track")
@pytest.mark.parametrize(("verb", "then"), [("next", C), ("previous", A)], ids=["next", "previous"])
def test_skip_leaves_a_repeated_track(player, verb, then):
    player.play(B, "abc")
    repeat_track(player)

    assert played(player.request(verb)) == [then]


@clause("OCP-1/4.2.1/queue-defaults-to-media")
def test_retitled_entry_does_not_lengthen_the_queue(player):
    player.play(track(B, title="another title"), "abc")

    assert player.status["playlist_size"] == 3


@clause("OCP-1/4.2.1/disambiguation-defaults-to-playlist")
def test_album_in_the_playlist_is_a_candidate_too(player):
    player.play(A, [A, album(track(B), track(C))])

    assert len(candidates(player)) > 1


@clause("OCP-1/4.5/ignore-unknown-entry-fields")
def test_unknown_field_may_have_any_name(player):
    assert played(player.play(track(A, update="weekly"))) == [A]


@clause("OCP-1/4.5/entry-has-uri-or-playlist", "OCP-1/4.4.2/likes-query")
def test_score_of_a_much_played_favourite_stays_in_range(player, bench):
    favourite = track(A, playback=code("playback", "SKILL"), skill_id="radio.test")
    player.play(favourite)
    player.request("like", uri=favourite["uri"])
    session = {"session_id": player.session_id}
    again = bench.message(f"{OCP}.play", {"media": favourite}, session=session)

    player.do(lambda: [bench.send(again) for _ in range(51)])

    (entry,) = player.ask("likes").data["entries"]
    assert 0 <= entry.get("match_confidence", 0) <= 100


@clause("OCP-1/4.5.1/playlist-uri-is-not-played", "OCP-1/4.5.1/nonempty-playlist-marks-a-playlist")
def test_handle_of_a_playlist_with_an_extra_field_reaches_no_back_end(player, bench):
    audio = code("playback", "AUDIO")
    record = album(track(B), track(C), uri="tape://handle", playback=audio, position="side A")

    player.play(record)
    player.request("shuffle.set")
    player.request("next")
    player.play(A)

    bench.everything().every("@tape.load", lambda load: load.data["uri"] != record["uri"])
