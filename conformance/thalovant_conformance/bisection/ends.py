"""From what `--good` and `--bad` say to the exact packages of a stack."""

from __future__ import annotations

import contextlib
import re
import time
from collections.abc import Callable, Sequence
from datetime import date, datetime, timezone
from functools import cache
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.version import Version

from thalovant_skillkit._trial import kit, stacks

from ..refusal import Refused, unknown
from ..report import files
from .index import Index, NoSolution, Resolution, newest

_FORMS = "a known stack, a release such as ovos-core==3.2.2a1, a date, or a file"
# The runner uses neither, and the first would hold ovos-spec-tools above its date.
_NOT_NEEDED = ("thalovant-languages", "uv")

Resolver = Callable[[Index], Resolution]


def parse(text: str) -> Resolver:
    """Bad input is refused here, before anything is fetched."""
    known = [name for name in stacks.names() if name != stacks.CURRENT]
    if text in known:
        return lambda index: index.resolve([_included(stacks.lock(text))], alone=True)
    path = Path(text).expanduser()
    if path.is_file():
        if path.suffix.lower() != ".json":
            return lambda index: _as_released(index, [_included(path)], ())
        packages = files.read_report(path).packages
        pins = [f"{name}=={version}" for name, version in packages.items() if name != kit.NAME]
        return lambda index: index.resolve(pins, alone=True)
    if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        try:
            day = datetime.combine(date.fromisoformat(text), datetime.max.time(), timezone.utc)
        except ValueError as error:
            raise Refused(f"{text!r} is no date: {error}") from None
        return lambda index: _as_of(index, ["ovos-core"], _components(), int(day.timestamp()))
    with contextlib.suppress(InvalidRequirement):
        # A bare word is likelier a mistyped stack than a package to install.
        if Requirement(text).specifier:
            return lambda index: _as_released(index, [text], _components())
    if path.suffix in (".txt", ".in", ".json") or "/" in text:
        raise Refused(f"{text}: no such file")
    raise Refused(f"{unknown('stack', text, known)}. A stack is {_FORMS}")


def is_upstream(name: str) -> bool:
    return name.startswith(("ovos", "hivemind")) or name in _components()


def has_prerelease(stack: Resolution) -> bool:
    return any(Version(one.version).is_prerelease for n, one in stack.items() if is_upstream(n))


@cache
def _components() -> tuple[str, ...]:
    """What the fullest stack asks for by name. ovos-core is first, so that the rest yield to it."""
    text = stacks.lock("alpha").with_suffix(".in").read_text("utf-8")
    names = re.findall(r"^([\w-]+)==", text, re.MULTILINE)
    return tuple(sorted(names, key=lambda name: name != "ovos-core"))


def _included(path: Path) -> str:
    return f"-r {path.resolve().as_uri()}"


def _as_released(index: Index, wanted: Sequence[str], optional: Sequence[str]) -> Resolution:
    named = index.resolve(wanted, alone=True)
    if not named:
        raise NoSolution("it names no release")
    return _as_of(index, wanted, optional, newest(named), has_prerelease(named))


def _as_of(
    index: Index,
    wanted: Sequence[str],
    optional: Sequence[str],
    moment: int,
    takes_prereleases: bool = True,
) -> Resolution:
    """`wanted`, what the runner needs, and those of `optional` that fit, all as they were then."""
    needs = [
        one.name if is_upstream(one.name) else str(one)
        for one in map(Requirement, kit.requirements(["conformance"]))
        if one.name not in _NOT_NEEDED
    ]
    prereleases = _components() * takes_prereleases
    unborn: set[str] = set()
    for group in (needs, optional):
        with contextlib.suppress(NoSolution):
            earliest = index.earliest(group, _components())
            unborn |= {name for name, release in earliest.items() if release.uploaded > moment}
    # What the runner needs and did not exist yet is today's.
    later = dict.fromkeys(unborn & {Requirement(need).name for need in needs}, int(time.time()))

    @cache
    def resolve(more: tuple[str, ...]) -> Resolution:
        everything = [*wanted, *needs, *more]
        return index.resolve(everything, at=moment, later=later, prereleases=prereleases)

    born = tuple(name for name in optional if name not in unborn)
    with contextlib.suppress(NoSolution):
        return resolve(born)
    resolve(())
    return resolve(_fitting(resolve, (), born))


def _fitting(
    resolve: Callable[[tuple[str, ...]], Resolution], taken: tuple[str, ...], more: tuple[str, ...]
) -> tuple[str, ...]:
    """`taken`, and the parts of `more` that resolve with it. The whole of `more` does not."""
    half = len(more) // 2
    for part in (more[:half], more[half:]) if half else ():
        try:
            resolve(taken + part)
            taken += part
        except NoSolution:
            taken = _fitting(resolve, taken, part)
    return taken
