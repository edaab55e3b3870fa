"""What came of one thing said, sent or waited for."""

from __future__ import annotations

import marshal
from collections.abc import Callable, Sequence
from typing import Any

from ovos_bus_client.message import Message

from pytest_thalovant._topic_hints import note_search
from pytest_thalovant._voice.answers import Answer, answers_in
from pytest_thalovant._voice.media import OCP, Media, media_in
from pytest_thalovant._voice.routing import Match
from pytest_thalovant._voice.screen import Gui, gui_of
from pytest_thalovant._voice.script import script_of
from pytest_thalovant.rig import Frame, Record, captured
from thalovant_skillkit.testing_ovos import CapturedTurn

QUESTION_OPENED = "skill.converse.get_response.enable"
QUESTION_CLOSED = "skill.converse.get_response.disable"
_SOUNDS = (captured.SPEECH, captured.QUEUED_SOUND, captured.INSTANT_SOUND, captured.AUDIO_STOP)
AUDIBLE = frozenset(topic for topics in _SOUNDS for topic in topics)


def session_of(record: Record) -> str:
    session = record.frame.context.get("session")
    return (session.get("session_id") if isinstance(session, dict) else None) or "default"


class Turn(CapturedTurn):
    """A `CapturedTurn` that also says what matched. Each message is in it once, as it was sent."""

    __module__ = "pytest_thalovant"

    def __init__(
        self,
        records: Sequence[Record],
        session_id: str | None,
        match: Match,
        asked_in: frozenset[str],
        errors: Sequence[BaseException] = (),
        said: str | None = None,
        needs: Callable[[str], None] = lambda what: None,
    ) -> None:
        messages = [_message(record.frame) for record in records]
        super().__init__(messages, captured.latest_session(messages, session_id))
        self._records = records
        self._session_id = session_id
        self._match = match
        self._said = said
        self._needs = needs
        self._asked_in = asked_in
        #: What the skill raised, under the `ovos_allow_errors` marker.
        self.errors = list(errors)

    @property
    def matched(self) -> bool:
        return self._match.matched

    @property
    def skill_id(self) -> str | None:
        if (self._match.skill_id, self.intent) == (OCP, "play") and (won := self.media.started):
            return won.skill_id
        return self._match.skill_id

    @property
    def intent(self) -> str | None:
        return self._match.intent

    @property
    def slots(self) -> dict[str, Any]:
        return self._match.slots

    @property
    def stage(self) -> str | None:
        return self._match.stage

    @property
    def dialogs(self) -> list[str]:
        """The keys of the dialogs spoken, in order."""
        metas = (message.data.get("meta") or {} for message in self._sent_as(captured.SPEECH))
        return [meta["dialog"] for meta in metas if meta.get("dialog")]

    @property
    def asking(self) -> bool:
        """Whether the turn ended with a skill waiting for an answer."""
        return bool(self._asked_in)

    @property
    def stopped(self) -> list[str]:
        """The ids of the skills that said they stopped something."""
        answers = (m for m in self.messages if m.msg_type.endswith(".stop.response"))
        ids = (m.msg_type.removesuffix(".stop.response") for m in answers if m.data.get("result"))
        return list(dict.fromkeys(ids))

    @property
    def gui(self) -> Gui:
        return gui_of(self.messages)

    @property
    def listening(self) -> bool:
        """Whether the microphone reopens."""
        speech = self._sent_as(captured.SPEECH)
        asked = self.of_type("mycroft.mic.listen")
        return self.asking or bool(asked) or any(m.data.get("expect_response") for m in speech)

    @property
    def answers(self) -> list[Answer]:
        """What each common-query skill made of it, the winner first."""
        return answers_in(self._records, self._match)

    @property
    def media(self) -> Media:
        """What the media skills offered, and what began to play."""
        __tracebackhide__ = True
        self._needs("turn.media")
        return media_in(self._records)

    @property
    def unanswered(self) -> list[str]:
        """The topics that a skill waited for an answer to, in vain."""
        return list(dict.fromkeys(r.frame.topic for r in self._records if r.unanswered))

    @property
    def transcript(self) -> str:
        """Short text that is the same on every run, for snapshots."""
        return "\n".join(script_of(self._said, self._match, self._records, asking=self.asking))

    def of_type(self, topic: str) -> list[Any]:
        """The messages that a subscriber of `topic` got, whichever spelling they were sent in."""
        found = []
        for record, message in zip(self._records, self.messages, strict=True):
            if message.msg_type == topic:
                found.append(message)
            elif mirror := next((frame for frame in record.mirrors if frame.topic == topic), None):
                found.append(_message(mirror))
        if not found:
            note_search(topic, (f.topic for r in self._records for f in (r.frame, *r.mirrors)))
        return found

    def for_session(self, session_id: str) -> Turn:
        super().for_session(session_id)
        records = [record for record in self._records if session_of(record) == session_id]
        match = self._match if session_id == self._session_id else Match()
        asked_in = self._asked_in & {session_id}
        return Turn(records, session_id, match, asked_in, self.errors, needs=self._needs)

    def _sent_as(self, topics: tuple[str, str]) -> list[Any]:
        return [message for message in self.messages if message.msg_type in topics]

    def __repr__(self) -> str:
        shown = {"intent": self.intent, "spoken": self.spoken, "asking": self.asking}
        parts = [f"{name}={value!r}" for name, value in shown.items() if value]
        return f"<Turn {' '.join(parts) or 'with no match and no speech'}>"


def _message(frame: Frame) -> Message:
    # A frame is plain JSON, and this copies it many times faster than `deepcopy`.
    return Message(frame.topic, *marshal.loads(marshal.dumps((frame.data, frame.context), 2)))
