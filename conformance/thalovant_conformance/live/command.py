"""The runner's side of `run --bus`: its options, and the ledger of a stack with no versions."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from .. import probes
from ..drivers.components import engines
from ..judging.ledger import Choice, Ledgers, Stack
from ..refusal import Refused
from ..running.runner import Job, Run
from . import address

#: What the tests' skills are made of. In older releases they speak no topic of the specs.
_LIBRARIES = ("websocket-client", "ovos-workshop", "ovos-spec-tools", "session:active_handlers")


def check_usage(options: argparse.Namespace) -> None:
    address.check(options.bus)
    if options.n != 1:
        raise Refused("--bus runs one test at a time, since all of them share the stack: drop -n")
    for option in ("no_topic_mirror", "engine_settings"):
        if getattr(options, option):
            flag = f"--{option.replace('_', '-')}"
            raise Refused(f"{flag} would reconfigure the stack, which --bus never does")
    if options.component:
        raise Refused("--component goes by what is installed here; with --bus, use --spec")
    if options.gate and not (options.stack or options.gaps):
        raise Refused("--gate needs a ledger, and a bus shows no versions: add --stack or --gaps")
    judged = [row.plugin_id for row in engines.TABLE if not row.is_classifier]
    if options.engine not in (None, *judged):
        raise Refused(f"--engine: the engines that --bus can judge are {', '.join(judged)}")


def choose_ledger(ledgers: Ledgers, files: Sequence[Path], name: str | None) -> Choice:
    """Only the user can say which stack is behind a bus."""
    if name is not None or files:
        choice = ledgers.choose({}, files, name)
        hint = "A bus shows no versions, so the ledger is taken on your word."
        return replace(choice, stack=replace(choice.stack, requires=()), hint=hint)
    hint = (
        "A bus shows no versions, so each gap is a `fail`. To excuse the known ones, add "
        f"--stack NAME ({', '.join(ledgers.paths)}) or --gaps FILE."
    )
    return Choice(Stack("unknown"), (), (), hint)


def run_live(job: Job, run_job: Callable[[Job], Run]) -> Run:
    if not all(map(probes.holds, _LIBRARIES)):
        raise Refused(
            "--bus plays its test skills with a recent ovos-workshop: install this package's "
            "`live` extra, with --pre, in an environment of its own"
        )
    from . import visit

    return visit.run(job, run_job)
