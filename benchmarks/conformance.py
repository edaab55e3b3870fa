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
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def run(folder: str, seed: int, arguments: list[str]) -> tuple[int, dict]:
    path = Path(folder, f"{seed}.json")
    command = [sys.executable, "-m", "thalovant_conformance", "run", "--brief", "--json", str(path)]
    code = subprocess.call([*command, f"--shuffle={seed}", *arguments], stdout=subprocess.DEVNULL)
    return code, json.loads(path.read_text(encoding="utf-8"))


def varied(reports: list[dict], section: str, key: str) -> list[str]:
    """A line for each entry that differs between runs, with the seeds that gave each value."""
    lines = []
    for name in sorted(reports[0][section]):
        seeds = defaultdict(list)
        for seed, report in enumerate(reports):
            seeds[report[section][name][key]].append(seed)
        if len(seeds) > 1:
            lines.append(f"{name}: {dict(seeds)}")
    return lines


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=1)
    options, arguments = parser.parse_known_args()

    began = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(options.jobs) as pool:
        runs = list(pool.map(lambda seed: run(folder, seed, arguments), range(options.runs)))
    codes, reports = [code for code, _ in runs], [report for _, report in runs]
    wall = time.perf_counter() - began
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = usage.ru_utime + usage.ru_stime

    ran = sum(t["outcome"] in ("passed", "failed", "error") for t in reports[0]["tests"].values())
    print(f"{ran} tests ran, {options.runs} time(s), in {wall:.0f} s; skips are not counted")
    print(f"wall per test    {wall / ran / options.runs:.3f} s")
    print(f"CPU per test     {cpu / ran / options.runs:.3f} s")
    print(f"wall over CPU    {wall / cpu:.2f}")
    print(f"largest process  {usage.ru_maxrss / 1024:.0f} MB")
    findings = {
        "tests whose outcome varied": varied(reports, "tests", "outcome"),
        "clauses whose status varied": varied(reports, "clauses", "status"),
        # Ten runs that break in the same way agree too.
        "runs with something unexpected": [f"seed {n}" for n, code in enumerate(codes) if code],
    }
    for heading, lines in findings.items():
        print(f"{heading}: {len(lines)}", *lines, sep="\n  ")
    return int(any(findings.values()))


if __name__ == "__main__":
    sys.exit(main())
