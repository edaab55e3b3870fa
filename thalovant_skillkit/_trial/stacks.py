"""The sets of OVOS versions that a skill can be tried on."""

from __future__ import annotations

import importlib.metadata
import json
import re
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from thalovant_skillkit._tools.entry_points import SKILL_ENTRY_GROUPS
from thalovant_skillkit._trial import kit

CURRENT = "current"
#: For an environment that has no OVOS. It alone compiles nothing.
STAND_IN = "alpha"
# What makes a stack that stack, and what the plugin is particular about. A skill may move the
# rest, as it would on a device.
_HELD = re.compile(r"ovos.*|hivemind.*|padacioso|pyee|pytest|setuptools|time-machine")
# Without them no keyword intent, media search or common query is reached. They compile nothing.
_OF_ANY_DEVICE = (
    "ovos-adapt-parser",
    "ovos-ocp-pipeline-plugin",
    "ovos-common-query-pipeline-plugin",
)


@dataclass(frozen=True)
class Stack:
    name: str
    #: To install.
    required: list[str]
    #: Versions to keep where the skill allows it.
    preferred: list[str]
    takes_prereleases: bool


def names() -> list[str]:
    """A lock without what the plugin needs only hosts OVOS for other tests."""
    locked = sorted(path.stem for path in _locks().glob("*.txt"))
    return [CURRENT, *(one for one in locked if "\ntime-machine==" in lock(one).read_text("utf-8"))]


def running_core() -> str | None:
    try:
        return importlib.metadata.version("ovos-core")
    except importlib.metadata.PackageNotFoundError:
        return None


def named(name: str) -> Stack:
    return _current() if name == CURRENT else _locked(name)


def lock(name: str) -> Path:
    return _locks() / f"{name}.txt"


def _locks() -> Path:
    """The build copies them into the wheel; a checkout has the originals."""
    here = Path(__file__).parent
    return here / "locks" if (here / "locks").is_dir() else here.parents[1] / "conformance/stacks"


def _locked(name: str) -> Stack:
    lines = lock(name).read_text("utf-8").splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith(("ovos-skill-", "uv=="))]
    pins = [pin for pin in pins if not pin.marker or pin.marker.evaluate()]
    core = next(pin for pin in pins if pin.name == "ovos-core")
    required = [str(pin) if _HELD.fullmatch(pin.name) else pin.name for pin in pins]
    return Stack(name, required, list(map(str, pins)), bool(core.specifier.prereleases))


def _current() -> Stack:
    """OVOS and its plugins as they are here. Other packages come only if something needs them."""
    required = [one for one in kit.requirements(["testing"]) if Requirement(one).name != "uv"]
    required += _OF_ANY_DEVICE
    preferred = []
    seen = {kit.NAME}
    for distribution in importlib.metadata.distributions():
        name = canonicalize_name(distribution.metadata["Name"] or kit.NAME)
        groups = {point.group for point in distribution.entry_points}
        if name in seen or groups & set(SKILL_ENTRY_GROUPS):
            continue
        seen.add(name)
        if _HELD.fullmatch(name) or "opm.pipeline" in groups:
            required.append(_as_installed(name, distribution))
        elif re.fullmatch(r"[\d.]+((a|b|rc|\.post|\.dev)\d+)*", distribution.version):
            preferred.append(f"{name}=={distribution.version}")
    return Stack(CURRENT, required, preferred, Version(running_core() or "0").is_prerelease)


def _as_installed(name: str, distribution: importlib.metadata.Distribution) -> str:
    origin = json.loads(distribution.read_text("direct_url.json") or "{}")
    url = origin.get("url", "")
    if control := origin.get("vcs_info"):
        url = f"{control['vcs']}+{url}@{control['commit_id']}"
    elif "dir_info" not in origin:
        return f"{name}=={distribution.version}"
    inner = origin.get("subdirectory")
    return f"{name} @ {url}" + (f"#subdirectory={inner}" if inner else "")
