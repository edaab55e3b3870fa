"""Keeps one language booted for as long as its items run."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any

import pytest

from pytest_thalovant._errors import SkillError
from pytest_thalovant._options import options_from
from pytest_thalovant._project.registrations import registrations
from pytest_thalovant._project.subjects import Subject
from pytest_thalovant._seeding import seeded
from pytest_thalovant._voice.boot import open_voice
from pytest_thalovant._voice.routing import Match

# The engines compile a skill's templates while it loads, which is slow for a large one.
_LOAD_TIMEOUT = 600
_ANSWERS = ("ovos.common_query.response", "question:query.response")


class Stage:
    """The skills in one language. A boot that fails is not tried again: see `failure`."""

    def __init__(
        self, config: pytest.Config, own: Sequence[Subject], others: Sequence[Subject], lang: str
    ) -> None:
        self.lang = lang
        self.failure: BaseException | None = None
        #: The common-query answers to the last sentence.
        self.answers: list[dict[str, Any]] = []
        self._cleanup = ExitStack()
        sources = list(dict.fromkeys(subject.source for subject in (*own, *others)))
        layers: dict[str, Any] = {"skills": sources, "langs": [lang]}
        try:
            options = options_from(config, layers)
            ids = {subject.skill_id for subject in (*own, *others)}
            if len(own) == 1 and options.settings and not ids & options.settings.keys():
                # Neighbours must not make the project's own plain settings ambiguous.
                options = replace(options, settings={own[0].skill_id: options.settings})
            patient = replace(options, load_timeout=max(options.load_timeout, _LOAD_TIMEOUT))
            with seeded(lang):
                self._voice = self._cleanup.enter_context(open_voice(patient))
        except (Exception, pytest.fail.Exception) as error:
            self.failure = error
            return
        self._records = self._voice.bus.recorder.records
        self.registered = registrations(self._records)

    def match(self, sentence: str, contexts: Collection[str] = ()) -> Match:
        fields = {"intent_context": {key: {"value": None} for key in contexts}} if contexts else {}
        mark = len(self._records)
        try:
            with warnings.catch_warnings():
                # OVOS's own deprecations, which pytest would keep for every row.
                warnings.simplefilter("ignore", DeprecationWarning)
                return self._voice.match(sentence, self.lang, **fields)
        finally:
            frames = (record.frame for record in self._records[mark:])
            self.answers = [f.data for f in frames if f.topic in _ANSWERS and f.data.get("answer")]
            # Each match reads the whole history, so thousands of rows must not pile up.
            del self._records[mark:]

    def shut_down(self) -> None:
        self._cleanup.close()

    def abandon(self) -> None:
        """Shut down for an item that is not about shutting down."""
        with suppress(SkillError):
            self.shut_down()
