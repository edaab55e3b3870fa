"""Refuses bad arguments before any work, then runs the trial and shows it."""

from __future__ import annotations

import argparse
import os
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement

from thalovant_skillkit._tools import atomic
from thalovant_skillkit._tools.discovery import Checkout
from thalovant_skillkit._tools.locale_tree import folder_names, is_tag, primary
from thalovant_skillkit._trial import results, stacks, target
from thalovant_skillkit._trial.environments import Uv, uv_program
from thalovant_skillkit._trial.processes import Progress, ending_as_on_ctrl_c
from thalovant_skillkit._trial.trial import Choices, Trial


@dataclass(frozen=True)
class Request:
    subject: Path | Requirement
    stacks: list[str]
    choices: Choices
    uv: str
    report: Path | None
    everything: bool


def request_from(options: argparse.Namespace) -> Request:
    """ValueError says what is wrong."""
    if os.name != "posix":
        raise ValueError("this command needs POSIX process groups: on Windows, use WSL")
    subject = target.parse(options.target)
    chosen = list(dict.fromkeys(_words(options.stacks)))
    for name in (name for name in chosen if name not in stacks.names()):
        raise ValueError(f"there is no stack {name!r}: choose among {', '.join(stacks.names())}")
    if stacks.CURRENT in chosen and not stacks.running_core():
        raise ValueError("this environment has no ovos-core: choose another --stack")
    for text in options.extra:
        try:
            Requirement(text)
        except InvalidRequirement:
            raise ValueError(f"--with {text!r} is not a requirement") from None
    langs = _words(options.langs)
    _require_languages(subject, langs)
    if report := options.report and options.report.expanduser():
        if report.suffix.lower() not in (".html", ".htm"):
            raise ValueError(f"--report needs a file whose name ends in .html, not {str(report)!r}")
        try:
            atomic.check_writable(report)
        except atomic.WriteError as error:
            raise ValueError(f"--report: {error}") from None
    if not (uv := uv_program()):
        raise ValueError("uv makes the environments, and is not installed: run `pip install uv`")
    choices = Choices(langs, options.seed, options.budget, options.extra, _words(options.pipeline))
    return Request(subject, chosen, choices, uv, report, options.all)


def _words(given: Iterable[str]) -> list[str]:
    return " ".join(given).replace(",", " ").split()


def _require_languages(subject: Path | Requirement, langs: Iterable[str]) -> None:
    skills = Checkout(subject).skills if isinstance(subject, Path) and langs else ()
    folders = (
        name for skill in skills if skill.locale_dir for name in folder_names(skill.locale_dir)
    )
    have = sorted(set(filter(is_tag, folders)))
    for lang in langs:
        if not is_tag(lang):
            raise ValueError(f"--lang {lang!r} is not a language tag, such as en-US or de")
        if have and primary(lang) not in map(primary, have):
            raise ValueError(f"--lang: the skill has no {lang!r}, only {', '.join(have)}")


def run(request: Request, show: Callable[[Iterable[str]], None]) -> bool:
    """Whether no fault was found."""
    progress = Progress()
    chosen = request.stacks or [stacks.CURRENT if stacks.running_core() else stacks.STAND_IN]
    if not request.stacks and chosen != [stacks.CURRENT]:
        progress.say(f"This environment has no ovos-core, so the stack is {stacks.STAND_IN}.")
    with (
        ending_as_on_ctrl_c(),
        tempfile.TemporaryDirectory(prefix="thalovant-test-", ignore_cleanup_errors=True) as folder,
    ):
        uv = Uv(request.uv, Path(folder).resolve(), progress)
        trial = Trial(request.subject, request.choices, uv)
        rows = trial.run(chosen)
        show(results.as_text(rows, everything=request.everything))
        if request.report and (page := trial.page(rows)):
            atomic.write_text(request.report, page)
            progress.say(f"The report is {request.report}")
        elif request.report:
            progress.say(f"{request.report} was not written, since no stack could be installed")
    return not any(row.failed for row in rows)
