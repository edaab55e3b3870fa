"""The stacks that lead from an older one to a newer one, as their packages were released."""

from __future__ import annotations

from packaging.version import Version

from .ends import has_prerelease, is_upstream
from .index import Index, NoSolution, Resolution, newest, pins_of
from .search import Step, differing


def is_older(one: Resolution, other: Resolution) -> bool:
    """By most of the OVOS packages that differ: a lock may hold a few much newer ones."""
    shared = [n for n in differing(pins_of(one), pins_of(other)) if n in one and n in other]
    voters = [name for name in shared if is_upstream(name)] or shared
    return 2 * sum(one[name].uploaded <= other[name].uploaded for name in voters) >= len(voters)


class Timeline:
    """No package is newer than at both ends, and none goes back in time before the older end."""

    def __init__(self, index: Index, old: Resolution, new: Resolution) -> None:
        self._index = index
        self._starts = {name: release.uploaded for name, release in old.items()}
        # uv serves first what is asked for first.
        self._shared = sorted(
            old.keys() & new.keys(), key=lambda n: (n != "ovos-core", not is_upstream(n), n)
        )
        self._limits = [
            f"{name}<={max((end[name].version for end in (old, new) if name in end), key=Version)}"
            for name in sorted({*old, *new})
        ]
        self.takes_prereleases = has_prerelease(old) or has_prerelease(new)
        self._prereleases = sorted(filter(is_upstream, {*old, *new})) * self.takes_prereleases
        moving = [n for n in self._shared if old[n].version != new[n].version] or list(old)
        start = min(old[name].uploaded for name in moving)
        end = max(start, newest(new)) + 1
        self.first = Step(pins_of(old), start, start)
        self.last = Step(pins_of(new), end, end)
        self._steps: dict[int, Step] = {}

    def between(self, after: int, before: int) -> Step | None:
        if before - after <= 1:
            return None
        if (step := self._at((after + before) // 2)).since > after:
            return step
        if (latest := self._at(before - 1)).since <= after:
            return None
        # Often it is the only one, and halving the time would take long to show that.
        if self._at(latest.since - 1).since <= after:
            return latest
        while step.since <= after:
            step = self._at((step.until + latest.since + 1) // 2)
        return step

    def _at(self, moment: int) -> Step:
        for step in self._steps.values():
            if step.since <= moment <= step.until:
                return Step(step.pins, step.since, moment)
        try:
            found = self._index.resolve(
                self._shared,
                at=moment,
                later=self._starts,
                limits=self._limits,
                prereleases=self._prereleases,
            )
        except NoSolution:
            step = Step({}, moment, moment)
        else:
            moved = {n: r for n, r in found.items() if r.uploaded > self._starts.get(n, 0)}
            step = Step(pins_of(found), min(newest(moved), moment), moment)
        self._steps[moment] = step
        return step
