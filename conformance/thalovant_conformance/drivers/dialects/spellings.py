"""A service's own spelling of a topic, for clauses that are not about the topic's name."""

from __future__ import annotations

import functools
from collections import Counter

from ...judging import catalogue
from ..base.bench import Bench
from ..base.trace import Seen, Trace


@functools.cache
def _legacy(topic: str) -> str:
    shapes = (shape for spec in catalogue.load().specs.values() for shape in spec.shapes)
    names = (shape.legacy for shape in shapes if shape.name == topic)
    return next(filter(None, names), topic)


def subscriptions(bench: Bench) -> Counter[str]:
    """Subscribers by topic. What a service adds to these is what it listens to."""
    emitter = bench.bus.ee
    return Counter({topic: len(emitter.listeners(topic)) for topic in emitter.event_names()})


def heard_as(topic: str, heard: Counter[str]) -> str:
    return _legacy(topic) if topic not in heard and _legacy(topic) in heard else topic


def sent_as(trace: Trace, topic: str) -> str:
    return _legacy(topic) if not trace.all(topic) and trace.all(_legacy(topic)) else topic


def signals(trace: Trace, topic: str) -> list[Seen]:
    return trace.all(sent_as(trace, topic))


def signal(trace: Trace, topic: str) -> Seen:
    __tracebackhide__ = True
    return trace.one(sent_as(trace, topic))
