"""What the media skills found in a turn, and what the player made of it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pytest_thalovant._voice.events import Event
from pytest_thalovant._voice.routing import Match
from pytest_thalovant.rig import Record

#: The skill id of the OCP stage, and the start of all its topics.
OCP = "ovos.common_play"
#: Between the test and its player. Upstream's own reports do not say which track they mean.
STARTED, REFUSED, CHANGED, FINISH = (
    f"pytest_thalovant.player.{name}" for name in ("started", "refused", "changed", "finish")
)
_MOST_SHOWN = 3


@dataclass(frozen=True)
class Track:
    """Something to play. A playlist has `tracks`, and the `uri` of the first."""

    __module__ = "pytest_thalovant"

    title: str
    uri: str
    #: From 0 to 100.
    confidence: float
    skill_id: str | None
    tracks: tuple[Track, ...] = field(default=(), repr=False)


@dataclass(frozen=True)
class Media:
    """A turn's search, and its outcome."""

    __module__ = "pytest_thalovant"

    #: All that was offered, the most confident first.
    results: list[Track] = field(default_factory=list)
    #: What began to play.
    started: Track | None = None


def uri_of(entry: Mapping[str, Any]) -> str:
    if entry.get("extractor_id"):
        return f"{entry['extractor_id']}//{entry.get('stream')}"
    return str(entry.get("uri") or "")


def entries_in(value: Any) -> list[dict[str, Any]]:
    return [one for one in value if isinstance(one, dict)] if isinstance(value, list) else []


def track_of(entry: Mapping[str, Any], owner: str | None = None) -> Track:
    # An entry that names no skill gets OCP's id from upstream.
    skill_id = entry["skill_id"] if entry.get("skill_id") not in (None, "", OCP) else owner
    tracks = tuple(track_of(one, skill_id) for one in entries_in(entry.get("playlist")))
    confidence = entry.get("match_confidence")
    return Track(
        str(entry.get("title") or ""),
        tracks[0].uri if tracks else uri_of(entry),
        confidence if isinstance(confidence, int | float) else 0,
        skill_id,
        tracks,
    )


def media_in(records: Sequence[Record]) -> Media:
    began = next((track_of(data) for data in reversed(_sent(records, STARTED))), None)
    results = _found(records) or _offered(records, began.skill_id if began else None)
    results = sorted(dict.fromkeys(results), key=lambda track: -track.confidence)
    holding = (
        result
        for result in results
        if began
        and result.skill_id == began.skill_id
        and began.uri in (result.uri, *(track.uri for track in result.tracks))
    )
    return Media(results, next(holding, began))


def slots_to_show(match: Match) -> dict[str, Any]:
    """All but the query of an OCP match is its classifier's working."""
    return {k: v for k, v in match.slots.items() if match.skill_id != OCP or k == "query"}


def search_lines(records: Sequence[Record]) -> Iterator[str]:
    """For a failure's transcript: who was asked, and what each one found."""
    found = sorted(dict.fromkeys(_found(records)), key=lambda track: -track.confidence)
    asked = (data.get("skill_id") for data in _sent(records, f"{OCP}.skill.search_start"))
    ended = [data.get("skill_id") for data in _sent(records, f"{OCP}.skill.search_end")]
    for skill_id in dict.fromkeys(asked):
        if own := [track for track in found if track.skill_id == skill_id]:
            outcome = f"it found {listed(own)}"
        elif skill_id in ended:
            outcome = f"it found nothing{_sought(records)}"
        else:
            outcome = "its search did not end"
        yield f"media search asked {skill_id}: {outcome}"
    if found and not _sent(records, f"{OCP}.play") and _sent(records, f"{OCP}.reset"):
        yield (
            "OCP chose none: it drops a confidence below 50, another media type than was asked "
            "for, and a uri that is no path, file or http(s) and has no stream extractor"
        )


def player_line(record: Record) -> str | None:
    topic, data = record.frame.topic, record.frame.data
    if topic == CHANGED and data["state"] != data["was"] and data["state"] != "playing":
        return Event("sound", f"the player {data['state']}")
    if topic == CHANGED and data["was"] == "paused" and data["state"] == "playing":
        return Event("sound", "the player resumed")
    if topic == STARTED:
        track = track_of(data)
        return Event("sound", f"the player started {track.title!r} ({track.uri})")
    if topic == REFUSED:
        uri = track_of(data).uri
        return f"the player cannot open {uri!r}: install the stream extractor that takes it"
    return None


def listed(tracks: Sequence[Track]) -> str:
    shown = ", ".join(f"{t.title!r} at {t.confidence:g}" for t in tracks[:_MOST_SHOWN])
    more = len(tracks) - _MOST_SHOWN
    return f"{shown} and {more} more" if more > 0 else shown


def _found(records: Sequence[Record]) -> list[Track]:
    return [
        track_of(entry, data.get("skill_id"))
        for data in _sent(records, f"{OCP}.query.response")
        for entry in entries_in(data.get("results"))
    ]


def _offered(records: Sequence[Record], owner: str | None) -> list[Track]:
    """By a skill that asks the player itself."""
    return [
        track_of(entry, owner)
        for data in _sent(records, f"{OCP}.play")
        for entry in entries_in(data.get("disambiguation")) or entries_in([data.get("media")])
    ]


def _sought(records: Sequence[Record]) -> str:
    from ovos_utils.ocp import MediaType

    names = {kind.value: kind.name for kind in MediaType}
    queries = [r.frame.data for r in records if "question_type" in r.frame.data]
    kinds = dict.fromkeys(names.get(query["question_type"], "?") for query in queries)
    return f" for {queries[0].get('phrase')!r} as {' or '.join(kinds)}" if queries else ""


def _sent(records: Sequence[Record], topic: str) -> list[dict[str, Any]]:
    return [record.frame.data for record in records if record.frame.topic == topic]
