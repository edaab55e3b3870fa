"""Spares padatious the work around its networks that it has done before."""

from __future__ import annotations

import functools
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace
from typing import Any
from unittest import mock

from pytest_thalovant._engine_cache import EngineCache, Recent, digest
from pytest_thalovant.rig.upstream import templates

__all__ = ["loading_models_once", "on_each_trained", "padatious_code", "samples_reused"]

_derived: Recent[Any] = Recent(templates.MAX_SENTENCES)
_MODELS_IN_MEMORY = 1000
_loaded: Recent[Any] = Recent(_MODELS_IN_MEMORY)
_SLOT = re.compile(r"\{[^{}]*\}")
_LETTERS = re.compile(r"[^\W\d_]+")
_PADAOS_SYNTAX = re.compile(r"[(|)\\:~]")


def padatious_code() -> str:
    return templates.code_of("ovos_padatious", "ovos_spec_tools")


@contextmanager
def samples_reused(cache: EngineCache) -> Iterator[None]:
    """For the releases whose exact matcher sorts out its plain lines."""
    padaos = sys.modules.get("ovos_padatious.padaos")
    plugin = sys.modules.get("ovos_padatious.opm")
    with ExitStack() as patches:
        if plugin and padaos and hasattr(padaos.IntentContainer, "_plain_words"):
            from ovos_padatious import train_data, training_manager

            wrap = functools.partial(templates.wrap_until_closed, patches, cache)
            wrap(plugin, "declared_slot_types", templates.slot_types)
            wrap(plugin, "normalize_utterances", _normalize)
            wrap(train_data, "expand_lines", _expand_lines)
            wrap(train_data, "warn_hash_wildcard", _warn_of_wildcards)
            wrap(training_manager, "has_combining_marks", _has_marks)
            wrap(padaos.IntentContainer, "_plain_words", _plain_words)
            wrap(padaos.IntentContainer, "create_regexes", _create_regexes)
            # One expression for all of an intent's, which only saves trying each.
            wrap(plugin.PadatiousPipeline, "_warm_prefilters", lambda *args: None)
        yield


def _key(*inputs: Any) -> str:
    return digest(padatious_code(), *inputs)


def _normalize(cache: EngineCache, original: Any, lines: Any, *args: Any, **options: Any) -> Any:
    compute = functools.partial(original, lines, *args, **options)
    # What a user says keeps its order, and is not stored.
    if options.get("keep_order", True) or options.get("stemmer"):
        return compute()
    return list(cache.remembered(_key("normal", lines, args, options), compute))


def _expand_lines(cache: EngineCache, original: Any, lines: Any) -> Any:
    return templates.mostly_unchanged(cache, _key("expanded", lines), original, lines)


def _warn_of_wildcards(cache: EngineCache, original: Any, name: str, lines: Any) -> None:
    original(name, [line for line in lines if "#" in line])


def _has_marks(cache: EngineCache, original: Any, lines: Any) -> Any:
    if "".join(lines).isascii():
        return False
    return cache.remembered(_key("marks", lines), lambda: original(lines))


def _plain_words(cache: EngineCache, original: Any, lines: Any) -> Any:
    key = _key("plain", lines)
    if (plain := _derived.get(key)) is None:
        stored = cache.remembered(key, lambda: list(original(lines)))
        plain = _derived.put(key, frozenset(map(tuple, stored)), len(stored) + 1)
    return plain


def _create_regexes(
    cache: EngineCache, original: Any, padaos: Any, lines: Any, name: str, entities: Any, count: Any
) -> Any:
    key = _key("regexes", lines, name, [*entities], [*entities.values()], repr(count))
    if (regexes := _derived.get(key)) is not None:
        return list(regexes)
    if (stored := cache.get(key)) is None:
        made = []

        def create(line: str, *args: Any) -> Any:
            made.append((line, padaos._create_regex(line, *args)))
            return made[-1][1]

        compiled = original(SimpleNamespace(_create_regex=create), lines, name, entities, count)
        if len(compiled) < len(made):
            return compiled  # A line was refused, and each test should log that.
        stored = cache.put(key, [(r.pattern, r.flags, _words_of(line)) for line, r in made])
    regexes = [_LazyRegex(*one) for one in stored]
    return list(_derived.put(key, regexes, len(regexes) + 1))


def _words_of(line: str) -> list[str]:
    """What any sentence that matches the line must hold."""
    literal = _SLOT.sub(" ", line)
    words = [] if _PADAOS_SYNTAX.search(literal) or "|" in line else _LETTERS.findall(literal)
    return sorted(map(templates.folded.__wrapped__, words), key=len, reverse=True)


class _LazyRegex:
    __slots__ = ("_compiled", "_words", "flags", "pattern")

    def __init__(self, pattern: str, flags: int, words: list[str]) -> None:
        self.pattern, self.flags, self._words = pattern, flags, words
        self._compiled: re.Pattern[str] | None = None

    def match(self, sentence: str) -> re.Match[str] | None:
        text = templates.folded(sentence)
        for word in self._words:
            if word not in text:
                return None
        self._compiled = self._compiled or re.compile(self.pattern, self.flags)
        return self._compiled.match(sentence)


def _trainables() -> list[Any]:
    from ovos_padatious.entity import Entity
    from ovos_padatious.intent import Intent

    return [Intent, Entity]


@contextmanager
def loading_models_once(key: str) -> Iterator[None]:
    """While the folder holds the stored model `key`. Matching only reads a network."""

    def load(from_file: Any, name: str, folder: str) -> Any:
        if (known := _loaded.get((key, name))) is None:
            known = _loaded.put((key, name), from_file(name=name, folder=folder), 1)
        return known

    with ExitStack() as patches:
        # The older networks are C structures, which each run writes to.
        for kind in _trainables() if "ovos_padatious.fann" in sys.modules else ():
            once = functools.partial(load, kind.from_file)
            patches.enter_context(mock.patch.object(kind, "from_file", once))
        yield


@contextmanager
def on_each_trained(call: Callable[[str], object]) -> Iterator[None]:
    """`call` gets the name of each intent and entity, once it is trained."""

    def saving(save: Any) -> Any:
        def save_and_tell(trained: Any, folder: str) -> None:
            save(trained, folder)
            call(trained.name)

        return save_and_tell

    with ExitStack() as patches:
        for kind in _trainables():
            patches.enter_context(mock.patch.object(kind, "save", saving(kind.save)))
        yield
