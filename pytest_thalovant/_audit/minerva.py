"""Reads neon-minerva's `test_intents.yaml`.

It reads YAML's nodes, not its values: nodes know their line, and a sentence `no` stays a word.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import replace

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from pytest_thalovant._project.rows import Row, bare, language

_Details = Callable[[Row, Node], Row]
_ODD_SPACE = "[\u00a0\u1680\u2000-\u200b\u202f\u205f\u3000]"
# Quoted text and comments come first, to be passed over; then where YAML needs a plain space.
_SPACING = re.compile(
    r"""(?<![^\s\[{,])(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'|#.*)"""
    rf"|(?P<odd>^[ -]*{_ODD_SPACE}(?:[ -]|{_ODD_SPACE})*|:{_ODD_SPACE}+)"
)


class _Malformed(ValueError):
    def __init__(self, node: Node, reason: str) -> None:
        self.row = Row(node.start_mark.line + 1, "", fault=reason)


def minerva_rows(text: str) -> Iterator[Row]:
    """A line with a look-alike of a space fails, and is mended so that the others still run."""
    lines = text.split("\n")
    faulty = set()
    for number, line in enumerate(lines, start=1):
        if (mended := _SPACING.sub(_with_plain_spaces, line)) != line:
            odd = next(was for was, now in zip(line, mended, strict=True) if was != now)
            lines[number - 1] = mended
            faulty.add(number)
            name = f"{unicodedata.name(odd).lower()} (U+{ord(odd):04X})"
            reason = f"the {name} here is no space to YAML"
            yield Row(number, "", fault=f"{reason}: type a plain one, or quote the sentence")
    yield from (row for row in _rows("\n".join(lines)) if row.line not in faulty)


def _with_plain_spaces(found: re.Match[str]) -> str:
    return re.sub(_ODD_SPACE, " ", found[0]) if found["odd"] else found[0]


def _rows(text: str) -> Iterator[Row]:
    try:
        for key, section in _pairs(yaml.compose(text, yaml.BaseLoader), "languages"):
            try:
                yield from _section(key, section)
            except _Malformed as error:
                yield error.row
    except _Malformed as error:
        yield error.row
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        reason = f"not valid YAML ({getattr(error, 'problem', 'too deep, or not text')})"
        yield Row(mark.line + 1 if mark else 1, "", fault=reason)


def _section(key: Node, section: Node) -> Iterator[Row]:
    if key.value == "unmatched intents":
        pairs = _pairs(section, "languages")
        config = [pair for k, v in pairs if k.value == "config" for pair in _pairs(v, "options")]
        high_only = any(
            k.value == "include_med" and _word(v).lower() in ("false", "no", "off")
            for k, v in config
        )
        for tag, sentences in pairs:
            if tag.value != "config":
                yield from _sentences(tag, sentences, Row(0, "", high_only=high_only), _slots)
    elif key.value == "common query":
        for tag, questions in _pairs(section, "languages"):
            yield from _sentences(tag, questions, Row(0, "", intent="common_query"), _answer)
    else:
        for name, sentences in _pairs(section, "intent names"):
            yield from _sentences(key, sentences, Row(0, "", intent=bare(_word(name))), _slots)


def _sentences(tag: Node, sentences: Node, kind: Row, details: _Details) -> Iterator[Row]:
    if not (lang := language(tag.value)):
        raise _Malformed(tag, f"{tag.value!r} is not a language tag such as en-US")
    for entry in _entries(sentences):
        try:
            sentence, more = _named(entry)
            row = replace(kind, line=entry.start_mark.line + 1, text=sentence, lang=lang)
            yield details(row, more) if more else row
        except _Malformed as error:
            yield replace(error.row, lang=lang)


def _slots(row: Row, wanted: Node) -> Row:
    if row.intent != "common_query" and isinstance(wanted, ScalarNode) and wanted.value:
        raise _Malformed(wanted, "list the slots under the sentence; quote one that has a colon")
    slots = list(map(_named, _entries(wanted)))
    for entry, (name, _) in zip(_entries(wanted), slots, strict=True):
        if re.search("[:：]", name):
            raise _Malformed(entry, f"{name!r} is no slot's name: write a plain colon and a space")
    return replace(
        row, slots={name: _word(value) or None if value else None for name, value in slots}
    )


def _answer(row: Row, options: Node) -> Row:
    limits = {"min_confidence": 0.0, "max_confidence": 1.0}
    for name, value in map(_named, _entries(options)):
        if value and name == "callback":
            row = _slots(row, value)
        elif value and name in limits:
            try:
                limits[name] = float(_word(value))
            except ValueError:
                raise _Malformed(value, f"{name} must be a number") from None
            row = replace(row, confidence=(limits["min_confidence"], limits["max_confidence"]))
    return row


def _is_empty(node: Node) -> bool:
    return isinstance(node, ScalarNode) and node.value in ("", "~", "null")


def _pairs(node: Node | None, keys: str) -> list[tuple[Node, Node]]:
    if node is None or _is_empty(node):
        return []
    if not isinstance(node, MappingNode):
        raise _Malformed(node, f"expected {keys}, each followed by a colon")
    return node.value


def _entries(node: Node) -> list[Node]:
    """The members of a list; a mapping is read as a list of its pairs."""
    if isinstance(node, MappingNode):
        return [MappingNode(node.tag, [pair], pair[0].start_mark) for pair in node.value]
    if isinstance(node, SequenceNode):
        return node.value
    return [] if _is_empty(node) else [node]


def _named(entry: Node) -> tuple[str, Node | None]:
    """`name` or `name: more`."""
    pair = isinstance(entry, MappingNode) and len(entry.value) == 1
    name, more = entry.value[0] if pair else (entry, None)
    if not _word(name):
        raise _Malformed(entry, "the entry is empty: give a sentence")
    return _word(name), more


def _word(node: Node) -> str:
    if not isinstance(node, ScalarNode):
        raise _Malformed(node, "expected text here: check the indentation")
    return node.value.strip()
