"""A D-Bus daemon of the test's own, and connections to it."""

from __future__ import annotations

import asyncio
import re
import shutil
import threading
from collections.abc import Coroutine
from typing import Any, TypeVar

from ... import patches, probes
from .driver import Driver
from .processes import PATIENCE, running

T = TypeVar("T")

_DAEMON = ("org.freedesktop.DBus", "/org/freedesktop/DBus", "org.freedesktop.DBus")
_PING = ("/", "org.freedesktop.DBus.Peer", "Ping")
# It names no folder of services, so the daemon can start nothing. A socket's path may be only
# about a hundred bytes long, which rules out the test's folder.
_CONFIGURATION = """<busconfig>
  <listen>unix:tmpdir=/tmp</listen>
  <auth>EXTERNAL</auth>
  <policy context="default">
    <allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/>
  </policy>
</busconfig>
"""


def point_at(driver: Driver, address: str) -> None:
    """Make `address` this process's session bus and its system bus, until the test ends."""
    names = ("DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS")
    driver.cleanup.enter_context(patches.environment(dict.fromkeys(names, address)))


class PrivateDbus:
    """The connections are served by a thread that the timeline does not follow."""

    def __init__(self, driver: Driver) -> None:
        probes.need("dbus-next")
        if not (program := shutil.which("dbus-daemon")):
            reason = "there is no dbus-daemon on PATH: install it"
            probes.guard(probes.DBUS_DAEMON, reason, provider=probes.DBUS_DAEMON)
        folder = driver.folder / "dbus"
        folder.mkdir()
        (folder / "bus.conf").write_text(_CONFIGURATION, "utf-8")
        command = [program, "--config-file=bus.conf", "--nofork", "--print-address"]
        daemon = driver.cleanup.enter_context(running(command, folder))

        def addresses() -> list[str]:
            return re.findall(r"^(unix:.+)\n", daemon.log, re.MULTILINE)

        daemon.wait_until(addresses)
        self._address = addresses()[0]
        point_at(driver, self._address)
        driver.cleanup.enter_context(patches.dbus_sending_on_its_loop())
        self._connections: list[Any] = []
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        driver.cleanup.callback(self._close)
        self._client = self.connect()

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(PATIENCE)

    def connect(self) -> Any:
        from dbus_next.aio import MessageBus

        async def connected() -> Any:
            return await MessageBus(self._address).connect()

        self._connections.append(connection := self.run(connected()))
        return connection

    def ask(self, *where: str, signature: str = "", body: Any = ()) -> Any:
        """The reply to a call. `where` is its destination, path, interface and member."""
        from dbus_next import Message

        target, path, interface, member = where
        call = Message(target, path, interface, member, signature=signature, body=list(body))
        return self.run(self._client.call(call))

    def names(self) -> list[str]:
        return list(self.ask(*_DAEMON, "ListNames").body[0])

    def round_trips(self, count: int) -> None:
        """Ping every other party from each connection, and so take in what it had sent there."""
        from dbus_next import Message

        async def ping() -> None:
            own = {connection.unique_name for connection in self._connections}
            names = (await self._client.call(Message(*_DAEMON, "ListNames"))).body[0]
            others = [name for name in names if name.startswith(":") and name not in own]
            for name in others * count:
                await asyncio.gather(*(c.call(Message(name, *_PING)) for c in self._connections))

        self.run(ping())

    def _close(self) -> None:
        async def disconnect() -> None:
            for connection in self._connections:
                connection.disconnect()
                await connection.wait_for_disconnect()

        self.run(disconnect())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
