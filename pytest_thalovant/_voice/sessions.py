"""What the traffic so far says of each room. Each record is read once, however long the test."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import Any

from pytest_thalovant._voice.turn import QUESTION_CLOSED, QUESTION_OPENED, session_of
from pytest_thalovant.rig import Record

# A room's own speaker sends these, with the session as it was when the sentence was spoken.
_ECHOES = ("recognizer_loop:audio_output_start", "recognizer_loop:audio_output_end")


class Sessions:
    def __init__(self, records: Sequence[Record]) -> None:
        self._records = records
        self._read = 0
        self._questions: dict[str, Record] = {}
        self._latest: dict[str, Any] = {}
        self._lock = threading.Lock()

    def open_questions(self) -> dict[str, Record]:
        """The message that opened each question that is still open, by session id."""
        self._catch_up()
        return self._questions.copy()

    def take_latest(self, room: str) -> Any:
        """The last session that was sent for `room` since this was last asked, or None."""
        self._catch_up()
        return self._latest.pop(room, None)

    def _catch_up(self) -> None:
        with self._lock:
            # The audit drops the records of each match.
            start = min(self._read, len(self._records))
            new = self._records[start:]
            self._read = start + len(new)
            for record in new:
                room, topic = session_of(record), record.frame.topic
                if "session" in record.frame.context and topic not in _ECHOES:
                    self._latest[room] = record.frame.context["session"]
                if topic == QUESTION_OPENED:
                    self._questions[room] = record
                elif topic == QUESTION_CLOSED:
                    self._questions.pop(room, None)
                elif topic == "mycroft.skills.initialized":
                    self._questions.clear()
