"""Tries one mutant: does a MUST turn red, and is the mutant the cause?"""

from __future__ import annotations

import collections
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ...judging import catalogue
from ...judging.verdict import RED, Gap, Result, status_of_test
from ...running.runner import Job
from .mutants import Mutant
from .reach import MappedTest, Reach, mask
from .server import TIMED_OUT, CannotStart, CannotSwap, Server, serving
from .upstream_copy import UpstreamCopy
from .worker_setup import Swap

AT_IMPORT = "(import)"


class Catch(NamedTuple):
    test: str = ""
    clause: str = ""


class Baseline:
    """The unmutated run, against which a test's new result is judged as `run` would judge it."""

    def __init__(self, reach: Reach, gaps: Sequence[Gap]) -> None:
        self._gaps = gaps
        results = [test.result for test in reach.tests.values()]
        self.red = {c for result in results for c in result.clauses if self._fails(c, result)}
        clauses = catalogue.load().clauses.values()
        #: The clauses that can catch a mutant.
        self.musts = {c.id for c in clauses if c.level == "MUST" and not c.exemption} - self.red

    def broken_by(self, result: Result) -> str:
        """A MUST that `result` fails, or "". A mutant that closes a gap has broken nothing."""
        return next((c for c in result.clauses if c in self.musts and self._fails(c, result)), "")

    def _fails(self, clause: str, result: Result) -> bool:
        return status_of_test(clause, result, self._gaps) in RED


class Trials:
    def __init__(self, job: Job, copy: UpstreamCopy, baseline: Baseline, warm: Server) -> None:
        self._job, self._copy, self._baseline, self._warm = job, copy, baseline, warm
        self._sound: set[str] = set()
        self._has_started = False
        #: The tests that turned red with no mutant, unlike in the map, and what they said.
        self.unsound: dict[str, str] = {}

    def catch(self, mutant: Mutant, tests: Sequence[MappedTest], afresh: bool = False) -> Catch:
        """The first of `tests` that fails a MUST. `afresh` imports where a swap would do."""
        if not (tests := [test for test in tests if test.result.id not in self.unsound]):
            return Catch()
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
                return Catch(AT_IMPORT, "every clause")

    def _check_that_it_starts(self, mutated: str, files: Sequence[str]) -> None:
        """Raises `CannotStart` if the mutant was not the cause."""
        if not self._has_started:
            original = self._copy.holding(mutated, self._copy.texts[mutated])
            with original, serving(replace(self._job, targets=files)):
                self._has_started = True

    def _first(
        self, mutant: Mutant, tests: Sequence[MappedTest], server: Server, swap: Swap | None
    ) -> Catch:
        waiting = collections.deque(tests)
        while waiting:
            with server.fork(swap) as fork:
                suspect = None
                while waiting and fork.is_alive and not suspect:
                    result = fork.run(test := waiting.popleft())
                    if self._baseline.broken_by(result):
                        suspect = test
            if suspect:
                # Alone this time: neither the tests before it nor a busy moment may be the cause.
                with server.fork(swap) as fork:
                    result = fork.run(suspect, patience=2 if result.message == TIMED_OUT else 1)
                clause = self._baseline.broken_by(result)
                if clause and self._control(mutant, suspect, result):
                    return Catch(result.id, clause)
        return Catch()

    def _control(self, mutant: Mutant, test: MappedTest, mutated: Result) -> bool:
        """Whether `test`, alone and unmutated, leaves the run green. Load is never remembered."""
        if mutated.message == TIMED_OUT or mutated.id not in self._sound:
            original = self._copy.holding(mutant.file, self._copy.texts[mutant.file])
            with original, self._warm.fork() as fork:
                result = fork.run(test)
            if self._baseline.broken_by(result):
                self.unsound[result.id] = result.headline or result.outcome
                return False
            self._sound.add(mutated.id)
        return True
