"""The run report: building it, reading it back, merging shards, and its figures."""

from __future__ import annotations

import json
import platform
import shlex
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

from thalovant_skillkit.version import __version__

from .. import probes
from ..judging import verdict
from ..judging.catalogue import Catalogue
from ..judging.ledger import Choice
from ..judging.verdict import DECIDED, EXEMPT, RED, Gap, Result
from ..running import suite_files
from ..running.runner import Job, Run

SCHEMA = 1
#: The packages whose versions stand for a stack.
CHIEF_PACKAGES = ("ovos-core", "ovos-workshop", "ovos-bus-client")


@dataclass(frozen=True)
class Entry:
    """One clause in one report."""

    id: str
    spec: str
    level: str
    role: str
    says: str
    status: str
    reason: str = ""
    tests: tuple[str, ...] = ()


@dataclass(frozen=True)
class Figures:
    """The MUST clauses of some specs, counted by status."""

    statuses: Counter[str]
    #: Undecided clauses whose role no installed component plays. They stay in `countable`.
    unplayed: int
    should_decided: int
    should_countable: int

    @property
    def countable(self) -> int:
        return self.statuses.total() - self.exempt

    @property
    def exempt(self) -> int:
        return sum(self.statuses[status] for status in EXEMPT)

    @property
    def decided(self) -> int:
        return sum(self.statuses[status] for status in DECIDED)

    @property
    def red(self) -> int:
        return sum(self.statuses[status] for status in RED)

    @property
    def coverage(self) -> str:
        return self.share(self.decided)

    def share(self, count: int) -> str:
        """Rounded down, so that 100% means all."""
        return f"{count * 1000 // self.countable / 10:.1f}%" if self.countable else "-"


@dataclass(frozen=True)
class Shards:
    """The parts of a split run that a report holds."""

    count: int
    held: tuple[int, ...]
    #: A digest of the tests that were split.
    selection: str

    @property
    def missing(self) -> list[str]:
        return [f"{n}/{self.count}" for n in range(1, self.count + 1) if n not in self.held]


@dataclass(frozen=True)
class Report:
    name: str
    packages: Mapping[str, str]
    catalogue: str
    specs: Mapping[str, Mapping[str, str]]
    clauses: Mapping[str, Entry]
    complete: bool = True
    tests: Mapping[str, Result] = field(default_factory=dict)
    gaps: Sequence[Gap] = ()
    ledgers: Sequence[str] = ()
    unplayed_roles: Sequence[str] = ()
    python: str = ""
    topic_mirror: bool = True
    engine: str | None = None
    #: The address of the running stack that was judged, whose packages are unknown.
    bus: str = ""
    problems: Sequence[str] = ()
    seconds: float = 0.0
    #: The version of this package that made the run, and when it began (ISO 8601, UTC).
    #: Both are empty in a report from before they were recorded.
    harness: str = ""
    started: str = ""
    #: A digest of the tests and drivers; empty likewise.
    suites: str = ""
    shards: Shards | None = None
    #: Whether it was run with `--gate`.
    gate: bool = False
    #: The tests that skip on the ledger's stack, if it records them.
    skips: frozenset[str] | None = None
    #: More options of `run` that it takes to run a test again.
    options: Sequence[str] = ()

    @property
    def label(self) -> str:
        """The stack's name, and the mode when it is not the usual one."""
        notes = ["no topic mirror"] * (not self.topic_mirror)
        notes += [f"engine {self.engine}"] * bool(self.engine)
        notes += ["live"] * bool(self.bus)
        return f"{self.name} ({', '.join(notes)})" if notes else self.name

    @property
    def ran(self) -> list[Result]:
        return [result for result in self.tests.values() if result.outcome != "not-run"]

    @property
    def is_red(self) -> bool:
        return bool(self.problems) or any(e.status in RED for e in self.clauses.values())

    @cached_property
    def by_spec(self) -> dict[str, list[Entry]]:
        entries: dict[str, list[Entry]] = {spec: [] for spec in self.specs}
        for entry in self.clauses.values():
            entries[entry.spec].append(entry)
        return entries

    def spec_ids(self, behaviour: bool = False) -> list[str]:
        """The specs; or the catalogues of behaviour that no spec mandates, counted apart."""
        return [s for s, head in self.specs.items() if (head["kind"] == "behaviour") == behaviour]

    def spec_label(self, spec: str) -> str:
        return f"{spec} (proposal)" if self.specs[spec]["kind"] == "proposal" else spec

    def figures(self, specs: Iterable[str] | None = None) -> Figures:
        chosen = self.spec_ids() if specs is None else specs
        entries = [entry for spec in chosen for entry in self.by_spec[spec]]
        must = [e for e in entries if e.level == "MUST"]
        should = [e for e in entries if e.level != "MUST" and e.status not in EXEMPT]
        undecided = [e for e in must if e.status in ("untested", "skip-guarded")]
        return Figures(
            statuses=Counter(entry.status for entry in must),
            unplayed=sum(entry.role in self.unplayed_roles for entry in undecided),
            should_decided=sum(entry.status in DECIDED for entry in should),
            should_countable=len(should),
        )

    def results_of(self, clause: str) -> list[Result]:
        return [self.tests[name] for name in self.clauses[clause].tests]

    def tests_of(self, entry: Entry) -> list[tuple[str, Result]]:
        """A clause's tests, each with its status for that clause."""
        gaps = self.gaps_of(entry.id)
        return [(verdict.status_of_test(entry.id, r, gaps), r) for r in self.results_of(entry.id)]

    def gaps_of(self, clause: str) -> list[Gap]:
        return [gap for gap in self.gaps if clause in gap.clauses]

    @cached_property
    def open_gaps(self) -> list[Gap]:
        """The ledger's entries, each cut down to the clauses that it excused in this run."""
        found = []
        for gap in self.gaps:
            clauses = tuple(
                clause
                for clause in gap.clauses
                if any(
                    r.outcome == "failed" and gap.excuses(clause, r)
                    for r in self.results_of(clause)
                )
            )
            if clauses:
                found.append(replace(gap, clauses=clauses))
        return found

    def command(self, *selection: str) -> str:
        """The command that runs `selection` again as this run did."""
        words = ["thalovant-conformance", "run", *selection]
        if not self.topic_mirror:
            words.append("--no-topic-mirror")
        if self.engine:
            words += ["--engine", self.engine]
        if self.bus:
            words += ["--bus", self.bus]
        return shlex.join([*words, *self.options])

    def judged(self) -> Report:
        """This report with every clause's status worked out afresh from its tests."""
        naming: dict[str, list[Result]] = {}
        for name in sorted(self.tests):
            for clause in self.tests[name].clauses:
                naming.setdefault(clause, []).append(self.tests[name])
        clauses = dict(self.clauses)
        for clause, entry in self.clauses.items():
            results = naming.get(clause, [])
            if entry.status not in EXEMPT and (results or entry.tests):
                status, reason = verdict.judge(clause, results, self.gaps, bool(self.engine))
                tests = tuple(result.id for result in results)
                clauses[clause] = replace(entry, status=status, reason=reason, tests=tests)
        return replace(self, clauses=clauses)

    def to_json(self) -> str:
        document = {
            "schema": SCHEMA,
            "complete": self.complete,
            **_unless_empty(harness=self.harness, started=self.started, suites=self.suites),
            **_unless_empty(shards=self.shards and asdict(self.shards)),
            "catalogue": self.catalogue,
            "stack": {
                "name": self.name,
                "python": self.python,
                "ledgers": self.ledgers,
                "unplayed_roles": self.unplayed_roles,
                "packages": self.packages,
                **({} if self.skips is None else {"skips": sorted(self.skips)}),
            },
            "mode": {
                "topic_mirror": self.topic_mirror,
                "engine": self.engine,
                **_unless_empty(bus=self.bus, gate=self.gate, options=self.options),
            },
            "seconds": self.seconds,
            "problems": self.problems,
            "specs": self.specs,
            "clauses": {name: _stored(e, "tests") for name, e in self.clauses.items()},
            "tests": {name: _stored(self.tests[name], "clauses") for name in sorted(self.tests)},
            "gaps": [_stored_gap(gap) for gap in self.gaps],
        }
        return json.dumps(document, indent=1) + "\n"


def build(catalogue: Catalogue, choice: Choice, job: Job, run: Run) -> Report:
    clauses = {}
    for c in catalogue.clauses.values():
        status, reason = c.exemption or ("untested", c.untested)
        clauses[c.id] = Entry(c.id, c.spec, c.level, c.role, c.says, status, reason)
    return Report(
        name=choice.stack.name,
        packages={} if job.bus else probes.installed(),
        catalogue=catalogue.digest,
        specs={
            s.id: {"title": s.title, "kind": s.kind, "version": s.version, "commit": s.commit}
            for s in catalogue.specs.values()
        },
        clauses=clauses,
        complete=run.complete,
        tests={n: r for n, r in run.results.items() if clauses.keys() >= set(r.clauses)},
        gaps=choice.gaps,
        ledgers=choice.sources,
        unplayed_roles=[] if job.bus else probes.unplayed_roles(),
        python=platform.python_version(),
        topic_mirror=job.topic_mirror,
        engine=job.engine,
        bus=job.bus,
        problems=run.problems,
        seconds=run.seconds,
        harness=__version__,
        started=run.started,
        suites=suite_files.version(job.root),
        shards=Shards(job.shard[1], job.shard[:1], run.selection) if job.shard else None,
        skips=choice.skips,
    ).judged()


def _unless_empty(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value}


def _stored_gap(gap: Gap) -> dict[str, Any]:
    fields = {k: v for k, v in asdict(gap).items() if k != "labels" and (v or k != "ways")}
    return fields | gap.labels.stored()


def _stored(record: Entry | Result, always: str) -> dict[str, Any]:
    fields = asdict(record).items()
    return {k: v for k, v in fields if k == always or (v and k not in ("id", "properties"))}
