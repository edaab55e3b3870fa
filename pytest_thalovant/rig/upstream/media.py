"""The OCP pipeline plugin, which is in every device's pipeline."""

from __future__ import annotations

import functools
import importlib.util
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any
from unittest import mock

_matchers_by_lang: dict[str, Any] = {}


@contextmanager
def ocp_trained_on_demand() -> Iterator[None]:
    """OCP trains its own sentences at every start, but reads them only once a media skill has
    announced itself. Train then, and once a process for each language."""
    from ocp_pipeline.opm import OCPPipelineMatcher as Matcher
    from ovos_config.locations import get_xdg_data_save_path

    train, register = Matcher.load_intent_files, Matcher.handle_skill_register
    matchers: dict[str, Any] = {}

    @functools.wraps(register)
    def train_then_register(self: Any, message: Any) -> None:
        if not matchers:
            langs = Matcher.load_resource_files()
            if langs.keys() - _matchers_by_lang.keys():
                train()
                _matchers_by_lang.update(matchers)
            matchers.update({lang: _matchers_by_lang[lang] for lang in langs})
        register(self, message)

    with (
        _tagging_quietly(),
        _without_unused_keywords(Matcher),
        _reading_media_words_once(),
        mock.patch.multiple(
            Matcher,
            load_intent_files=staticmethod(lambda: None),
            handle_skill_register=train_then_register,
            intent_matchers=matchers,
            intent_cache=os.path.join(get_xdg_data_save_path(), "ocp_intent_cache"),
        ),
    ):
        yield


@contextmanager
def _tagging_quietly() -> Iterator[None]:
    """With no keywords registered, older releases log an error and go on with no entities. That is
    no fault of the skill's."""
    from ocp_pipeline import opm

    if not (tagger := getattr(opm, "AhocorasickNER", None)):
        yield
        return
    tag = tagger.tag

    def tag_if_any(self: Any, *args: Any, **kwargs: Any) -> Any:
        return tag(self, *args, **kwargs) if len(self.automaton) else iter(())

    with mock.patch.object(tagger, "tag", tag_if_any):
        yield


def _without_unused_keywords(matcher: Any) -> AbstractContextManager[Any]:
    """Newer ovos-workshop queues a skill's keywords for its keyword intents, and OCP has none."""
    from ovos_workshop import intents

    if not hasattr(getattr(intents, "_AdaptIntentApi", None), "_flush_legacy_vocab"):
        return ExitStack()
    return mock.patch.object(matcher, "load_vocab_files", lambda self, root_directory=None: None)


def _reading_media_words_once() -> AbstractContextManager[Any]:
    """OCP's classifier reads the files of all its languages at each boot's first miss."""
    if not importlib.util.find_spec("ovos_media_classifier"):
        return ExitStack()
    from ovos_media_classifier import keyword

    if not hasattr(keyword, "_VocMatcher"):
        return ExitStack()
    return mock.patch.object(keyword, "_VocMatcher", _cached(keyword._VocMatcher))


@functools.cache
def _cached(make: Any) -> Any:
    return functools.cache(make)
