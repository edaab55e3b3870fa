"""Spares padacioso the work that it has done before, and the work that no sentence asks for.

Upstream's own code still decides every sample, its order and its penalty. A release without the
functions named here is left as it is.
"""

from __future__ import annotations

import functools
import hashlib
import importlib.util
import itertools
import logging
import re
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import FunctionType, SimpleNamespace
from typing import Any
from unittest import mock

from pytest_thalovant._engine_cache import EngineCache, Recent, digest

__all__ = ["templates_reused"]

#: Sentences that a process keeps ready, in each of the two tables below.
MAX_SENTENCES = 300_000
_expanded: dict[str, tuple[str, ...]] = {}
_prepared: Recent[tuple[dict[str, Any], list[str]]] = Recent(MAX_SENTENCES)

_HELPERS = {"_sample_within_budget", "_normalize", "_patch_nongreedy", "simplematch", "LOG"}
_BY_SAMPLE = ("_cased_matchers", "_uncased_matchers", "_regex_penalty")
_BY_NAME = ("intent_samples", "intent_slots")
_AS_INPUT = {"direction": "input"}
_FEW = 10_000
_NOT_LITERAL = re.compile(r"\{[^}]*\}|\*")


@functools.cache
def code_of(*packages: str) -> str:
    """A digest of their source: a checkout is edited without a new version."""
    found = hashlib.sha256(sys.version.encode())
    for package in packages:
        if (spec := importlib.util.find_spec(package)) and spec.origin:
            for file in sorted(Path(spec.origin).parent.glob("*.py")):
                found.update(file.read_bytes())
    return found.hexdigest()


@functools.lru_cache(maxsize=16)
def folded(text: str) -> str:
    """Equal for all that `re.IGNORECASE` takes as equal."""
    return text.replace("\u0130", "i").replace("\u0131", "i").casefold()


@contextmanager
def templates_reused(cache: EngineCache) -> Iterator[None]:
    from ovos_spec_tools import expansion

    engine, plugin = sys.modules.get("padacioso"), sys.modules.get("padacioso.opm")
    with ExitStack() as patches:
        wrap = functools.partial(wrap_until_closed, patches, cache)
        if hasattr(expansion, "_expand"):
            once = _expanding_once(expansion._expand)
            patches.enter_context(mock.patch.object(expansion, "_expand", once))
        if engine and plugin and _is_known(engine):
            wrap(engine, "_sample_within_budget", _sample)
            sieve = _Sieve()
            wrap(engine.IntentContainer, "add_intent", _add_intent)
            wrap(engine.IntentContainer, "remove_intent", _remove_intent)
            wrap(engine.IntentContainer, "_rebuild_cache", sieve.rebuild)
            wrap(engine.IntentContainer, "_match", sieve.match)
            wrap(plugin.PadaciosoPipeline, "_valid_samples", _valid)
            wrap(plugin, "declared_slot_types", slot_types)
        if keywords := sys.modules.get("kw_template_matcher"):
            wrap(keywords, "sm", _match_once)
            wrap(keywords.TemplateMatcher, "add_templates", _add_templates)
        yield


def wrap_until_closed(
    patches: ExitStack, cache: EngineCache, owner: Any, name: str, wrapper: Callable[..., Any]
) -> None:
    """`wrapper` gets the cache, upstream's function and its arguments."""
    if original := getattr(owner, name, None):

        def wrapped(*args: Any, **kwargs: Any) -> Any:
            return wrapper(cache, original, *args, **kwargs)

        static = isinstance(vars(owner).get(name), staticmethod)
        new = staticmethod(wrapped) if static else wrapped
        patches.enter_context(mock.patch.object(owner, name, new))


def _is_known(engine: Any) -> bool:
    """False too inside another voice, whose patches are still in place."""
    used = engine.IntentContainer.add_intent.__code__.co_names
    return vars(engine).keys() >= _HELPERS and {*_BY_SAMPLE, *_BY_NAME} <= set(used)


@contextmanager
def _warnings() -> Iterator[list[logging.LogRecord]]:
    """What drew a warning is not kept, so that each test gets the warning."""
    seen: list[logging.LogRecord] = []

    def note(record: logging.LogRecord) -> bool:
        seen.append(record)
        return True

    logger = logging.getLogger("ovos_spec_tools.expansion")
    logger.addFilter(note)
    try:
        yield seen
    finally:
        logger.removeFilter(note)


def _expanding_once(original: Any) -> Callable[..., Any]:
    def expand(template: Any, vocabularies: Any, stack: Any, **options: Any) -> Any:
        if (options and options != _AS_INPUT) or not isinstance(template, str) or "<" in template:
            return original(template, vocabularies, stack, **options)
        if (known := _expanded.get(template)) is not None:
            return list(known)
        with _warnings() as warned:
            sentences = original(template, vocabularies, stack, **options)
        if not warned and len(sentences) <= _FEW:
            if len(_expanded) >= MAX_SENTENCES:
                _expanded.clear()
            _expanded[template] = tuple(sentences)
        return sentences

    return expand


def _key(*inputs: Any) -> str:
    return digest(code_of("padacioso", "ovos_spec_tools"), *inputs)


def mostly_unchanged(cache: EngineCache, key: str, check: Any, lines: Any) -> Any:
    """For a function that gives good lines back as they are, and warns of the others."""
    if cache.get(key):
        return list(lines)
    with _warnings() as warned:
        checked = check(lines)
    if checked == lines and not warned:
        cache.put(key, True)
    return checked


def _valid(cache: EngineCache, original: Any, plugin: Any, samples: Any, *about: Any) -> Any:
    key = _key("valid", samples)
    return mostly_unchanged(cache, key, lambda lines: original(plugin, lines, *about), samples)


def slot_types(cache: EngineCache, original: Any, samples: Any) -> Any:
    return dict(cache.remembered(_key("types", samples), lambda: original(samples)))


def _add_templates(cache: EngineCache, original: Any, matcher: Any, templates: Any) -> None:
    def add() -> Any:
        original(matcher, templates)
        return matcher.templates

    before = matcher.templates
    key = digest(code_of("kw_template_matcher"), templates, [*before], *before.values())
    for slots, all_of_them in cache.remembered(key, add).items():
        matcher.templates[slots] = list(all_of_them)


def _match_once(cache: EngineCache, original: Any, pattern: str, sentence: str) -> Any:
    return original(pattern, sentence) if _needed_by(pattern) in folded(sentence) else None


@functools.lru_cache(maxsize=MAX_SENTENCES)
def _needed_by(pattern: str) -> str:
    return folded.__wrapped__(max(_NOT_LITERAL.split(pattern), key=len))


def _sample(cache: EngineCache, original: Any, *args: Any) -> Any:
    samples, *rest = cache.remembered(_key("sample", *args), lambda: original(*args))
    return list(samples), *rest


def _add_intent(cache: EngineCache, original: Any, container: Any, name: str, lines: Any) -> None:
    if container.fuzz or not isinstance(lines, list):
        original(container, name, lines)
        return
    key = _key("intent", name, lines, container.max_expansions)
    if (prepared := _prepared.get(key)) is None:
        prepared = _prepare(cache, key, original, container, name, lines)
        _prepared.put(key, prepared, len(prepared[0]["intent_samples"][name]))
    tables, warnings = prepared
    container.remove_intent(name)
    for warning in warnings:
        original.__globals__["LOG"].warning(warning)
    for table in _BY_SAMPLE:
        getattr(container, table).update(tables[table])
    for table in _BY_NAME:
        getattr(container, table)[name] = tables[table][name].copy()
    container._cache_dirty = True


def _remove_intent(cache: EngineCache, original: Any, container: Any, name: str) -> None:
    """As upstream's loop over the samples, at the speed of C."""
    if not container.fuzz and (samples := container.intent_samples.get(name)):
        for table in _BY_SAMPLE:
            deque(map(getattr(container, table).pop, samples, itertools.repeat(None)), maxlen=0)
        container.intent_samples[name] = []
    original(container, name)


def _prepare(
    cache: EngineCache, key: str, add_intent: Any, container: Any, name: str, lines: list[str]
) -> tuple[dict[str, Any], list[str]]:
    """Run upstream's function on an empty container, with cheaper helpers in its scope."""
    scope = add_intent.__globals__
    known = cache.get(key)
    normal: dict[str, str] = {}
    warnings: list[str] = []
    cheaper = {
        "_normalize": known.get
        if known
        else lambda s: normal.setdefault(s, scope["_normalize"](s)),
        "_patch_nongreedy": lambda matcher: setattr(matcher, "mend", scope["_patch_nongreedy"]),
        "simplematch": SimpleNamespace(Matcher=_LazyMatcher),
        "LOG": SimpleNamespace(warning=warnings.append, debug=scope["LOG"].debug),
    }
    empty = type(container)(max_expansions=container.max_expansions)
    empty._get_fuzzed = empty._literal_words = lambda sample: None
    FunctionType(add_intent.__code__, scope | cheaper)(empty, name, lines)
    if not known:
        cache.put(key, normal)
    return {table: getattr(empty, table) for table in (*_BY_SAMPLE, *_BY_NAME)}, warnings


class _Sieve:
    """Hands padacioso only the samples whose longest literal part is in the sentence."""

    def __init__(self) -> None:
        #: By the id of a list of samples: that list, and those parts, if it may be sifted.
        self._needs: dict[int, tuple[list[str], list[str] | None]] = {}

    def rebuild(self, cache: EngineCache, original: Any, container: Any) -> None:
        self._needs.clear()
        original(container)

    def match(
        self,
        cache: EngineCache,
        original: Any,
        container: Any,
        query: str,
        name: str,
        samples: Any,
        *rest: Any,
    ) -> Any:
        if not container.fuzz and (needs := self._needs_of(container, samples)):
            samples = itertools.compress(samples, map(folded(query).__contains__, needs))
        return original(container, query, name, samples, *rest)

    def _needs_of(self, container: Any, samples: list[str]) -> list[str] | None:
        if (known := self._needs.get(id(samples))) is None:
            # One that left with another intent is rebuilt as it is passed, which changes scores.
            whole = all(map(container._cased_matchers.__contains__, samples))
            known = samples, list(map(_needed_by, samples)) if whole else None
            self._needs[id(samples)] = known
        return known[1]


class _LazyMatcher:
    """Compiled for the first sentence that holds the pattern's longest literal part."""

    __slots__ = ("_case_sensitive", "_matcher", "_needed", "mend", "pattern")

    def __init__(self, pattern: str, case_sensitive: bool) -> None:
        self.pattern = pattern
        self.mend: Callable[[Any], None] | None = None
        self._case_sensitive = case_sensitive
        self._needed: str | None = None
        self._matcher: Any = None

    def match(self, sentence: str) -> Any:
        if self._needed is None:
            self._needed = _needed_by(self.pattern)
        if self._needed not in folded(sentence):
            return None
        if self._matcher is None:
            import simplematch

            matcher = simplematch.Matcher(self.pattern, case_sensitive=self._case_sensitive)
            if self.mend:
                self.mend(matcher)
            self._matcher = matcher
        return self._matcher.match(sentence)
