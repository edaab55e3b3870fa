"""Chooses the stages that `voice` matches with: a device's, as far as they can run here."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pytest_thalovant._errors import SetupError
from pytest_thalovant._voice.own_engines import has_tiers
from pytest_thalovant._wording import near_misses
from pytest_thalovant.rig import packaged_config, upstream

PADATIOUS = "ovos-padatious-pipeline-plugin"
ADAPT = "ovos-adapt-pipeline-plugin"
OCP = "ovos-ocp-pipeline-plugin"
_COMMON_QUERY = "ovos-common-query-pipeline-plugin"
_STOP, _CONVERSE, _FALLBACK = (
    f"ovos-{n}-pipeline-plugin" for n in ("stop", "converse", "fallback")
)
_PADACIOSO = "ovos-padacioso-pipeline-plugin"
_OCP_LEGACY = f"{OCP}-legacy"
_SERVICES = frozenset({_STOP, _CONVERSE, _FALLBACK, _COMMON_QUERY})
_NOT_ENGINES = _SERVICES | {OCP, _OCP_LEGACY, "ovos-persona-pipeline-plugin"}
#: Plugins that fetch a model, with the older name of their section of the configuration.
_NEEDS_A_MODEL = {
    "ovos-m2v-pipeline": "ovos_m2v_pipeline",
    "ovos-m2v-prototype-pipeline": "ovos_m2v_prototype_pipeline",
}
_TIERS = ("high", "medium", "low")


@dataclass(frozen=True)
class Pipeline:
    #: Current stage ids, in order. `upstream.stage_id` spells one for the installed core.
    stages: list[str]
    #: Why a plugin of the device's list is not among them, by its short name.
    left_out: dict[str, str] = field(default_factory=dict)
    #: Where a test could pass that a stock device would fail.
    notices: list[str] = field(default_factory=list)

    @property
    def config(self) -> dict[str, Any]:
        return {"intents": {"pipeline": [upstream.stage_id(stage) for stage in self.stages]}}


def choose(
    wanted: Sequence[str] | None,
    skill_types: Iterable[Any],
    config: Mapping[str, Any],
    own: Mapping[str, type] | None = None,
) -> Pipeline:
    """Engine names alone take the device's engines' places. With a stage id, `wanted` is all.

    The plugins in `own` count as installed.
    """
    __tracebackhide__ = True
    own = own or {}
    chosen = _choose(wanted, skill_types, config, [*upstream.installed_pipelines(), *own])
    # A plugin with no tiers is asked once.
    flat = {name for name, plugin in own.items() if not has_tiers(plugin)}
    stages = [
        plugin if (plugin := upstream.plugin_of_stage(stage)) in flat else stage
        for stage in chosen.stages
    ]
    return replace(chosen, stages=list(dict.fromkeys(stages)) if flat else stages)


def _choose(
    wanted: Sequence[str] | None,
    skill_types: Iterable[Any],
    config: Mapping[str, Any],
    known: Sequence[str],
) -> Pipeline:
    __tracebackhide__ = True
    named = [_plugin_of(name, known) for name in wanted or ()]
    if wanted is not None and (not wanted or _SERVICES & set(named) or any(map(_tier_of, wanted))):
        return Pipeline([s for pair in zip(wanted, named, strict=True) for s in _stages_of(*pair)])

    intents = config.get("intents") or {}
    stages = _device_list(intents)
    notices = []
    if (
        "pipeline" not in intents
        and _COMMON_QUERY not in stages
        and any(map(_answers_common_queries, skill_types))
    ):
        stages.insert(_place_before_fallback(stages, "medium"), _COMMON_QUERY)
        if _COMMON_QUERY in known:
            notices.append(
                "common query was added to the pipeline for a skill that answers such questions. "
                f"A stock device would not ask it: its intents.pipeline needs {_COMMON_QUERY}"
            )

    left_out = {}
    listed = _plugins(stages)
    if named:
        engines = [plugin for plugin in named if plugin not in _NOT_ENGINES & set(listed)]
        stages = _with_engines(stages, engines)
    elif PADATIOUS in listed and PADATIOUS not in known and _PADACIOSO in known:
        engines = [_PADACIOSO if p == PADATIOUS else p for p in listed if p not in _NOT_ENGINES]
        stages = _with_engines(stages, engines)
        left_out["padatious"] = "not installed; padacioso stands in"
        notices.append(
            "ovos-padatious is not installed, so padacioso stands in for it. A device has "
            "padatious, and may match other sentences"
        )
    for plugin in _plugins(stages):
        if plugin not in known:
            left_out[short_name(plugin)] = "not installed"
        elif plugin not in named and _needs_a_download(plugin, intents):
            left_out[short_name(plugin)] = "needs a download"
    stages = [s for s in stages if short_name(upstream.plugin_of_stage(s)) not in left_out]
    return Pipeline(stages, left_out, notices)


def _device_list(intents: Mapping[str, Any]) -> list[str]:
    __tracebackhide__ = True
    names = intents.get("pipeline", packaged_config()["intents"]["pipeline"])
    if not (isinstance(names, list | tuple) and all(isinstance(name, str) for name in names)):
        raise SetupError(f"intents.pipeline in `config` is a list of stage ids, not {names!r}")
    stages = []
    for name in names:
        plugin = _OCP_LEGACY if name == "ocp_legacy" else upstream.plugin_of_stage(name)
        stages.append(f"{plugin}-{tier}" if (tier := _tier_of(name)) else plugin)
    return stages


def _plugins(stages: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(map(upstream.plugin_of_stage, stages)))


def _with_engines(stages: Sequence[str], engines: Sequence[str]) -> list[str]:
    """An engine of the list keeps the tiers that it has there. Another gets high and medium."""
    listed = _plugins(stages)
    result = list(stages)
    for tier in (*_TIERS, None):
        old = [
            stage
            for stage in result
            if _tier_of(stage) == tier and upstream.plugin_of_stage(stage) not in _NOT_ENGINES
        ]
        place = result.index(old[0]) if old else _place_before_fallback(result, tier)
        result = [stage for stage in result if stage not in old]
        new = {engine: f"{engine}-{tier}" if tier else engine for engine in engines}
        result[place:place] = [
            stage
            for engine, stage in new.items()
            if stage in old or (engine not in listed and tier in _TIERS[:2])
        ]
    return result


def _place_before_fallback(stages: Sequence[str], tier: str | None) -> int:
    later = [f"{_FALLBACK}-{one}" for one in _TIERS[_TIERS.index(tier or "low") :]]
    return next((n for n, stage in enumerate(stages) if stage in later), len(stages))


def _needs_a_download(plugin: str, intents: Mapping[str, Any]) -> bool:
    if plugin not in _NEEDS_A_MODEL:
        return False
    model = (intents.get(plugin) or intents.get(_NEEDS_A_MODEL[plugin]) or {}).get("model")
    return not (model and Path(model).is_dir())


def readied(stages: Iterable[str]) -> AbstractContextManager[Any]:
    """Open while a core with these stages lives."""
    has_ocp = OCP in map(upstream.plugin_of_stage, stages)
    return upstream.ocp_trained_on_demand() if has_ocp else nullcontext()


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
