"""A pipeline plugin that answers as told, and notes how it was asked."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ovos_bus_client.message import Message

from ... import probes
from ..base.driver import Driver
from ..dialects import versions


@dataclass(frozen=True)
class Claim:
    """A match, before it is put in upstream's type."""

    skill_id: str
    intent: str
    slots: Mapping[str, Any] = field(default_factory=dict)
    #: By default the first candidate.
    utterance: str | None = None
    #: Fields that replace the inbound session's in `updated_session`.
    session_edits: Mapping[str, Any] | None = None

    @property
    def topic(self) -> str:
        return f"{self.skill_id}:{self.intent}"

    def as_match(self, utterances: list[str], message: Message) -> Any:
        from ovos_bus_client.session import Session
        from ovos_plugin_manager.templates.pipeline import IntentHandlerMatch

        updated = None
        if self.session_edits is not None:
            updated = Session.deserialize({**message.context["session"], **self.session_edits})
        return IntentHandlerMatch(
            match_type=self.topic,
            match_data=dict(self.slots),
            skill_id=self.skill_id,
            utterance=self.utterance or utterances[0],
            updated_session=updated,
        )


class ScriptedStage:
    """Each call is noted on the topic `asked`: data has `utterances`, `lang` and `tier`, and
    the context is the entry message's.

    `answer` is a `Claim`, None to decline, an exception to raise, or a function of
    (utterances, lang, message) that gives any of those or a raw value. It can be reassigned
    between turns. With `tiered`, the stage ids are `<id>-high` and so on.
    """

    def __init__(
        self,
        bench: Driver,
        answer: Claim | Exception | Callable[..., Any] | None,
        *,
        tiered: bool = False,
        plugin_id: str | None = None,
    ) -> None:
        probes.need(versions.PLUGGABLE_CORE)
        self.id = plugin_id or bench.fresh("stage")
        self.asked = f"@{self.id}.asked"
        self.answer = answer
        self._bench = bench
        self._tiered = tiered

    def plugin_class(self) -> type:
        from ovos_plugin_manager.templates import pipeline

        def matcher(tier: str | None) -> Callable[..., Any]:
            return lambda _, utterances, lang, message: self._match(tier, utterances, lang, message)

        if self._tiered:
            methods = {f"match_{tier}": matcher(tier) for tier in ("high", "medium", "low")}
            return type("TieredStage", (pipeline.ConfidenceMatcherPipeline,), methods)
        return type("Stage", (pipeline.PipelinePlugin,), {"match": matcher(None)})

    def _match(self, tier: str | None, utterances: list[str], lang: str, message: Message) -> Any:
        asked = {"utterances": utterances, "lang": lang, "tier": tier}
        self._bench.note(self.asked, asked, message.context)
        answer: Any = self.answer
        if callable(answer):
            answer = self._bench.script(answer, utterances, lang, message)
        if isinstance(answer, Exception):
            raise answer
        if isinstance(answer, Claim):
            return self._bench.script(answer.as_match, utterances, message)
        return answer
