"""Keeps the stack's own skills and other services out of a test, as they are in process."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pytest_thalovant.rig import Frame

#: The talk of services that a test of the core does not start.
_OTHER_SERVICES = (
    *("recognizer_loop:audio_output", "recognizer_loop:record", "recognizer_loop:utterance_start"),
    *("ovos.audio.output.", "ovos.listener.", "enclosure.", "gui.", "ovos.common_play."),
    *("mycroft.audio.play_sound.response", "ovos.audio.play_sound.response"),
    "mycroft.skills.trained",
)
_LISTS = {"ovos.intent.list.response": "intents", "ovos.skills.list.response": "skills"}


class Residents:
    def __init__(self, skill_ids: Sequence[str]) -> None:
        self._ids = list(skill_ids)

    def barred_from(self, session: dict[str, Any]) -> dict[str, Any]:
        """So that no test's utterance makes a real skill act."""
        denied = list(session.get("blacklisted_skills") or [])
        denied += [name for name in self._ids if name not in denied]
        return {**session, "blacklisted_skills": denied} if self._ids else session

    def have_sent(self, frame: Frame) -> bool:
        names = (frame.context.get("skill_id"), frame.data.get("skill_id"))
        is_addressed = any(frame.topic.startswith(f"{name}.") for name in self._ids)
        is_theirs = is_addressed or any(name in self._ids for name in names)
        return is_theirs or frame.topic.startswith(_OTHER_SERVICES)

    def taken_out_of(self, frame: Frame) -> Frame:
        data, context = dict(frame.data), dict(frame.context)
        for holder, key in ((context, "session"), (data, "session_data")):
            if key in holder:
                holder[key] = self._unbarred(holder[key])
        if isinstance(entries := data.get(key := _LISTS.get(frame.topic, "")), list):
            data[key] = [
                e for e in entries if not (isinstance(e, dict) and e.get("skill_id") in self._ids)
            ]
        return replace(frame, data=data, context=context)

    def _unbarred(self, session: Any) -> Any:
        denied = session.get("blacklisted_skills") if isinstance(session, dict) else None
        if not isinstance(denied, list) or not any(name in self._ids for name in denied):
            return session
        others = {key: value for key, value in session.items() if key != "blacklisted_skills"}
        left = [name for name in denied if name not in self._ids]
        return {**others, "blacklisted_skills": left} if left else others
