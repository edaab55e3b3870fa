"""Gives each room a silent media player, once a skill has a use for one.

A player knows no sessions. A satellite has its own, and puts its session on all that this sends.
"""

from __future__ import annotations

import functools
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ovos_bus_client.message import Message
from ovos_plugin_manager.ocp import load_stream_extractors
from ovos_utils.ocp import MediaState, PlaybackType, PlayerState, TrackState

from pytest_thalovant._voice.media import CHANGED, FINISH, OCP, REFUSED, STARTED, entries_in, uri_of
from pytest_thalovant._voice.sessions import Sessions
from pytest_thalovant._voice.stand_in_player import StandInPlayer
from pytest_thalovant._voice.turn import session_of
from pytest_thalovant.rig import Record, Work, current_work, upstream

_PLAY = f"{OCP}.play"
_PLAYING = frozenset(state for state in TrackState if state.name.startswith("PLAYING"))

#: The stream extractors of ovos-audio's `extras`. None is ever run, so none need be installed.
_STOCK_EXTRACTORS = "invidious m3u news pls pytube rss ydl youtube youtube.channel.live"


@contextmanager
def silent_players(bus: Any) -> Iterator[None]:
    players = _Players(bus)
    try:
        yield
    finally:
        players.close()


class _Traffic:
    """What the players need to know of the messages so far. Each record is read once."""

    def __init__(self, records: Sequence[Record]) -> None:
        self._records = records
        self._read = 0
        self._by_work: dict[Work | None, list[Record]] = defaultdict(list)
        self._sessions = Sessions(records)
        self._latest: dict[str, Any] = {}

    def of_this_work(self) -> list[Record]:
        # The audit drops the records of each match.
        start = min(self._read, len(self._records))
        new = self._records[start:]
        self._read = start + len(new)
        for record in new:
            self._by_work[record.work].append(record)
        return self._by_work[current_work()]

    def session(self, room: str) -> Any:
        self._latest[room] = self._sessions.take_latest(room) or self._latest.get(room)
        return self._latest[room] or {"session_id": room}


class _Players:
    """Hands each message to the player of its room."""

    def __init__(self, bus: Any) -> None:
        self._bus = bus
        self._traffic = _Traffic(bus.recorder.records)
        self._lock = threading.RLock()
        self._subscribers: dict[str, Callable[[Message], None]] = {}
        #: The one that was last asked to play is last.
        self._by_room: dict[str, _Connection] = {}
        #: It answers for all the rooms that have played nothing.
        self._idle: _Connection | None = None
        self._subscribe(f"{OCP}.announce")
        self._subscribe(_PLAY)

    def close(self) -> None:
        with self._lock:
            for topic, subscriber in self._subscribers.items():
                self._bus.remove(topic, subscriber)
            self._subscribers.clear()
            for connection in filter(None, [self._idle, *self._by_room.values()]):
                connection.close()

    def _subscribe(self, topic: str) -> None:
        if topic not in self._subscribers:
            self._subscribers[topic] = functools.partial(self._deliver, topic)
            self._bus.on(topic, self._subscribers[topic])

    def _deliver(self, topic: str, message: Message) -> None:
        with self._lock:
            if topic not in self._subscribers:
                return
            room = self._room_of(topic, message)
            self._idle = self._idle or self._connect(room)
            if topic == _PLAY:
                known = self._by_room.pop(room, None)
                self._by_room[room] = known or self._connect(room)
            if room in self._by_room:
                self._by_room[room].receive(topic, message)
            elif topic.removeprefix(f"{OCP}.") not in ("pause", "resume", "play_pause"):
                self._idle.room = room
                self._idle.receive(topic, message)

    def _connect(self, room: str) -> _Connection:
        return _Connection(self._bus, self._traffic, room, self._subscribe)

    def _room_of(self, topic: str, message: Message) -> str:
        """`play_media` and a game's end are sent with no session: they go to their turn's room."""
        if topic == FINISH:
            return message.data["room"]
        room = (message.context.get("session") or {}).get("session_id") or "default"
        if room != "default":
            return room
        first = next(iter(self._traffic.of_this_work()), None)
        if first and (session_of(first) != "default" or "utterances" in first.frame.data):
            return session_of(first)
        if topic == _PLAY or room in self._by_room:
            return room
        return next(reversed(self._by_room), room)


class _Connection:
    """The bus, as one room's player sees it."""

    def __init__(
        self, bus: Any, traffic: _Traffic, room: str, subscribe: Callable[[str], None]
    ) -> None:
        self.room = room
        self._bus, self._traffic, self._subscribe = bus, traffic, subscribe
        self._handlers: dict[str, list[Callable[[Message], object]]] = defaultdict(list)
        #: The skill whose request is being played.
        self._owner: str | None = None
        self._reported: dict[str, Any] = {"state": "stopped", "track": None}
        self.on(f"{OCP}.player.state", self._follow_the_skill)
        self.on(f"{OCP}.ping", lambda ping: self.emit(ping.reply(f"{OCP}.pong")))
        self.on(FINISH, self._finish)
        kind = upstream.SilentOvosMedia if upstream.has_ovos_media() else StandInPlayer
        self._player = kind(self, self._opens)

    def on(self, topic: str, handler: Callable[[Message], object]) -> None:
        self._subscribe(topic)
        self._handlers[topic].append(handler)

    def wait_for_message(self, *args: Any, **kwargs: Any) -> None:
        """There is no microphone, so nothing that a player waits for will come."""

    def emit(self, message: Message) -> None:
        if message.msg_type == f"{OCP}.track.state" and message.data["state"] in _PLAYING:
            self.emit(Message(STARTED, self._entry()))
        if message.msg_type == f"{OCP}.SEI.get.response":
            message.data["SEI"] = _extractors()
        context = message.context
        if self.room != "default":
            context = {**context, "session": self._traffic.session(self.room)}
        self._bus.inject(Message(message.msg_type, message.data, context))

    def receive(self, topic: str, message: Message) -> None:
        if topic == _PLAY:
            self._owner = self._sender_of(message)
            for stop in self._stops:
                self._subscribe(stop)
        elif topic in self._stops:
            topic = "mycroft.stop"
        for handler in self._handlers[topic]:
            handler(message)
        if self._player.state == PlayerState.STOPPED or not self._player.entry:
            self._report("stopped", None)
        else:
            self._report(self._player.state.name.lower(), self._entry())

    def close(self) -> None:
        self._player.close()
        self._report("stopped", None)

    @property
    def _stops(self) -> list[str]:
        """With no skill that says it can stop, the core gives "stop" to the latest one alone."""
        return [f"{self._owner}.stop", f"{self._owner}:stop", f"{OCP}:stop"]

    def _follow_the_skill(self, message: Message) -> None:
        """A game says that it is over. ovos-media would go on saying that it plays."""
        plays_itself = (self._player.entry or {}).get("playback") == PlaybackType.SKILL
        if plays_itself and message.data.get("state") == PlayerState.STOPPED:
            self._player.clear()

    def _finish(self, message: Message) -> None:
        self.emit(Message(f"{OCP}.media.state", {"state": MediaState.END_OF_MEDIA}))

    def _opens(self, entry: dict[str, Any]) -> bool:
        starts = ("/", "file:", "http:", "https:", *(f"{sei}//" for sei in _extractors()))
        if entry.get("playback") == PlaybackType.SKILL or uri_of(entry).startswith(starts):
            return True
        self.emit(Message(REFUSED, entry))
        return False

    def _entry(self) -> dict[str, Any]:
        entry = self._player.entry or {}
        named = entry.get("skill_id") not in (None, "", OCP)
        return {
            "title": entry.get("title"),
            "uri": uri_of(entry),
            "match_confidence": entry.get("match_confidence"),
            "skill_id": entry["skill_id"] if named else self._owner,
        }

    def _report(self, state: str, track: dict[str, Any] | None) -> None:
        report = {"state": state, "track": track}
        if report != self._reported:
            was, self._reported = self._reported["state"], report
            self._bus.inject(Message(CHANGED, {**report, "was": was, "room": self.room}))

    def _sender_of(self, request: Message) -> str | None:
        """A playlist's tracks, and what `play_media` sends, need not name their skill."""
        holders = [
            *entries_in([request.data.get("media")]),
            *entries_in(request.data.get("disambiguation")),
            *(record.frame.context for record in reversed(self._traffic.of_this_work())),
        ]
        ids = (holder.get("skill_id") for holder in holders)
        return next((skill_id for skill_id in ids if skill_id and skill_id != OCP), None)


def _extractors() -> list[str]:
    return sorted({*_STOCK_EXTRACTORS.split(), *load_stream_extractors().supported_seis})
