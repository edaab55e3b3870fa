"""The `thalovant-conformance bisect` command."""

from __future__ import annotations

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

from packaging.version import Version

from thalovant_skillkit._trial.environments import Uv, uv_program
from thalovant_skillkit._trial.processes import Progress, ending_as_on_ctrl_c

from .. import ROOT
from ..judging import catalogue
from ..refusal import Refused
from ..report.explain import clause_named
from ..report.terminal import show
from ..running.suite_files import files_naming
from ..text_files import check_writable, write_texts
from . import ends
from .bench import Bench, requirements
from .hunt import Finding, Hunt
from .index import Index, NoSolution, Resolution, stamp

_SKIPPED = "that were tried could not be judged, and were skipped"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "A STACK is a known stack, a release such as ovos-core==3.2.2a1, a date such as "
        "2026-09-01, a requirements file or a run report."
    )
    add = parser.add_argument
    add("clause", metavar="CLAUSE")
    add("--good", required=True, metavar="STACK", help="where the clause holds; older or newer")
    add("--bad", required=True, metavar="STACK", help="where it fails")
    add("--save", type=Path, metavar="DIR", help="write the closest two as good.txt and bad.txt")


def run(options: argparse.Namespace) -> int:
    clause = clause_named(options.clause, catalogue.load(options.root / "clauses").clauses)
    if not (targets := files_naming(clause, options.root)):
        raise Refused(f"no test decides {clause}")
    resolvers = {"--good": ends.parse(options.good), "--bad": ends.parse(options.bad)}
    saved = [options.save / name for name in ("good.txt", "bad.txt") if options.save]
    for path in saved:
        check_writable(path)
    if not (program := uv_program()):
        raise Refused("uv makes the environments, and is not installed: run `pip install uv`")
    root = ["--root", options.root.absolute()] * (options.root != ROOT)
    with (
        ending_as_on_ctrl_c(),
        tempfile.TemporaryDirectory(prefix="thalovant-bisect-", ignore_cleanup_errors=True) as made,
    ):
        uv = Uv(program, Path(made).resolve(), Progress(), ["thalovant_conformance"])
        index, bench = Index(uv), Bench(uv, clause, [*targets, *root])
        good, bad = (_resolved(index, uv.progress, *end) for end in resolvers.items())
        finding = Hunt(index, bench.run, uv.progress).find(good, bad)
        show("\n".join(_answer(clause, finding, index)))
    sides = [finding.after, finding.before] if finding.is_fix else [finding.before, finding.after]
    write_texts(
        {p: "\n".join(requirements(pins)) + "\n" for p, pins in zip(saved, sides, strict=False)}
    )
    return int(not finding.is_exact)


def _resolved(index: Index, progress: Progress, flag: str, resolver: ends.Resolver) -> Resolution:
    progress.begin(f"resolving {flag}")
    try:
        found = resolver(index)
    except NoSolution as error:
        progress.end("failed")
        raise Refused(f"{flag} does not resolve: {error}") from None
    progress.end(f"{len(found)} packages")
    return found


def _answer(clause: str, finding: Finding, index: Index) -> Iterator[str]:
    before, after, (name, *others) = finding.before, finding.after, finding.names
    verb = "fixed" if finding.is_fix else "broke"
    if not finding.repeats:
        yield f"No release is named: {clause} gave two verdicts on the same packages."
        return
    if others:
        yield f"No single release is named. What {verb} {clause} is among these changes:"
        for one in finding.names:
            yield f"  {one}: {before.get(one, 'absent')} -> {after.get(one, 'absent')}"
        yield f"The steps between them {_SKIPPED}."
    elif finding.undecided:
        yield f"No single release is named. One of these releases of {name} {verb} {clause}:"
        yield f"  {', '.join([*finding.undecided, after[name]])}"
        yield f"The steps between {before[name]} and {after[name]} {_SKIPPED}."
    elif name not in before or name not in after:
        change = f"Adding {name} {after[name]}" if name in after else f"Removing {name}"
        yield f"{change} {verb} {clause}."
    elif Version(after[name]) < Version(before[name]):
        yield f"Going back from {name} {before[name]} to {after[name]} {verb} {clause}."
    else:
        uploaded = index.resolve([f"{name}=={after[name]}"], alone=True)[name].uploaded
        yield f"{name} {after[name]} {verb} {clause}."
        yield f"It was uploaded at {stamp(uploaded)}. The release before it is {before[name]}."
    yield "What failed:" if finding.is_fix else "What fails:"
    for test, way in finding.failure.ways.items():
        yield f"  {test}\n    {way}"
    if not finding.fails_as_the_bad_end:
        yield "On --bad it fails in another way, so something else changed too."
    if finding.failing_anyway:
        yield "These tests of the clause fail on --good too, and were not followed:"
        yield from (f"  {test}" for test in finding.failing_anyway)
