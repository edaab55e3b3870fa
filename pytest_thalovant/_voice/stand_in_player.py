"""A media player for stacks that have no ovos-media. It follows that one's ways."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ovos_bus_client.message import Message
from ovos_utils.ocp import MediaEntry, MediaState, MediaType, PlaybackType, PlayerState, TrackState

from pytest_thalovant._voice.media import OCP, entries_in, uri_of


class StandInPlayer:
    def __init__(self, bus: Any, opens: Callable[[dict[str, Any]], bool]) -> None:
        self.state = PlayerState.STOPPED
        self.entry: dict[str, Any] | None = None
        self._bus, self._opens = bus, opens
        self._queue: list[dict[str, Any]] = []
        self._position = 0
        self._repeats = False
        handlers: dict[str, Callable[[Message], object]] = {
            "SEI.get": lambda asked: bus.emit(asked.response({"SEI": []})),
            "status": self._tell_status,
            "play": self._play,
            "pause": lambda _: self._hold("pause", PlayerState.PAUSED),
            "resume": lambda _: self._hold("resume", PlayerState.PLAYING),
            "next": self._next,
            "previous": self._previous,
            "stop": self._stop,
            "playlist.queue": lambda asked: self._queue.extend(_flat(asked.data.get("tracks"))),
            "media.state": self._on_media_state,
        }
        for verb, handler in handlers.items():
            bus.on(f"{OCP}.{verb}", handler)
        bus.on("mycroft.stop", self._stop)

    def clear(self) -> None:
        self.entry, self._queue, self._repeats = None, [], False
        self._become(PlayerState.STOPPED)

    def close(self) -> None:
        pass

    def _play(self, request: Message) -> None:
        if not (asked := _flat([request.data.get("media")])):
            return
        playlist = _flat(request.data.get("playlist")) or asked
        queue = {uri_of(entry): entry for entry in [*playlist, *asked]}
        for entry in _flat(request.data.get("disambiguation")):
            queue.setdefault(uri_of(entry), entry)
        self._queue, self._repeats = list(queue.values()), bool(request.data.get("repeat"))
        self._start_from(list(queue).index(uri_of(asked[0])))

    def _start_from(self, position: int) -> None:
        for at, entry in enumerate(self._queue[position:], position):
            if self._opens(entry):
                self._position, self.entry = at, entry
                own = self._tell_skill("play", MediaEntry.from_dict(entry).infocard)
                state = TrackState.PLAYING_SKILL if own else TrackState.PLAYING_AUDIO
                self._bus.emit(Message(f"{OCP}.track.state", {"state": state}))
                self._become(PlayerState.PLAYING)
                return
        self.clear()

    def _advance(self) -> None:
        following = self._position + 1
        self._start_from(0 if self._repeats and following == len(self._queue) else following)

    def _next(self, request: Message) -> None:
        if not self._tell_skill("next"):
            self._advance()

    def _previous(self, request: Message) -> None:
        if not self._tell_skill("previous") and self._position:
            self._start_from(self._position - 1)

    def _on_media_state(self, message: Message) -> None:
        if message.data.get("state") == MediaState.END_OF_MEDIA:
            self._advance()

    def _hold(self, verb: str, state: PlayerState) -> None:
        if self.entry:
            self._tell_skill(verb)
            self._become(state)

    def _stop(self, request: Message) -> None:
        if self.entry:
            self._tell_skill("stop")
            self.clear()

    def _tell_skill(self, verb: str, data: dict[str, Any] | None = None) -> bool:
        """False unless the skill plays the track itself."""
        if not self.entry or self.entry.get("playback") != PlaybackType.SKILL:
            return False
        self._bus.emit(Message(f"{OCP}.{self.entry.get('skill_id')}.{verb}", data))
        return True

    def _become(self, state: PlayerState) -> None:
        if state != self.state:
            self.state = state
            self._bus.emit(Message(f"{OCP}.player.state", {"state": state}))
        self._tell_status(Message(f"{OCP}.status"))

    def _tell_status(self, request: Message) -> None:
        entry = self.entry or {}
        status = {
            "player_state": self.state,
            "media_state": MediaState.LOADED_MEDIA if entry else MediaState.NO_MEDIA,
            "media_type": entry.get("media_type", MediaType.GENERIC),
            "playback_type": entry.get("playback", PlaybackType.UNDEFINED),
            "playlist_position": self._position,
            "playlist_size": len(self._queue),
            **{name: entry.get(name, "") for name in ("title", "artist", "image")},
        }
        self._bus.emit(request.response(status))


def _flat(entries: Any) -> list[dict[str, Any]]:
    return [
        track
        for entry in entries_in(entries)
        for track in (_flat(entry["playlist"]) if entry.get("playlist") else [entry])
        if uri_of(track)
    ]
