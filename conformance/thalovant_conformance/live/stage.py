"""A running core takes no scripted plugin. One that only hands over a claim, an engine can play."""

from __future__ import annotations

from typing import Any

from ovos_bus_client.message import Message

from pytest_thalovant.rig import Frame

from ..drivers.actors.stage import Claim
from ..drivers.core import PADACIOSO
from ..drivers.dialects.registrations import TEMPLATE, TOPICS, Intent
from . import reach
from .bench import LiveBench

#: An engine refuses these names.
_RESERVED = ("converse", "response", "stop", "fallback", "common_query")
_SCRIPTED = "it gives the stack a scripted plugin"


class PlayedStage:
    """padacioso, which is taught each utterance as the claim's intent just before it is said.

    Where an engine would do the orchestrator's checks for it, the test is out of reach.
    """

    id = f"{PADACIOSO}-high"

    def __init__(self, bench: LiveBench, answer: Any) -> None:
        self.answer = answer
        self._bench = bench
        # The ids that follow are then those of a run in process, which a ledger's ways hold.
        bench.fresh("stage")
        self._taught: tuple[Intent, str] | None = None

    @property
    def asked(self) -> str:
        reach.beyond("it watches the calls to a plugin")

    def check(self, frame: Frame) -> None:
        """Of each message that the test sends."""
        session = frame.context.get("session")
        fields = session if isinstance(session, dict) else {}
        is_denying = fields.get("blacklisted_skills") or fields.get("blacklisted_intents")
        if is_denying or frame.topic.startswith("ovos.intent."):
            reach.beyond(_SCRIPTED)

    def learn(self, entry: Frame) -> None:
        claim, said = self.answer, entry.data.get("utterances") or [entry.data.get("utterance")]
        if claim is None:
            self._forget()
            return
        is_plain = isinstance(claim, Claim) and claim == Claim(claim.skill_id, claim.intent)
        if not is_plain or claim.intent in _RESERVED or not isinstance(said, list):
            reach.beyond(_SCRIPTED)
        if not (isinstance(said[0], str) and said[0].replace(" ", "").isalpha()):
            reach.beyond(_SCRIPTED)
        session = entry.context.get("session")
        langs = (entry.data.get("lang"), session.get("lang") if isinstance(session, dict) else None)
        if any(lang not in (None, "en-US") for lang in langs):
            reach.beyond(_SCRIPTED)
        intent = Intent(claim.skill_id, claim.intent)
        if self._taught != (intent, said[0]):
            self._forget()
            self._tell(TOPICS[TEMPLATE], intent, samples=[said[0]])
            self._taught = intent, said[0]

    def _forget(self) -> None:
        if self._taught:
            self._tell("ovos.intent.deregister", self._taught[0])
        self._taught = None

    def _tell(self, topic: str, intent: Intent, **more: Any) -> None:
        context = {"skill_id": intent.skill_id, "session": {"session_id": "default"}}
        self._bench.bus.inject(Message(topic, intent.identity(lang="en-US", **more), context))
        for _ in range(2):
            self._bench.attachment.stack.catch_up()
