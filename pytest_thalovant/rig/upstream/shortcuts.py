"""Cheaper ways to the same results, for what OVOS repeats at every boot and sentence."""

from __future__ import annotations

import copy
import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import MethodType
from typing import Any
from unittest import mock

__all__ = ["boot_shortcuts", "sentence_shortcuts"]

_ATOMS = frozenset({str, int, float, bool, type(None)})


@contextmanager
def boot_shortcuts() -> Iterator[None]:
    """A module that no boot has imported yet is left for the next one."""
    with _taking(
        # Each reads its own words, in every language that it has.
        ("ovos_core.intent_services.stop_service", "LocaleResources", _made_once),
        ("ovos_utterance_plugin_cancel", "LocaleResources", _made_once),
        ("ovos_workshop.skills.ovos", "get_handler_name", _without_listing_members),
        ("ovos_spec_tools.message", "deepcopy", lambda original: copy_of_data),
        # It only reads the lists that it gets.
        ("ahocorasick_ner.opm", "expand_template", _remembering),
        ("ovos_bus_client.client.client", "deepcopy", lambda original: copy_of_data),
    ) as patches:
        message = getattr(sys.modules.get("ovos_spec_tools.message"), "Message", None)
        if original := getattr(message, "_to_jsonable", None):
            quick = staticmethod(functools.partial(_jsonable, original))
            patches.enter_context(mock.patch.object(message, "_to_jsonable", quick))
        yield


def sentence_shortcuts() -> ExitStack:
    """For after a boot. The date parser reads each run of a sentence's words on its own."""
    return _taking(
        ("ovos_spec_tools.resources", "normalize_for_match", _remembering),
        ("ovos_media_classifier.keyword", "_fold", _remembering),
        ("ovos_number_parser.numbers_en", "numbers_to_digits_en", _remembering),
        ("ovos_date_parser.dates_en", "numbers_to_digits_en", _remembering),
        ("ovos_date_parser.holidays", "_names_a_holiday", _only_if_it_holds_a_name),
    )


def _taking(*shortcuts: tuple[str, str, Callable[[Any], Any]]) -> ExitStack:
    with ExitStack() as patches:
        for module, name, shortcut in shortcuts:
            if original := getattr(sys.modules.get(module), name, None):
                patches.enter_context(
                    mock.patch.object(sys.modules[module], name, shortcut(original))
                )
        return patches.pop_all()


@functools.lru_cache(maxsize=4)
def _made_once(original: Any) -> Any:
    return functools.lru_cache(maxsize=4)(original)


@functools.lru_cache(maxsize=8)
def _remembering(original: Any) -> Any:
    return functools.lru_cache(maxsize=10_000, typed=True)(original)


def _only_if_it_holds_a_name(original: Any) -> Any:
    holidays = sys.modules["ovos_date_parser.holidays"]
    if not vars(holidays).keys() >= {"_loosen", "_holiday_phrases"}:
        return original

    def names_a_holiday(text: str, lang: str) -> Any:
        may = any(map(holidays._loosen(text).__contains__, holidays._holiday_phrases(lang)))
        return may and original(text, lang)

    return names_a_holiday


def _without_listing_members(original: Any) -> Any:
    def name_of(handler: Any) -> Any:
        owner: Any = handler.__self__ if type(handler) is MethodType else None
        if "name" in getattr(owner, "__dict__", ()) and type(owner).__dir__ is object.__dir__:
            return owner.name + "." + handler.__name__
        return original(handler)

    return name_of


def copy_of_data(data: Any) -> Any:
    """A deep copy, quick for what JSON holds."""
    try:
        return _copy(data)
    except RecursionError:
        return copy.deepcopy(data)


def _copy(value: Any) -> Any:
    if type(value) is dict:
        return {k: v if type(v) in _ATOMS else _copy(v) for k, v in value.items()}
    if type(value) is list:
        return [v if type(v) in _ATOMS else _copy(v) for v in value]
    return copy.deepcopy(value)


def _jsonable(original: Any, value: Any) -> Any:
    if type(value) is dict:
        return {k: v if type(v) in _ATOMS else _jsonable(original, v) for k, v in value.items()}
    if type(value) is list:
        return [v if type(v) in _ATOMS else _jsonable(original, v) for v in value]
    return original(value)
