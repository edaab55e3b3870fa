"""A user recognition plugin inside ovos-core.

The proposal leaves enrolment and sensors to each plugin, so a plugin's package brings an adapter:
a class like `Recognizer`, under the entry point group `thalovant_conformance.recognizer`.
"""

from __future__ import annotations

from collections.abc import Mapping
from importlib import metadata
from pathlib import Path
from typing import Any, Protocol

from ovos_bus_client.message import Message

from ... import probes
from ..actors.transformer import ScriptedTransformer
from ..base.trace import Trace
from ..core import Core
from .sessions import HELLO

GROUP = "thalovant_conformance.recognizer"
SIGNAL_FIELDS = ("speaker_id", "face_id", "name_id", "passphrase_id")
ID_FIELDS = ("user_id", "default_user_id", *SIGNAL_FIELDS)
FIELDS = (*ID_FIELDS, "auth_level", "authenticated_at")
#: Seconds that a strong level lasts.
TTL = 600


class Recognizer(Protocol):
    """People are known by a first name. One name always gives the same samples."""

    def __init__(self, folder: Path) -> None:
        """A new deployment with nobody enrolled, which keeps its files in `folder`."""

    def enrol(self, person: str) -> Mapping[str, str]:
        """Enrol voice, face, name and phrase. Gives `user_id` and the four per-signal ids."""

    def config(self, *, default_user_id: str | None, ttl: float) -> Mapping[str, Any]:
        """The OVOS configuration that turns the plugin on for this deployment."""

    def show(self, site_id: str, person: str | None) -> None:
        """Put a person, or nobody, before the camera of a site."""

    def present(self, utterance: Message, evidence: Mapping[str, str]) -> None:
        """Edit an entry message so that it carries a person's `voice`, stated `name` or secret
        `phrase`, or a `faint_voice` that is below the plugin's threshold."""


def installed_adapter() -> type[Recognizer]:
    if not probes.holds(f"entry-point:{GROUP}"):
        probes.guard(
            f"entry-point:{GROUP}", f"no recognizer: install one with an adapter in {GROUP}"
        )
    adapter: type[Recognizer] = min(metadata.entry_points(group=GROUP), key=str).load()
    return adapter


def identity_in(session: Mapping[str, Any]) -> dict[str, Any]:
    return {field: session[field] for field in FIELDS if field in session}


class Household:
    """Alice and Bob are enrolled. `default` names the one who is the configured default."""

    def __init__(self, core: Core, default: str | None = None) -> None:
        self.core = core
        self.recognizer = installed_adapter()(core.folder / core.fresh("deployment"))
        self.alice, self.bob = (self.recognizer.enrol(name) for name in ("alice", "bob"))
        # Last in its chain: it sees the plugin's work before the orchestrator can spoil it.
        self._witness = ScriptedTransformer(core, "metadata", priority=10_000)
        known = {"alice": self.alice["user_id"], "bob": self.bob["user_id"]}
        core.configure(self.recognizer.config(default_user_id=known.get(default or ""), ttl=TTL))

    def say(
        self, session: Mapping[str, Any] | None = None, *, face: str | None = None, **evidence: str
    ) -> Trace:
        """One turn. `session` has fields to lay over the test's session."""
        self.core.bus  # noqa: B018
        self.recognizer.show("home", face)
        carrier = self.core.session(site_id="home") | dict(session or {})
        utterance = self.core.utterance(HELLO, session=carrier)
        self.recognizer.present(utterance, evidence)
        return self.core.say(utterance)

    def hear(self, session: Mapping[str, Any] | None = None, **evidence: str) -> dict[str, Any]:
        """The identity fields that recognition leaves in the session of one turn."""
        __tracebackhide__ = True
        return self.recognised(self.say(session, **evidence))

    def meet(self, **evidence: str) -> dict[str, Any]:
        """The same on a new session, of which the plugin remembers nothing."""
        __tracebackhide__ = True
        return self.hear({"session_id": self.core.fresh("room")}, **evidence)

    def recognised(self, trace: Trace) -> dict[str, Any]:
        __tracebackhide__ = True
        return identity_in(trace.one(self._witness.asked).session)
