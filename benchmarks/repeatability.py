"""Whether the example's tests give the same conversations in every shuffled run.

    python benchmarks/repeatability.py [RUNS]

Run it on a busy machine too. Each run is a fork, with a seed of its own for pytest-randomly.
"""

import difflib
import os
import sys
from collections import Counter
from collections.abc import Generator
from pathlib import Path

import pytest

from pytest_thalovant._watching import WATCH

EXAMPLE = Path(__file__).parents[1] / "examples/tea-skill"


class Conversations:
    def __init__(self) -> None:
        self.by_test: dict[str, list[tuple[str, object]]] = {}

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        records = item.stash[WATCH].recorders[0].records
        first = len(records)
        try:
            return (yield)
        finally:
            frames = [record.frame for record in records[first:]]
            self.by_test[item.nodeid] = [(f.topic, f.data.get("utterance")) for f in frames]


def run(seed: int) -> str:
    """The exit code, and every message's topic and sentence, in order."""
    reader, writer = os.pipe()
    if os.fork() == 0:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        seen = Conversations()
        code = pytest.main([str(EXAMPLE), f"--randomly-seed={seed}"], [seen])
        lines = [f"{test} {one}" for test in sorted(seen.by_test) for one in seen.by_test[test]]
        heading = f"exit {int(code)}, {len(seen.by_test)} tests, {len(lines)} messages"
        with open(writer, "w", encoding="utf-8") as result:
            result.write("\n".join([heading, *lines]))
        os._exit(0)
    os.close(writer)
    with open(reader, encoding="utf-8") as result:
        text = result.read()
    os.wait()
    return text


if __name__ == "__main__":
    outcomes = Counter(map(run, range(int(sys.argv[1]) if sys.argv[1:] else 100)))
    usual = outcomes.most_common(1)[0][0].splitlines()
    for outcome, runs in outcomes.most_common():
        lines = outcome.splitlines()
        print(f"{runs} runs: {lines[0]}", *difflib.unified_diff(usual, lines, n=2), sep="\n")
    sys.exit(len(outcomes) != 1)
