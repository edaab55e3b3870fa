"""Splitting a selection of tests among machines, each of which works out the same split."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Iterable

MOST_SHARDS = 256


def files_of(tests: Iterable[str], index: int, count: int) -> set[str]:
    """The files of shard `index`, counted from 1. A file stays whole, as its tests share boots."""
    sizes = Counter(test.partition("::")[0] for test in tests)
    loads = [0] * min(count, len(sizes))
    mine = set()
    for file in sorted(sizes, key=lambda file: (-sizes[file], file)):
        lightest = loads.index(min(loads))
        loads[lightest] += sizes[file]
        if lightest + 1 == index:
            mine.add(file)
    return mine


def digest(tests: Iterable[str]) -> str:
    """Identifies the selection that is split; empty if it has no test."""
    text = "\n".join(sorted(tests))
    return hashlib.sha256(text.encode()).hexdigest()[:16] if text else ""
