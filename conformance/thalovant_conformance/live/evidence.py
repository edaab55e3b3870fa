"""Whether a test that ran to its end judged the stack, by what it was seen to rely on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from ..drivers.base import stand_ins
from ..drivers.base.sabotage import Sabotage
from ..drivers.base.trace import LOG
from ..judging import catalogue
from .bench import LiveBench

#: The kinds of reliance on what a call gave, and on a message's field.
_CALLS, _FIELDS = ("alter", "accept", "refuse"), ("strip", "plant")
#: `of_session` reads this of every message, only to choose among them.
_SESSION_ID = ("context", "session", "session_id")


def doubts(
    bench: LiveBench, relied_on: Iterable[Sabotage], clauses: list[str], *, has_passed: bool
) -> Iterator[str]:
    bus = bench.opened
    heard = bus.from_stack if bus else set()
    local = bus.from_library - heard if bus else set()
    has_witness = False
    for reliance in relied_on:
        if reliance.kind in _CALLS:
            yield "it judges what a call returns"
        elif rough := bench.rough_fields.keys() & reliance.path:
            yield bench.rough_fields[min(rough)]
        elif reliance.topic.endswith(".asked"):
            yield "it watches the calls to a plugin"
        elif reliance.topic == LOG:
            yield "it reads the stack's log"
        elif reliance.kind in _FIELDS and reliance.topic in local:
            if reliance.path == _SESSION_ID[: len(reliance.path)]:
                continue
            yield f"it judges {reliance.topic}, which the skill library on this side sent"
        elif reliance.kind == "drop":
            has_witness = True
            if _matches(local, reliance.topic) and not _matches(heard, reliance.topic):
                yield f"it judges {reliance.topic}, which the skill library on this side sent"
    if not has_passed:
        return
    if not (heard and has_witness):
        yield "it saw no message of the stack"
    try:
        stand_ins.check(catalogue.load().clauses.keys() & clauses, heard)
    except AssertionError:
        yield "only a subscriber's mirror gives the stack's legacy topic the spec's name"


def _matches(topics: Iterable[str], pattern: str) -> bool:
    return any(fnmatchcase(topic, pattern) for topic in topics)
