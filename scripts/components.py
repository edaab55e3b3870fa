"""Measure which packages each suite uses, for `run --component`. Run it in the locked alpha stack.

Each suite runs in processes of its own, which note every file that they import or open. Name
suites to measure only those. Their run reports are left in reports/components.
"""

import argparse
import json
import os
import subprocess
import sys
import sysconfig
import tempfile
from importlib import metadata
from pathlib import Path

from packaging.utils import canonicalize_name

from thalovant_conformance import ROOT as INSTALLED
from thalovant_conformance.running import suite_files
from thalovant_conformance.running.sandbox import OPENED_SETTING
from thalovant_skillkit._tools import atomic

ROOT = Path(__file__).resolve().parent.parent
STACK = "alpha"
MAP = ROOT / "conformance" / "thalovant_conformance" / "measured" / f"components-{STACK}.json"
SITE = Path(sysconfig.get_path("purelib"))


def components() -> dict[str, metadata.Distribution]:
    """The distributions that the stack pins by hand, and any other that plugs into OVOS."""
    lines = (ROOT / "conformance" / "stacks" / f"{STACK}.in").read_text("utf-8").splitlines()
    pinned = {canonicalize_name(line.partition("==")[0]) for line in lines}
    found = {canonicalize_name(each.name): each for each in metadata.distributions()}
    return {
        name: each
        for name, each in sorted(found.items())
        if name in pinned or any(group.startswith("opm.") for group in each.entry_points.groups)
    }


def top_name(path: Path) -> str:
    """The package or module that a file under site-packages is part of."""
    first = path.name if path.parts[0] == "__pycache__" else path.parts[0]
    return "" if first.endswith(".dist-info") else first.partition(".")[0]


def opened_by(suite: str) -> set[str]:
    report = ROOT / "reports" / "components" / f"{suite}.json"
    with tempfile.NamedTemporaryFile() as notes:
        command = [sys.executable, "-m", "thalovant_conformance", "run", suite, "--brief"]
        command += ["--stack", STACK, "--json", str(report)]
        if subprocess.run(command, env=os.environ | {OPENED_SETTING: notes.name}).returncode:
            sys.exit(f"{suite} does not pass, so it may not have used all that it can")
        paths = [Path(os.fsdecode(line)) for line in notes.read().splitlines()]
    if any(
        t.get("absent") == "model:m2v" for t in json.loads(report.read_bytes())["tests"].values()
    ):
        sys.exit("the m2v engine was skipped: run `thalovant-conformance fetch-model` first")
    return {top_name(path.relative_to(SITE)) for path in paths if SITE in path.parents} - {""}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE")
    parser.add_argument("--changed", action="store_true", help="only suites that changed since")
    every = suite_files.names(INSTALLED)
    options = parser.parse_args()
    found = components()
    owned = {name: {top_name(Path(f)) for f in each.files or ()} for name, each in found.items()}
    before = json.loads(MAP.read_bytes())
    uses, digests = before["suites"], before["digests"]
    for suite in options.suites or every:
        digest = suite_files.digest(INSTALLED / "suites" / suite)
        if options.changed and digests.get(suite) == digest:
            continue
        opened = opened_by(suite)
        uses[suite] = [name for name, tops in owned.items() if tops & opened]
        digests[suite] = digest
        document = {
            "entry_points": {
                name: sorted(f"{point.group}:{point.name}" for point in each.entry_points)
                for name, each in found.items()
            },
            "suites": {name: uses[name] for name in every if name in uses},
            "digests": {name: digests[name] for name in every if name in uses},
        }
        atomic.write_texts({MAP: json.dumps(document, indent=1) + "\n"})


if __name__ == "__main__":
    main()
