"""Real ovos-media on a bench, with scripted back ends and no D-Bus."""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ... import patches, probes
from ..actors.media_backend import ScriptedBackend
from ..base.bench import Bench
from ..base.trace import Seen, Trace

OCP = "ovos.common_play"
STOPPED, PLAYING, PAUSED = 0, 1, 2
#: The session that a player serves unless it is embedded in a client.
LOCAL = "default"

# Longer than the second for which ovos-media puts off a stop, shorter than its wait to retry.
_SETTLING = 1.5
_ENUMERATIONS = {
    "player": "PlayerState",
    "media": "MediaState",
    "track": "TrackState",
    "loop": "LoopState",
    "playback": "PlaybackType",
    "content": "MediaType",
}


def _enumeration(axis: str) -> Any:
    from ovos_utils import ocp

    return getattr(ocp, _ENUMERATIONS[axis])


def code(axis: str, member: str) -> int:
    """The installed stack's number for a member. The spec numbers only player states."""
    return int(_enumeration(axis)[member])


def member(axis: str, value: Any) -> str:
    """The name of a reported value, be it a number or a symbol. One off its axis fails the test."""
    __tracebackhide__ = True
    for known in _enumeration(axis):
        if value in (known.value, known.name) and not isinstance(value, bool):
            return str(known.name)
    raise AssertionError(f"expected a value of the {axis} axis, saw {value!r}")


def track(name: str, *, scheme: str = "tape", **fields: Any) -> dict[str, Any]:
    """An audio entry whose uri is `<scheme>://<name>`."""
    audio = code("playback", "AUDIO")
    return {"uri": f"{scheme}://{name}", "title": name, "playback": audio, **fields}


def album(*members: dict[str, Any], **fields: Any) -> dict[str, Any]:
    return {"title": "album", "playlist": list(members), **fields}


def names(entries: Any) -> list[str]:
    return [entry["uri"].partition("://")[2] for entry in entries]


def played(trace: Trace) -> list[str]:
    """The names of the tracks that the back ends began to play."""
    return names(note.data for note in trace.all("@*.play"))


def player_states(trace: Trace) -> list[Any]:
    """The reported player states, a repeated one counted once."""
    states = (report.data["state"] for report in trace.all(f"{OCP}.player.state"))
    return [state for state, _ in itertools.groupby(states)]


def reported(trace: Trace, axis: str) -> list[str]:
    """The names of the reported media or track states."""
    return [member(axis, report.data["state"]) for report in trace.all(f"{OCP}.{axis}.state")]


class Player:
    """Make it before the bench starts. `tape` and `disc` are its back ends."""

    #: For the MPRIS bridge. A subclass that leaves it on must give it a D-Bus of the test's own.
    _mpris_settings: Mapping[str, Any] = {"enable_mpris": False}

    def __init__(self, bench: Bench) -> None:
        probes.need("ovos-media")
        self.bench = bench
        self.session_id = LOCAL
        #: The live `MediaService`, once the bench has started.
        self.service: Any = None
        self.tape = ScriptedBackend(bench, "tape")
        self.disc = ScriptedBackend(bench, "disc")
        backends = {name: {"module": name} for name in ("tape", "disc")}
        settings = {**self._mpris_settings, "autoload_backends": False, "audio_players": backends}
        bench.configure({"media": settings})
        bench.when_started(self._start)

    def add_screen(self, kind: str) -> tuple[ScriptedBackend, dict[str, Any]]:
        """Before the start: a back end for "video" or "web", and an entry that is meant for it."""
        self.bench.configure({"media": {f"{kind}_players": {"screen": {"module": "screen"}}}})
        playback = code("playback", {"video": "VIDEO", "web": "WEBVIEW"}[kind])
        entry = track("film", scheme="screen", playback=playback)
        return ScriptedBackend(self.bench, "screen", kind), entry

    def embed_in(self, session_id: str) -> None:
        """Deploy it as a client's own player, which serves that client's named session."""
        self.session_id = session_id
        self.bench.configure({"media": {"validate_source": False}})

    def do(self, action: Callable[[], Any]) -> Trace:
        """All that follows from `action`, on the player's own thread too."""
        pending = self.bench.begin(action)
        self.bench.timeline.elapse(_SETTLING)
        return pending.finish()

    def emit(self, topic: str, data: Any = None, *, session_id: str | None = None) -> Trace:
        session = {"session_id": session_id or self.session_id}
        message = self.bench.message(
            topic, data, session=session, source="remote", destination="player"
        )
        return self.do(lambda: self.bench.send(message))

    def request(self, verb: str, *, session_id: str | None = None, **data: Any) -> Trace:
        """Send `ovos.common_play.<verb>`, from the source `remote`."""
        return self.emit(f"{OCP}.{verb}", data, session_id=session_id)

    def play(self, media: str | dict[str, Any], playlist: Any = None, **data: Any) -> Trace:
        """Entries may be given by name: `play("b", "abc")` plays b in a queue of three."""
        if playlist is not None:
            data["playlist"] = [_entry(entry) for entry in playlist]
        return self.request("play", media=_entry(media), **data)

    def begin_playing(self, media: str | dict[str, Any], seconds: float, **data: Any) -> None:
        """Go on only `seconds` after the request, whatever the player has yet to do about it."""
        timeline, began = self.bench.timeline, time.monotonic()
        self.bench.cleanup.enter_context(patches.media_timed_by(lambda: began + timeline.now))
        session = {"session_id": self.session_id}
        self.bench.begin_emit(f"{OCP}.play", {"media": _entry(media), **data}, session=session)
        self.bench.elapse(seconds)

    def finish_track(self) -> Trace:
        return self.do(self.tape.finish_track)

    def ask(self, query: str, **options: Any) -> Seen:
        """The one answer to a query."""
        __tracebackhide__ = True
        return self.request(query, **options).one(f"{OCP}.{query}.response")

    def need_collections(self) -> None:
        """Skip unless it answers the query at all, which another clause demands."""
        if not self.request("collection", name="mix").all(f"{OCP}.collection.response"):
            probes.guard(f"{OCP}.collection", "this player answers no collection query")

    @property
    def status(self) -> Any:
        __tracebackhide__ = True
        return self.ask("status").data

    def _start(self) -> None:
        with patches.without_config_watcher():
            self.service = self._build()
        # Likes and history are files in the run's home, which the next test would read.
        for store in (self.service.likes, self.service.history):
            self.bench.cleanup.callback(Path(store.path).unlink, missing_ok=True)
        self.bench.cleanup.callback(self.service.shutdown)
        self.bench.do(self.service.run)

    def _build(self) -> Any:
        from ovos_media.service import MediaService

        return self.bench.result_of(lambda: MediaService(bus=self.bench.bus))


def _entry(entry: str | dict[str, Any]) -> dict[str, Any]:
    return track(entry) if isinstance(entry, str) else entry
