"""The running stack as a whole: waiting for it, and putting it back as it was."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pytest_thalovant.rig import Frame

from . import outbound
from .link import PATIENCE, GoneError, Link

#: A session whose pipeline is empty gets the deployment's, so this stands for no stage at all.
NO_STAGE = "no-stage"
#: The session of the harness's own questions, in which no skill can be chosen.
ASIDE = {"session_id": "conformance-aside", "pipeline": [NO_STAGE]}
#: Questions that cost a core little, by topic: the data, and the topic of the answer.
ROLL_CALLS: dict[str, tuple[dict[str, Any], str]] = {
    "ovos.intent.list": ({"skill_id": "nobody.test"}, "ovos.intent.list.response"),
    "ovos.utterance.handle": (
        {"utterances": ["flibber"], "lang": "en-US"},
        "ovos.utterance.handled",
    ),
}
# The audio service and the listener keep the first up to date; the last mirrors `intent_context`.
_VOLATILE = ("is_speaking", "is_recording", "touch_time", "context")
_MOST_WRITES = 5


class Stack:
    def __init__(self, link: Link, roll_call: str) -> None:
        self.link = link
        self._roll_call = roll_call
        self._is_there = True

    def catch_up(self) -> None:
        """Return once the core has taken up all that was sent before, and so is still there."""
        data, answer = ROLL_CALLS[self._roll_call]
        question = Frame(self._roll_call, data, {"session": ASIDE})
        self._is_there = self._is_there and self.link.ask(question, answer) is not None
        if not self._is_there:
            raise GoneError(f"the core at {self.link.url} has not answered for {PATIENCE} s")

    def takes_default_session(self, session: dict[str, Any], *, found: dict[str, Any]) -> bool:
        # The end of a turn may still be about to write its own.
        for _ in range(_MOST_WRITES):
            self.link.replace_default_session(session, found=found)
            if _is_same(self.link.default_session() or {}, session):
                return True
            self.catch_up()
        return False

    def set_default_session(self, session: dict[str, Any], *, found: dict[str, Any]) -> None:
        if not self.takes_default_session(session, found=found):
            raise GoneError(f"the core at {self.link.url} no longer takes a default session")

    def tidy(self) -> None:
        """Take back all that the journal holds."""
        pending = self.link.journal.pending()
        sessions = [f for f in pending if f.topic == outbound.WRITE_DEFAULT_SESSION]
        if pending:
            # A core handles messages side by side: a removal could overtake its registration.
            self.catch_up()
        for frame in pending:
            if frame not in sessions:
                self.link.send(frame, mark="tidying")
        if sessions:
            found = sessions[-1].data["session_data"]
            self.set_default_session(found, found=found)
        elif pending:
            self.catch_up()
        self.link.journal.clear()


def _is_same(one: Mapping[str, Any], other: Mapping[str, Any]) -> bool:
    fields = {*one, *other}.difference(_VOLATILE)
    return all((one.get(field) or None) == (other.get(field) or None) for field in fields)
