"""Which suites a change to one package can affect.

`scripts/components.py` measures, on a locked stack, the packages whose files each suite imports
or opens. Wherever that says nothing about this install, the answer is every suite.
"""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from packaging.utils import canonicalize_name

from .. import probes
from ..judging.ledger import Stack
from ..refusal import Refused, unknown
from ..text_files import read_text
from . import suite_files


@dataclass(frozen=True)
class Concern:
    #: None for all of them.
    suites: Sequence[str] | None
    why: str


def concern(names: Sequence[str], stack: Stack | None, root: Path) -> Concern:
    packages = probes.installed()
    wanted: list[str] = [canonicalize_name(name) for name in names]
    for name in wanted:
        if name not in packages:
            raise Refused(f"--component: not installed, or {unknown('package', name, packages)}")
        # The other engines would carry its suites to a pass.
        if name == "ovos-m2v-pipeline" and (reason := probes.missing(probes.M2V_MODEL)):
            raise Refused(f"--component: {reason}")
    path = root / "measured" / f"components-{stack.name if stack else ''}.json"
    if stack is None or not path.exists():
        return Concern(None, "every suite, since none was measured on a stack like this")
    measured = json.loads(read_text(path))
    uses: dict[str, list[str]] = measured["suites"]
    every = suite_files.names(root)
    unmeasured = [
        name
        for name in every
        if measured["digests"].get(name) != suite_files.digest(root / "suites" / name)
    ]
    for name in wanted:
        if not any(name in used for used in uses.values()):
            return Concern(None, f"every suite, since none is known to use {name}")
        if not _entry_points(name) <= set(measured["entry_points"][name]):
            return Concern(None, f"every suite, since {name} has a new entry point")
    moved = stack.moved(packages)
    involved = {*wanted, *(other for other in moved if _are_linked(other, wanted))}
    suites = [name for name in every if name in unmeasured or involved.intersection(uses[name])]
    why = f"the {len(suites)} of {len(every)} suites that use {', '.join(sorted(involved))}"
    return Concern(suites, why + ", or changed since that was measured" * bool(unmeasured))


def _entry_points(name: str) -> set[str]:
    return {f"{point.group}:{point.name}" for point in metadata.distribution(name).entry_points}


def _are_linked(other: str, names: Collection[str]) -> bool:
    """The change may be what moved a package that it needs; one that needs it may use it anew."""
    return any(other in _requirements(name) or name in _requirements(other) for name in names)


def _requirements(name: str) -> set[str]:
    """All that is installed of what `name` may need, directly or not, extras included."""
    found: set[str] = set()
    unread = [name]
    while unread:
        lines = metadata.requires(unread.pop()) or ()
        needed = {canonicalize_name(re.split(r"[^\w.-]", line)[0]) for line in lines}
        new = (needed & probes.installed().keys()) - found
        found |= new
        unread += new
    return found
