"""Write docs/results from the run reports in reports/, or with --check, fail if it is stale.

The pages are split by the runs that they need, so that a run of `alpha` and `release` can check
its share. With --matrix, every stack's report and the mixed-version grid must be there.
It also keeps the known engines' scores, and checks that the ledgers know which tests skip.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from thalovant_conformance import probes
from thalovant_conformance.drivers.components import engines
from thalovant_conformance.judging.ledger import Ledgers
from thalovant_conformance.report import engine_scores, files
from thalovant_skillkit._tools import atomic

ROOT = Path(__file__).resolve().parent.parent
REPORTS = ROOT / "reports"
RESULTS = ROOT / "docs" / "results"
PACKAGE = ROOT / "conformance" / "thalovant_conformance"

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


def has_stale_skips(name: str) -> bool:
    """The gate would take a skip that is not recorded for a break, and miss a break in the rest."""
    report = files.read_report(REPORTS / f"{name}.json")
    recorded = Ledgers(PACKAGE / "gaps", report.clauses).known(name).skips
    told = [result for result in report.ran if result.absent not in probes.OF_THE_MACHINE]
    skipped = {result.id for result in told if result.outcome == "skipped"}
    untold = report.tests.keys() - {result.id for result in told}
    return recorded is None or recorded - untold != skipped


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

    texts = {RESULTS / name: text for name, text in pages.items()}
    alpha = files.read_report(REPORTS / "alpha.json")
    texts[PACKAGE / engine_scores.KNOWN] = engine_scores.recorded(alpha, engines.cases())
    stale = {
        path: text
        for path, text in texts.items()
        if not path.exists() or path.read_text(encoding="utf-8") != text
    }
    behind = list(filter(has_stale_skips, USUAL))
    for name in behind:
        print(f"gaps/{name}.toml has stale skips: run `update-gaps reports/{name}.json`")
    if options.check:
        for path in stale:
            print(f"{path.relative_to(ROOT)} is stale: run `python scripts/run.py pages`")
        return int(bool(stale or behind))
    try:
        atomic.write_texts(stale)
    except atomic.WriteError as error:
        sys.exit(str(error))
    return int(bool(behind))


if __name__ == "__main__":
    sys.exit(main())
