"""A live run from end to end: reach the stack, see what it has, test it, and tidy up."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path

from ..refusal import Refused
from ..report import terminal
from ..running import loopback
from ..running.runner import Job, Run, interruption
from . import SETTING, address
from .address import Address
from .journal import Journal
from .link import GoneError, Link
from .stack import Stack
from .survey import MANIFEST, Survey, Surveyor, find_core

_NOTICE = """\
This run will register test skills on the stack at {url}, speak there, and say "stop".
It removes them afterwards, after Ctrl-C too. It installs, reconfigures and shuts down nothing.
Leave the device alone meanwhile."""


def run(job: Job, run_job: Callable[[Job], Run]) -> Run:
    terminal.show(_NOTICE.format(url=job.bus))
    with tempfile.TemporaryDirectory(prefix="tc-live-") as folder:
        journal = Journal(Path(folder, "journal"))
        place, survey = _find(job.bus, journal)
        try:
            _look(place, journal, survey)
            terminal.show(_account_of(survey))
            setting = {"address": asdict(place), "survey": asdict(survey), "journal": journal.path}
            env = {
                SETTING: json.dumps(setting, default=str),
                loopback.PEER_SETTING: f"{place.ip} {place.port}",
            }
            plugins = [*job.plugins, f"{__package__}.plugin"]
            done = run_job(replace(job, plugins=plugins, env={**job.env, **env}))
        except BaseException:
            if trouble := _tidy(place, journal, survey):
                terminal.show(f"problem: {trouble}")
            raise
        done.problems += filter(None, [_tidy(place, journal, survey)])
    return done


def _find(url: str, journal: Journal) -> tuple[Address, Survey]:
    for place in address.candidates(url):
        try:
            with closing(Link(place, journal)) as link:
                return place, find_core(link)
        except GoneError as error:
            trouble = str(error)
    raise Refused(trouble)


def _look(place: Address, journal: Journal, survey: Survey) -> None:
    try:
        with interruption() as interrupt, closing(Link(place, journal)) as link:
            stack = Stack(link, survey.roll_call)
            Surveyor(stack, survey, interrupt).look()
            stack.tidy()
    except GoneError as error:
        raise Refused(str(error)) from None
    if interrupt.is_set():
        raise KeyboardInterrupt


def _tidy(place: Address, journal: Journal, survey: Survey) -> str:
    """What a test process that was interrupted or killed left behind. Gives the trouble, if any."""
    if not (pending := journal.pending()):
        return ""
    try:
        with interruption(), closing(Link(place, journal)) as link:
            Stack(link, survey.roll_call).tidy()
    except GoneError:
        skills = sorted({str(f.data["skill_id"]) for f in pending if "skill_id" in f.data})
        return (
            f"the stack could not be tidied. It may still hold {', '.join(skills) or 'no skill'}, "
            "and a test's default session: restart the core"
        )
    return ""


def _account_of(survey: Survey) -> str:
    parts = ["a core", *survey.parts, *survey.dialects]
    names = (part.removeprefix("ovos-").removesuffix("-pipeline-plugin") for part in parts)
    lines = [f"Found: {', '.join(names)}."]
    if survey.residents:
        lines.append(f"Its own skills ({len(survey.residents)}) are kept out of the tests.")
    elif MANIFEST not in survey.parts:
        lines.append("It lists no skills. If it has some, a test's utterance may reach them.")
    if survey.default_session is None:
        lines.append("Its default session could not be put back, so no test will speak on it.")
    return "\n".join(lines)
