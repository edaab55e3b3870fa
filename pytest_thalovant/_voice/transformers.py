"""Puts transformer plugins into ovos-core's real chains, and runs a sentence through them."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

from pytest_thalovant._errors import SetupError, SkillError
from pytest_thalovant._watching.watch import Watch
from pytest_thalovant._wording import near_misses, summary_of
from pytest_thalovant.rig import Work, booted, merged, packaged_config, upstream, wait_until

KINDS = ("utterance", "metadata", "intent")


@dataclass
class Chosen:
    """Transformer classes by name, for each chain."""

    by_kind: dict[str, dict[str, type]] = field(default_factory=dict)

    @property
    def plugins(self) -> dict[str, dict[str, type]]:
        return {_group(kind): classes for kind, classes in self.by_kind.items()}

    @property
    def config(self) -> dict[str, Any]:
        return {
            f"{kind}_transformers": {name: {"active": True} for name in classes}
            for kind, classes in self.by_kind.items()
        }

    def require_loaded(self, service: Any, watch: Watch) -> None:
        """Upstream only logs a transformer that fails to load, or that `order` misspells."""
        __tracebackhide__ = True
        for kind, classes in self.by_kind.items():
            chain = getattr(service, f"{kind}_plugins")
            for name in chain.config.get("order") or ():
                known = [*classes, *(p.name for p in upstream.scan_plugin_group(_group(kind)))]
                if name not in known:
                    hint = near_misses(name, known, noun="transformers")
                    raise SetupError(f"{kind}_transformers.order names {name!r}. {hint}")
            for name in classes.keys() - chain.loaded_plugins.keys():
                if (chain.config.get(name) or {}).get("active", True):
                    texts = [caught.text for caught in watch.take()] or ["See the captured log."]
                    raise SkillError(f"the transformer {name!r} did not load\n\n{texts[0]}")


def choose(wanted: Any, watch: Watch) -> Chosen:
    """From lists by kind, or from one list of classes and entry-point names of any kind."""
    __tracebackhide__ = True
    if not isinstance(wanted, Mapping):
        wanted = {None: wanted or ()}
    chosen = Chosen()
    for kind, plugins in wanted.items():
        if kind is not None and kind not in KINDS:
            raise SetupError(
                f"there is no {kind!r} chain. {near_misses(kind, KINDS, noun='chains')}"
            )
        for plugin in plugins if isinstance(plugins, list | tuple) else [plugins]:
            found_kind, name, plugin_type = _find(plugin, [kind] if kind else _installed_kinds())
            watch.watch_class(plugin_type)
            classes = chosen.by_kind.setdefault(found_kind, {})
            if classes.setdefault(name, plugin_type) is not plugin_type:
                raise SetupError(f"two {found_kind} transformers are called {name!r}: rename one")
    return chosen


def enabled(config: Mapping[str, Any]) -> dict[str, list[str]]:
    """The names that `config` turns on, by entry-point group. OVOS would import all the rest."""
    names = {}
    for kind in _installed_kinds():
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
        for kind in _installed_kinds()
        for name, plugin in getattr(service, f"{kind}_plugins").loaded_plugins.items()
    }


def _installed_kinds() -> list[str]:
    return [kind for kind in KINDS if kind != "intent" or upstream.has_pipeline_plugins()]


def _group(kind: str) -> str:
    return upstream.plugin_group(f"{kind.upper()}_TRANSFORMER")


def _find(plugin: Any, kinds: list[str]) -> tuple[str, str, type]:
    __tracebackhide__ = True
    from ovos_plugin_manager.templates import transformers as templates

    if not set(kinds) <= set(_installed_kinds()):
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
        base = getattr(templates, f"{kind.title()}Transformer")
        if isinstance(plugin, type) and issubclass(plugin, base):
            return kind, _name_of(plugin), plugin
    bases = " or ".join(f"{kind.title()}Transformer" for kind in kinds)
    raise SetupError(f"expected an entry-point name or a subclass of {bases}, not {plugin!r}")


def _name_of(plugin_type: type) -> str:
    """A transformer names itself in its constructor, and configuration goes by that name."""
    __tracebackhide__ = True
    try:
        return plugin_type().name
    except Exception as error:
        text = f"the transformer {plugin_type.__name__} did not load: {summary_of(error)}"
        raise SkillError(text, [error]) from error


@dataclass(frozen=True)
class Transformed:
    """What came out of the chains."""

    __module__ = "pytest_thalovant"

    utterances: list[str]
    context: dict[str, Any]
    #: The names of the transformers that ran, in order.
    order: list[str]
    #: What the intent chain made of the match; None if the utterance was cancelled.
    match: Any
    #: What the transformers raised, under the `ovos_allow_errors` marker.
    errors: list[BaseException]

    @property
    def cancelled(self) -> bool:
        return bool(self.context.get("canceled"))

    @property
    def cancel_reason(self) -> str | None:
        return self.context.get("cancel_reason") if self.cancelled else None


class Chains:
    """ovos-core's transformer chains, holding the given plugins and no others."""

    __module__ = "pytest_thalovant"

    def __init__(self, service: Any, watch: Watch, timeout: float) -> None:
        self._service = service
        self._watch = watch
        self._timeout = timeout
        self._order: list[str] = []
        for (_, name), plugin in loaded(service).items():
            plugin.transform = functools.partial(self._run_one, name, plugin.transform)

    def run(
        self,
        text: str | list[str],
        *,
        lang: str | None = None,
        context: Mapping[str, Any] | None = None,
        match: Any = None,
    ) -> Transformed:
        """Run a sentence, or several candidates, through the chains.

        The intent chain gets `match`, or else a match of `test:intent` with no slots.
        """
        __tracebackhide__ = True
        from ovos_bus_client.message import Message
        from ovos_bus_client.session import Session

        session = Session("transformers")
        session.lang = lang or session.lang
        data = {"utterances": [text] if isinstance(text, str) else list(text), "lang": session.lang}
        message = Message("", data, merged({"session": session.serialize()}, context or {}))
        self._order = []
        work = Work(lambda: self._transform(message, match), name="transformers")
        if not wait_until(lambda: work.returned, self._timeout):
            stuck = work.stacks()
            raise AssertionError(f"the chains timed out after {self._timeout:g} s\n{stuck}")
        errors = self._watch.check()
        if work.error:
            raise work.error
        return Transformed(
            message.data["utterances"], message.context, self._order, work.result, errors
        )

    def _transform(self, message: Any, match: Any) -> Any:
        upstream.transform_utterance(self._service, message)
        if message.context.get("canceled") or "intent" not in _installed_kinds():
            return None
        from ovos_plugin_manager.templates.pipeline import IntentHandlerMatch

        utterance = next(iter(message.data["utterances"]), "")
        match = match or IntentHandlerMatch("test:intent", {}, "test", utterance)
        return self._service.intent_plugins.transform(match)

    def _run_one(self, name: str, transform: Any, *args: Any, **kwargs: Any) -> Any:
        self._order.append(name)
        return transform(*args, **kwargs)


def start_chains(
    cleanup: ExitStack,
    watch: Watch,
    options: Any,
    *,
    config: Mapping[str, Any] | None = None,
    **by_kind: Any,
) -> Chains:
    __tracebackhide__ = True
    chosen = choose(by_kind or options.transformers, watch)
    sections = (f"{kind}_transformers" for kind in KINDS)
    settings = {
        section: {name: {"active": False} for name in packaged_config().get(section) or ()}
        for section in sections
    }
    for layer in (chosen.config, options.config, config or {}):
        settings = merged(settings, layer)
    stack = cleanup.enter_context(
        booted([], config=settings, plugins=chosen.plugins, only=enabled(settings))
    )
    chosen.require_loaded(stack.service, watch)
    return Chains(stack.service, watch, options.timeout)
