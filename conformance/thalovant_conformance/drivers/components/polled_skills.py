"""Real ovos-workshop skills that converse or take fallbacks: minimal ones, and published ones."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from importlib import metadata
from typing import Any

from ovos_bus_client.message import Message

from ... import probes
from ..base import skills
from ..base.bench import Bench

#: Noted when a minimal skill's handler runs, with the data that it was given.
HANDLED = "@skill.handled"

Decision = Callable[[Sequence[str], str], bool]
Work = Callable[[Any], Any]


def _always(utterances: Sequence[str], lang: str) -> bool:
    return True


def _speak(skill: Any) -> None:
    skill.speak("done")


def conversing(
    bench: Bench,
    accepts: Decision = _always,
    work: Work = _speak,
    files: Mapping[str, str] | None = None,
    skill_id: str | None = None,
) -> Any:
    """A skill that claims what it `accepts`, and then does `work`, which gets the skill."""
    is_asked_first = probes.holds("module:ovos_workshop.skills.converse")
    if is_asked_first:
        from ovos_workshop.skills.converse import ConversationalSkill as Base
    else:
        from ovos_workshop.skills import OVOSSkill as Base

    def can_converse(skill: Any, message: Message) -> bool:
        return accepts(message.data.get("utterances", []), message.data.get("lang", ""))

    def converse(skill: Any, message: Message) -> bool:
        # An old skill claims every poll, and has only this answer with which to decline.
        if not is_asked_first and not can_converse(skill, message):
            return False
        bench.note(HANDLED, message.data, message.context)
        work(skill)
        return True

    methods = {"can_converse": can_converse, "converse": converse}
    return skills.load(
        bench, type("Conversing", (Base,), methods), skill_id=skill_id, files=files or {}
    )


def falling_back(
    bench: Bench,
    accepts: Decision = _always,
    work: Work = _speak,
    priority: int = 60,
    skill_id: str | None = None,
) -> Any:
    """The same for a fallback skill."""
    from ovos_workshop.skills.fallback import FallbackSkill

    def judge_message(skill: Any, message: Message) -> bool:
        return accepts(message.data["utterances"], message.data["lang"])

    def judge_text(skill: Any, utterances: Sequence[str], lang: str) -> bool:
        return accepts(utterances, lang)

    def initialize(skill: Any) -> None:
        def handle(message: Message) -> bool:
            bench.note(HANDLED, message.data, message.context)
            work(skill)
            return True

        skill.register_fallback(handle, priority)

    takes_message = "message" in inspect.signature(FallbackSkill.can_answer).parameters
    judge = judge_message if takes_message else judge_text
    methods = {"can_answer": judge, "initialize": initialize}
    skill_class = type("FallingBack", (FallbackSkill,), methods)
    return skills.load(bench, skill_class, skill_id=skill_id, files={})


def published(bench: Bench, distribution: str) -> Any:
    """The skill that an installed distribution provides."""
    probes.need(distribution)
    entries = metadata.distribution(distribution).entry_points
    entry = next(e for e in entries if e.group in ("opm.skill", "ovos.plugin.skill"))
    return skills.load(bench, entry.load(), skill_id=entry.name)
