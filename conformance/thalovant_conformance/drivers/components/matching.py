"""Calls one pipeline stage as the orchestrator would, and dispatches nothing."""

from __future__ import annotations

import copy
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ovos_bus_client.session import Session, SessionManager

from pytest_thalovant.rig import upstream

from ... import probes
from ..calls import call
from ..core import Core


@dataclass(frozen=True)
class Match:
    """Upstream's match under the spec's names. A field that it lacks is None."""

    skill_id: Any
    intent_name: Any
    lang: Any
    slots: Any
    utterance: Any
    updated_session: dict[str, Any] | None

    @classmethod
    def of(cls, raw: Any) -> Match:
        kind = getattr(raw, "match_type", None)
        name = kind.split(":", 1)[-1] if isinstance(kind, str) else None
        session = getattr(raw, "updated_session", None)
        return cls(
            skill_id=raw.skill_id,
            intent_name=getattr(raw, "intent_name", name),
            lang=getattr(raw, "lang", None),
            slots=getattr(raw, "slots", raw.match_data),
            utterance=raw.utterance,
            updated_session=session and session.serialize(),
        )


def matcher(core: Core, stage: str) -> Callable[..., Any]:
    """What the orchestrator calls for this pipeline entry."""
    session = Session.deserialize(core.session(pipeline=[stage]))
    (entry,) = core.stack.service.get_pipeline(session=session)
    function: Callable[..., Any] = entry[1] if isinstance(entry, tuple) else entry
    return function


def offer(
    core: Core, stage: str, said: str | Sequence[str], *, tag: str = "en-US", **session: Any
) -> Match | None:
    """The stage's answer to an utterance in language `tag`."""
    message = core.admit(core.utterance(said, data={"lang": tag}, **session))
    function = matcher(core, stage)

    def match() -> Match | None:
        raw = core.result_of(lambda: function(message.data["utterances"], tag, message))
        return None if raw is None else Match.of(raw)

    return call(match)


def claimed(core: Core, stage: str, said: str | Sequence[str], **options: Any) -> Match:
    """The same, for an utterance that the stage must claim."""
    __tracebackhide__ = True
    match = offer(core, stage, said, **options)
    if not isinstance(match, Match):
        raise AssertionError(f"expected {stage} to claim {said!r}, saw {match!r}")
    return match


def leaves_session_alone(core: Core, stage: str, said: str, **session: Any) -> bool:
    """Whether the session that the stage was given is unchanged."""
    message = core.admit(core.utterance(said, **session))
    function = matcher(core, stage)
    given = SessionManager.get(message)
    message.context["session"] = given.serialize()
    if hasattr(SessionManager, "bind"):
        SessionManager.bind(message, given)
    before = copy.deepcopy((given.serialize(), message.context["session"]))

    def untouched() -> bool:
        core.result_of(lambda: function([said], "en-US", message))
        return bool((given.serialize(), message.context["session"]) == before)

    return call(untouched)


def need_match_bound() -> None:
    """The limit on a `match` call is optional, and the clauses on overruns presume one."""
    module = sys.modules[upstream.intent_service_class().__module__]
    if not hasattr(module, "DEFAULT_MATCH_TIMEOUT"):
        probes.guard("feature:match-limit", "ovos-core sets no limit on a match call: upgrade it")
