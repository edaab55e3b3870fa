"""What a turn put on the bus, read back."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

# The current topic, then the legacy one.
SPEECH = ("ovos.utterance.speak", "speak")
QUEUED_SOUND = ("ovos.audio.queue", "mycroft.audio.queue")
INSTANT_SOUND = ("ovos.audio.play_sound", "mycroft.audio.play_sound")
AUDIO_STOP = ("ovos.audio.stop", "mycroft.audio.speech.stop")


def session_id_of(message: Any) -> str | None:
    """The session id that a message declares."""
    session = (message.context or {}).get("session")
    return session.get("session_id") if isinstance(session, dict) else None


def latest_session(messages: Sequence[Any], session_id: str | None) -> Any | None:
    """The last session of that id among `messages`, as an OVOS `Session`."""
    for message in reversed(messages) if session_id else ():
        if session_id_of(message) == session_id:
            from ovos_bus_client.session import Session

            return Session.deserialize(copy.deepcopy(message.context["session"]))
    return None


@dataclass(frozen=True)
class CapturedAudio:
    """A sound that was asked for: a `uri`, or the `binary` of a file with its `extension`."""

    message: Any
    uri: str | None
    binary: bytes | None
    extension: str | None


@dataclass
class CapturedTurn:
    """Every message of a turn, from all rooms, and the speaker's session at its end."""

    messages: list[Any]
    session: Any | None

    def of_type(self, topic: str) -> list[Any]:
        return [message for message in self.messages if message.msg_type == topic]

    @property
    def spoken(self) -> list[str]:
        return [message.data.get("utterance", "") for message in self._sent_as(SPEECH)]

    @property
    def spoken_ssml(self) -> list[str | None]:
        """The markup of each sentence in `spoken`, or None where it had none."""
        return [message.data.get("utterance_ssml") for message in self._sent_as(SPEECH)]

    @property
    def audio(self) -> list[CapturedAudio]:
        """Queued and immediate sounds, in the order sent. Nothing is opened or played."""
        sounds = {id(m) for topics in (QUEUED_SOUND, INSTANT_SOUND) for m in self._sent_as(topics)}
        return [_decode_audio(message) for message in self.messages if id(message) in sounds]

    @property
    def audio_stops(self) -> list[Any]:
        return self._sent_as(AUDIO_STOP)

    def for_session(self, session_id: str) -> CapturedTurn:
        """The part of the turn that carries this session id."""
        if not isinstance(session_id, str) or not session_id.strip():
            raise ValueError(f"for_session needs a session id, not {session_id!r}")
        messages = [message for message in self.messages if session_id_of(message) == session_id]
        return CapturedTurn(messages, latest_session(messages, session_id))

    def _sent_as(self, topics: tuple[str, str]) -> list[Any]:
        current, legacy = topics
        return self.of_type(current) or self.of_type(legacy)


def _decode_audio(message: Any) -> CapturedAudio:
    uri, encoded = message.data.get("uri"), message.data.get("binary_data")
    if (uri is None) == (encoded is None):
        raise AssertionError(f"{message.msg_type} must carry either uri or binary_data")
    field, value = ("uri", uri) if encoded is None else ("binary_data", encoded)
    if not isinstance(value, str) or not value.strip():
        raise AssertionError(f"{message.msg_type}: {field} is {value!r}, not a non-empty string")
    if encoded is None:
        return CapturedAudio(message, uri, None, None)
    try:
        binary = bytes.fromhex(encoded)
    except ValueError as error:
        raise AssertionError(f"{message.msg_type}: binary_data is not hex: {error}") from None
    extension = message.data.get("audio_ext")
    if not isinstance(extension, str) or not extension.strip():
        raise AssertionError(
            f"{message.msg_type}: binary_data needs an audio_ext, not {extension!r}"
        )
    return CapturedAudio(message, None, binary, extension)
