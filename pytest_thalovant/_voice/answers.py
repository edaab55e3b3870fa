"""Who was asked in a turn, what they answered, and who declined."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pytest_thalovant._voice.routing import Match
from pytest_thalovant.rig import Record

QUERY_ANSWERS = ("ovos.common_query.response", "question:query.response")
_LEAST_CONFIDENCE = 0.5


@dataclass(frozen=True)
class Answer:
    """What one skill made of a common query."""

    __module__ = "pytest_thalovant"

    skill_id: str
    #: None if it had no answer.
    text: str | None
    confidence: float
    #: None for the answer that won.
    why_lost: str | None

    @property
    def won(self) -> bool:
        return self.why_lost is None


def answers_in(records: Sequence[Record], match: Match) -> list[Answer]:
    found = {}
    for record in records:
        data = record.frame.data
        if record.frame.topic in QUERY_ANSWERS and not data.get("searching"):
            skill_id = str(data.get("skill_id"))
            text, confidence = record.withheld or (data.get("answer"), data.get("conf"))
            sent = bool(data.get("answer"))
            why = _why_lost(skill_id, text, confidence or 0, match, sent=sent)
            found[skill_id] = Answer(skill_id, text or None, confidence or 0, why)
    return sorted(found.values(), key=lambda one: (not one.won, -one.confidence, one.skill_id))


def _why_lost(
    skill_id: str, text: object, confidence: float, match: Match, *, sent: bool
) -> str | None:
    winner = match.skill_id if match.intent == "common_query" else None
    if winner == skill_id:
        return None
    if not text:
        return "it had no answer"
    if not sent:
        return f"ovos-workshop drops a confidence below {_LEAST_CONFIDENCE}"
    if winner:
        return f"{winner} was preferred"
    if confidence < _LEAST_CONFIDENCE:
        return f"the stage drops a confidence below {_LEAST_CONFIDENCE}"
    return "it came too late, or the stage's ranking refused it"


def refusals(records: Sequence[Record], match: Match) -> Iterator[str]:
    """A line for each skill that was asked to take an utterance, and did not."""
    for answer in answers_in(records, match):
        if not answer.won:
            offered = f"it offered {answer.text!r} at {answer.confidence:g}, but " * bool(
                answer.text
            )
            yield f"common query asked {answer.skill_id}: {offered}{answer.why_lost}"
    lines = (_refusal(record.frame.topic, record.frame.data) for record in records)
    yield from dict.fromkeys(filter(None, lines))


def _refusal(topic: str, data: dict) -> str | None:
    said_no = data.get("can_handle", data.get("result")) is False
    if said_no and topic.endswith((".pong", ".response")):
        named = topic.removeprefix("ovos.skills.fallback.").rpartition(".")[0]
        for stage in ("fallback", "converse"):
            if stage in topic:
                return f"{stage} asked {data.get('skill_id') or named}: it declined"
    return None
