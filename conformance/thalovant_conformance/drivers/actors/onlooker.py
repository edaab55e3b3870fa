"""A real skill that only observes the bus."""

from typing import Any

from ..base import skills
from ..base.bench import Bench


def listening_once(bench: Bench, topic: str) -> Any:
    """A skill that hears the next message on `topic`, and then listens no more."""
    from ovos_workshop.skills import OVOSSkill

    skill = skills.load(bench, type("Onlooker", (OVOSSkill,), {}), files={})
    skill.add_event(topic, lambda message: None, once=True)
    return skill
