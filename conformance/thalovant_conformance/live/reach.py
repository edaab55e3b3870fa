"""What a live run cannot judge. A test that meets it is skip-guarded, whatever it went on to do."""

from __future__ import annotations

from typing import Any, NoReturn

from .. import probes
from ..judging.verdict import ANSWER, WAY_IN

#: What the running test needed and did not get. Other threads would swallow a skip.
unmet: list[tuple[str, str]] = []


def note(what: str) -> None:
    unmet.append((WAY_IN, f"needs a way into the process: {what}"))


def beyond(what: str) -> NoReturn:
    __tracebackhide__ = True
    note(what)
    skip()


def lacks(reason: str) -> NoReturn:
    __tracebackhide__ = True
    unmet.append((ANSWER, reason))
    skip()


def give_up_if_unmet() -> None:
    __tracebackhide__ = True
    if unmet:
        skip()


def skip() -> NoReturn:
    __tracebackhide__ = True
    probes.guard(*unmet[0])


class Moment(float):
    """When a message came. It may be printed, but a socket makes it too rough to judge."""

    def _refuse(self, other: Any) -> NoReturn:
        beyond("it times messages exactly")

    __add__ = __radd__ = __sub__ = __rsub__ = _refuse
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = _refuse
    __hash__ = float.__hash__
