"""Running a user's own suites after the packaged ones, as one run."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from .. import ROOT
from ..judging.verdict import Result
from ..refusal import Refused
from . import shards, suite_files
from .runner import FIXTURES, Job, Run, run_suites


def check(root: Path, added: Sequence[Path]) -> None:
    """Reports and ledgers know a test by its path from `suites/`, so no name may repeat."""
    taken = set(suite_files.names(root))
    for folder in added:
        names = suite_files.names(folder)
        if not names:
            raise Refused(f"--add-suites: there is no test_*.py under {folder / 'suites'}")
        for name in sorted(taken.intersection(names)):
            raise Refused(f"{folder / 'suites' / name}: another suite has that name; rename it")
        taken.update(names)


def run_with(
    job: Job, added: Sequence[Path], on_result: Callable[[Result, Run], None] | None
) -> Run:
    if not added:
        return run_suites(job, on_result)
    targets: dict[Path, list[str]] = {root: [] for root in (job.root, *added)}
    for target in job.targets:
        targets[next((root for root in added if _holds(root, target)), job.root)].append(target)
    whole = Run(complete=True)
    splits: list[str] = []
    for root, own in targets.items():
        if not whole.complete or (job.targets and not own):
            whole.results |= suite_files.stand_ins((), root, job.catalogue)
            continue
        plugins = [FIXTURES] if job.root == ROOT and root != ROOT else []
        part = replace(job, root=root, targets=own, plugins=[*plugins, *job.plugins])
        run = run_suites(part, on_result)
        whole.results |= run.results
        whole.selected += run.selected
        whole.problems = list(dict.fromkeys(whole.problems + run.problems))
        whole.seconds = round(whole.seconds + run.seconds, 1)
        whole.complete, whole.interrupted = run.complete, run.interrupted
        splits += filter(None, [run.selection])
    whole.selection = shards.digest(splits)
    return whole


def _holds(root: Path, target: str) -> bool:
    try:
        suite_files.locate(target, (root / "suites").resolve())
    except Refused:
        return False
    return True
