"""A bare client of the orchestrator's manifest."""

from __future__ import annotations

from typing import Any

from ovos_bus_client.message import Message

from pytest_thalovant.rig import upstream

from ..base.trace import Trace
from ..core import Core
from ..dialects.registrations import TEMPLATE, TOPICS, Intent, of_phrase

_KEY = ("skill_id", "intent_name", "lang", "method", "session_id")


class Manifest:
    """Talks to a core that has no pipeline plugin."""

    def __init__(self, core: Core) -> None:
        self.core = core
        core.use_pipeline()

    def send(self, topic: str, data: dict[str, Any], under: str = "default", **more: Any) -> Trace:
        """Send as the skill that `data` names, `under` a session.

        `more` overrides keys of the context; None leaves one out.
        """
        context = {"skill_id": data.get("skill_id"), "session": {"session_id": under}, **more}
        present = {key: value for key, value in context.items() if value is not None}
        return self.core.emit(Message(topic, data, present))

    def register(
        self,
        intent: Intent,
        method: str = TEMPLATE,
        lang: str = "en-US",
        under: str = "default",
        *,
        phrase: str = "feed my zebra",
        **fields: Any,
    ) -> dict[str, Any]:
        """Register, and give the payload."""
        payload = intent.identity(lang=lang, **{**of_phrase(method, phrase), **fields})
        self.send(TOPICS[method], payload, under)
        return payload

    def ask(self, topic: str, **filters: Any) -> Any:
        __tracebackhide__ = True
        return self.core.emit(topic, filters).one(f"{topic}.response").data

    def listed(self, **filters: Any) -> Any:
        __tracebackhide__ = True
        return self.ask("ovos.intent.list", **filters)["intents"]

    def described(self, skill_id: str, **filters: Any) -> Any:
        __tracebackhide__ = True
        return self.ask("ovos.intent.describe", skill_id=skill_id, **filters)["definitions"]

    def definitions(self, intent: Intent, lang: str = "en-US", **filters: Any) -> list[Any]:
        """One intent's stored payloads, by the narrowest query, which every revision answers."""
        __tracebackhide__ = True
        entries = self.described(intent.skill_id, intent_name=intent.name, lang=lang, **filters)
        return [entry["definition"] for entry in entries]

    def restart(self) -> None:
        """Stop the orchestrator, and start another on the same bus."""
        self.core.stack.service.shutdown()
        successor = self.core.result_of(lambda: upstream.start_intent_service(self.core.bus, []))
        self.core.cleanup.callback(successor.shutdown)


def column(entries: Any, *fields: str) -> list[Any]:
    """The entries' values of one field, or tuples of several, sorted. By default, their keys."""
    rows = sorted(tuple(entry[field] for field in fields or _KEY) for entry in entries)
    return [row[0] for row in rows] if len(fields) == 1 else rows
