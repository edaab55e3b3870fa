"""Draws mutants, tries each, and says how many of those that break a MUST are caught."""

from __future__ import annotations

import argparse
import collections
import difflib
import hashlib
import signal
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from ... import ROOT, probes
from ...judging import catalogue
from ...judging.ledger import Ledgers
from ...refusal import Refused, unknown
from ...running import suite_files
from ...running.runner import Job
from . import ordering, readings
from .journal import Journal, Verdict
from .mutants import Mutant, draw
from .reach import MappedTest, Reach, is_within, mapped
from .server import serving
from .trial import Baseline, Trials
from .upstream_copy import FILES, UpstreamCopy
from .worker_setup import shadowed_by


def main(options: argparse.Namespace) -> int:
    # So that `kill` cleans up as Ctrl-C does.
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return _main(options)
    finally:
        signal.signal(signal.SIGTERM, before)


def _main(options: argparse.Namespace) -> int:
    choice = Ledgers(ROOT / "gaps", catalogue.load().clauses).choose(
        probes.installed(), name=options.stack
    )
    job = Job(workers=options.n, requires=choice.stack.requires, gaps=choice.gaps)
    wanted = catalogue.load().select(options.spec, options.clause)
    targets = tuple(suite_files.locate(target, ROOT / "suites") for target in options.suites)
    with tempfile.TemporaryDirectory(prefix="tc-") as name, ExitStack() as running:
        folder = Path(name).resolve()
        copy = UpstreamCopy(folder / "copy", options.file or FILES)
        journal = Journal(options.keep or folder, copy)
        drawn = _drawn(journal.mutants, options)
        print(
            f"Stack: {choice.stack.name}. {len(drawn)} of the {len(journal.mutants)} mutants "
            f"in {len(copy.texts)} files.",
            flush=True,
        )
        running.enter_context(shadowed_by(copy.root))
        reach = mapped(job, copy, journal.map, targets)
        baseline = Baseline(reach, choice.gaps)
        for clause in sorted(baseline.red):
            print(f"red without a mutant, so it catches none: {clause}")
        tests = [
            test
            for name, test in reach.tests.items()
            if is_within(name, targets)
            and test.result.outcome != "skipped"
            and baseline.musts.intersection(test.result.clauses).intersection(wanted)
        ]
        if not tests:
            raise Refused("no test of a MUST matches the selection")
        trials, read = None, readings.load()
        for mutant in drawn:
            found = ordering.reaching(mutant, tests, copy.texts, _killers(mutant, journal))
            given = _given(found, options.tests, read.get(mutant.id))
            digest = _digest(found, len(given), read.get(mutant.id), reach)
            before = journal.verdicts.get(mutant.id)
            if options.afresh or not before or not (before.killer or before.tests == digest):
                if trials is None:
                    warm = running.enter_context(
                        serving(replace(job, targets=targets), reach.modules)
                    )
                    trials = Trials(job, copy, baseline, warm)
                catch = trials.catch(mutant, given, options.afresh)
                journal.record(Verdict(mutant.id, *catch, len(found), len(given), digest))
            _show(mutant, journal.verdicts[mutant.id], read.get(mutant.id), copy, options.v)
        for name, said in trials.unsound.items() if trials else ():
            print(f"unsteady without a mutant, so it was left out: {name}: {said}")
    return _conclude([journal.verdicts[mutant.id] for mutant in drawn], read)


def _drawn(population: Sequence[Mutant], options: argparse.Namespace) -> list[Mutant]:
    if options.mutant:
        by_id = {mutant.id: mutant for mutant in population}
        for name in options.mutant:
            if name not in by_id:
                raise Refused(unknown("mutant", name, by_id))
        return [by_id[name] for name in dict.fromkeys(options.mutant)]
    left = set(population)
    for seed, count in options.after:
        left -= set(draw(left, seed, count))
    if not left:
        raise Refused("there is no mutant to draw")
    return draw(left, options.seed, options.draw)


def _killers(mutant: Mutant, journal: Journal) -> set[str]:
    return {v.killer for name, v in journal.verdicts.items() if name.startswith(f"{mutant.place}:")}


def _given(
    found: Sequence[MappedTest], limit: int | None, reading: readings.Reading | None
) -> list[MappedTest]:
    """The tests of the clause that it was read to break, then `limit` others."""
    own = [test for test in found if reading and reading.note in test.result.clauses]
    return own + [test for test in found if test not in own][:limit]


def _digest(
    tests: Sequence[MappedTest], given: int, reading: readings.Reading | None, reach: Reach
) -> str:
    names = sorted((t.result.id, reach.files[t.result.id.partition("::")[0]]) for t in tests)
    clause = reading.note if reading and reading.kind == readings.BREAKS_A_MUST else ""
    return hashlib.sha256(repr([names, given, clause]).encode()).hexdigest()[:12]


def _show(
    mutant: Mutant,
    verdict: Verdict,
    reading: readings.Reading | None,
    copy: UpstreamCopy,
    verbose: bool,
) -> None:
    if not verbose and not _needs_work(verdict, reading):
        return
    if verdict.killer:
        print(f"caught   {mutant.id}: {verdict.killer} fails {verdict.clause}")
    elif verdict.reaching:
        print(
            f"survived {mutant.id}: {verdict.given} of the {verdict.reaching} tests that reach it"
        )
    else:
        print(f"survived {mutant.id}: no test reaches it")
    text = copy.texts[mutant.file]
    # A replacement loses the indentation of its later lines.
    old, new = ([line.strip() for line in t.split("\n")] for t in (text, mutant.applied_to(text)))
    for line in list(difflib.unified_diff(old, new, n=0))[3:]:
        print(f"    {line[0]} {line[1:]}".rstrip())
    about = ": ".join(reading) if reading else "not read"
    print(f"    line {mutant.first_line}; {about}", flush=True)


def _needs_work(verdict: Verdict, reading: readings.Reading | None) -> bool:
    return not verdict.killer and (reading is None or reading.kind == readings.BREAKS_A_MUST)


def _conclude(verdicts: Sequence[Verdict], read: Mapping[str, readings.Reading]) -> int:
    groups = collections.defaultdict(list)
    for verdict in verdicts:
        unread = readings.BREAKS_A_MUST if verdict.killer else ""
        groups[read[verdict.mutant].kind if verdict.mutant in read else unread].append(verdict)
    print(f"{len(verdicts)} mutants: {_caught(verdicts)}.")
    titles = ["break a MUST", "are equivalent", "are outside every MUST", "are not read"]
    for kind, title in zip([*readings.KINDS, ""], titles, strict=True):
        if groups[kind]:
            print(f"  {len(groups[kind])} {title}: {_caught(groups[kind])}.")
    return int(any(_needs_work(verdict, read.get(verdict.mutant)) for verdict in verdicts))


def _caught(verdicts: Sequence[Verdict]) -> str:
    caught = sum(bool(verdict.killer) for verdict in verdicts)
    return f"{caught} ({caught / len(verdicts):.1%}) caught"
