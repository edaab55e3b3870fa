"""Real ovos-media with its MPRIS bridge on, on a D-Bus of the test's own."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any

from pytest_thalovant.rig import wait_until

from ..actors.desktop_player import PATH, PLAYER, PREFIX, PROPERTIES, DesktopPlayer
from ..base.bench import Bench
from ..base.dbus import PrivateDbus, point_at
from ..base.processes import PATIENCE
from ..base.trace import Seen, Trace, received
from ..calls import seen
from .media import OCP, Player

# The bridge's own polling would race a test, so the driver has it poll after each step.
_NEVER = 1e6
# Each lets one more of the bridge's calls to the daemon or to itself finish, which no actor sees.
_ROUND_TRIPS = 4
_QUIET_ROUNDS = 2
_MOST_ROUNDS = 100
_POLL = 0.005
_BRIEF = 1.0
_EXPORT = f"{PREFIX}.OCP"


class HeadlessPlayer(Player):
    """The bridge is on, and the session bus is not there. None keeps a role's shipped setting."""

    def __init__(
        self, bench: Bench, *, export: bool | None = True, control: bool | None = None
    ) -> None:
        roles = {"enable_mpris": export, "manage_external_players": control}
        chosen = {name: value for name, value in roles.items() if value is not None}
        self._mpris_settings = {**chosen, "mpris_poll_interval": _NEVER}
        point_at(bench, f"unix:path={bench.folder}/none")
        super().__init__(bench)

    def _build(self) -> Any:
        """Outside any provocation, which would never come to rest with the bridge's thread."""
        from ovos_media.service import MediaService

        service = MediaService(bus=self.bench.bus)
        if bridge := service.ocp.mpris:
            loop = bridge.loop
            if not wait_until(lambda: loop.dbus or not loop.is_alive(), PATIENCE, _POLL):
                raise RuntimeError("the MPRIS bridge neither connected nor gave up")
        return service


class BridgedPlayer(HeadlessPlayer):
    """The same with a session bus. Add the desktop's other players before the bench starts."""

    def __init__(self, bench: Bench, **roles: bool | None) -> None:
        # Unanswered, the export would wait half a real second for the mixer.
        bench.on("mycroft.volume.get", lambda asked: bench.send(asked.response({"percent": 1.0})))
        super().__init__(bench, **roles)
        self._dbus = PrivateDbus(bench)
        self._desktop: list[DesktopPlayer] = []
        bench.on(f"{OCP}.status.response", lambda _: self._break_feedback())
        bench.when_started(self._come_to_rest)

    def beside(self, name: str, **options: Any) -> DesktopPlayer:
        """One more program on the desktop; see `DesktopPlayer`."""
        self._desktop.append(DesktopPlayer(self.bench, self._dbus, name, **options))
        return self._desktop[-1]

    def ignore(self, other: DesktopPlayer, *, own_export: bool = True) -> None:
        """Configure the ignore-list, as a deployer who does or does not think of the export."""
        names = [other.bus_name, _EXPORT] if own_export else [other.bus_name]
        self.bench.configure({"media": {"ignored_players": names}})

    def exports(self) -> list[str]:
        """The MPRIS names on the bus that are the stack's."""
        return seen(self._exports())

    def shows(self, name: str) -> Any:
        """A property of its export."""
        __tracebackhide__ = True
        reply = self._ask_export(PROPERTIES, "Get", "ss", PLAYER, name)
        assert not reply.error_name, f"expected a value of {name}, saw {reply.error_name}"
        return seen(reply.body[0].value)

    def press(self, method: str, signature: str = "", *body: Any) -> Trace:
        """A desktop's media key: call a method of its export."""
        __tracebackhide__ = True
        return self.after(lambda: self._ask_export(PLAYER, method, signature, *body))

    def after(self, action: Callable[[], Any]) -> Trace:
        """All that follows from something done on the desktop."""
        first = len(self.bench.records)
        action()
        self._come_to_rest()
        if (bridge := self.service.ocp.mpris) and bridge.manage_players:
            bridge.manager.config = {**bridge.manager.config, "mpris_poll_interval": 0}
            bridge.loop.call_async(bridge.manager.tick()).result(PATIENCE)
            self._come_to_rest()
        return Trace(received(self.bench.records[first:]))

    def between_polls(self, action: Callable[[], Any]) -> None:
        """Something done on the desktop, of which the bridge has had only the signals."""
        action()
        self._come_to_rest()

    def do(self, action: Callable[[], Any]) -> Trace:
        return self.after(lambda: Player.do(self, action))

    def ask(self, query: str, **options: Any) -> Seen:
        """With no poll after it, since a poll sends unasked status reports."""
        __tracebackhide__ = True
        asked = self.bench.emit(f"{OCP}.{query}", options, session={"session_id": self.session_id})
        return asked.one(f"{OCP}.{query}.response")

    def _exports(self) -> list[str]:
        self.bench.start()
        theirs = {other.bus_name for other in self._desktop}
        return [n for n in self._dbus.names() if n.startswith(PREFIX) and n not in theirs]

    def _ask_export(self, interface: str, member: str, signature: str, *body: Any) -> Any:
        __tracebackhide__ = True
        names = self._exports()
        assert names, "expected the player on the session bus, saw no MPRIS name of its own"
        return self._dbus.ask(names[0], PATH, interface, member, signature=signature, body=body)

    def _break_feedback(self) -> None:
        """A player that has come to follow its own export would mirror itself for ever."""
        if self.service.ocp.active_skill == _EXPORT:
            self.service.ocp.mpris.manager.manage_players = False

    def _await_timers(self) -> None:
        """What a media key set off belongs to no provocation, so its short delays are real."""
        for thread in filter(threading.Thread.is_alive, threading.enumerate()):
            if isinstance(thread, threading.Timer) and thread.interval < _BRIEF:
                thread.join(_BRIEF)

    def _come_to_rest(self) -> None:
        def activity() -> tuple[int, int]:
            return len(self.bench.records), sum(other.calls for other in self._desktop)

        quiet = 0
        for _ in range(_MOST_ROUNDS):
            before = activity()
            self._dbus.round_trips(_ROUND_TRIPS)
            # The bridge hands its work to the player's own thread, whose waits are skipped.
            self.bench.timeline.elapse(1)
            self.service.ocp.dispatcher.call(lambda: None, timeout=PATIENCE)
            self._await_timers()
            quiet = quiet + 1 if activity() == before else 0
            if quiet == _QUIET_ROUNDS:
                return
        raise RuntimeError("the MPRIS bridge never fell quiet")
