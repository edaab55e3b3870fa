"""Reading SSML: recognising it, checking it, and finding its plain words."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from xml.parsers import expat

SSML_KEY = "utterance_ssml"
SUPPORTED_TAGS: dict[str, frozenset[str]] = {
    "speak": frozenset({"xml:lang"}),
    "break": frozenset({"strength", "time"}),
    "p": frozenset(),
    "s": frozenset(),
    "prosody": frozenset({"rate", "volume"}),
    "emphasis": frozenset({"level"}),
    "lang": frozenset({"xml:lang"}),
    "voice": frozenset({"xml:lang"}),
    "say-as": frozenset({"interpret-as"}),
    "sub": frozenset({"alias"}),
    "phoneme": frozenset({"alphabet", "ph"}),
}
SAY_AS = frozenset({"characters", "digits", "spell-out", "telephone"})
BREAK_STRENGTHS = frozenset({"none", "x-weak", "weak", "medium", "strong", "x-strong"})
RATES = frozenset({"default", "x-slow", "slow", "medium", "fast", "x-fast"})
VOLUMES = frozenset({"default", "silent", "x-soft", "soft", "medium", "loud", "x-loud"})
EMPHASIS_LEVELS = frozenset({"none", "reduced", "moderate", "strong"})
MAX_BREAK_MS = 10_000
_MAX_DEPTH = 64

_REQUIRED = {
    "lang": "xml:lang",
    "voice": "xml:lang",
    "say-as": "interpret-as",
    "sub": "alias",
    "phoneme": "ph",
}
# What W3C asks of a whole document. They say nothing to a voice, and are not sent.
_DOCUMENT_ATTRIBUTES = ("version", "xmlns", "xmlns:xsi", "xsi:schemaLocation")
TEXT_ONLY = ("say-as", "sub", "phoneme")
_NEVER_INSIDE = {"p": ("p", "s"), "s": ("s",)}
_PLACEHOLDER = re.compile(r"\{\s*[^\W\d][^{}]*\}")
_NUMBER = r"(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)"
_DURATION = re.compile(f"({_NUMBER})(ms|s)")
# attribute: its named values, the pattern of its other values, that pattern in words
_VALUES: dict[str, tuple[frozenset[str], str | None, str | None]] = {
    "strength": (BREAK_STRENGTHS, None, None),
    "level": (EMPHASIS_LEVELS, None, None),
    "interpret-as": (SAY_AS, None, None),
    "alphabet": (frozenset({"ipa"}), None, None),
    "rate": (RATES, f"[+-]?{_NUMBER}%", "a percentage"),
    "volume": (VOLUMES, f"[+-]?{_NUMBER}dB", "decibels, such as +6dB"),
    "xml:lang": (frozenset(), "[A-Za-z]{2,3}(-[A-Za-z0-9]{1,8})*", "a tag such as fr-FR"),
    "version": (frozenset({"1.0", "1.1"}), None, None),
    "xmlns": (frozenset({"http://www.w3.org/2001/10/synthesis"}), None, None),
    "xmlns:xsi": (frozenset({"http://www.w3.org/2001/XMLSchema-instance"}), None, None),
    "xsi:schemaLocation": (frozenset(), r"(?s)\s*\S.*", "the schema's address"),
    "alias": (frozenset(), r"(?s)\s*\S.*", "the words to say"),
    "ph": (frozenset(), r"(?s)\s*\S.*", "the pronunciation"),
}

_WORD_GAPS = ("break", "p", "s")
_NAMES = "|".join([*SUPPORTED_TAGS, "audio", "mark", r"amazon:[\w-]+"])
_ATTRIBUTES = r"\s+[\w:-]+\s*=[^<>]*"
# A lone "<p>" or "<voice>" is as likely a word about HTML, or the name of a vocabulary.
_SURE_TAG = re.compile(
    rf"</(?:{_NAMES})\s*>|<(?:{_NAMES})(?:{_ATTRIBUTES}|\s*/)>"
    r"|<(?:speak|break|emphasis|prosody|say-as|phoneme)\s*>",
    re.IGNORECASE,
)
# The same lone tag, unless it stands between words as a word does; and a tag that was cut off.
_CUT_TAG = re.compile(rf"<(?:{_NAMES})\s+[\w:-]+\s*=[^<>]*\Z", re.IGNORECASE)
_OPEN_TAG = re.compile(rf"<(?:{'|'.join(SUPPORTED_TAGS)})\s*>", re.IGNORECASE)
_SPEAK_TAG = re.compile(
    r"""<!--.*?-->|<!\[CDATA\[.*?\]\]>|<\?.*?\?>|(</?speak(?=[\s/>])(?:[^"'>]|"[^"]*"|'[^']*')*>)""",
    re.DOTALL,
)
_ANY_TAG = re.compile(rf"</?([A-Za-z][\w:-]*)(?:{_ATTRIBUTES}|\s*/?)>")
_ENTITY = re.compile(r"&#?\w{1,32};")
_DECLARATION = re.compile(r"\A[\s\ufeff]*(?:<\?xml\s[^<>]*\?>|(?=<speak))")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class MalformedMarkup(ValueError):
    """SSML that is not well-formed XML."""


class _Token(NamedTuple):
    kind: str  # "open", "close" or "text"
    value: str
    attributes: dict[str, str]


def escape_text(value: Any) -> str:
    """Make a value safe between tags. Characters that XML forbids become spaces."""
    return html.escape(_NOT_XML.sub(" ", str(value)), quote=False)


def escape(value: Any) -> str:
    """Make a value safe anywhere in SSML, inside an attribute too."""
    return escape_text(value).replace('"', "&quot;").replace("'", "&apos;")


def looks_like_ssml(text: Any) -> bool:
    """Whether `text` is a string with an SSML tag in it, well-formed or not."""
    return isinstance(text, str) and _SURE_TAG.search(text) is not None


def holds_tags(text: Any) -> bool:
    """`looks_like_ssml`, or a supported tag that was left open."""
    if not isinstance(text, str) or "<" not in text:
        return False

    def is_mentioned(tag: re.Match[str]) -> bool:
        before, after = text[tag.start() - 1 : tag.start()], text[tag.end() : tag.end() + 1]
        return before.isspace() and after.isspace()

    return (
        looks_like_ssml(text)
        or _CUT_TAG.search(text) is not None
        or not all(map(is_mentioned, _OPEN_TAG.finditer(text)))
    )


def strip_tags(text: str) -> str:
    """The words of markup that need not parse. A comparison such as `a < b` is no tag."""
    whole = _CUT_TAG.sub("", _DECLARATION.sub("", text))
    untagged = _ANY_TAG.sub(lambda tag: " " if tag[1].lower() in _WORD_GAPS else "", whole)
    return " ".join(_ENTITY.sub(lambda entity: html.unescape(entity[0]), untagged).split())


def _tokens(ssml: str) -> list[_Token]:
    if "<!DOCTYPE" in ssml.upper():
        raise MalformedMarkup("a DOCTYPE is not allowed in SSML")
    if _NOT_XML.search(ssml):
        raise MalformedMarkup("not well-formed XML: it holds a control character")
    tokens: list[_Token] = []
    depth = -1  # the wrapper does not count

    def opened(name: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        depth += 1
        if depth > _MAX_DEPTH:
            raise MalformedMarkup(f"tags are nested more than {_MAX_DEPTH} deep")
        tokens.append(_Token("open", name, attributes))

    def closed(name: str) -> None:
        nonlocal depth
        depth -= 1
        tokens.append(_Token("close", name, {}))

    parser = expat.ParserCreate()
    parser.StartElementHandler = opened
    parser.EndElementHandler = closed
    parser.CharacterDataHandler = lambda text: tokens.append(_Token("text", text, {}))
    try:
        parser.Parse(f"<fragment>{_DECLARATION.sub('', ssml).strip()}</fragment>", True)
    except expat.ExpatError as error:
        raise MalformedMarkup(f"not well-formed XML: {expat.ErrorString(error.code)}") from error
    return tokens[1:-1]


def to_plain(ssml: str, *, alias: bool = True) -> str:
    """The words of `ssml`. A `<sub>` gives its alias or, with `alias=False`, what is written."""
    try:
        tokens = _tokens(ssml)
    except MalformedMarkup:
        return strip_tags(ssml)
    words: list[str] = []
    replaced_depth = 0
    for kind, value, attributes in tokens:
        if replaced_depth:
            replaced_depth += {"open": 1, "close": -1, "text": 0}[kind]
        elif kind == "text":
            words.append(value)
        elif value in _WORD_GAPS:
            words.append(" ")
        elif alias and value == "sub" and attributes.get("alias"):
            words.append(attributes["alias"])
            replaced_depth = 1
    return " ".join("".join(words).split())


def as_fragment(ssml: str) -> str:
    """`ssml` fit to stand inside a `<speak>`, which cannot nest. Raises `MalformedMarkup`."""
    speaks = [token for token in _tokens(ssml) if token[:2] == ("open", "speak")]
    if not speaks:
        return _DECLARATION.sub("", ssml)
    languages = iter([token.attributes.get("xml:lang") for token in speaks])
    closers: list[str] = []

    def unwrapped(tag: re.Match[str]) -> str:
        if not tag[1]:  # a comment or the like, in which nothing is a tag
            return tag[0]
        if tag[0].startswith("</"):
            return closers.pop() if closers else ""
        lang = next(languages, None)
        if tag[0].endswith("/>"):
            return ""
        closers.append("</lang>" if lang else "")
        return f'<lang xml:lang="{escape(lang)}">' if lang else ""

    return _SPEAK_TAG.sub(unwrapped, _DECLARATION.sub("", ssml)).strip()


def validate(ssml: str) -> list[str]:
    """What a voice could not read in `ssml`, a fragment or a whole `<speak>`; empty if nothing.

    An attribute that holds a `{placeholder}` is left to be checked when it is filled.
    """
    return problems_in(ssml, is_filled=False)


def problems_in(ssml: str, *, is_filled: bool) -> list[str]:
    try:
        tokens = _tokens(ssml)
    except MalformedMarkup as error:
        return [str(error)]
    problems: list[str] = []
    around: list[str] = []
    for position, (kind, name, attributes) in enumerate(tokens):
        if kind != "text" and name == "speak" and 0 < position < len(tokens) - 1:
            problems.append("<speak> may only stand around the whole line")
        if kind == "close":
            around.pop()
        if kind != "open":
            continue
        problems += _tag_problems(name, attributes, is_filled)
        problems += _nesting_problems(name, around)
        around.append(name)
        is_empty = tokens[position + 1].kind == "close"
        if name == "break" and not is_empty:
            problems.append("<break> holds no words: write <break/>")
        # A value that turned out to be empty is no fault of the line.
        if name == "prosody" and is_empty and attributes and not is_filled:
            problems.append("<prosody> is empty: put the words inside it")
    return list(dict.fromkeys(" ".join(problem.split()) for problem in problems))


def _nesting_problems(name: str, around: list[str]) -> Iterator[str]:
    if around and around[-1] in TEXT_ONLY:
        yield f"<{around[-1]}> holds only text: move <{name}> out of it"
    elif around and around[-1] == "emphasis" and name in _NEVER_INSIDE:
        yield f"<{name}> cannot stand inside <emphasis>"
    for outer in _NEVER_INSIDE.get(name, ()):
        if outer in around:
            yield f"<{name}> cannot stand inside <{outer}>"


def _tag_problems(name: str, attributes: dict[str, str], is_filled: bool) -> Iterator[str]:
    if name not in SUPPORTED_TAGS:
        yield f"<{name}> is not supported: use one of {', '.join(sorted(SUPPORTED_TAGS))}"
        return
    if name in _REQUIRED and _REQUIRED[name] not in attributes:
        yield f"<{name}> needs the attribute {_REQUIRED[name]}"
    if name == "prosody" and not attributes:
        yield "<prosody> needs the attribute rate or volume"
    allowed = SUPPORTED_TAGS[name].union(_DOCUMENT_ATTRIBUTES if name == "speak" else ())
    for attribute, value in attributes.items():
        if attribute not in allowed:
            yield f"<{name}> does not support the attribute {attribute}"
        elif not is_filled and _PLACEHOLDER.search(value):
            continue
        elif expected := _expected_instead(attribute, value):
            yield f'<{name} {attribute}="{value}"> is not supported: use {expected}'


def _expected_instead(attribute: str, value: str) -> str | None:
    if attribute == "time":
        duration = _DURATION.fullmatch(value)
        if not duration:
            return "a time with its unit, such as 500ms or 1s"
        milliseconds = float(duration[1]) * (1000 if duration[2] == "s" else 1)
        return f"at most {MAX_BREAK_MS // 1000} seconds" if milliseconds > MAX_BREAK_MS else None
    named, pattern, description = _VALUES[attribute]
    if value in named or (pattern and re.fullmatch(pattern, value)):
        return None
    return ", ".join(sorted(named) + ([description] if description else []))
