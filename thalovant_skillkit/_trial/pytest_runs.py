"""Runs pytest in a stack's environment, and reads what `pytest_thalovant._relay` tells of it."""

from __future__ import annotations

import json
import os
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from thalovant_skillkit._tools.output import count
from thalovant_skillkit._tools.sources import text_or_empty
from thalovant_skillkit._trial import processes
from thalovant_skillkit._trial.environments import Environment
from thalovant_skillkit._trial.processes import Ended, Progress
from thalovant_skillkit._trial.results import STEPS, Row, Step, card, merged

_RELAY = "pytest_thalovant._relay"
_UNFINISHED = "did not finish"
_PASSED, _FAILED, _NO_TESTS = 0, 1, 5
#: What a project set for its own tests may need their requirements, or show its checkout.
WITHOUT_THE_PROJECTS_SETUP = (
    "--noconftest",
    *(f"--override-ini={name}=" for name in ("addopts", "pythonpath", "required_plugins")),
    *("--override-ini=filterwarnings=", "--override-ini=timeout=0"),
)


def run(
    environment: Environment,
    project: Path,
    distribution: str,
    arguments: Sequence[str],
    progress: Progress,
    *,
    isolated: bool,
) -> Step:
    """`isolated` keeps the project's folder off the import path."""
    folder = Path(tempfile.mkdtemp(dir=project.parents[1]))
    command = [
        *(str(environment.python), *["-I"] * isolated, "-m", "pytest", "-p", _RELAY),
        *(f"--ovos-relay={folder}", f"--ovos-installed={distribution}", f"--rootdir={project}"),
        *(f"--ovos-report={folder / 'page.html'}", f"--basetemp={folder / 'tmp'}"),
        # It holds the trained models.
        f"--override-ini=cache_dir={environment.folder / 'pytest-cache'}",
        *arguments,
    ]

    def tick() -> None:
        progress.tick(text_or_empty(folder / "progress").partition("\n")[0])

    path = f"{environment.python.parent}{os.pathsep}{os.environ.get('PATH', os.defpath)}"
    ended = processes.run(command, project, tick, {"PATH": path})
    try:
        told = json.loads((folder / "results.json").read_text("utf-8"))
    except (OSError, ValueError):
        told = None
    return _step(ended, told)


def _step(ended: Ended, told: dict[str, Any] | None) -> Step:
    if told is None:
        return Step(_UNFINISHED, True, [_unexplained(ended)])
    cards, outcomes = told["cards"], Counter(told["outcomes"])
    kinds = Counter(one["kind"] for one in cards)
    if ended.status == _NO_TESTS and not cards:
        return Step("none")
    step = Step("", ended.status != _PASSED, cards, told["remarks"], told["outcomes"])
    explained = kinds["failure"] or kinds["fault"]
    if step.failed and not explained:
        cards.append(_unexplained(ended))
        step.result = "failed" if ended.status == _FAILED else _UNFINISHED
    elif "reached" in told:
        faults, (reached, topics) = kinds["fault"] + kinds["failure"], told["reached"]
        words = [count(faults, "fault")] if faults else ["no fault"] * bool(reached)
        words += [count(kinds["note"], "note")] * bool(kinds["note"])
        left = [f"{count(told['unfinished'], 'language')} unfinished"] * bool(told["unfinished"])
        step.result = ", ".join([*words, f"{reached}/{topics} reached", *left])
        step.hangs, step.reached_nothing = told["hangs"], not reached
    else:
        order = ("failed", "passed", "xfailed", "skipped")
        step.result = ", ".join(f"{outcomes[name]} {name}" for name in order if outcomes[name])
    return step


def _unexplained(ended: Ended) -> dict[str, Any]:
    how = f"signal {-ended.status}" if ended.status < 0 else f"status {ended.status}"
    return card("fault", f"pytest ended with {how}", ended.output)


def page(environment: Environment, name: str, rows: Sequence[Row], scratch: Path) -> str:
    """One page for every stack and step."""
    cards = []
    for step in STEPS:
        for one, stacks in merged(rows, step):
            where = f"on {', '.join(stacks)}" * (len(rows) > 1)
            cards.append({**one, "cause": " · ".join(filter(None, (one["cause"], where)))})
    steps = [pair for row in rows for pair in row.steps.items()]
    told = {
        "name": name,
        # A language that was explored is no test: its faults have their cards.
        "outcomes": [one for kind, step in steps if kind != "explore" for one in step.outcomes],
        "complete": all(step.result != _UNFINISHED for _, step in steps),
        "failed": any(row.failed for row in rows),
        "cards": cards,
    }
    given, made = scratch / "page.json", scratch / "page.html"
    given.write_text(json.dumps(told), "utf-8")
    command = [str(environment.python), "-I", "-m", _RELAY, str(given), str(made)]
    ended = processes.run(command, scratch, lambda: None)
    if ended.status:
        raise OSError(f"the page could not be made:\n{ended.output}")
    return made.read_text("utf-8")
