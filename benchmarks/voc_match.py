"""`voc_match` on 10,000 terms, against one precompiled regular expression for each term."""

import random
import re
import string
import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path

from thalovant_skillkit import SkillResources, fold

TERMS = 10_000
TARGET = 10


def made_up_terms() -> list[str]:
    rng = random.Random(1)
    terms: set[str] = set()
    while len(terms) < TERMS:
        sizes = [rng.randint(5, 10) for _ in range(rng.randint(1, 3))]
        terms.add(" ".join("".join(rng.choices(string.ascii_lowercase, k=n)) for n in sizes))
    return sorted(terms)


def main() -> int:
    terms = made_up_terms()
    patterns = [re.compile(rf"(?<!\w){re.escape(term)}\w{{0,3}}(?!\w)") for term in terms]

    def by_patterns(utterance: str) -> bool:
        text = fold(utterance)
        return any(pattern.search(text) for pattern in patterns)

    utterances = {
        "no term": "Could you tell me what the weather will be like tomorrow evening",
        "a term halfway down the file": f"Please play some {terms[TERMS // 2]} in the kitchen",
    }
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "en-US").mkdir()
        Path(folder, "en-US", "many.voc").write_text("\n".join(terms), encoding="utf-8")
        by_index = partial(SkillResources(folder).voc_match, "many")
        for label, utterance in utterances.items():
            if by_index(utterance) != by_patterns(utterance):
                sys.exit(f"the two disagree on {utterance!r}")
            slow, fast = (
                min(timeit.repeat(partial(match, utterance), number=5, repeat=9)) / 5
                for match in (by_patterns, by_index)
            )
            ratios.append(slow / fast)
            print(f"{label}: {slow / fast:.0f}x ({fast * 1e6:.0f} µs against {slow * 1e6:.0f} µs)")
    return 0 if min(ratios) >= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
