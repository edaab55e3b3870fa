"""Reads the sentence files that skill repositories keep. A bad row becomes a row with a fault."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from pytest_thalovant._project.rows import Row, bare, language
from thalovant_skillkit._tools.sources import (
    SourceError,
    content_lines,
    line_of,
    parse_json,
    read_text,
)

MAX_BYTES = 20_000_000
_LABEL_KEYS = ("expected_intent", "intent_label", "intent")
#: Files that hold a skill's test sentences in a form that is not read, by the end of their path.
_UNREAD = {
    r"/behave/.*\.feature": "the audit runs no behave scenario",
    r"/tests?/intent/[^/]+\.json": "a Mycroft case is read only if its name ends in .intent.json",
    r"/(golden|negative)_utterances[^/]*\.(json|csv|tsv|txt|ya?ml)": "save it as .jsonl",
}


class _Malformed(ValueError):
    pass


def why_unread(name: str) -> str | None:
    """For a file that is not audited, by its POSIX path in the checkout."""
    return next(
        (why for end, why in _UNREAD.items() if re.search(f"{end}$", f"/{name}", re.I)), None
    )


def read_rows(path: Path) -> list[Row]:
    # A pasted no-break space would make a sentence miss for no visible reason.
    return [replace(row, text=" ".join(row.text.split())) for row in _rows_as_typed(path)]


def _rows_as_typed(path: Path) -> list[Row]:
    try:
        text = read_text(path, MAX_BYTES)
    except SourceError as error:
        return [Row(error.line, "", fault=error.reason)]
    if path.suffix == ".jsonl":
        return list(_json_rows(path, text))
    if path.suffix == ".json":
        return [_mycroft_row(path, text)]
    if path.suffix == ".test":
        return list(_case_rows(path, text))
    from pytest_thalovant._audit.minerva import minerva_rows

    return list(minerva_rows(text))


def _mycroft_row(path: Path, text: str) -> Row:
    row = Row(line_of(text, '"utterance"'), "")
    try:
        data = parse_json(path, text)
        if not (isinstance(data, dict) and (sentence := _text(data, "utterance"))):
            raise _Malformed('no sentence: write {"utterance": ..., "intent_type": ...}')
        label = _text(data, "intent_type")
    except SourceError as error:
        return replace(row, line=error.line, fault=error.reason)
    except _Malformed as error:
        return replace(row, fault=str(error))
    if not label:
        return replace(row, unread='it has no "intent_type"')
    if data.get("set_context"):
        return replace(row, unread='the audit does not apply "set_context"')
    return replace(row, text=sentence, intent=bare(label))


def _case_rows(path: Path, text: str) -> Iterator[Row]:
    intent = None if path.name == "no_match.test" else bare(path.stem)
    for number, line in content_lines(text):
        yield Row(number, line, language(path.parent.name), intent)


def _json_rows(path: Path, text: str) -> Iterator[Row]:
    lang = language(path.stem.partition("_utterances")[2][1:])
    for number, line in content_lines(text):
        blank = Row(number, "", lang)
        try:
            yield _json_row(blank, line, negative=path.name.startswith("negative"))
        except _Malformed as error:
            yield replace(blank, fault=str(error))


def _json_row(row: Row, line: str, *, negative: bool) -> Row:
    try:
        data = json.loads(line)
    except (ValueError, RecursionError) as error:
        reason = getattr(error, "msg", "too deep or too large")
        raise _Malformed(f"not valid JSON ({reason}): write one object a line") from None
    if not isinstance(data, dict):
        raise _Malformed('not an object: write {"utterance": ..., "expected_intent": ...}')
    if not (text := _text(data, "utterance")):
        raise _Malformed('"utterance" is missing or empty: give the sentence')
    lang = row.lang
    if (tag := _text(data, "lang")) and not (lang := language(tag)):
        raise _Malformed(f'"lang" is {tag!r}: write a language tag such as "en-US"')
    manual = data.get("needs_manual") or False
    if manual not in (True, False):
        raise _Malformed(f'"needs_manual" is {manual!r}: write true or false, without quotes')
    row = replace(row, text=text, lang=lang, needs_manual=bool(manual))
    if negative:
        return row
    key = next((key for key in _LABEL_KEYS if key in data), None)
    if key is None or (label := _text(data, key)) == "":
        raise _Malformed('no "expected_intent": name the intent, or write null for no match')
    if label is None:
        return row
    owner = label.rpartition(":")[0] or _text(data, "skill_id")
    return replace(row, intent=bare(label), skill_id=owner)


def _text(data: dict[str, Any], key: str) -> str | None:
    value = data.get(key)
    if value is not None and not isinstance(value, str):
        raise _Malformed(f'"{key}" must be text, not {json.dumps(value)[:40]}')
    return value and value.strip()
