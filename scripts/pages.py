"""Write docs/results from the run reports in reports/, or with --check, fail if it is stale.

The pages are split by the runs that they need, so that a run of `alpha` and `release` can check
its share. With --matrix, every stack's report and the mixed-version grid must be there.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from thalovant_skillkit._tools import atomic

ROOT = Path(__file__).resolve().parent.parent
REPORTS = ROOT / "reports"
RESULTS = ROOT / "docs" / "results"

USUAL = ("alpha", "release")
OTHERS = ("alpha-hivemind", "august-tip", "testing", "stable")
ALL = ("alpha", "alpha-hivemind", "august-tip", "release", "testing", "stable", "mixed")


def render(runs: tuple[str, ...], *options: str) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "thalovant_conformance", "report"]
        command += [str(REPORTS / f"{name}.json") for name in runs]
        command += ["--markdown-dir", folder, "--badge", f"{folder}/badge.svg", *options]
        if code := subprocess.run(command, stdout=subprocess.DEVNULL).returncode:
            sys.exit(code)
        return {path.name: path.read_text(encoding="utf-8") for path in Path(folder).iterdir()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--matrix", action="store_true", help="also writes reports/matrix.html")
    options = parser.parse_args()

    pages = render(USUAL)
    del pages["matrix.md"]
    if options.matrix:
        pages["matrix.md"] = render(ALL, "--html", str(REPORTS / "matrix.html"))["matrix.md"]
        pages["gaps-other-stacks.md"] = render(OTHERS)["gaps.md"]

    stale = [
        name
        for name, text in pages.items()
        if not (RESULTS / name).exists() or (RESULTS / name).read_text(encoding="utf-8") != text
    ]
    if options.check:
        for name in stale:
            print(f"docs/results/{name} is stale: run `python scripts/run.py pages`")
        return int(bool(stale))
    try:
        atomic.write_texts({RESULTS / name: pages[name] for name in stale})
    except atomic.WriteError as error:
        sys.exit(str(error))
    return 0


if __name__ == "__main__":
    sys.exit(main())
