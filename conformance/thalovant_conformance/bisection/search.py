"""Narrowing down what lies between a stack that passes and one that fails. It does no I/O."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

#: Every package of an environment, with its version.
Pins = Mapping[str, str]

GOOD, BAD, SKIPPED = "good", "bad", "skipped"
#: Skips in a row after which a search gives up.
PATIENCE = 12


@dataclass(frozen=True)
class Verdict:
    kind: str
    #: Of a bad step, how each test fails.
    ways: Mapping[str, str] = field(default_factory=dict)
    #: Of a skipped step, why.
    reason: str = ""


@dataclass(frozen=True)
class Step:
    """One environment, and its stretch of a line of seconds, or of releases."""

    pins: Pins
    since: int = 0
    until: int = 0


Judge = Callable[[Pins], Verdict]
#: A step that begins after one point of a line and before another, near the middle.
Between = Callable[[int, int], Step | None]


def differing(one: Pins, other: Pins) -> list[str]:
    return sorted(name for name in {*one, *other} if one.get(name) != other.get(name))


def narrow(first: Step, last: Step, between: Between, judge: Judge) -> tuple[Step, Step]:
    """The closest two steps that could be found, judged as `first` and as `last` are."""
    before = judge(first.pins).kind
    skipped: list[Step] = []
    while len(skipped) < PATIENCE and (step := _next(first, skipped, last, between)):
        kind = judge(step.pins).kind
        if kind == SKIPPED:
            skipped = sorted([*skipped, step], key=lambda one: one.since)
            continue
        first, last = (step, last) if kind == before else (first, step)
        skipped = [one for one in skipped if first.until < one.since < last.since]
    return first, last


def _next(first: Step, skipped: Sequence[Step], last: Step, between: Between) -> Step | None:
    gaps = [(one.until, other.since) for one, other in pairwise([first, *skipped, last])]
    # A step next to one that boots is likelier to boot; so that the middle is tried too, the
    # outer gaps only count as wider than they are.
    outer = (gaps[0], gaps[-1])
    gaps.sort(key=lambda gap: (gap[1] - gap[0]) * (4 if gap in outer else 1), reverse=True)
    return next(filter(None, (between(*gap) for gap in gaps)), None)


def isolate(one: Pins, other: Pins, judge: Judge) -> tuple[Pins, Pins]:
    """Two environments, judged as these are, that differ in as few packages as could be found."""
    kind, skips = judge(one).kind, 0
    while len(names := differing(one, other)) > 1:
        for pins in _mixtures(one, other, names):
            if (found := judge(pins).kind) != SKIPPED:
                one, other = (pins, other) if found == kind else (one, pins)
                skips = 0
                break
            if (skips := skips + 1) >= PATIENCE:
                return one, other
        else:
            break
    return one, other


def _mixtures(one: Pins, other: Pins, names: Sequence[str]) -> Iterator[Pins]:
    """Each side with a half of the other's versions, then a quarter, down to a single one."""
    seen = []
    size = len(names)
    while size > 1:
        size = (size + 1) // 2
        for start in range(0, len(names), size):
            for base, donor in ((one, other), (other, one)):
                if (pins := _moved(base, donor, names[start : start + size])) not in seen:
                    seen.append(pins)
                    yield pins


def _moved(base: Pins, donor: Pins, names: Sequence[str]) -> Pins:
    kept = {name: version for name, version in base.items() if name not in names}
    return kept | {name: donor[name] for name in names if name in donor}


def among(
    one: Pins, other: Pins, name: str, versions: Sequence[str], judge: Judge
) -> tuple[Pins, Pins, Sequence[str]]:
    """Narrow by the `versions` of `name` that lie between. Also returns those left undecided."""

    def between(after: int, before: int) -> Step | None:
        middle = (after + before) // 2
        return Step({**one, name: versions[middle]}, middle, middle) if middle > after else None

    count = len(versions)
    first, last = narrow(Step(one, -1, -1), Step(other, count, count), between, judge)
    return first.pins, last.pins, versions[first.until + 1 : last.since]


def only_as(failure: Verdict, judge: Judge) -> Judge:
    """For packages that no resolver put together, which may fail merely by not fitting."""

    def strictly(pins: Pins) -> Verdict:
        verdict = judge(pins)
        if verdict.kind == BAD and not verdict.ways.items() & failure.ways.items():
            return Verdict(SKIPPED, reason="it fails in another way")
        return verdict

    return strictly
