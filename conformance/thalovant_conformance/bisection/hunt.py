"""One bisection: both ends, then by date, then by package, then by release, then once more."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from thalovant_skillkit._trial.processes import Progress

from ..refusal import Refused
from . import search
from .bench import Outcome
from .ends import is_upstream
from .index import Index, Resolution, pins_of
from .search import BAD, GOOD, SKIPPED, Pins, Verdict, differing
from .timeline import Timeline, is_older

_NAMED_IN_A_STEP = 3


@dataclass(frozen=True)
class Finding:
    """The two closest stacks that are judged differently."""

    before: Pins
    after: Pins
    #: Whether `after` is the one that passes.
    is_fix: bool
    failure: Verdict
    #: If they differ in one package, its releases between them.
    undecided: Sequence[str]
    #: Whether a second run of both said the same.
    repeats: bool
    fails_as_the_bad_end: bool
    #: Tests that were not followed, since they fail at the good end too.
    failing_anyway: Sequence[str]

    @property
    def names(self) -> list[str]:
        return differing(self.before, self.after)

    @property
    def is_exact(self) -> bool:
        return self.repeats and len(self.names) == 1 and not self.undecided


class Hunt:
    def __init__(self, index: Index, run: Callable[[Pins], Outcome], progress: Progress) -> None:
        self._index, self._run, self._progress = index, run, progress
        self._outcomes: dict[frozenset[tuple[str, str]], Outcome] = {}
        self._previous: Pins = {}
        #: The tests that pass at one end and fail at the other. No other has a say.
        self._witnesses: Sequence[str] = ()

    def find(self, good: Resolution, bad: Resolution) -> Finding:
        self._check_ends(pins_of(good), pins_of(bad))
        is_fix = not is_older(good, bad)
        line = Timeline(self._index, *((bad, good) if is_fix else (good, bad)))
        first, last = search.narrow(line.first, line.last, line.between, self._judge)
        judge = search.only_as(self._judge((first if is_fix else last).pins), self._judge)
        before, after = search.isolate(first.pins, last.pins, judge)
        name, *others = differing(before, after)
        undecided: Sequence[str] = ()
        if not others and name in before and name in after:
            prereleases = line.takes_prereleases and is_upstream(name)
            versions = self._index.versions_between(name, before[name], after[name], prereleases)
            before, after, undecided = search.among(before, after, name, versions, judge)
        failure = self._judge(before if is_fix else after)
        repeats = all(self._again(pins).kind == self._judge(pins).kind for pins in (before, after))
        is_same = bool(failure.ways.items() & self._judge(pins_of(bad)).ways.items())
        anyway = self._outcome(pins_of(good)).having("failed")
        return Finding(before, after, is_fix, failure, undecided, repeats, is_same, anyway)

    def _check_ends(self, good: Pins, bad: Pins) -> None:
        if good == bad:
            raise Refused("--good and --bad are the same packages")
        at_good = self._outcome(good, "--good")
        swapped = "--good is the stack on which it holds, even if that is the newer one"
        if not (passed := at_good.having("passed")):
            if failed := at_good.having("failed"):
                seen = at_good.tests[failed[0]].headline
                raise Refused(f"the clause fails on --good: {seen}\n{swapped}")
            raise Refused(f"--good cannot be judged: {at_good.verdict([*at_good.tests]).reason}")
        at_bad = self._outcome(bad, "--bad")
        if not (failed := at_bad.having("failed")):
            if (verdict := at_bad.verdict(passed)).kind == GOOD:
                raise Refused(f"the clause does not fail on --bad\n{swapped}")
            raise Refused(f"--bad cannot be judged: {verdict.reason}")
        self._witnesses = [name for name in failed if name in passed]
        if not self._witnesses:
            why = at_good.verdict(failed).reason or "they fail there too"
            raise Refused(f"no test flips: those that fail on --bad do not pass on --good: {why}")

    def _judge(self, pins: Pins) -> Verdict:
        return self._outcome(pins).verdict(self._witnesses)

    def _again(self, pins: Pins) -> Verdict:
        return self._try(pins, f"again, {self._label(pins)}").verdict(self._witnesses)

    def _outcome(self, pins: Pins, label: str = "") -> Outcome:
        if (key := frozenset(pins.items())) not in self._outcomes:
            label = label or f"step {len(self._outcomes) - 1}, {self._label(pins)}"
            self._outcomes[key] = self._try(pins, label)
        return self._outcomes[key]

    def _try(self, pins: Pins, label: str) -> Outcome:
        self._progress.begin(label)
        outcome = self._run(pins)
        ran = [name for name in outcome.tests if name not in outcome.having("skipped")]
        verdict = outcome.verdict(self._witnesses or ran or [*outcome.tests])
        # A stack's own words must not steer the terminal.
        why = "".join(filter(str.isprintable, textwrap.shorten(verdict.reason, 200)))
        fails = "fails"
        if not self._witnesses and outcome.having("passed"):
            fails = f"{len(verdict.ways)} of {len(ran)} tests fail"
        self._progress.end({GOOD: "passes", BAD: fails, SKIPPED: f"skipped: {why}"}[verdict.kind])
        self._previous = pins or self._previous
        return outcome

    def _label(self, pins: Pins) -> str:
        """What differs from the step before."""
        names = differing(self._previous, pins) if pins else []
        names.sort(key=lambda name: (name not in pins, name != "ovos-core", not is_upstream(name)))
        shown = [f"{n} {pins[n]}" if n in pins else f"no {n}" for n in names[:_NAMED_IN_A_STEP]]
        more = len(names) - len(shown)
        return (", ".join(shown) or "no change") + f" and {more} more" * bool(more)
