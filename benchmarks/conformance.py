"""What a conformance run costs on the installed stack, and whether its verdicts repeat.

    python benchmarks/conformance.py                    # one run: cost per test, wall over CPU
    python benchmarks/conformance.py --runs 10 --jobs 2 # shuffled runs side by side, compared

Further arguments go to `thalovant-conformance run`.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def run(folder: str, seed: int, arguments: list[str]) -> dict:
    path = Path(folder, f"{seed}.json")
    command = [sys.executable, "-m", "thalovant_conformance", "run", "--brief", "--json", str(path)]
    subprocess.run([*command, "--shuffle", str(seed), *arguments], stdout=subprocess.DEVNULL)
    return json.loads(path.read_text(encoding="utf-8"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=1)
    options, arguments = parser.parse_known_args()

    began = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(options.jobs) as pool:
        reports = list(pool.map(lambda seed: run(folder, seed, arguments), range(options.runs)))
    wall = time.perf_counter() - began
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = usage.ru_utime + usage.ru_stime

    outcomes = [{name: test["outcome"] for name, test in r["tests"].items()} for r in reports]
    ran = sum(outcome in ("passed", "failed", "error") for outcome in outcomes[0].values())
    unsteady = sorted(name for name in outcomes[0] if len({o[name] for o in outcomes}) > 1)
    print(f"{ran} tests ran, {options.runs} time(s), in {wall:.0f} s; skips are not counted")
    print(f"wall per test    {wall / ran / options.runs:.3f} s")
    print(f"CPU per test     {cpu / ran / options.runs:.3f} s")
    print(f"wall over CPU    {wall / cpu:.2f}")
    print(f"largest process  {usage.ru_maxrss / 1024:.0f} MB")
    print(f"tests whose outcome varied: {len(unsteady)}", *unsteady, sep="\n  ")
    return int(bool(unsteady))


if __name__ == "__main__":
    sys.exit(main())
