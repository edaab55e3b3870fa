"""A media back end that plays nothing, inside upstream's real plugin template."""

from __future__ import annotations

import time
from functools import partial
from types import SimpleNamespace
from typing import Any

from ..base.bench import Bench

_BUS_HOP = 0.001
_START_UP = 0.05


class ScriptedBackend:
    """Plays the uris of one scheme, as `kind`: audio, video or web.

    Each call of the player is noted as `@<scheme>.<verb>`: load and play with `uri`, seek with
    `position` in ms, and stop, pause, resume, lower and restore.
    """

    def __init__(self, bench: Bench, scheme: str, kind: str = "audio") -> None:
        self.scheme = scheme
        self.position = 0
        #: Seconds that loading a track, and reading the position, take.
        self.load_time = 0.0
        self.read_time = 0.0
        #: The uris that it cannot load.
        self.unloadable: set[str] = set()
        self._bench = bench
        self._uri: str | None = None
        self._sounding = False
        self._plugin: Any = None
        bench.offer(f"opm.media.{kind}", scheme, self._plugin_class(kind))

    def finish_track(self) -> None:
        """The track runs out. Upstream's back ends report that with `ocp_stop`."""
        self._sounding = False
        self._plugin.ocp_stop()

    def die(self) -> None:
        self._sounding = False
        self._plugin.ocp_error()

    def _note(self, verb: str, **data: Any) -> None:
        self._bench.note(f"@{self.scheme}.{verb}", data)

    def _load(self, plugin: Any, uri: str, announce: Any) -> None:
        self._note("load", uri=uri)
        if uri in self.unloadable:
            raise OSError(f"cannot open {uri}")
        self._uri, self.position = uri, 0
        # A real bus delivers later and on other threads. In process, the player would answer
        # "loaded" before the template could send "queued".
        bus, held = plugin.bus, list[Any]()
        plugin.bus = SimpleNamespace(emit=held.append)
        announce()
        plugin.bus = bus
        for hops, message in enumerate(held, 1):
            self._bench.later(self.load_time + hops * _BUS_HOP, partial(bus.emit, message))

    def _play(self) -> None:
        time.sleep(_START_UP)
        self._sounding = True
        self._note("play", uri=self._uri)

    def _stop(self) -> bool:
        was_sounding, self._sounding = self._sounding, False
        if was_sounding:
            self._note("stop")
        return was_sounding

    def _read_position(self) -> int:
        position = self.position
        time.sleep(self.read_time)
        return position

    def _seek(self, position: int) -> None:
        self.position = position
        self._note("seek", position=position)

    def _plugin_class(self, kind: str) -> type:
        from ovos_plugin_manager.templates import media

        template = getattr(media, f"{kind.title()}PlayerBackend")

        def start(plugin: Any, config: Any = None, bus: Any = None) -> None:
            template.__init__(plugin, config, bus)
            self._plugin = plugin

        def load_track(plugin: Any, uri: str, metadata: Any = None) -> None:
            self._load(plugin, uri, partial(template.load_track, plugin, uri, metadata))

        methods = {
            "__init__": start,
            "load_track": load_track,
            "supported_uris": lambda _: [self.scheme],
            "play": lambda _: self._play(),
            "stop": lambda _: self._stop(),
            "pause": lambda _: self._note("pause"),
            "resume": lambda _: self._note("resume"),
            "lower_volume": lambda _: self._note("lower"),
            "restore_volume": lambda _: self._note("restore"),
            "get_track_length": lambda _: 180_000,
            "get_track_position": lambda _: self._read_position(),
            "set_track_position": lambda _, position: self._seek(position),
        }
        return type("Backend", (template,), methods)
