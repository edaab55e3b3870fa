"""Hides the warnings that OVOS causes itself, about which a skill's author can do nothing.

Names cannot tell whose a warning is: skills are called `ovos_*` too, and much of OVOS is not. The
stack can. From the line that is blamed outwards, the first frame of OVOS or of the user decides.
"""

from __future__ import annotations

import functools
import itertools
import logging
import os
import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from types import FrameType

#: Installed packages that tests have had under test.
packages_under_test: set[str] = set()
_OURS = ("pytest_thalovant", "thalovant_skillkit", "thalovant_conformance")
_INSTALLED = re.compile(r"[/\\](site|dist)-packages[/\\]|^<")
# It wraps deprecated functions, so some of their warnings blame it and not its caller.
_OVOS_LOG = "ovos_utils.log"
# A skill's `async def` handler is never awaited, and it is OVOS's line that drops it.
_EXCEPT_UNAWAITED = re.compile("(?!coroutine )")
_hiding = True


class _CausedByOvos:
    """Stands where a warning filter has its pattern of module names."""

    #: Libraries that copy the filters to other processes read this. It matches nothing.
    pattern = "(?!)"

    def match(self, module: str) -> bool:
        stack = list(_outwards(sys._getframe().f_back))
        blamed = list(itertools.dropwhile(lambda frame: _module_of(frame) != module, stack))
        # The compiler blames a file that is not running yet.
        if not blamed and os.path.isabs(module) and not _INSTALLED.search(module):
            return False
        return _leads_to_ovos(blamed or stack)


_FILTER = ("ignore", _EXCEPT_UNAWAITED, Warning, _CausedByOvos(), 0)


def hide() -> None:
    """Put the filter first, as is needed each time that pytest has put the user's there."""
    filters: list = warnings.filters  # type: ignore[assignment]
    filters[:] = [_FILTER] * _hiding + [other for other in filters if other is not _FILTER]
    logging.getLogger("OVOS.deprecation").addFilter(is_worth_logging)


def set_hiding(hiding: bool) -> None:
    global _hiding
    _hiding = hiding


def is_worth_logging(record: logging.LogRecord) -> bool:
    """False for the line that OVOS logs when it calls something deprecated itself."""
    if not (_hiding and str(record.msg).startswith("Deprecation version=")):
        return True
    stack = _outwards(sys._getframe())
    callers = itertools.dropwhile(lambda frame: frame.f_code.co_name != "log_deprecation", stack)
    # Past `log_deprecation`, and the deprecated function or its wrapper.
    return not _leads_to_ovos(itertools.islice(callers, 2, None))


def _leads_to_ovos(frames: Iterable[FrameType]) -> bool:
    passed = set()
    for frame in frames:
        module = _module_of(frame)
        package = module.partition(".")[0]
        if module == _OVOS_LOG:
            continue
        if package not in _OURS and not _is_installed(package, frame):
            return False
        passed.add(package)
        if package in _OURS or package.startswith("ovos"):
            return passed.isdisjoint(packages_under_test) and passed.isdisjoint(_skill_packages())
    return False


def _is_installed(package: str, frame: FrameType) -> bool:
    # `test` is a module of Python's, but here it is the user's folder.
    standard = package in sys.stdlib_module_names and package != "test"
    return standard or bool(_INSTALLED.search(frame.f_code.co_filename))


@functools.cache
def _skill_packages() -> frozenset[str]:
    import importlib.metadata

    points = importlib.metadata.entry_points()
    skills = (*points.select(group="opm.skill"), *points.select(group="ovos.plugin.skill"))
    return frozenset(re.split("[.:]", point.value)[0] for point in skills)


def _outwards(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back


def _module_of(frame: FrameType) -> str:
    return frame.f_globals.get("__name__") or ""
