"""ovos-media's player, with a back end that fetches nothing and plays nothing."""

from __future__ import annotations

import importlib.util
from collections.abc import Callable
from typing import Any
from unittest import mock


def has_ovos_media() -> bool:
    """Older ones are built another way."""
    from importlib.metadata import version

    from packaging.version import Version

    found = importlib.util.find_spec("ovos_media")
    return bool(found) and Version(version("ovos-media")) >= Version("2.4.5a1")


class SilentOvosMedia:
    """Without the service's own skill, which would join every search."""

    def __init__(self, bus: Any, opens: Callable[[dict[str, Any]], bool]) -> None:
        from ovos_config import Configuration
        from ovos_media.media_backends.base import BaseMediaService
        from ovos_media.player import OCPMediaPlayer

        config = {**Configuration().get("media", {}), "enable_mpris": False}
        with mock.patch.object(BaseMediaService, "load_services"):
            player = self._player = OCPMediaPlayer(bus, config, validate_source=False)
        player.dispatcher.immediate = True
        player.invalid_stream_delay = 0
        # Upstream's check runs the stream extractors, which go to the network.
        player.validate_stream = lambda: opens(player.now_playing.as_dict)
        for service in (player.audio_service, player.video_service, player.web_service):
            service.services = [_SilentBackend(bus, player, service)]

    @property
    def state(self) -> Any:
        return self._player.state

    @property
    def entry(self) -> dict[str, Any] | None:
        return self._player.now_playing.as_dict if self._player.now_playing.uri else None

    def clear(self) -> None:
        self._player.dispatcher.submit(self._player.reset)

    def close(self) -> None:
        self._player.dispatcher.shutdown()


class _SilentBackend:
    name = "silent"

    def __init__(self, bus: Any, player: Any, service: Any) -> None:
        self._bus, self._player, self._service = bus, player, service

    def supported_uris(self) -> list[str]:
        return [self._player.now_playing.uri.split(":")[0]]

    def load_track(self, uri: str) -> None:
        from ovos_utils.ocp import MediaState

        # Or a stop within a second would be put off, in real time.
        self._service.play_start_time = float("-inf")
        from ovos_bus_client.message import Message

        self._bus.emit(Message("ovos.common_play.media.state", {"state": MediaState.LOADED_MEDIA}))

    def _nothing(self, *args: Any) -> None:
        pass

    play = stop = ocp_pause = ocp_resume = lower_volume = restore_volume = _nothing
    get_track_length = get_track_position = set_track_position = _nothing
