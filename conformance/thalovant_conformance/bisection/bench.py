"""The one environment that every step is installed in, and a clause's tests run there."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from thalovant_skillkit._trial import kit, processes
from thalovant_skillkit._trial.environments import Uv, UvError

from ..judging.verdict import Result
from ..refusal import Refused
from ..report import files
from .search import BAD, GOOD, SKIPPED, Pins, Verdict


@dataclass(frozen=True)
class Outcome:
    """The clause's tests by id, or why none could run."""

    tests: Mapping[str, Result] = field(default_factory=dict)
    trouble: str = ""

    def having(self, outcome: str) -> list[str]:
        return [name for name, result in self.tests.items() if result.outcome == outcome]

    def verdict(self, names: Sequence[str]) -> Verdict:
        """Only a failed assertion is bad, and only a pass of all these tests is good."""
        results = [self.tests.get(name, Result(name, [])) for name in names]
        if failed := [result for result in results if result.outcome == "failed"]:
            return Verdict(BAD, {result.id: result.way or result.headline for result in failed})
        for result in results:
            if result.outcome != "passed":
                said = result.headline or f"{result.id} did not run"
                return Verdict(SKIPPED, reason=self.trouble or said)
        return Verdict(GOOD) if results else Verdict(SKIPPED, reason=self.trouble or "no test ran")


class Bench:
    def __init__(self, uv: Uv, clause: str, arguments: Sequence[str | Path]) -> None:
        self._uv, self._clause, self._arguments = uv, clause, arguments
        self._python = uv.scratch / "env" / "bin" / "python"

    def run(self, pins: Pins) -> Outcome:
        if not pins:
            return Outcome(trouble="its requirements have no solution")
        uv, report = self._uv, self._uv.scratch / "run.json"
        ours = f"{kit.NAME} @ {(uv.scratch / kit.WHEEL).as_uri()}"
        try:
            if not self._python.exists():
                uv("venv", uv.scratch / "env")
            wanted = uv.listing("step.txt", [*requirements(pins), ours])
            uv("pip", "sync", "--quiet", "-b", "builds.txt", wanted, python=self._python)
        except UvError as error:
            if error.status != 1:
                raise Refused(f"uv could not go on:\n{error}") from None
            return Outcome(trouble=f"it does not install: {error}")
        report.unlink(missing_ok=True)
        words = ["-m", "thalovant_conformance", "run", "--brief", "--clause", self._clause]
        ended = processes.run(
            [self._python, *words, "--json", report, *self._arguments], uv.scratch, uv.progress.tick
        )
        try:
            results = files.read_report(report).results_of(self._clause)
        except Refused:
            said = ended.output.rpartition("\n")[2]
            return Outcome(trouble=f"the runner does not start: {said}")
        broken = (result.headline for result in results if result.is_file)
        return Outcome({result.id: result for result in results}, next(filter(None, broken), ""))


def requirements(pins: Pins) -> list[str]:
    return [f"{name}=={version}" for name, version in sorted(pins.items())]
