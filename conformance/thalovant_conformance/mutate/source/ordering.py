"""The tests that reach a mutant, the likeliest and cheapest killers first."""

from __future__ import annotations

import collections
import functools
import itertools
import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from ...judging import catalogue
from .mutants import Mutant
from .reach import MappedTest, mask


def reaching(
    mutant: Mutant, tests: Sequence[MappedTest], texts: Mapping[str, str], killers: Collection[str]
) -> list[MappedTest]:
    """`killers` are the tests that caught other mutants in the same function."""
    if mutant.body:
        wanted = {mutant.file: mask(mutant.lines if mutant.is_in_body else mutant.body)}
    else:
        wanted = {file: _mentions(mutant.name, text) for file, text in texts.items()}
    wanted = {file: lines for file, lines in wanted.items() if lines}
    by_cost = sorted(tests, key=lambda test: test.cost)
    found = [t for t in by_cost if any(t.lines.get(f, 0) & lines for f, lines in wanted.items())]
    # Any test may see a constant, through code that is not in the copy.
    others = [] if mutant.body else by_cost
    lines = texts[mutant.file].split("\n")[mutant.first_line - 1 : mutant.last_line]
    changed = texts[mutant.file][mutant.start : mutant.end]
    ranked = _in_turns(
        [
            [test for test in found if test.result.id in killers],
            _by_words(found + others, " ".join([mutant.name, changed])),
            _by_words(found + others, " ".join(lines)),
            _spread(found, mutant),
            _by_depth(found, mutant.file),
        ]
    )
    return list({test.result.id: test for test in ranked + _spread(others, mutant)}.values())


def _mentions(name: str, text: str) -> int:
    numbered = enumerate(text.split("\n"), 1)
    return mask(n for n, line in numbered if name in line and name in re.findall(r"\w+", line))


def _by_words(tests: Sequence[MappedTest], code: str) -> list[MappedTest]:
    """Those whose source or clauses share a word with `code`, the rarest words first."""
    score: dict[int, float] = collections.defaultdict(float)
    stems = [_stems_of_test(test.words, tuple(test.result.clauses)) for test in tests]
    for stem in sorted(_stems(code)):
        having = [number for number, own in enumerate(stems) if stem in own]
        for number in having:
            score[number] += math.log(len(tests) / len(having)) ** 2
    ranked = (tests[number] for number in sorted(score, key=lambda n: (-score[n], n)))
    return _in_turns(_grouped(ranked, "["))


def _stems(text: str) -> frozenset[str]:
    return frozenset(word[:5].lower() for word in re.findall(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}", text))


@functools.cache
def _stems_of_test(words: frozenset[str], clauses: tuple[str, ...]) -> frozenset[str]:
    return _stems(" ".join([*words, *(catalogue.load().clauses[name].says for name in clauses)]))


def _by_depth(tests: Sequence[MappedTest], file: str) -> list[MappedTest]:
    """From each test file in turn, those that run most of `file`."""
    ranked = sorted(tests, key=lambda test: -test.lines.get(file, 0).bit_count())
    return _in_turns(_grouped(ranked, "::"))


def _spread(tests: Sequence[MappedTest], mutant: Mutant) -> list[MappedTest]:
    """One for each path through the function, from one file after another."""
    paths, body = collections.defaultdict(list), mask(mutant.body)
    for test in tests:
        paths[test.lines.get(mutant.file, 0) & body].append(test)
    return _in_turns([_in_turns(_grouped(group, "::")) for group in paths.values()])


def _grouped(tests: Iterable[MappedTest], mark: str) -> list[list[MappedTest]]:
    """By what their ids have before `mark`."""
    groups = collections.defaultdict(list)
    for test in tests:
        groups[test.result.id.partition(mark)[0]].append(test)
    return list(groups.values())


def _in_turns(groups: Sequence[Sequence[MappedTest]]) -> list[MappedTest]:
    return [test for turn in itertools.zip_longest(*groups) for test in turn if test]
