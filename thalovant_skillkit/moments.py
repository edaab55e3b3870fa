"""Times, dates and durations, in one form to be heard and another to be read.

ovos-date-parser words them. For a language that it lacks CLDR does, through babel, and for one
that CLDR lacks too they are ISO. Both packages are imported on first use.
"""

from __future__ import annotations

import re
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from thalovant_skillkit._runtime import cldr, upstream
from thalovant_skillkit._runtime.languages import standardize
from thalovant_skillkit.speech import bus_of, speak_to

__all__ = [
    "WrittenForms",
    "date_text",
    "date_time_text",
    "duration_text",
    "english_ordinal",
    "speak_with_written",
    "tidy_sentence",
    "time_text",
    "uses_24_hour_clock",
]

_MAX_FORMS = 256
# Latin, Greek and Cyrillic, where a fragment inside a longer word is not that fragment.
_LETTER = "[A-Za-zÀ-ÖØ-öø-ɏͰ-ԯ]"


def _first_text(*ways: Callable[[], Any]) -> str:
    for way in ways:
        # For a language that it lacks, the parser raises errors of any kind, or gives "".
        with suppress(Exception):
            if isinstance(text := way(), str) and text.strip():
                return text.strip()
    return ""


def _language(lang: str) -> str:
    return standardize(lang).partition("-")[0].lower()


def _parsed(name: str, value: Any, lang: str, **options: Any) -> Callable[[], str]:
    return lambda: upstream.date_words(name, value, _language(lang), **options)


def _beside(now: datetime, value: datetime) -> datetime:
    """`now` on the calendar that `value` is on."""
    zone = getattr(value, "tzinfo", None)
    return now.astimezone(zone) if zone and getattr(now, "tzinfo", None) else now


def tidy_sentence(text: str) -> str:
    """Make one full stop of two, as where "a.m." ends a sentence. Three stay."""
    return re.sub(r"(?<!\.)\.\.(?!\.)", ".", text)


def uses_24_hour_clock(lang: str) -> bool:
    """Whether the locale usually writes times so. False for an unknown one."""
    with suppress(LookupError):
        return cldr.is_24_hour(lang)
    return False


def english_ordinal(day: int) -> str:
    """`1st`, `2nd`, `11th`, `23rd`."""
    suffixes = {} if 11 <= day % 100 <= 13 else {1: "st", 2: "nd", 3: "rd"}
    return f"{day}{suffixes.get(day % 10, 'th')}"


def time_text(
    value: datetime,
    lang: str,
    use_24hour: bool,
    *,
    written: bool = False,
    rules: Mapping[str, Any] | None = None,
) -> str:
    """The time of day, with am or pm unless `use_24hour`.

    `rules` shape the written form: `time_pattern`, `time_pattern_24`, `am` and `pm`.
    """
    options = {"speech": not written, "use_24hour": use_24hour, "use_ampm": not use_24hour}
    return _first_text(
        lambda: written and rules and cldr.time_text(value, lang, use_24hour, rules),
        _parsed("nice_time", value, lang, **options),
        lambda: cldr.time_text(value, lang, use_24hour, {}),
    ) or value.strftime("%H:%M")


def date_text(
    value: datetime,
    lang: str,
    now: datetime,
    *,
    written: bool = False,
    rules: Mapping[str, Any] | None = None,
    plain: bool = False,
    relative: bool = True,
) -> str:
    """The day. Written, it is a word such as "tomorrow" if `relative` and within a day of `now`.

    `rules` shape any other written day: `date_pattern` or, with `plain`, `date_pattern_plain`.
    """
    now = _beside(now, value)
    in_words = _parsed("nice_date", value, lang, now=now)
    iso = value.isoformat()[:10]
    if not written:
        return _first_text(in_words, lambda: cldr.date_text(value, lang, "full")) or iso

    key, default = ("date_pattern_plain", "long") if plain else ("date_pattern", "full")
    day = f"'{english_ordinal(value.day)}'" if _language(lang) == "en" else "d"
    text = _first_text(
        lambda: relative and abs(value.toordinal() - now.toordinal()) <= 1 and in_words(),
        lambda: rules and cldr.date_text(value, lang, rules.get(key) or default),
        lambda: cldr.date_text(value, lang, f"EEEE, {day}"),
    )
    return text or iso


def date_time_text(value: datetime, lang: str, now: datetime, *, written: bool = False) -> str:
    """The day and the time, on the locale's usual clock."""
    return _first_text(
        lambda: upstream.date_time_template(_language(lang)).format(
            formatted_date=date_text(value, lang, now, written=written),
            formatted_time=time_text(value, lang, uses_24_hour_clock(lang), written=written),
        ),
        lambda: cldr.date_time_text(value, lang),
    ) or value.isoformat(" ", "minutes")


def duration_text(seconds: float, lang: str, *, written: bool = False) -> str:
    """A length of time: "five minutes", or `5:00`. A negative one is 0."""
    whole = int(max(0, seconds) + 0.5)
    hours, minutes, rest = whole // 3600, whole // 60 % 60, whole % 60
    digits = f"{hours}:{minutes:02}:{rest:02}" if hours else f"{minutes}:{rest:02}"
    in_words = _parsed("nice_duration", whole, lang, speech=not written)
    if written:
        # Only the parser has a way to write days.
        return (_first_text(in_words) if hours >= 24 else "") or digits
    return _first_text(in_words, lambda: cldr.duration_text(whole, lang)) or digits


class WrittenForms:
    """The written form of each fragment in the reply that this thread is building."""

    _local = threading.local()

    @classmethod
    def _forms(cls) -> dict[str, str]:
        return vars(cls._local).setdefault("forms", {})

    @classmethod
    def reset(cls) -> None:
        """Start a new reply."""
        cls._forms().clear()

    @classmethod
    def remember(cls, spoken: str, written: str) -> None:
        """Note a pair, unless one is empty or they are equal. The last 256 are kept."""
        if spoken and written and spoken != written:
            forms = cls._forms()
            forms.pop(spoken, None)
            forms[spoken] = written
            if len(forms) > _MAX_FORMS:
                del forms[next(iter(forms))]

    @classmethod
    def say(cls, spoken: str, written: str) -> str:
        """`remember`, and give `spoken`."""
        cls.remember(spoken, written)
        return spoken

    @classmethod
    def render(cls, spoken_reply: str) -> str:
        """The reply with each fragment in its written form, the longest first."""
        forms = cls._forms()
        if not spoken_reply or not forms:
            return spoken_reply
        # Text that is still spoken is at the even places, so nothing is swapped twice.
        pieces = [str(spoken_reply)]
        for spoken in sorted(forms, key=len, reverse=True):
            before = f"(?<!{_LETTER})" if re.match(_LETTER, spoken[0]) else ""
            after = f"(?!{_LETTER})" if re.match(_LETTER, spoken[-1]) else ""
            fragment = re.compile(f"{before}({re.escape(spoken)}){after}")
            pieces = [
                part
                for place, piece in enumerate(pieces)
                for part in ([piece] if place % 2 else fragment.split(piece))
            ]
        pieces[1::2] = [forms[spoken] for spoken in pieces[1::2]]
        text = "".join(pieces)
        # The stop of a closing "a.m." was the sentence's too.
        if spoken_reply.rstrip().endswith(".") and not text.rstrip().endswith("."):
            text = f"{text.rstrip()}."
        return tidy_sentence(text)


def speak_with_written(
    skill: Any, reply: str, message: Any, lang: str, written: str | None = None
) -> None:
    """Say `reply` to the message's room, with `written`, or its `WrittenForms`, for a screen."""
    if bus_of(skill) is None:
        skill.speak(reply)
        return
    shown = WrittenForms.render(reply) if written is None else written
    speak_to(skill, message, reply, lang=lang, written=shown)
