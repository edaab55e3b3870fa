"""What `voice` costs a run. Every figure comes from real pytest runs.

    python benchmarks/voice.py [first-boot] [memory] [start-up]

Needs the `testing` extra, ovos-skill-hello-world and, for first-boot, ovos-skill-alerts.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from importlib.metadata import distribution
from pathlib import Path

CONFTEST = """
import gc, json, os, threading, time
import pytest

samples = []

@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    start = time.perf_counter()
    result = yield
    sample = {"seconds": time.perf_counter() - start}
    if os.environ.get("MEASURE_LEAKS") and (len(samples) + 1) % 10 == 0:
        gc.collect()
        with open("/proc/self/statm") as pages:
            sample["pages"] = int(pages.read().split()[1])
        sample["threads"] = threading.active_count()
        sample["descriptors"] = len(os.listdir("/proc/self/fd"))
    samples.append(sample)
    return result

def pytest_sessionfinish():
    with open("samples.json", "w") as file:
        json.dump(samples, file)
"""
COMMON = """
import pytest

HELLO = "ovos-skill-hello-world.openvoiceos"
many = pytest.mark.parametrize("n", range({count}))
"""
VOICE = """
@many
@pytest.mark.ovos(skills=[HELLO])
def test(voice, n):
    turn = voice.say("how are you")
    assert (turn.stage, turn.dialogs) == ("padatious-high", ["how_are_you"])
"""
UNRELATED = "def test(): pass"
# Leaves the files where they are, and takes the package's entry points out of every scan.
HIDE_ALERTS = """
import importlib.metadata as metadata

found = metadata.Distribution.entry_points.fget
metadata.Distribution.entry_points = property(
    lambda self: metadata.EntryPoints(p for p in found(self) if "skill_alerts" not in p.value)
)
"""


def run(tests, count=1, *, arguments=(), conftest="", environment=None):
    """Run the tests in a new process and home. Gives each one's samples, and the whole time."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "conftest.py").write_text(conftest + CONFTEST)
        Path(folder, "test_it.py").write_text(COMMON.format(count=count) + tests)
        kept = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
        start = time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-m", "pytest", "-p", "no:randomly", "-Wignore", *arguments],
            cwd=folder,
            env={**kept, "HOME": folder, **(environment or {})},
            capture_output=True,
            text=True,
        )
        seconds = time.perf_counter() - start
        if done.returncode:
            sys.exit(done.stdout[-3000:] + done.stderr)
        return json.loads(Path(folder, "samples.json").read_text()), seconds


def first_boot():
    distribution("ovos-skill-alerts")
    seconds = {"": [], HIDE_ALERTS: []}
    for _ in range(3):
        for conftest, times in seconds.items():
            times.append(run(VOICE, conftest=conftest)[0][0]["seconds"])
    present, hidden = (min(times) for times in seconds.values())
    print(f"first test: {present:.2f} s with ovos-skill-alerts installed, {hidden:.2f} s without")
    print(f"  {present / hidden:.2f} times as long (target: 1.2)")


def memory():
    samples = [s for s in run(VOICE, 510, environment={"MEASURE_LEAKS": "1"})[0] if "pages" in s]
    first, last = samples[0], samples[-1]
    print("from test 10 to test 510:")
    print(f"  memory {last['pages'] / first['pages'] - 1:+.1%} (target: under 10%)")
    for name in ("threads", "descriptors"):
        print(f"  {name} {first[name]} -> {last[name]}")


def start_up():
    only = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    seconds = {(): [], ("-p", "pytest_thalovant.plugin"): []}
    for _ in range(25):
        for arguments, times in seconds.items():
            times.append(run(UNRELATED, arguments=arguments, environment=only)[1])
    without, loaded = (min(times) for times in seconds.values())
    print(f"an unrelated pytest run: {(loaded - without) * 1000:+.0f} ms (target: 30)")


if __name__ == "__main__":
    parts = {"first-boot": first_boot, "memory": memory, "start-up": start_up}
    for name in sys.argv[1:] or parts:
        parts[name]()
