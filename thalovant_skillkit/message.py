"""Readers for bus messages. They accept any shape of message and never change it."""

from __future__ import annotations

from typing import Any

from thalovant_skillkit._runtime.languages import DEFAULT_LANG, standardize

__all__ = [
    "context_of",
    "context_value",
    "data_of",
    "location",
    "message_lang",
    "session_of",
    "standardize",
    "utterance",
    "utterances",
]

_TEXT_KEYS = ("utterance", "phrase", "text", "query")


def _dict_or_empty(value: Any) -> dict:
    return value if isinstance(value, dict) else {}


def data_of(message: Any) -> dict:
    """The message's own data dictionary, or `{}`."""
    return _dict_or_empty(getattr(message, "data", None))


def context_of(message: Any) -> dict:
    """The message's own context dictionary, or `{}`."""
    return _dict_or_empty(getattr(message, "context", None))


def session_of(message: Any) -> dict:
    """The session dictionary that the message carries, or `{}`."""
    return _dict_or_empty(context_of(message).get("session"))


def utterances(message: Any) -> list[str]:
    """Every distinct phrasing in the message, trimmed, the most direct first."""
    data = data_of(message)
    listed = data.get("utterances")
    candidates = [data.get(key) for key in _TEXT_KEYS]
    candidates += listed if isinstance(listed, list | tuple) else [listed]
    trimmed = (text.strip() for text in candidates if isinstance(text, str))
    return list(dict.fromkeys(text for text in trimmed if text))


def utterance(message: Any) -> str:
    """The first of `utterances`, or `""`."""
    return next(iter(utterances(message)), "")


def message_lang(message: Any, fallback: str = DEFAULT_LANG) -> str:
    """The language of the data, else the context, else the session, else `fallback`."""
    for part in (data_of(message), context_of(message), session_of(message)):
        lang = part.get("lang")
        if isinstance(lang, str) and lang.strip():
            return standardize(lang)
    return standardize(fallback)


def context_value(message: Any, *keys: str, default: Any = None) -> Any:
    """The first of `keys` that is set, in the context or the data. `False` and `0` are set."""
    for key in keys:
        for part in (context_of(message), data_of(message)):
            value = part.get(key)
            if value not in (None, "", {}, []):
                return value
    return default


def location(message: Any) -> dict | None:
    """The location dictionary of the context, else of the data, else `None`."""
    value = context_value(message, "location")
    return value if isinstance(value, dict) else None
