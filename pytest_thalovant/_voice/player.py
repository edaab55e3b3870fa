"""`voice.player`: what a test sees of the device's media player."""

from __future__ import annotations

from typing import Any

from ovos_bus_client.message import Message

from pytest_thalovant._voice.media import CHANGED, FINISH, Track, track_of
from pytest_thalovant._voice.runner import Runner
from pytest_thalovant._voice.turn import Turn


class Player:
    """A room's player, or else whichever last changed. It fetches nothing and makes no sound."""

    __module__ = "pytest_thalovant"

    def __init__(self, runner: Runner, room: str | None = None) -> None:
        self._runner = runner
        self._room = room

    @property
    def state(self) -> str:
        """`playing`, `paused` or `stopped`."""
        return self._report().get("state", "stopped")

    @property
    def track(self) -> Track | None:
        """What is playing or paused."""
        entry = self._report().get("track")
        return track_of(entry) if entry else None

    def finish(self) -> Turn:
        """The track plays to its end, and the playlist's next one starts."""
        __tracebackhide__ = True
        runner, track = self._runner, self.track
        if self.state != "playing" or track is None:
            raise AssertionError(f"no track can finish: the player is {self.state}")
        room = self._report()["room"]
        message = Message(FINISH, {"room": room})
        step = runner.begin(f"{track.title!r} plays to its end", room)
        runner.provoke(step, lambda: runner.bus.inject(message))
        runner.settle(step, None)
        return runner.finish(step)

    def _report(self) -> dict[str, Any]:
        frames = (record.frame for record in reversed(self._runner.records))
        reports = (frame.data for frame in frames if frame.topic == CHANGED)
        return next((report for report in reports if self._room in (None, report["room"])), {})

    def __repr__(self) -> str:
        return f"<Player {self.state}{f' {self.track.title!r}' if self.track else ''}>"
