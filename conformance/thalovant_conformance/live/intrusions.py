"""Signs that something other than a test and the part on trial had a hand in a turn."""

from __future__ import annotations

from typing import Any

from pytest_thalovant.rig import Frame

from . import outbound


class Intrusions:
    def __init__(self) -> None:
        self._said: dict[str, list[Any]] = {}
        self._sent: list[str] = []

    def note_sent(self, frame: Frame, mark: str) -> None:
        self._sent.append(str(frame))
        if frame.topic in outbound.UTTERANCES:
            self._said.setdefault(mark, []).append(frame.data.get("utterances"))

    def shown_by(self, frame: Frame, mark: str) -> str:
        """Of a message that the test did not send. Empty if there is none."""
        if not mark:
            is_speech = frame.topic in outbound.UTTERANCES
            return "somebody else spoke to the stack during the test" if is_speech else ""
        said = frame.data.get("utterances")
        if said and mark in self._said and said not in self._said[mark]:
            return "one of the stack's transformers rewrote the utterance"
        target, is_dispatch, _ = frame.topic.partition(":")
        is_for_a_test = is_dispatch and outbound.is_test_skill(target)
        if is_for_a_test and not any(target in sent for sent in self._sent):
            return "the stack still holds an intent of an earlier test, and chose that"
        return ""
