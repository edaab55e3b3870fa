"""Whether a component is there. A probe never asks whether it works.

A probe's name is a distribution (`ovos-audio`), a field of the session
(`session:active_handlers`), a module inside a package (`module:ovos_media.player`), or an entry
point (`entry-point:<group>[:<name>]`).
"""

from __future__ import annotations

import functools
import importlib.util
import inspect
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from typing import NoReturn

from packaging.utils import canonicalize_name

from . import m2v_model
from .judging.schema import is_probe

#: The probe for a model that the m2v engine can load.
M2V_MODEL = "model:m2v"
#: What the tests of the MPRIS bridge lack on a machine without that program.
DBUS_DAEMON = "program:dbus-daemon"
#: What a machine may lack, whichever stack it has.
OF_THE_MACHINE = (M2V_MODEL, DBUS_DAEMON)
#: The entry-point group in which GUI-1's example and upstream's adapters are published.
GUI_ADAPTERS = "opm.gui_adapter"

# Entry points whose name does not give away their distribution.
_PROVIDERS = {
    "ovos-adapt-pipeline-plugin": "ovos-adapt-parser",
    "ovos-linha-fina-pipeline-plugin": "linha-fina",
    "ovos-nebulento-pipeline-plugin": "nebulento",
    "ovos-padacioso-pipeline-plugin": "padacioso",
    "ovos-padatious-pipeline-plugin": "ovos-padatious",
    "ovos-persona-pipeline-plugin": "ovos-persona",
    "opm.transformer.intent": "keyword-template-matcher",
    "opm.transformer.typed_slots": "ovos-typed-slots-transformer",
    "ovos-ahocorasick-ner-plugin": "ahocorasick-ner",
    "ovos-dialog-transformer-openai-plugin": "ovos-openai-plugin",
    "ovos-dialog-translation-plugin": "ovos-bidirectional-translation-plugin",
    "ovos-keyword-template-matcher": "keyword-template-matcher",
    "ovos-markov-utterance-transformer": "markovonnx",
    "ovos-utterance-cancel-plugin": "ovos-utterance-plugin-cancel",
    "ovos-utterance-translation-plugin": "ovos-bidirectional-translation-plugin",
}
_NAMESAKES = (
    "ovos-common-query-pipeline-plugin",
    "ovos-m2v-pipeline",
    "ovos-markov-pipeline-plugin",
    "ovos-ocp-pipeline-plugin",
    "ovos-typed-slots-transformer",
    "ovos-utterance-corrections-plugin",
    "ovos-utterance-normalizer",
    "palavreado",
)

# Roles that only an optional component plays. No package can play those with no probe.
_ROLE_PROBES: dict[str, tuple[str, ...]] = {
    "audio": ("ovos-audio",),
    "bridge": ("hivemind-core",),
    "bus": ("ovos-messagebus",),
    "deployer": (),
    "gui-adapter": (f"entry-point:{GUI_ADAPTERS}",),
    "gui-service": ("ovos-gui",),
    "identity": ("entry-point:thalovant_conformance.recognizer",),
    "listener": ("ovos-dinkum-listener",),
    "media": ("ovos-media",),
    "speaker-roster": ("entry-point:thalovant_conformance.speaker_roster",),
    "tool-service": ("ovos-phal-plugin-tools",),
    "toolbox": ("entry-point:opm.agents.toolbox",),
    "toolbox-host": ("module:ovos_plugin_manager.templates.agent_tools",),
}


@functools.cache
def installed() -> dict[str, str]:
    """Every installed distribution's version, by its canonical name."""
    found: dict[str, str] = {}
    for distribution in metadata.distributions():
        fields = distribution.metadata
        if fields and "Name" in fields:
            found.setdefault(canonicalize_name(fields["Name"]), fields["Version"])
    return dict(sorted(found.items()))


#: Set by a live run, which answers as `missing` does, for the stack behind its bus.
remote: Callable[[str], str | None] | None = None


def missing(name: str) -> str | None:
    """What to install for the probe to hold, or None when it holds."""
    return remote(name) if remote else missing_here(name)


@functools.cache
def missing_here(name: str) -> str | None:
    """The same, of this environment."""
    if not is_probe(name):
        raise ValueError(
            f"{name!r} is no probe: use a distribution's name, session:<field>, module:<name> "
            "or entry-point:<group>[:<name>]"
        )
    if name == M2V_MODEL:
        hint = f"run `thalovant-conformance fetch-model`, or set {m2v_model.M2V_SETTING}"
        return None if m2v_model.folder() else f"m2v has no model: {hint}"
    kind, _, subject = name.partition(":")
    if not subject:
        present = canonicalize_name(name) in installed()
        return None if present else f"{name} is not installed: pip install {name}"
    if kind == "module":
        package, *parts = subject.split(".")
        found = importlib.util.find_spec(package)
        folders = (found.submodule_search_locations or []) if found else []
        paths = [Path(folder, *parts) for folder in folders]
        if any(path.is_dir() or path.with_suffix(".py").is_file() for path in paths):
            return None
        return f"there is no module {subject}: install a release of {package} that has it"
    if kind == "session":
        if subject in _session_fields():
            return None
        return f"Session has no field {subject}: install an ovos-bus-client that has it"
    group, _, entry = subject.partition(":")
    names = metadata.entry_points(group=group).names
    if entry in names if entry else names:
        return None
    package = provider_of(entry) or "a package that provides it"
    return f"no entry point {entry + ' ' if entry else ''}in {group}: install {package}"


def provider_of(entry_point: str) -> str:
    """The distribution that is known to publish this entry point or group, or nothing."""
    return _PROVIDERS.get(entry_point, entry_point if entry_point in _NAMESAKES else "")


def holds(name: str) -> bool:
    return missing(name) is None


def need(*names: str) -> None:
    """Make the running test skip-guarded unless every probe holds."""
    __tracebackhide__ = True
    for name in names:
        if reason := missing(name):
            guard(name, reason, provider=_provider(name))


def _provider(probe: str) -> str:
    kind, _, subject = probe.partition(":")
    if kind == "module":
        package = subject.partition(".")[0]
        return "" if importlib.util.find_spec(package) else canonicalize_name(package)
    if kind == "entry-point":
        return provider_of(subject.rpartition(":")[2])
    return "" if kind == "session" and subject else probe


def guard(absent: str, reason: str, *, provider: str = "") -> NoReturn:
    """Make the running test skip-guarded, for something that a driver found to be absent.

    If the distribution `provider` is not installed, the gate does not count the skip as a break.
    """
    import pytest

    __tracebackhide__ = True
    skip = pytest.skip.Exception(reason)
    # This is how the plugin tells a guarded skip from any other.
    skip.probe = absent  # type: ignore[attr-defined]
    skip.absent = "" if canonicalize_name(provider) in installed() else provider  # type: ignore[attr-defined]
    raise skip


def unplayed_roles() -> list[str]:
    """The catalogue's roles that no installed component plays."""
    return [role for role, names in _ROLE_PROBES.items() if not any(map(holds, names))]


@functools.cache
def _session_fields() -> frozenset[str]:
    if not holds("ovos-bus-client"):
        return frozenset()
    from ovos_bus_client.session import Session

    session = Session("probe")
    return frozenset([*dir(session), *session.serialize(), *inspect.signature(Session).parameters])
