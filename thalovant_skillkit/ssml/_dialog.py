"""From dialog lines and strings to the two forms that a speak message carries."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from thalovant_skillkit._runtime.log import log_once
from thalovant_skillkit.ssml._speech import Speech, carries_markup, fill_markup, literal
from thalovant_skillkit.ssml._syntax import MalformedMarkup, holds_tags, problems_in, strip_tags

FORMAT_ERRORS = (LookupError, ValueError, AttributeError, TypeError, OverflowError)

_DOUBLE_BRACES = re.compile(r"(?<!\{)\{\{+([^{}]*)\}\}+")


def single_braces(line: str) -> str:
    """OVOS reads `{{name}}` as `{name}`."""
    return _DOUBLE_BRACES.sub(lambda name: f"{{{name[1].strip()}}}", line)


def warn_once(kind: str, text: str, owner: str | None = None) -> None:
    """Log `text` the first time that `owner`, a skill id, meets this `kind` of problem."""
    log_once((kind, owner), f"{owner}: {text}" if owner else text)


def _filled(template: str, values: Mapping[str, Any]) -> str:
    """Raises `MalformedMarkup` if a value spoils markup that was sound."""
    filled = fill_markup(template, values)
    if problems_in(filled, is_filled=True) and not problems_in(template, is_filled=False):
        raise MalformedMarkup("a value is not one that a voice reads there")
    return filled


def fill_line(line: str, twin: str | None, data: Mapping[str, Any] | None) -> str:
    """`render_line`, except that a plain line that cannot be filled raises."""
    values = {} if data is None else data
    line = single_braces(line)
    plain = line.format(**values)
    if holds_tags(line):
        warn_once(f"line {line}", f"the dialog line {line!r} holds SSML: move it to a .ssml twin")
        try:
            return literal(None, _filled(line, values))
        except MalformedMarkup:
            return literal(strip_tags(line).format(**values))
    if twin:
        try:
            return literal(plain, _filled(single_braces(twin), values))
        except FORMAT_ERRORS as error:
            warn_once(f"twin {twin}", f"the SSML line {twin!r} is ignored: {error!r}")
    if carries_markup(values):
        # A pause has no words, and would leave two spaces where it stood.
        return literal(
            re.sub(" {2,}", " ", plain).strip(), fill_markup(line, values, is_plain=True)
        )
    # A tag that came in with a value is somebody's text, and must not be taken for markup later.
    return literal(plain) if holds_tags(plain) else plain


def render_line(
    plain_template: str, ssml_template: str | None = None, data: Mapping[str, Any] | None = None
) -> str:
    """Fill a dialog line and its twin: a `Speech` if there is markup, otherwise a string.

    A value that the plain line lacks is a `KeyError`, and a malformed plain line comes back as it
    is. A twin that cannot be filled is left out.
    """
    try:
        return fill_line(plain_template, ssml_template, data)
    except KeyError:
        raise
    except FORMAT_ERRORS:
        return plain_template


def speech_parts(text: Any, owner: str | None = None) -> tuple[Any, str | None]:
    """The `utterance` and `utterance_ssml` for something a skill wants to say."""
    if isinstance(text, Speech):
        has_stray_tags = not text._is_literal and holds_tags(text)
        return strip_tags(text) if has_stray_tags else text.plain, text.document
    if not holds_tags(text):
        return text, None
    warn_once(
        "SSML as a string",
        "SSML was passed as a plain string: build it with thalovant_skillkit.ssml instead",
        owner,
    )
    try:
        return speech_parts(literal(None, text))
    except MalformedMarkup:
        return strip_tags(text), None
