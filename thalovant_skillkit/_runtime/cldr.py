"""Times, dates and durations as CLDR writes them. An unknown locale is a `LookupError`."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import Any

from thalovant_skillkit._runtime.languages import standardize

_NAMED_FORMATS = ("short", "medium", "long", "full")


@lru_cache(maxsize=128)
def _locale(lang: str) -> Any:
    from babel import Locale, UnknownLocaleError

    subtags = standardize(lang).split("-")
    # CLDR may know the language and not the region.
    for length in range(len(subtags), 0, -1):
        with suppress(UnknownLocaleError, ValueError):
            return Locale.parse("_".join(subtags[:length]))
    raise LookupError(f"CLDR has no locale {lang!r}")


def _shows_24_hours(pattern: str) -> bool:
    from babel.dates import tokenize_pattern

    return any(kind == "field" and field[0] in "Hk" for kind, field in tokenize_pattern(pattern))


def is_24_hour(lang: str) -> bool:
    return _shows_24_hours(_locale(lang).time_formats["short"].pattern)


def time_text(value: datetime, lang: str, use_24hour: bool, rules: Mapping[str, Any]) -> str:
    from babel.dates import format_time, tokenize_pattern

    locale = _locale(lang)
    pattern = rules.get("time_pattern_24" if use_24hour else "time_pattern") or "short"
    if pattern in _NAMED_FORMATS:
        skeleton = ("Hm" if use_24hour else "hm") + ("" if pattern == "short" else "s")
        pattern = locale.time_formats[pattern].pattern
        if _shows_24_hours(pattern) != bool(use_24hour):
            pattern = locale.datetime_skeletons[skeleton].pattern
    marker = rules.get("am" if value.hour < 12 else "pm")

    def shown(kind: str, token: Any) -> str:
        if kind != "field":
            return token
        letter, width = token
        if marker is not None and letter in "abB":
            return str(marker)
        return format_time(value, letter * width, locale=locale)

    return "".join(shown(*token) for token in tokenize_pattern(pattern))


def date_text(value: datetime, lang: str, pattern: str) -> str:
    from babel.dates import format_date

    return format_date(value, pattern, locale=_locale(lang))


def date_time_text(value: datetime, lang: str) -> str:
    from babel.dates import format_datetime

    return format_datetime(value, "medium", locale=_locale(lang))


def duration_text(seconds: int, lang: str) -> str:
    from babel.units import format_unit

    parts: list[str] = []
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1)):
        count, seconds = divmod(seconds, length)
        if count or (unit == "second" and not parts):
            parts.append(format_unit(count, f"duration-{unit}", "long", locale=_locale(lang)))
    if any("duration-" in part for part in parts):  # babel's way to say that it has no word
        raise LookupError(f"CLDR has no units of time for {lang!r}")
    return " ".join(parts)
