"""Telling the listener that a lookup is under way."""

from __future__ import annotations

import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from queue import Empty, Queue
from typing import Any

from thalovant_skillkit._runtime.answers import Source
from thalovant_skillkit._runtime.languages import standardize
from thalovant_skillkit._runtime.log import LOG

PROVIDER_NAMES = {
    "wikipedia": "Wikipedia",
    "wikidata": "Wikidata",
    "wikihow": "wikiHow",
    "duckduckgo": "DuckDuckGo",
    "web-search": "DuckDuckGo",
    "wolfram": "WolframAlpha",
    "wolframalpha": "WolframAlpha",
    "openalex": "OpenAlex",
    "crossref": "Crossref",
    "arxiv": "arXiv",
    "pubmed": "PubMed",
    "semantic-scholar": "Semantic Scholar",
}
_SAME_PROVIDER = {"web-search": "duckduckgo", "wolframalpha": "wolfram"}
# The line that names a source, and the one for when none is known. Model-written.
_LINES = {
    "ca": ("Segons {}…", "Ho estic buscant…"),
    "de": ("Laut {}…", "Ich schaue nach…"),
    "en": ("From {}…", "Looking it up…"),
    "es": ("Según {}…", "Lo estoy buscando…"),
    "eu": ("{} iturriaren arabera…", "Bilatzen ari naiz…"),
    "fr": ("D'après {}…", "Je cherche…"),
    "gl": ("Segundo {}…", "Estou a buscalo…"),
    "hi": ("{} के अनुसार…", "खोज जारी है…"),
    "it": ("Secondo {}…", "Sto cercando…"),
    "nl": ("Volgens {}…", "Ik zoek het op…"),
    "pt": ("Segundo {}…", "Vou pesquisar…"),
}


def _provider_id(provider: str) -> str:
    name = provider.strip().lower()
    return _SAME_PROVIDER.get(name, name)


def provider_name(provider: str) -> str:
    """What a source is called aloud."""
    name = (provider or "").strip().lower()
    words = re.sub("[-_]", " ", name).split()
    return PROVIDER_NAMES.get(name) or " ".join(word.capitalize() for word in words)


def _lines(lang: str | None) -> tuple[str, str]:
    return _LINES.get(standardize(lang).partition("-")[0].lower(), _LINES["en"])


def notice_text(lang: str | None, provider: str) -> str:
    """The line that names a source; in English for a language that has none."""
    # The name is the service's text, and `speak` would take a tag in it for markup.
    return _lines(lang)[0].format(re.sub("[<>]", "", provider_name(provider)))


def working_text(lang: str | None) -> str:
    """The line for a lookup that has named no source yet."""
    return _lines(lang)[1]


@dataclass
class LookupNotice:
    """How to speak in this turn, the sources named so far, and whether the working line was."""

    speak: Callable[[str], None]
    named: frozenset[str] = field(default_factory=frozenset)
    working: bool = False

    def names(self, provider: str) -> bool:
        """Whether this source has been named, so that the answer need not credit it again."""
        return _provider_id(provider or "") in map(_provider_id, self.named)


_CURRENT: ContextVar[LookupNotice | None] = ContextVar("lookup_notice", default=None)


@contextmanager
def lookup_notice(speak: Callable[[str], None]) -> Iterator[LookupNotice]:
    """For one turn, let slow knowledge requests say so through `speak`."""
    notice = LookupNotice(speak)
    token = _CURRENT.set(notice)
    try:
        yield notice
    finally:
        _CURRENT.reset(token)


def current_notice() -> LookupNotice | None:
    """The notice of the `lookup_notice` block that this thread or task is in."""
    return _CURRENT.get()


def _say(notice: LookupNotice, line: str) -> None:
    try:
        notice.speak(line)
    except Exception as error:
        LOG.warning("a lookup notice was not spoken: %s", type(error).__name__)


def _name(notice: LookupNotice, provider: str, lang: str | None) -> None:
    if provider_name(provider) and not notice.names(provider):
        notice.named |= {_provider_id(provider)}
        _say(notice, notice_text(lang, provider))


def _in_background(events: Iterator[Source | dict]) -> Queue[Any]:
    """Read on while the caller speaks, so that speaking uses none of the request's time."""
    arrived: Queue[Any] = Queue()

    def read() -> None:
        try:
            for event in events:
                arrived.put(event)
        except BaseException as error:
            arrived.put(error)

    threading.Thread(target=copy_context().run, args=(read,), name="lookup", daemon=True).start()
    return arrived


def narrated(
    events: Iterator[Source | dict],
    notice: LookupNotice,
    lang: str | None,
    notice_delay: float,
    working_delay: float,
) -> dict:
    """The answer among `events`. This thread speaks, since OVOS finds the room on its stack."""
    arrived = _in_background(events)
    # When each source is to be named. `None` stands for the working line.
    due: dict[str | None, float] = {None: time.monotonic() + working_delay}
    while True:
        wait = max(0.0, min(due.values()) - time.monotonic()) if due else None
        try:
            event = arrived.get(timeout=wait and min(wait, threading.TIMEOUT_MAX))
        except Empty:
            first = min(due, key=due.__getitem__)
            del due[first]
            if first is not None:
                _name(notice, first, lang)
            elif not notice.working:
                notice.working = True
                _say(notice, working_text(lang))
            continue
        if isinstance(event, BaseException):
            raise event
        if not isinstance(event, Source):
            return event
        due.pop(None, None)
        provider = _provider_id(event.provider)
        if event.pending is None:
            due.setdefault(provider, time.monotonic() + notice_delay)
        else:
            due.pop(provider, None)
        if event.pending:
            _name(notice, provider, lang)
