"""A real skill that only observes the bus."""

from typing import Any

from ..base import skills
from ..base.bench import Bench


def listening(bench: Bench, topic: str, *, once: bool = False, **options: Any) -> Any:
    """A skill that hears `topic` and does nothing about it; `options` are `skills.load`'s."""
    from ovos_workshop.skills import OVOSSkill

    skill = skills.load(bench, type("Onlooker", (OVOSSkill,), {}), files={}, **options)
    skill.add_event(topic, lambda message: None, once=once)
    return skill


def listening_once(bench: Bench, topic: str) -> Any:
    """A skill that hears the next message on `topic`, and then listens no more."""
    return listening(bench, topic, once=True)
