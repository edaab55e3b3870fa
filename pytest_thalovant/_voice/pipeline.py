"""Chooses the stages that `voice` matches with."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from pytest_thalovant._errors import SetupError
from pytest_thalovant._wording import near_misses
from pytest_thalovant.rig import upstream

PADATIOUS = "ovos-padatious-pipeline-plugin"
_COMMON_QUERY = "ovos-common-query-pipeline-plugin"
_STOP, _CONVERSE, _FALLBACK = (
    f"ovos-{n}-pipeline-plugin" for n in ("stop", "converse", "fallback")
)
_ADAPT = "ovos-adapt-pipeline-plugin"
_PADACIOSO = "ovos-padacioso-pipeline-plugin"
_TIERS = ("high", "medium", "low")


def stages_for(wanted: Sequence[str] | None, skill_types: Iterable[Any]) -> list[str]:
    """Engine names alone take the default engines' places. With a stage id, the list is all."""
    __tracebackhide__ = True
    known = upstream.installed_pipelines()
    if wanted is None:
        templates = PADATIOUS if PADATIOUS in known else _PADACIOSO
        engines = [engine for engine in (templates, _ADAPT) if engine in known]
    else:
        engines = [_plugin_of(name, known) for name in wanted]
        if (
            not wanted
            or {_STOP, _CONVERSE, _FALLBACK, _COMMON_QUERY} & set(engines)
            or any(_tier_of(name) for name in wanted)
        ):
            return [s for pair in zip(wanted, engines, strict=True) for s in _stages_of(*pair)]
    asked = _COMMON_QUERY in known and any(map(_answers_common_queries, skill_types))
    # A device's order, less the stages that need a model or a media service.
    return [
        f"{_STOP}-high",
        _CONVERSE,
        *(f"{engine}-high" for engine in engines),
        f"{_FALLBACK}-high",
        f"{_STOP}-medium",
        *(f"{engine}-medium" for engine in engines),
        *([_COMMON_QUERY] if asked else []),
        f"{_FALLBACK}-medium",
        f"{_FALLBACK}-low",
    ]


def short_name(stage: str) -> str:
    """`padatious-high` for `ovos-padatious-pipeline-plugin-high`."""
    name = upstream.plugin_of_stage(stage).removeprefix("ovos-")
    name = name.removesuffix("-plugin").removesuffix("-pipeline")
    return f"{name}-{tier}" if (tier := _tier_of(stage)) else name


def _tier_of(stage: str) -> str | None:
    return next((tier for tier in _TIERS if stage.endswith((f"-{tier}", f"_{tier}"))), None)


def _stages_of(name: str, plugin: str) -> list[str]:
    if tier := _tier_of(name):
        return [f"{plugin}-{tier}"]
    if plugin in (_CONVERSE, _COMMON_QUERY):
        return [plugin]
    return [f"{plugin}-{tier}" for tier in (_TIERS if plugin == _FALLBACK else _TIERS[:2])]


def _plugin_of(name: str, known: Sequence[str]) -> str:
    __tracebackhide__ = True
    by_short_name = {short_name(plugin): plugin for plugin in known}
    plugin = upstream.plugin_of_stage(name)
    plugin = by_short_name.get(plugin, plugin)
    if plugin not in known:
        hint = near_misses(short_name(plugin), list(by_short_name), noun="engines")
        raise SetupError(
            f"no installed pipeline plugin provides {name!r}: install it, or name another. {hint}"
        )
    return plugin


def _answers_common_queries(skill_type: Any) -> bool:
    return any(
        name == "CQS_match_query_phrase" or "common_query" in getattr(member, "__dict__", ())
        for base in getattr(skill_type, "__mro__", ())
        for name, member in vars(base).items()
    )
