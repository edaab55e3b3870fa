"""What the page holds. It is plain data, which crosses from an xdist worker on a test's report."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any, TypedDict

import pytest

#: In the page's order.
KINDS = ("failure", "fault", "note", "explored")
#: On an item: what its next report will carry. On the config: what the page will show.
ENTRIES = pytest.StashKey["list[Entry]"]()
#: On the config: the lines of a summary that are no card, for `thalovant-skillkit test`.
REMARKS = pytest.StashKey["list[str]"]()
_LONGEST_TITLE, _LONGEST_TEXT = 400, 8000
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
# Controls, lone surrogates, and the marks that would turn the text around them backwards.
_UNSHOWABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202d\u202e]")

#: The steps that `conversation.conversation_of` makes.
Conversation = list[dict[str, Any]]


class Entry(TypedDict):
    kind: str
    title: str
    cause: str
    text: str
    languages: list[str]
    test: str
    conversation: Conversation


def entry(
    kind: str,
    title: str,
    text: str = "",
    *,
    cause: str = "",
    languages: Iterable[str] = (),
    test: str = "",
    conversation: Conversation | None = None,
) -> Entry:
    """One card. `cause` is a line under the title, `text` is preformatted, `test` is to paste."""
    if kind not in KINDS:
        raise ValueError(f"an entry's kind is one of {', '.join(KINDS)}, not {kind!r}")
    return Entry(
        kind=kind,
        title=shown(title, _LONGEST_TITLE),
        cause=shown(_COLOUR.sub("", cause), _LONGEST_TITLE),
        text=shown(_COLOUR.sub("", text), _LONGEST_TEXT),
        languages=[shown(lang, _LONGEST_TITLE) for lang in languages],
        test=shown(test, None),  # A test that is cut would not run.
        conversation=conversation or [],
    )


def wanted(config: pytest.Config) -> bool:
    return config.getoption("ovos_report", None) is not None


def attach(item: pytest.Item, card: Entry) -> None:
    """Put `card` on the page by way of the item's next report, from any process.

    If the item fails, a `fault` that it attached stands for the failure.
    """
    if wanted(item.config):
        item.stash.setdefault(ENTRIES, []).append(card)


def publish(config: pytest.Config, card: Entry) -> None:
    """Put `card` on the page from the main process, in `pytest_sessionfinish` at the latest."""
    if wanted(config):
        config.stash.setdefault(ENTRIES, []).append(card)


def shown(value: object, limit: int | None) -> str:
    """Text that can be sent, saved and seen, less its middle if it is longer than `limit`."""
    text = str.__str__(str(value))  # No subclass: xdist sends only the built-in types.
    if limit and len(text) > limit:
        half = limit // 2
        text = f"{text[:half]} … {len(text) - 2 * half:,} more characters … {text[-half:]}"
    return _UNSHOWABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
