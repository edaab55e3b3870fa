"""Folding: the forms in which what was heard is compared with what was written."""

from __future__ import annotations

import re
import unicodedata

__all__ = [
    "KEPT_MARKS",
    "WORD_CHAR",
    "fold",
    "fold_spaces",
    "fold_tight",
    "fold_words",
    "strip_accents",
]

# In these scripts a mark is a vowel, a tone or a voicing: without it the word is another word.
_SPELLING_BLOCKS = (
    (0x0900, 0x0DFF),  # Devanagari to Sinhala
    (0x0E00, 0x109F),  # Thai, Lao, Tibetan, Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x1A20, 0x1AAF),  # Tai Tham
    (0x1B00, 0x1BFF),  # Balinese, Sundanese, Batak
    (0x3099, 0x309A),  # kana voicing
    (0xA980, 0xA9FF),  # Javanese, Myanmar Extended-B
    (0xAA60, 0xAA7F),  # Myanmar Extended-A
)


def _is_mark(char: str) -> bool:
    return unicodedata.category(char).startswith("M")


# A nukta is left out because writers and recognisers use it inconsistently.
KEPT_MARKS = frozenset(
    char
    for first, last in _SPELLING_BLOCKS
    for char in map(chr, range(first, last + 1))
    if _is_mark(char) and "NUKTA" not in unicodedata.name(char)
)

_WORD_CHARS = r"\w" + "".join(sorted(KEPT_MARKS))
WORD_CHAR = f"[{_WORD_CHARS}]"

_NOT_WORD = re.compile(f"[^{_WORD_CHARS}]+")
_NOT_ASCII_ALNUM = re.compile("[^a-z0-9]+")
_SEPARATORS = str.maketrans(
    {**dict.fromkeys("-\u2010\u2011\u2012\u2013\u2014\u2015\u2212", " "), "\u2019": "'"}
)


def strip_accents(text: str | None) -> str:
    """Decompose (NFKD) and drop every combining mark that is not in `KEPT_MARKS`."""
    decomposed = unicodedata.normalize("NFKD", text or "")
    if decomposed.isascii():
        return decomposed
    return "".join(char for char in decomposed if char in KEPT_MARKS or not _is_mark(char))


def fold(text: str | None) -> str:
    """Drop case and accents; keep spacing and punctuation."""
    # Decomposed first, because decomposing can itself yield capitals ("℃" is "°C").
    return strip_accents(unicodedata.normalize("NFKD", text or "").casefold())


def fold_spaces(text: str | None) -> str:
    """`fold`, with dashes as spaces, one kind of apostrophe and single spacing."""
    return " ".join(fold(text).translate(_SEPARATORS).split())


def fold_words(text: str | None) -> str:
    """`fold`, reduced to words with one space between them."""
    return _NOT_WORD.sub(" ", fold(text)).strip()


def fold_tight(text: str | None) -> str:
    """`fold`, reduced to a-z and 0-9. Text in any other script becomes empty."""
    return _NOT_ASCII_ALNUM.sub("", fold(text))
