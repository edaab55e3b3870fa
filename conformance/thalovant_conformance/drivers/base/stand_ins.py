"""Keeps a legacy topic from standing in for the one that a clause names."""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from ...judging import catalogue
from ...judging.catalogue import Topic

if TYPE_CHECKING:
    from .driver import Driver

_PLACEHOLDER = re.compile(r"<[^<>]+>")
# `<skill_id>.stop` is not `mycroft.stop`, nor a double's note.
_NO_SKILL = ("ovos.", "mycroft.", "@")


class Renamed(NamedTuple):
    topic: Topic
    legacy: Topic


@functools.cache
def named_by(clause: str) -> list[Renamed]:
    """The topics in the clause's sentence that have an older name, which it does not mention."""
    known = catalogue.load()
    says = _PLACEHOLDER.sub("_", known.clauses[clause].says)
    words = {word.rstrip(".:") for word in re.findall(r"[\w.:*-]+", says)}
    return [
        Renamed(Topic(shape.name, spec.id, False), Topic(shape.legacy, spec.id, True))
        for spec in known.specs.values()
        for shape in spec.shapes
        if shape.kind == "topic"
        and shape.legacy
        and _PLACEHOLDER.sub("_", shape.name) in words
        and _PLACEHOLDER.sub("_", shape.legacy) not in words
    ]


def withhold(driver: Driver, clauses: Iterable[str]) -> None:
    """A core may address a skill under both names. A skill on trial gets only the spec's."""
    on_skills = (name for name in clauses if catalogue.load().clauses[name].role == "skill")
    older = [r.legacy for name in on_skills for r in named_by(name) if _is_addressed(r.legacy)]

    def unsubscribe(frame: Any) -> None:
        topic = json.loads(frame)["type"]
        if any(_is(legacy, topic) for legacy in older) and driver.bus.ee.listeners(topic):
            driver.bus.ee.remove_all_listeners(topic)

    if older:
        driver.on("message", unsubscribe)


def check(clauses: Iterable[str], traffic: set[str]) -> None:
    """Fail if the topics that went over the bus hold an older name and never the clause's."""
    __tracebackhide__ = True
    faults = {
        f"expected {topic.name}, which the clause names, saw only {legacy.name}"
        for clause in clauses
        for topic, legacy in named_by(clause)
        if any(_is(legacy, sent) for sent in traffic)
        and not any(_is(topic, sent) for sent in traffic)
    }
    if faults:
        raise AssertionError("; ".join(sorted(faults)))


def _is_addressed(topic: Topic) -> bool:
    return "<skill_id>" in topic.name


def _is(topic: Topic, sent: str) -> bool:
    return topic.matches(sent) and not (topic.name.startswith("<") and sent.startswith(_NO_SKILL))
