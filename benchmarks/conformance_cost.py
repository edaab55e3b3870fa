"""What a conformance test costs here, over what it does in another checkout of this project.

    git worktree add ../before COMMIT
    python benchmarks/conformance_cost.py ../before

Both run side by side on the installed stack, in one process each, so they meet the same machine.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent.parent


def run(checkout: Path) -> dict:
    paths = os.pathsep.join(map(str, (checkout, checkout / "conformance")))
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "thalovant_conformance", "run", "--json", "run.json"]
        environment = os.environ | {"PYTHONPATH": paths}
        subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=False)
        return json.loads(Path(folder, "run.json").read_text(encoding="utf-8"))


def seconds_by_test(report: dict) -> dict[str, float]:
    """A test that now runs on both kinds of session is compared by its named one."""
    return {
        re.sub(r"\[on_named\]|-on_named|on_named-", "", name): test.get("seconds", 0)
        for name, test in report["tests"].items()
        if test["outcome"] in ("passed", "failed")
    }


def main(other: str) -> None:
    with ThreadPoolExecutor() as pool:
        reports = list(pool.map(run, (HERE, Path(other).resolve())))
    ours, theirs = tests = [seconds_by_test(report) for report in reports]
    shared = ours.keys() & theirs.keys()
    rows = {
        f"a whole run, by test ({len(ours)} and {len(theirs)})": [
            report["seconds"] / len(ran) for report, ran in zip(reports, tests, strict=True)
        ],
        f"the {len(shared)} tests that both have": [
            sum(ran[name] for name in shared) / len(shared) for ran in tests
        ],
    }
    for title, (here, there) in rows.items():
        print(f"{title}: {here:.4f} s here, {there:.4f} s there, ratio {here / there:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
