"""`turn.transcript`: a turn in a few lines that are the same on every run and every machine."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from pytest_thalovant._voice.media import CHANGED, OCP, STARTED, listed, media_in, slots_to_show
from pytest_thalovant._voice.routing import Match
from pytest_thalovant.rig import Record, captured

_SOUNDS = (*captured.QUEUED_SOUND, *captured.INSTANT_SOUND)


def script_of(
    said: str | None, match: Match, records: Sequence[Record], *, asking: bool
) -> Iterator[str]:
    """It leaves out ids, times, folders and the stage, which may differ between stacks."""
    if said is not None:
        yield f"> {said}"
    if match.matched:
        slots = "".join(f" {name}={match.slots[name]!r}" for name in sorted(slots_to_show(match)))
        yield f"[{match.skill_id + ':' if match.skill_id else ''}{match.intent}{slots}]"
    elif said is not None:
        yield "[no match]"
    for record in records:
        topic, data = record.frame.topic, record.frame.data
        if topic in captured.SPEECH:
            yield f"< {data.get('utterance')}"
        elif topic in _SOUNDS and (match.matched or said is None):
            name = PurePosixPath(str(data.get("uri") or f"a {data.get('audio_ext')} sound")).name
            yield f"[plays {name}]"
        elif topic == f"{OCP}.search.end":
            yield f"[finds {listed(media_in(records).results) or 'nothing'}]"
        elif topic == STARTED:
            yield f"[starts {data['title']!r}]"
        elif topic == CHANGED and data["state"] != data["was"] != "stopped":
            yield f"[the player is {data['state']}]"
        elif topic == "gui.page.show":
            yield f"[shows {', '.join(map(str, data.get('page_names') or ()))}]"
        elif topic.endswith(".stop.response") and data.get("result"):
            yield f"[stops {topic.removesuffix('.stop.response')}]"
        elif record.unanswered:
            yield f"[nobody answers {topic}]"
    if asking:
        yield "[waits for an answer]"
