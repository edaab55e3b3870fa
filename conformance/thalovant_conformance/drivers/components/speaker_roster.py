"""A component that holds voice profiles.

The proposal names no setting and no model, so such a package brings an adapter: a class like
`RosterAdapter`, under the entry point group `thalovant_conformance.speaker_roster`.
"""

from __future__ import annotations

import base64
from contextlib import AbstractContextManager, ExitStack
from importlib import metadata
from pathlib import Path
from typing import Any, Protocol

from ... import probes
from ..base.bench import Bench
from ..base.trace import Seen
from .asking import ask

GROUP = "thalovant_conformance.speaker_roster"


class RosterAdapter(Protocol):
    def __init__(self, folder: Path) -> None:
        """A new deployment with nobody enrolled, which keeps its files in `folder`."""

    def serving(self, bus: Any, *, allowed: bool | None) -> AbstractContextManager[Any]:
        """Run on `bus`, with the gate open, closed, or for None as it is shipped."""

    def recording(self, person: str) -> bytes:
        """A WAV file of a voice that the model tells from every other person's."""


class Roster:
    """Starts with its gate open."""

    def __init__(self, bench: Bench) -> None:
        if not probes.holds(f"entry-point:{GROUP}"):
            reason = f"no speaker roster: install one with an adapter in {GROUP}"
            probes.guard(f"entry-point:{GROUP}", reason)
        adapter = min(metadata.entry_points(group=GROUP), key=str).load()
        self._adapter: RosterAdapter = adapter(bench.folder)
        self._bench = bench
        bench.start()
        self._running = bench.cleanup.enter_context(ExitStack())
        self.restart(allowed=True)

    def restart(self, *, allowed: bool | None) -> None:
        """The profiles stay."""
        self._bench.do(self._running.close)
        serving = self._adapter.serving(self._bench.bus, allowed=allowed)
        self._bench.do(lambda: self._running.enter_context(serving))

    def clip(self, person: str) -> str:
        return base64.b64encode(self._adapter.recording(person)).decode()

    def answer(self, verb: str, data: Any = None, **context: Any) -> Seen:
        __tracebackhide__ = True
        topic = f"ovos.speaker.{verb}"
        return ask(self._bench, topic, data, **context).one(f"{topic}.response")

    def enroll(self, name: str, voice: str | None = None, **context: Any) -> Any:
        clips = [self.clip(voice or name)]
        return self.answer("enroll", {"name": name, "clips": clips}, **context).data

    def delete(self, name: str, **context: Any) -> Any:
        return self.answer("delete", {"name": name}, **context).data

    def verify(self, voice: str) -> Any:
        return self.answer("verify", {"clip": self.clip(voice)}).data

    def names(self) -> list[str]:
        return sorted(self.answer("list").data["speakers"])
