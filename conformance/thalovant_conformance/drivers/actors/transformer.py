"""A transformer plugin, for any chain, that answers as told and notes how it was asked."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from pytest_thalovant.rig import packaged_config

from ... import probes
from ..base.bench import Bench
from ..dialects import versions

#: The probe for the chain runners that all services share. Older services each have their own.
SHARED_RUNNERS = "module:ovos_plugin_manager.transformer_services"

_BASE_CLASSES = {
    "audio": "AudioTransformer",
    "utterance": "UtteranceTransformer",
    "metadata": "MetadataTransformer",
    "typed_slots": "TypedSlotsTransformer",
    "intent": "IntentTransformer",
    "dialog": "DialogTransformer",
    "tts": "TTSTransformer",
}


def cancelling(reason: str = "stop_word") -> dict[str, Any]:
    """The context keys with which a transformer cancels: give them as `adds`."""
    # An older core trips over a cancellation that names no word.
    word = {} if probes.holds(SHARED_RUNNERS) else {"cancel_word": "nevermind"}
    return {"canceled": True, "cancel_reason": reason, **word}


def build_anew(match: Any) -> Any:
    """An intent transformer's answer: an equal match, without the optional fields."""
    fields = ("match_type", "match_data", "skill_id", "utterance")
    return type(match)(**{field: getattr(match, field) for field in fields})


class ScriptedTransformer:
    """Make it before the bench starts. It is offered and enabled; its chain's shipped plugins
    are switched off. Where the stack has no such chain, the test is skip-guarded.

    Each call is noted on the topic `asked`, with the context and the `lang` that it was given:

    chain        `answer` is called with              and returns          noted data
    audio        audio                                (audio, context)     size, audio (hex)
    utterance    utterances, context                  (list, context)      utterances
    metadata     context                              context
    typed_slots  utterances, declared_types, session  a map                utterances, types
    intent       match                                match                skill_id, topic, slots
    dialog       dialog, context                      (text, context)      dialog
    tts          path, context                        (path, context)      path

    `answer` can also be an exception to raise, or None to hand the input on, with the keys of
    `adds` in its context (for the intent chain, in its slots; for typed slots, as the map). Both
    can be reassigned between turns. `settings` is the plugin's entry in the configuration, and
    `listed=False` leaves that out. `priority=None` keeps the base class's.
    """

    def __init__(
        self,
        bench: Bench,
        chain: str,
        answer: Exception | Callable[..., Any] | None = None,
        *,
        adds: Mapping[str, Any] | None = None,
        priority: int | None = None,
        settings: Mapping[str, Any] | None = None,
        listed: bool = True,
        plugin_id: str | None = None,
    ) -> None:
        self.chain = chain
        self.id = plugin_id or bench.fresh(f"{chain}-transformer")
        self.asked = f"@{self.id}.asked"
        #: Noted each time that the stack makes an instance.
        self.loaded = f"@{self.id}.loaded"
        self.answer = answer
        self.adds = adds or {}
        #: Where the chain has a `lang` parameter: what to return for the one that was given.
        self.relabel: Callable[[str | None], str | None] = lambda lang: lang
        #: The live plugin, once the stack has loaded it.
        self.plugin: Any = None
        self._bench = bench
        plugin_class = self._plugin_class(priority)
        bench.offer(entry_point_group(chain), self.id, plugin_class)
        section = f"{chain}_transformers"
        entries = {name: {"active": False} for name in packaged_config().get(section) or {}}
        if listed:
            entries[self.id] = dict({"active": True} if settings is None else settings)
        if entries:
            bench.configure({section: entries})
        # Older listeners read their chain from their own section.
        if chain == "audio" and listed and not probes.holds(SHARED_RUNNERS):
            bench.configure({"listener": {section: entries}})

    def __repr__(self) -> str:
        return self.id

    def _plugin_class(self, priority: int | None) -> type:
        base = base_class(self.chain)
        names = list(inspect.signature(base.transform).parameters)[1:]

        def construct(plugin: Any, config: Any = None) -> None:
            options = {} if priority is None else {"priority": priority}
            base.__init__(plugin, self.id, config=config, **options)
            self.plugin = plugin
            self._bench.note(self.loaded, {"config": config})

        def transform(_: Any, *args: Any, **kwargs: Any) -> Any:
            given = {**dict.fromkeys(names), **dict(zip(names, args, strict=False)), **kwargs}
            lang = {"lang": given.pop("lang")} if "lang" in given else {}
            result = self._transform(lang, *given.values())
            if lang and isinstance(result, tuple) and len(result) == 2:
                return result[0], self.relabel(lang["lang"]), result[1]
            return result

        return type("Transformer", (base,), {"__init__": construct, "transform": transform})

    def _transform(self, lang: dict[str, Any], *given: Any) -> Any:
        data, context = self._observed(*given)
        self._bench.note(self.asked, {**data, **lang}, context)
        answer: Any = self._hand_on if self.answer is None else self.answer
        if callable(answer):
            answer = self._bench.script(answer, *given)
        if isinstance(answer, Exception):
            raise answer
        return answer

    def _observed(self, first: Any, *rest: Any) -> tuple[Any, Any]:
        if self.chain == "audio":
            return {"size": len(first), "audio": bytes(first).hex()}, rest[0] if rest else {}
        if self.chain == "metadata":
            return {}, first
        if self.chain == "typed_slots":
            types, session = rest
            return {"utterances": first, "types": sorted(types)}, {"session": session.serialize()}
        if self.chain == "intent":
            fields = {"skill_id": "skill_id", "topic": "match_type", "slots": "match_data"}
            data = {key: getattr(first, name, None) for key, name in fields.items()}
            session = getattr(first, "updated_session", None)
            data["utterance"] = getattr(first, "utterance", None)
            return data, {"session": session.serialize()} if session else {}
        key = {"utterance": "utterances", "dialog": "dialog", "tts": "path"}[self.chain]
        return {key: first}, rest[0]

    def _hand_on(self, first: Any, *rest: Any) -> Any:
        if self.chain == "metadata":
            return {**first, **self.adds}
        if self.chain == "typed_slots":
            return dict(self.adds)
        if self.chain == "intent":
            if self.adds:
                first.match_data.update(self.adds)
            return first
        return first, {**((rest[0] or {}) if rest else {}), **self.adds}


def base_class(chain: str) -> Any:
    from ovos_plugin_manager.templates import transformers

    name = _BASE_CLASSES[chain]
    if not hasattr(transformers, name):
        probes.guard(f"class:{name}", f"ovos-plugin-manager has no {name}: upgrade it")
    if chain == "intent":
        probes.need(versions.PLUGGABLE_CORE)
    return getattr(transformers, name)


def entry_point_group(chain: str) -> str:
    from ovos_plugin_manager.utils import PluginTypes

    return str(PluginTypes[f"{chain.upper()}_TRANSFORMER"].value)
