"""The tests that reach a mutant, the likeliest and cheapest killers first."""

from __future__ import annotations

import collections
import itertools
import re
from collections.abc import Collection, Iterable, Mapping, Sequence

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
        ]
    )
    return list({test.result.id: test for test in ranked + _spread(others, mutant)}.values())


def _mentions(name: str, text: str) -> int:
    numbered = enumerate(text.split("\n"), 1)
    return mask(n for n, line in numbered if name in line and name in re.findall(r"\w+", line))


def _by_words(tests: Sequence[MappedTest], code: str) -> list[MappedTest]:
    """Those that share a word with `code`, the rarest words first."""
    score: collections.Counter[int] = collections.Counter()
    for word in sorted(set(re.findall(r"\w{4,}", code))):
        having = [number for number, test in enumerate(tests) if word in test.words]
        score.update(dict.fromkeys(having, len(tests) // (len(having) or 1)))
    return _in_turns(_by_file(tests[number] for number, _ in score.most_common()))


def _spread(tests: Sequence[MappedTest], mutant: Mutant) -> list[MappedTest]:
    """One for each path through the function, from one file after another."""
    paths, body = collections.defaultdict(list), mask(mutant.body)
    for test in tests:
        paths[test.lines.get(mutant.file, 0) & body].append(test)
    return _in_turns([_in_turns(_by_file(group)) for group in paths.values()])


def _by_file(tests: Iterable[MappedTest]) -> list[list[MappedTest]]:
    files = collections.defaultdict(list)
    for test in tests:
        files[test.result.id.partition("::")[0]].append(test)
    return list(files.values())


def _in_turns(groups: Sequence[Sequence[MappedTest]]) -> list[MappedTest]:
    return [test for turn in itertools.zip_longest(*groups) for test in turn if test]
