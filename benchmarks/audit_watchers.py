"""What `--ovos-cov` and `--ovos-spec` add to a run of the example skill's tests, in CPU time.

Usage: audit_watchers.py [COPIES of the test module].
"""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

COPIES = int(sys.argv[1]) if len(sys.argv) > 1 else 6
TARGET = 1.1
EXAMPLE = Path(__file__).parents[1] / "examples/tea-skill"


def cost(root: Path, *arguments: str) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = [sys.executable, "-m", "pytest", "-p", "no:randomly", *arguments]
    home = {**os.environ, "HOME": str(root.parent)}
    subprocess.run(command, cwd=root, env=home, check=True, stdout=subprocess.DEVNULL)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(shutil.copytree(EXAMPLE, Path(scratch, "tea")))
        cost(root)  # Trains the intents, for every later run.
        for number in range(1, COPIES):
            shutil.copy(root / "tests/test_tea.py", root / f"tests/test_tea_{number}.py")
        plain = cost(root)
        ratios = {flag: cost(root, flag) / plain for flag in ("--ovos-cov", "--ovos-spec")}
    for flag, ratio in ratios.items():
        print(f"{flag} / a plain run of {plain:.1f} s: {ratio:.2f} (target: under {TARGET})")
    return max(ratios.values()) >= TARGET


if __name__ == "__main__":
    sys.exit(main())
