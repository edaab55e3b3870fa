"""Whether a text contains a term, by the rules of its language. Nothing is folded here."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache

from thalovant_skillkit._runtime.languages import DEFAULT_LANG, standardize
from thalovant_skillkit.text import WORD_CHAR

__all__ = [
    "DEFAULT_LANG",
    "available_langs",
    "contains_term",
    "first_match",
    "is_wordless",
    "matches_any",
    "matching_rules",
    "term_pattern",
]

# (words are separated, letters that an inflection may add)
_RULES = {
    "en-US": (True, 3),
    "fr-FR": (True, 3),
    "ja-JP": (False, 0),
    "ko-KR": (False, 0),
    "th-TH": (False, 0),
    "zh-CN": (False, 0),
}
_RULES_BY_LANGUAGE = {tag.split("-")[0]: rules for tag, rules in _RULES.items()}

_WORD_START = re.compile(f"(?<!{WORD_CHAR})")


def available_langs() -> tuple[str, ...]:
    """The languages with rules of their own. Every other language follows `en-US`."""
    return tuple(_RULES)


def matching_rules(lang: str | None) -> tuple[bool, int]:
    """Whether `lang` separates its words, and how many letters an inflection may add."""
    return _RULES_BY_LANGUAGE.get(standardize(lang).split("-")[0], _RULES[DEFAULT_LANG])


def is_wordless(lang: str | None) -> bool:
    """Whether a term may stand anywhere in the text, because words are not set apart."""
    return not matching_rules(lang)[0]


@lru_cache(maxsize=8)
def _word_ending(inflection_max: int) -> re.Pattern[str]:
    return re.compile(f"{WORD_CHAR}{{0,{inflection_max}}}(?!{WORD_CHAR})")


@lru_cache(maxsize=512)
def term_pattern(term: str, inflection_max: int = 3) -> re.Pattern[str]:
    """A pattern for a word that starts with `term` and ends within `inflection_max` letters."""
    return re.compile(_WORD_START.pattern + re.escape(term) + _word_ending(inflection_max).pattern)


class _TermIndex:
    """Terms looked up by slices of the text, so a search costs the same however many there are."""

    def __init__(self, terms: Iterable[str], lang: str | None) -> None:
        self._ranks = {term: rank for rank, term in enumerate(dict.fromkeys(filter(None, terms)))}
        self._lengths = sorted({len(term) for term in self._ranks}, reverse=True)
        self._separated, inflection_max = matching_rules(lang)
        self._ending = _word_ending(inflection_max)

    def longest_in(self, text: str) -> str:
        """The longest term in `text` (the earliest listed among equals), or `""`."""
        starts: Iterable[int] = range(len(text))
        if self._separated:
            starts = [match.start() for match in _WORD_START.finditer(text)]
        for length in self._lengths:
            found = [
                piece
                for start in starts
                if (piece := text[start : start + length]) in self._ranks
                and len(piece) == length
                and (not self._separated or self._ending.match(text, start + length))
            ]
            if found:
                return min(found, key=self._ranks.__getitem__)
        return ""


def first_match(text: str, terms: Iterable[str], lang: str = DEFAULT_LANG) -> str:
    """The longest of `terms` that `text` contains, or `""`."""
    if not text:
        return ""
    listed = [terms] if isinstance(terms, str) else terms or ()
    return _TermIndex((term for term in listed if term and term in text), lang).longest_in(text)


def contains_term(text: str, term: str, lang: str = DEFAULT_LANG) -> bool:
    """Whether `text` contains `term`: in English `log` is in "logs" but not in "technology"."""
    return bool(first_match(text, (term,), lang))


def matches_any(text: str, terms: Iterable[str], lang: str = DEFAULT_LANG) -> bool:
    """Whether `text` contains one of `terms`."""
    return bool(first_match(text, terms, lang))
