"""Sees where ovos-core sends each utterance, the same way on every version."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from pytest_thalovant._voice.pipeline import short_name
from pytest_thalovant.rig import Abandoned, Work, current_work, upstream

#: In a message's context: find the match, and dispatch nothing.
MATCH_ONLY = "pytest_thalovant_match_only"
_BOOKKEEPING = frozenset({"__tags__", "confidence", "intent_type", "target", "utterance"})


@dataclass(frozen=True)
class Match:
    """Where an utterance went. Everything is empty if no stage took it."""

    skill_id: str | None = None
    #: Bare, with no skill id and no `.intent`. A stage with no intents gives `fallback`,
    #: `converse`, `get_response`, `common_query`, `stop` or `global_stop`.
    intent: str | None = None
    slots: dict[str, Any] = field(default_factory=dict)
    #: Short, as in `padatious-high`.
    stage: str | None = None

    @property
    def matched(self) -> bool:
        return self.intent is not None


class Router:
    """Notes the match of each work."""

    def __init__(self, service: Any, skill_ids: Collection[str]) -> None:
        self.matches: dict[Work | None, Match] = {}
        #: The sentence that the stages got, after the transformers.
        self.heard: dict[Work | None, str] = {}
        self._skill_ids = skill_ids
        self._pending: set[Work | None] = set()
        self._stage_of_work: dict[Work | None, str] = {}
        self._chain = getattr(service, "intent_plugins", None)
        upstream.intercept_routing(service, self._stages, self._transform, self._dispatch)

    def _stages(self, get_pipeline: Any, *args: Any, **kwargs: Any) -> list[tuple[str, Any]]:
        def noting(stage: str, matcher: Callable[..., Any]) -> Callable[..., Any]:
            @functools.wraps(matcher)
            def match(utterances: Any, lang: str, message: Any) -> Any:
                self._stage_of_work[current_work()] = stage
                self.heard.setdefault(current_work(), next(iter(utterances), ""))
                return matcher(utterances, lang, message)

            return match

        return [(stage, noting(stage, m)) for stage, m in get_pipeline(*args, **kwargs)]

    def _dispatch(self, dispatch: Any, match: Any, message: Any, *args: Any, **kwargs: Any) -> None:
        work = current_work()
        # A handler may send an utterance of its own; the turn's match is the first.
        if first := work not in self.matches:
            self.matches[work] = self._read(match, work)
            self._pending.add(work)
        if not message.context.get(MATCH_ONLY):
            try:
                dispatch(match, message, *args, **kwargs)
            except Abandoned:
                pass  # Older cores would catch even this, and dispatch the next stage's match.
            except Exception:
                # No handler got it, and the core goes on to the next stage.
                if first:
                    del self.matches[work]
                raise
        elif self._chain:
            self._chain.transform(match)

    def _transform(self, transform: Any, match: Any) -> Any:
        work = current_work()
        transformed = transform(match)
        if work in self._pending:
            self._pending.discard(work)
            self.matches[work] = self._read(transformed, work)
        return transformed

    def _read(self, match: Any, work: Work | None) -> Match:
        return read_match(match, self._stage_of_work.get(work, ""), self._skill_ids)


def read_match(match: Any, stage: str, skill_ids: Collection[str]) -> Match:
    stage = short_name(stage)
    topic = match.match_type if isinstance(match.match_type, str) else ""
    data = match.match_data or {}
    owner, _, name = topic.partition(":")
    skill_id = match.skill_id or data.get("skill_id") or (owner if name else None)
    if stage.startswith("stop"):
        # ovos-core 2.1 gives the match to its stop service, and names the skill in the data.
        skill_id = data.get("skill_id") or skill_id
        targeted = skill_id in skill_ids
        return Match(
            skill_id if targeted else None, "stop" if targeted else "global_stop", {}, stage
        )
    if topic.endswith(".converse.get_response"):
        return Match(skill_id, "get_response", {}, stage)
    for kind in ("converse", "fallback", "common-query"):
        if stage.startswith(kind):
            return Match(skill_id, kind.replace("-", "_"), {}, stage)
    intent = (name or topic).removesuffix(".intent")
    return Match(skill_id, intent, _slots(data, skill_id or ""), stage)


def _slots(data: Mapping[str, Any], skill_id: str) -> dict[str, Any]:
    # adapt puts the skill's id, made alphanumeric, before each keyword; padatious repeats slots.
    munged = "".join(letter if letter.isalnum() else "_" for letter in skill_id)
    bookkeeping = _BOOKKEEPING if "intent_type" in data else frozenset()
    slots: dict[str, Any] = {}
    for name, value in data.items():
        if name not in bookkeeping:
            slots.setdefault(name.removeprefix(f"{skill_id}:").removeprefix(munged), value)
    return slots
