"""Finds transformer plugins, and puts them into OVOS's real chains."""

from __future__ import annotations

import importlib
import importlib.util
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from pytest_thalovant._errors import SetupError, SkillError
from pytest_thalovant._watching.watch import Watch
from pytest_thalovant._wording import near_misses, summary_of
from pytest_thalovant.rig import merged, packaged_config, upstream

CORE_KINDS = ("utterance", "metadata", "intent")
#: The package of the service that runs each of the other chains.
SERVICE_OF = {"dialog": "ovos_audio", "tts": "ovos_audio", "audio": "ovos_dinkum_listener"}
KINDS = (*CORE_KINDS, *SERVICE_OF)


@dataclass
class Chosen:
    """Transformer classes by name for each chain, and under `pipeline` the engines under test."""

    by_kind: dict[str, dict[str, type]] = field(default_factory=dict)

    @property
    def _chains(self) -> dict[str, dict[str, type]]:
        return {kind: classes for kind, classes in self.by_kind.items() if kind in KINDS}

    @property
    def plugins(self) -> dict[str, dict[str, type]]:
        return {_group(kind): classes for kind, classes in self.by_kind.items()}

    @property
    def config(self) -> dict[str, Any]:
        return {
            f"{kind}_transformers": {name: {"active": True} for name in classes}
            for kind, classes in self._chains.items()
        }

    def require_loaded(
        self, service: Any, watch: Watch, chains: Mapping[str, Any] | None = None
    ) -> None:
        """Upstream only logs a transformer that fails to load, or that `order` misspells."""
        __tracebackhide__ = True
        for kind, classes in self._chains.items():
            chain = (chains or chains_of(service))[kind]
            for name in chain.config.get("order") or ():
                known = [*classes, *(p.name for p in upstream.scan_plugin_group(_group(kind)))]
                if name not in known:
                    hint = near_misses(name, known, noun="transformers")
                    raise SetupError(f"{kind}_transformers.order names {name!r}. {hint}")
            for name in classes.keys() - chain.loaded_plugins.keys():
                if (chain.config.get(name) or {}).get("active", True):
                    texts = [caught.text for caught in watch.take()] or ["See the captured log."]
                    raise SkillError(f"the transformer {name!r} did not load\n\n{texts[0]}")


def choose(
    wanted: Any,
    watch: Watch,
    *,
    beyond_the_core: bool = False,
    engines: Mapping[str, type] | None = None,
) -> Chosen:
    """From lists by kind, or from one list of classes and entry-point names of any kind."""
    __tracebackhide__ = True
    if not isinstance(wanted, Mapping):
        wanted = {None: wanted or ()}
    chosen = Chosen({"pipeline": dict(engines)} if engines else {})
    for engine in (engines or {}).values():
        watch.watch_class(engine)
    for kind, plugins in wanted.items():
        if kind is not None and kind not in KINDS:
            raise SetupError(
                f"there is no {kind!r} chain. {near_misses(kind, KINDS, noun='chains')}"
            )
        kinds = [kind] if kind else [*_installed_kinds(), *SERVICE_OF]
        for plugin in plugins if isinstance(plugins, list | tuple) else [plugins]:
            found_kind, name, plugin_type = _find(plugin, kinds)
            if found_kind in SERVICE_OF:
                _require_service(found_kind, name, can_run=beyond_the_core)
            watch.watch_class(plugin_type)
            classes = chosen.by_kind.setdefault(found_kind, {})
            if classes.setdefault(name, plugin_type) is not plugin_type:
                raise SetupError(f"two {found_kind} transformers are called {name!r}: rename one")
    return chosen


def enabled(config: Mapping[str, Any], others: Iterable[str] = ()) -> dict[str, list[str]]:
    """The names that `config` turns on, by entry-point group. OVOS would import all the rest."""
    names = {}
    for kind in (*_installed_kinds(), *others):
        key = f"{kind}_transformers"
        section = merged(packaged_config().get(key) or {}, config.get(key) or {})
        names[_group(kind)] = [
            name
            for name in (*section, *(section.get("order") or ()))
            if not isinstance(section.get(name), Mapping) or section[name].get("active", True)
        ]
    return names


def loaded(service: Any) -> dict[tuple[str, str], Any]:
    """The live transformers, by chain and name."""
    return {
        (kind, name): plugin
        for kind, chain in chains_of(service).items()
        for name, plugin in chain.loaded_plugins.items()
    }


def chains_of(service: Any) -> dict[str, Any]:
    """An intent service's chains, by kind."""
    return {kind: getattr(service, f"{kind}_plugins") for kind in _installed_kinds()}


def start_service_chain(kind: str, bus: Any) -> Any:
    """The audio service's or the listener's own chain, with no such service around it."""
    from ovos_config import Configuration

    module = importlib.import_module(f"{SERVICE_OF[kind]}.transformers")
    chain_type = getattr(module, f"{_title(kind)}TransformersService")
    if kind != "audio":
        return chain_type(bus)
    # Older listeners look for the section inside their own.
    section = {"audio_transformers": Configuration()["audio_transformers"]}
    return chain_type(bus, {**section, "listener": section})


def _require_service(kind: str, name: str, *, can_run: bool) -> None:
    __tracebackhide__ = True
    package = SERVICE_OF[kind].replace("_", "-")
    if not can_run:
        raise SetupError(
            f"{name!r} belongs to the {kind} chain of {package}, which `voice` does not run: "
            f"test it with the fixture, as transformers({kind}=[...]).run(...)"
        )
    if importlib.util.find_spec(SERVICE_OF[kind]) is None:
        raise SetupError(f"the {kind} chain is part of {package}: pip install --pre {package}")


def _title(kind: str) -> str:
    return "TTS" if kind == "tts" else kind.title()


def _installed_kinds() -> list[str]:
    return [kind for kind in CORE_KINDS if kind != "intent" or upstream.has_pipeline_plugins()]


def _group(kind: str) -> str:
    return upstream.plugin_group(f"{kind.upper()}_TRANSFORMER" if kind in KINDS else kind.upper())


def _find(plugin: Any, kinds: list[str]) -> tuple[str, str, type]:
    __tracebackhide__ = True
    from ovos_plugin_manager.templates import transformers as templates

    if "intent" in kinds and "intent" not in _installed_kinds():
        raise SetupError("this ovos-core has no intent transformers: they need ovos-core>=2")
    if isinstance(plugin, str):
        points = {
            p.name: (kind, p) for kind in kinds for p in upstream.scan_plugin_group(_group(kind))
        }
        if plugin not in points:
            hint = near_misses(plugin, list(points), noun="transformers")
            raise SetupError(f"no {' or '.join(kinds)} transformer {plugin!r} is installed. {hint}")
        return points[plugin][0], plugin, points[plugin][1].load()
    for kind in kinds:
        base = getattr(templates, f"{_title(kind)}Transformer")
        if isinstance(plugin, type) and issubclass(plugin, base):
            return kind, _name_of(plugin), plugin
    bases = " or ".join(f"{_title(kind)}Transformer" for kind in kinds)
    raise SetupError(f"expected an entry-point name or a subclass of {bases}, not {plugin!r}")


def _name_of(plugin_type: type) -> str:
    """A transformer names itself in its constructor, and configuration goes by that name."""
    __tracebackhide__ = True
    try:
        return plugin_type().name
    except Exception as error:
        text = f"the transformer {plugin_type.__name__} did not load: {summary_of(error)}"
        raise SkillError(text, [error]) from error
