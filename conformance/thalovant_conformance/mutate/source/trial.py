"""Tries one mutant: does the run turn red, and is the mutant the cause?"""

from __future__ import annotations

import collections
from collections.abc import Sequence
from dataclasses import replace

from ... import ROOT
from ...judging.verdict import RED, Gap, Result, judge
from ...running import suite_files
from ...running.runner import Job
from .mutants import Mutant
from .reach import MappedTest, Reach, mask
from .server import TIMED_OUT, CannotStart, CannotSwap, Server, serving
from .upstream_copy import UpstreamCopy
from .worker_setup import Swap

AT_IMPORT = "(import)"


class Baseline:
    """The unmutated run, against which a test's new result is judged as `run` would judge it."""

    def __init__(self, reach: Reach, gaps: Sequence[Gap]) -> None:
        self._gaps = gaps
        self._results: dict[str, list[Result]] = collections.defaultdict(list)
        # A file that was not mapped may hold the test that keeps a gap open.
        unmapped = suite_files.stand_ins(reach.tests, ROOT).values()
        for result in [*(test.result for test in reach.tests.values()), *unmapped]:
            for clause in result.clauses:
                self._results[clause].append(result)
        self.red = {c for c, results in self._results.items() if judge(c, results, gaps)[0] in RED}

    def turns_red(self, result: Result, earlier: dict[str, Result]) -> bool:
        """A gap closes only when all of its tests pass, so the `earlier` results count too."""
        new = earlier | {result.id: result}
        return any(
            judge(clause, [new.get(r.id, r) for r in self._results[clause]], self._gaps)[0] in RED
            for clause in result.clauses
            if clause not in self.red
        )


class Trials:
    def __init__(self, job: Job, copy: UpstreamCopy, baseline: Baseline, warm: Server) -> None:
        self._job, self._copy, self._baseline, self._warm = job, copy, baseline, warm
        self._sound: set[str] = set()
        self._has_started = False
        #: The tests that turned red with no mutant, unlike in the map, and what they said.
        self.unsound: dict[str, str] = {}

    def killer(self, mutant: Mutant, tests: Sequence[MappedTest], afresh: bool = False) -> str:
        """The first of `tests` that turns red, or "". `afresh` imports where a swap would do."""
        if not (tests := [test for test in tests if test.result.id not in self.unsound]):
            return ""
        path = str(self._copy.root / mutant.file)
        # Until a function has run, swapping its code leaves the state that an import would have.
        has_run = self._warm.has_run.get(path, 0) & mask(mutant.body)
        with self._copy.holding(mutant.file, mutant.applied_to(self._copy.texts[mutant.file])):
            if mutant.is_in_body and not has_run and not afresh:
                try:
                    return self._first(mutant, tests, self._warm, Swap(path, mutant.body_start))
                except CannotSwap:
                    pass
            files = sorted({test.result.id.partition("::")[0] for test in tests})
            try:
                with serving(replace(self._job, targets=files)) as cold:
                    return self._first(mutant, tests, cold, None)
            except CannotStart:
                self._check_that_it_starts(mutant.file, files)
                return AT_IMPORT

    def _check_that_it_starts(self, mutated: str, files: Sequence[str]) -> None:
        """Raises `CannotStart` if the mutant was not the cause."""
        if not self._has_started:
            original = self._copy.holding(mutated, self._copy.texts[mutated])
            with original, serving(replace(self._job, targets=files)):
                self._has_started = True

    def _first(
        self, mutant: Mutant, tests: Sequence[MappedTest], server: Server, swap: Swap | None
    ) -> str:
        waiting, earlier = collections.deque(tests), dict[str, Result]()
        while waiting:
            with server.fork(swap) as fork:
                suspect = None
                while waiting and fork.is_alive and not suspect:
                    result = fork.run(test := waiting.popleft())
                    if self._baseline.turns_red(result, earlier):
                        suspect = test
                    elif result.outcome != "not-run":
                        earlier[result.id] = result
            if suspect:
                # Alone this time: neither the tests before it nor a busy moment may be the cause.
                with server.fork(swap) as fork:
                    result = fork.run(suspect, patience=2 if result.message == TIMED_OUT else 1)
                if self._baseline.turns_red(result, earlier) and self._control(
                    mutant, suspect, result
                ):
                    return result.id
        return ""

    def _control(self, mutant: Mutant, test: MappedTest, mutated: Result) -> bool:
        """Whether `test`, alone and unmutated, leaves the run green. Load is never remembered."""
        if mutated.message == TIMED_OUT or mutated.id not in self._sound:
            original = self._copy.holding(mutant.file, self._copy.texts[mutant.file])
            with original, self._warm.fork() as fork:
                result = fork.run(test)
            if self._baseline.turns_red(result, {}):
                self.unsound[result.id] = result.headline or result.outcome
                return False
            self._sound.add(mutated.id)
        return True
