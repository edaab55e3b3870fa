"""Which known stack an install is most like, when it is none of them."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping

from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version


def votes(
    packages: Mapping[str, str], pins: Mapping[str, Mapping[str, SpecifierSet]]
) -> Counter[str]:
    """By stack, how many installed packages have no nearer pin in any other.

    A count of differences would not do: once every package has moved on, it favours the stack
    that pins the fewest.
    """
    count: Counter[str] = Counter()
    for package, version in packages.items():
        distances = {
            stack: _distance(version, wanted[package])
            for stack, wanted in pins.items()
            if package in wanted
        }
        least = min(distances.values(), default=math.inf)
        count.update(stack for stack, far in distances.items() if far == least < math.inf)
    return count


def _distance(version: str, wanted: SpecifierSet) -> float:
    try:
        if wanted.contains(Version(version), prereleases=True):
            return 0
        bounds = (_position(bound.version.removesuffix(".*")) for bound in wanted)
        return 1 + min(abs(_position(version) - bound) for bound in bounds)
    except InvalidVersion:
        return math.inf


def _position(version: str) -> int:
    parsed = Version(version)
    return (parsed.major * 1000 + parsed.minor) * 1000 + parsed.micro
