"""A real hivemind-core in a process of its own, with its accounts."""

from __future__ import annotations

import json
import secrets
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ... import patches
from ..base.processes import HOST, Relay, accepts, free_port, messagebus, running
from ..base.skills import write_files

#: A topic of the tests' own that every account may send.
NOTE = "test.note"
#: The drivers' own follow-up, which crosses the bridge behind whatever was sent before it.
MARKER = "test.bridge.marker"
#: HiveMind lets in only the topics that an account lists.
_LET_IN = (NOTE, MARKER, "ovos.utterance.handle", "ovos.intent.register.template")
_DATABASE = {
    "module": "hivemind-sqlite-db-plugin",
    "hivemind-sqlite-db-plugin": {"name": "clients", "subfolder": "hivemind-core"},
}


@dataclass(frozen=True)
class Account:
    name: str
    key: str
    password: str
    #: Holds the satellite's own keys, which the hub pins at the first connection.
    folder: Path


class Hub:
    def __init__(self, folder: Path, relay: Relay, port: int) -> None:
        #: The bus that it bridges.
        self.relay = relay
        self.port = port
        self._folder = folder
        self._accounts: dict[str, Account] = {}

    def account(self, name: str, denied_skills: Sequence[str] = ()) -> Account:
        """An ordinary account, whose session ids are translated. Made once, as keys are slow."""
        if name not in self._accounts:
            key = secrets.token_hex(16)
            account = Account(name, key, secrets.token_urlsafe(24), self._folder / key)
            account.folder.mkdir()
            with self._database() as database:
                database.add_client(
                    name,
                    key,
                    password=account.password,
                    allowed_types=list(_LET_IN),
                    skill_blacklist=list(denied_skills),
                )
            self._accounts[name] = account
        return self._accounts[name]

    def revoke(self, account: Account) -> None:
        with self._database() as database:
            database.delete_client(account.key)
        del self._accounts[account.name]

    @contextmanager
    def _database(self) -> Iterator[Any]:
        from hivemind_core.database import ClientDatabase

        home = {"XDG_DATA_HOME": str(self._folder / "hub" / "home" / ".local" / "share")}
        with patches.environment(home), ClientDatabase(_DATABASE) as database:
            yield database


@contextmanager
def hivemind(folder: Path) -> Iterator[Hub]:
    """A hub on a free loopback port. Its bus is its own, so that it hears no other suite."""
    with messagebus(folder / "bus") as relay:
        port = free_port()
        settings = {
            "agent_protocol": {
                "module": "hivemind-ovos-agent-plugin",
                "hivemind-ovos-agent-plugin": {
                    "host": HOST,
                    "port": relay.port,
                    "connection_timeout": 90,
                },
            },
            "network_protocol": {
                "hivemind-websocket-plugin": {"host": HOST, "port": port, "ssl": False}
            },
            "presence": {"enabled": False},
            "database": _DATABASE,
        }
        config_home = folder / "hub" / "home" / ".config"
        write_files(config_home, {"hivemind-core/server.json": json.dumps(settings)})
        command = [sys.executable, "-m", "hivemind_core", "--log-level", "WARNING"]
        with running([*command, "--log-path", "stdout"], folder / "hub", config=relay.config) as it:
            it.wait_until(lambda: accepts(port))
            yield Hub(folder, relay, port)
