"""A transformer plugin, for any chain, that answers as told and notes how it was asked."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from thalovant_skillkit._harness.state import packaged_config

from .. import _compat, probes
from ..drivers.bench import Bench

_SHARED_RUNNERS = "module:ovos_plugin_manager.transformer_services"

#: Each chain's base class in ovos-plugin-manager, and the arguments of its `transform`.
_CHAINS = {
    "audio": ("AudioTransformer", ("audio_data",)),
    "utterance": ("UtteranceTransformer", ("utterances", "context")),
    "metadata": ("MetadataTransformer", ("context",)),
    "typed_slots": ("TypedSlotsTransformer", ("utterances", "declared_types", "session")),
    "intent": ("IntentTransformer", ("intent",)),
    "dialog": ("DialogTransformer", ("dialog", "context")),
    "tts": ("TTSTransformer", ("wav_file", "context")),
}


def cancelling(reason: str = "stop_word") -> dict[str, Any]:
    """The context keys with which a transformer cancels: give them as `adds`."""
    return {"canceled": True, "cancel_reason": reason}


class ScriptedTransformer:
    """Make it before the bench starts. It is offered and enabled; its chain's shipped plugins
    are switched off. Where the stack has no such chain, the test is skip-guarded.

    Each call is noted on the topic `asked`, with the context that it was given, if any:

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
        if chain == "audio" and listed and not probes.holds(_SHARED_RUNNERS):
            bench.configure({"listener": {section: entries}})

    def _plugin_class(self, priority: int | None) -> type:
        base = base_class(self.chain)
        names = _CHAINS[self.chain][1]

        def construct(plugin: Any, config: Any = None) -> None:
            options = {} if priority is None else {"priority": priority}
            base.__init__(plugin, self.id, config=config, **options)
            self.plugin = plugin
            self._bench.note(self.loaded, {"config": config})

        def transform(_: Any, *args: Any, **kwargs: Any) -> Any:
            return self._transform(*args, *(kwargs.get(name) for name in names[len(args) :]))

        return type("Transformer", (base,), {"__init__": construct, "transform": transform})

    def _transform(self, *given: Any) -> Any:
        self._bench.note(self.asked, *self._observed(*given))
        answer: Any = self._hand_on if self.answer is None else self.answer
        if callable(answer):
            answer = self._bench.script(answer, *given)
        if isinstance(answer, Exception):
            raise answer
        return answer

    def _observed(self, first: Any, *rest: Any) -> tuple[Any, Any]:
        if self.chain == "audio":
            return {"size": len(first), "audio": bytes(first).hex()}, {}
        if self.chain == "metadata":
            return {}, first
        if self.chain == "typed_slots":
            types, session = rest
            return {"utterances": first, "types": sorted(types)}, {"session": session.serialize()}
        if self.chain == "intent":
            fields = {"skill_id": "skill_id", "topic": "match_type", "slots": "match_data"}
            return {key: getattr(first, name, None) for key, name in fields.items()}, {}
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

    name = _CHAINS[chain][0]
    if not hasattr(transformers, name):
        probes.guard("ovos-plugin-manager", f"ovos-plugin-manager has no {name}: upgrade it")
    if chain == "intent":
        probes.need(_compat.PLUGGABLE_CORE)
    return getattr(transformers, name)


def entry_point_group(chain: str) -> str:
    from ovos_plugin_manager.utils import PluginTypes

    return str(PluginTypes[f"{chain.upper()}_TRANSFORMER"].value)
