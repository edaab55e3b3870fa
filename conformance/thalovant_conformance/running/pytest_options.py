"""What the runner must know of the arguments that it passes on to pytest."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..refusal import Refused

_DEBUGGER = re.compile(r"--pdb|--trace")
_UNCAPTURED = re.compile(r"-[lqvx]*s[lqvx]*|--capture=no")
_LISTING = re.compile(r"--co|--collect-only")
_PARALLEL = re.compile(r"-n(\d*|auto|logical|=.*)|--(numprocesses|dist)(=.*)?")


def debugs(args: Sequence[str]) -> bool:
    return any(map(_DEBUGGER.fullmatch, args))


def only_lists(args: Sequence[str]) -> bool:
    return any(map(_LISTING.fullmatch, args))


def uses_terminal(args: Sequence[str]) -> bool:
    return debugs(args) or only_lists(args) or any(map(_UNCAPTURED.fullmatch, args))


def check(args: Sequence[str], workers: int) -> None:
    if any(map(_PARALLEL.fullmatch, args)):
        raise Refused("the runner starts its own processes: put -n before `--`, as in `run -n 2`")
    if workers > 1 and debugs(args):
        raise Refused("a debugger needs the terminal to itself: leave out -n")
