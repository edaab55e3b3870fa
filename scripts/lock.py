"""Compile each `.in` file of conformance/stacks and tests/requirements to the `.txt` beside it.

Arguments are the names to lock (all by default), and `--upgrade` to move what the `.in` leaves
open. A lock holds this project's dependencies too, so the project is installed without them.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
STACKS = ROOT / "conformance" / "stacks"
TEST_REQUIREMENTS = ROOT / "tests" / "requirements"

# By name; the rest get the `conformance` extra. The two mixed-version stacks only host OVOS.
EXTRAS = {
    "august": None,
    "august-floating": None,
    "published-skills": ["testing"],
    "tests": ["conformance", "fleet", "mutation", "redis", "postgres"],
    "workshop8": [],
}
# It demands a newer ovos-spec-tools than this stack has. Only the question gate imports it.
LEFT_OUT = {"august-tip": "thalovant-languages"}
# This project's floor is that of thalovant-languages; nothing else in it needs more than this.
OVERRIDDEN = {"august-tip": "ovos-spec-tools[langcodes]==1.6.0a2"}
INCLUDED_BY_OTHERS = {"skills"}


def lock(source: Path, *, upgrade: bool) -> None:
    extras = EXTRAS.get(source.stem, ["conformance"])
    with (
        tempfile.NamedTemporaryFile("w", suffix=".txt") as excludes,
        tempfile.NamedTemporaryFile("w", suffix=".txt") as overrides,
    ):
        print(OVERRIDDEN.get(source.stem, ""), file=overrides, flush=True)
        print(LEFT_OUT.get(source.stem, ""), file=excludes, flush=True)
        command = [
            *("uv", "pip", "compile", "--quiet", "--universal", "--python-version=3.10"),
            *("--no-header", "--no-annotate", f"--excludes={excludes.name}"),
            f"--overrides={overrides.name}",
            *(["--upgrade"] if upgrade else []),
            f"--output-file={source.with_suffix('.txt')}",
            str(source),
        ]
        if extras is not None:
            command += [str(ROOT / "pyproject.toml"), *(f"--extra={name}" for name in extras)]
        subprocess.run(command, check=True)


def main() -> None:
    # Stacks first: the tests' requirements are constrained by them.
    sources = {
        path.stem: path
        for folder in (STACKS, TEST_REQUIREMENTS)
        for path in sorted(folder.glob("*.in"))
        if path.stem not in INCLUDED_BY_OTHERS
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(sources))
    parser.add_argument("--upgrade", action="store_true")
    options = parser.parse_args()
    if unknown := sorted(set(options.names) - set(sources)):
        parser.error(f"no such requirements file: {', '.join(unknown)}")
    for name in options.names or sources:
        print(f"locking {name}", flush=True)
        lock(sources[name], upgrade=options.upgrade)


if __name__ == "__main__":
    main()
