"""`Speech`, and the helpers that build one."""

from __future__ import annotations

import re
from collections.abc import Mapping
from string import Formatter
from typing import Any

from thalovant_skillkit._runtime.log import log_once
from thalovant_skillkit.ssml._syntax import (
    TEXT_ONLY,
    MalformedMarkup,
    as_fragment,
    escape,
    escape_text,
    problems_in,
    to_plain,
)

_TAG_NAME = re.compile(r"<(/?[\w-]+)")


class Speech(str):
    """Plain words that also carry their SSML. `+` keeps the markup; other operations drop it.

    `ssml` that is not well-formed is left out, with a warning.
    """

    _ssml: str | None
    # Whether a tag among the words is somebody's text, and so is to be kept.
    _is_literal = False

    def __new__(cls, plain: str | None = None, ssml: str | None = None) -> Speech:
        speech = super().__new__(cls, to_plain(ssml or "") if plain is None else plain)
        speech._is_literal = plain is None
        try:
            speech._ssml = (as_fragment(ssml) or None) if ssml else None
        except MalformedMarkup as error:
            log_once(("Speech", str(error)), f"only the words of a Speech are kept: {error}")
            speech._ssml = None
        return speech

    @property
    def plain(self) -> str:
        """The words, as an ordinary string."""
        return str(self)

    @property
    def ssml(self) -> str | None:
        """The markup without a `<speak>` around it, or `None` if there is none."""
        return self._ssml

    @property
    def fragment(self) -> str:
        """What stands for this speech inside other SSML: its markup, or its escaped words."""
        return self._ssml or escape_text(self)

    @property
    def document(self) -> str | None:
        """The value of `utterance_ssml`, or `None` if there is no markup."""
        return f"<speak>{self._ssml}</speak>" if self._ssml else None

    def __add__(self, other: str) -> Speech:
        return say(self, other, sep="") if isinstance(other, str) else NotImplemented

    def __radd__(self, other: str) -> Speech:
        return say(other, self, sep="") if isinstance(other, str) else NotImplemented


def literal(plain: str | None, ssml: str | None = None) -> Speech:
    """A `Speech` whose words are said as they stand. Raises `MalformedMarkup`."""
    speech = Speech(to_plain(ssml or "") if plain is None else plain)
    speech._ssml = (as_fragment(ssml) or None) if ssml else None
    speech._is_literal = True
    return speech


def _as_speech(value: Any) -> Speech:
    return value if isinstance(value, Speech) else Speech("" if value is None else str(value))


def _checked(plain: str | None, ssml: str) -> Speech:
    if problems := problems_in(ssml, is_filled=True):
        raise ValueError("; ".join(problems))
    return literal(plain, ssml)


def carries_markup(values: Mapping[str, Any] | None) -> bool:
    """Whether any of a dialog's values is a `Speech` with markup."""
    return any(isinstance(value, Speech) and value.ssml for value in (values or {}).values())


def say(*parts: Any, sep: str = " ") -> Speech:
    """Join parts into one speech. Anything that is not a `Speech` is text, never markup."""
    speeches = [speech for speech in map(_as_speech, parts) if speech.fragment]
    plain = str(sep).join(speech.plain for speech in speeches if speech)
    separator = _as_speech(sep)
    if not any(speech.ssml for speech in (*speeches, separator)):
        return literal(plain)
    return literal(plain, separator.fragment.join(speech.fragment for speech in speeches))


def pause(duration: str | None = None, *, strength: str | None = None) -> Speech:
    """A silence, such as `"750ms"` or `"1s"`. A number with no unit is a `ValueError`."""
    given = {"time": duration, "strength": strength}
    attributes = "".join(f' {key}="{escape(v)}"' for key, v in given.items() if v is not None)
    return _checked("", f"<break{attributes}/>")


def _say_as(text: Any, kind: str) -> Speech:
    words = _as_speech(text).plain
    return literal(words, f'<say-as interpret-as="{kind}">{escape_text(words)}</say-as>')


def spell(text: Any) -> Speech:
    """Read letter by letter."""
    return _say_as(text, "characters")


def digits(text: Any) -> Speech:
    """Read digit by digit."""
    return _say_as(text, "digits")


def telephone(text: Any) -> Speech:
    """Read as a telephone number."""
    return _say_as(text, "telephone")


def foreign(text: Any, lang: str) -> Speech:
    """Read as words of another language."""
    inner = _as_speech(text)
    tag = escape(lang or "").replace("_", "-")
    return _checked(inner.plain, f'<lang xml:lang="{tag}">{inner.fragment}</lang>')


def emphasis(text: Any, level: str = "moderate") -> Speech:
    """Read with `strong`, `moderate`, `reduced` or no (`none`) stress."""
    inner = _as_speech(text)
    return _checked(inner.plain, f'<emphasis level="{escape(level)}">{inner.fragment}</emphasis>')


def sub(written: Any, spoken: Any) -> Speech:
    """Say `spoken` in place of `written`. The plain words are `spoken`."""
    return _checked(str(spoken), f'<sub alias="{escape(spoken)}">{escape_text(written)}</sub>')


def markup(template: str, /, **values: Any) -> Speech:
    """SSML written in the skill's own code, with `values` escaped into its placeholders.

    Raises `ValueError` for markup that a voice does not read.
    """
    return _checked(None, fill_markup(template, values))


def fill_markup(template: str, values: Mapping[str, Any], *, is_plain: bool = False) -> str:
    """`str.format` for SSML. With `is_plain`, the template's own text is escaped too."""
    formatter = Formatter()
    pieces: list[str] = []
    inside_tag = text_only = False
    for own_text, field, spec, conversion in formatter.parse(template):
        pieces.append(escape_text(own_text) if is_plain else own_text)
        if not is_plain and ("<" in own_text or ">" in own_text):
            inside_tag = own_text.rfind("<") > own_text.rfind(">")
            for name in _TAG_NAME.findall(own_text):
                text_only = name in TEXT_ONLY
        if field is None:
            continue
        value = formatter.convert_field(formatter.get_field(field, (), values)[0], conversion)
        if isinstance(value, Speech) and not (inside_tag or text_only or spec):
            pieces.append(value.fragment)
        else:
            text = format(value, formatter.vformat(spec or "", (), values))
            pieces.append(escape(text) if inside_tag else escape_text(text))
    return "".join(pieces)
