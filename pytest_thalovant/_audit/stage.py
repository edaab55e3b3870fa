"""Keeps one language booted for as long as its items run."""

from __future__ import annotations

import inspect
import re
import sys
import warnings
from collections.abc import Collection, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import pytest
from ovos_config import Configuration

from pytest_thalovant._errors import SkillError
from pytest_thalovant._options import options_from
from pytest_thalovant._project.engines import STOOD_IN, quick_pipeline
from pytest_thalovant._project.keywords import keyword_intents
from pytest_thalovant._project.registrations import registrations
from pytest_thalovant._project.rows import bare
from pytest_thalovant._project.subjects import Subject
from pytest_thalovant._seeding import seeded
from pytest_thalovant._voice.boot import open_voice
from pytest_thalovant._voice.routing import Match

# The engines compile a skill's templates while it loads, which is slow for a large one.
_LOAD_TIMEOUT = 600
_ANSWERS = ("ovos.common_query.response", "question:query.response")
_KEYWORD_ENGINES = ("adapt", "palavreado")
#: Each with the marks of its decorator, and the topics that announce it.
_OTHER_WAYS = (
    (
        "the fallback",
        {"fallback_priority", "ovos.skills.fallback.register", "ovos.fallback.register"},
    ),
    ("the common query", {"common_query", "ovos.common_query.pong"}),
    ("the media search", {"is_ocp_search_handler", "ovos.common_play.announce"}),
)


class Stage:
    """The skills in one language. A boot that fails is not tried again: see `failure`."""

    def __init__(
        self, config: pytest.Config, own: Sequence[Subject], others: Sequence[Subject], lang: str
    ) -> None:
        self.lang = lang
        self._own = own
        self.failure: BaseException | None = None
        #: The common-query answers to the last sentence.
        self.answers: list[dict[str, Any]] = []
        self._cleanup = ExitStack()
        #: The engines that stand in for padatious, which only `thalovant-skillkit test` asks for.
        self.quick: Sequence[str] = ()
        sources = list(dict.fromkeys(subject.source for subject in (*own, *others)))
        layers: dict[str, Any] = {"skills": sources, "langs": [lang]}
        try:
            options = options_from(config, layers)
            ids = {subject.skill_id for subject in (*own, *others)}
            if len(own) == 1 and options.settings and not ids & options.settings.keys():
                # Neighbours must not make the project's own plain settings ambiguous.
                options = replace(options, settings={own[0].skill_id: options.settings})
            if config.getoption("ovos_quick", False):
                self.quick = quick_pipeline(options, (*own, *others), lang)
                options = replace(options, pipeline=self.quick or options.pipeline)
            patient = replace(options, load_timeout=max(options.load_timeout, _LOAD_TIMEOUT))
            with seeded(lang):
                self._voice = self._cleanup.enter_context(open_voice(patient))
        except (Exception, pytest.fail.Exception) as error:
            self.failure = error
            return
        self._records = self._voice.bus.recorder.records
        self.registered = registrations(self._records)
        self.keyword_intents = keyword_intents(self._records, lang)
        self._stages = " ".join(Configuration()["intents"]["pipeline"])
        self.matches_keywords = any(engine in self._stages for engine in _KEYWORD_ENGINES)
        self.takes_unsure_keywords = bool(re.search(r"adapt\S*low", self._stages))

    @cached_property
    def breaks_last_slots(self) -> bool:
        """ovos-padatious 1.4 strips a line's last punctuation, a slot's brace included."""
        normalise = getattr(sys.modules.get("ovos_padatious.opm"), "normalize_utterances", None)
        if normalise is None or "padatious" not in self._stages:
            return False
        return bool(normalise(["a {b}"], self.lang) == ["a {b"])

    def beyond_the_audit(self) -> list[str]:
        """What the audited skills answer to that has no sentences in their files."""
        found = [f"{STOOD_IN}. --pipeline chooses the engines"] if self.quick else []
        for subject in self._own:
            marks = {mark for one in self._methods(subject.skill_id) for mark in vars(one)}
            marks |= {
                record.frame.topic
                for record in self._records
                if record.frame.data.get("skill_id") == subject.skill_id
            }
            found += [f"{what} has no sentences" for what, signs in _OTHER_WAYS if marks & signs]
            filed = {p.stem for one in subject.locales.values() for p in one.files(".intent")}
            found += [
                f"{name} has no .intent file in the locale folder"
                for owner, name in self.registered.keys() - self.keyword_intents.keys()
                if owner == subject.skill_id and name not in filed
            ]
        return found

    def share_a_handler(self, skill_id: str, names: Collection[str | None]) -> bool:
        for method in self._methods(skill_id):
            intents = vars(method).get("intents", ())
            if set(names) <= {bare(str(getattr(one, "name", one))) for one in intents}:
                return True
        return False

    def _methods(self, skill_id: str) -> list[Any]:
        bases = type(self._voice.skill(skill_id)).__mro__
        return [one for base in bases for one in vars(base).values() if inspect.isfunction(one)]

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
