"""The `transformers` fixture: runs a sentence, a file or a recording through OVOS's real chains."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from pytest_thalovant._errors import SetupError
from pytest_thalovant._voice import transformers
from pytest_thalovant._voice.transformers import CORE_KINDS, KINDS, SERVICE_OF
from pytest_thalovant._watching.watch import Watch
from pytest_thalovant._wording import near_misses
from pytest_thalovant.rig import Work, booted, merged, packaged_config, upstream, wait_until

#: What each chain takes, and what the service needs back from it.
_TAKES: dict[str, tuple[Any, str]] = {
    "utterance": (str | list | tuple, "a sentence, or a list of them"),
    "dialog": (str, "a sentence"),
    "tts": (str | os.PathLike, "the path of a sound file"),
    "audio": (bytes | bytearray, "the bytes of a recording"),
}


@dataclass(frozen=True)
class Transformed:
    """What came out of the chains."""

    __module__ = "pytest_thalovant"

    #: Empty for the tts and audio chains.
    utterances: list[str]
    context: dict[str, Any]
    #: The names of the transformers that ran, in order.
    order: list[str]
    #: What the intent chain made of the match; None if the utterance was cancelled.
    match: Any
    #: What the transformers raised, under the `ovos_allow_errors` marker.
    errors: list[BaseException]
    #: What became of the input: the first sentence, the file's path, or the recording.
    output: Any = None

    @property
    def cancelled(self) -> bool:
        return bool(self.context.get("canceled"))

    @property
    def cancel_reason(self) -> str | None:
        return self.context.get("cancel_reason") if self.cancelled else None


class Chains:
    """OVOS's transformer chains, holding the given plugins and no others."""

    __module__ = "pytest_thalovant"

    def __init__(self, core: Any, chains: Mapping[str, Any], watch: Watch, timeout: float) -> None:
        self._core = core
        self._chains = chains
        self._watch = watch
        self._timeout = timeout
        self._order: list[str] = []
        for kind, chain in chains.items():
            for name, plugin in chain.loaded_plugins.items():
                plugin.transform = functools.partial(self._run_one, kind, name, plugin.transform)

    def run(
        self,
        text: Any,
        *,
        lang: str | None = None,
        context: Mapping[str, Any] | None = None,
        match: Any = None,
        chain: str | None = None,
    ) -> Transformed:
        """Run a sentence, or several candidates, through the utterance, metadata and intent chains.

        The intent chain gets `match`, or else a match of `test:intent` with no slots.
        The dialog chain takes a sentence, tts the path of a file, and audio a recording's bytes.
        `chain` says which is meant, where transformers were given for several.
        """
        __tracebackhide__ = True
        from ovos_bus_client.session import Session

        chain = self._meant(chain)
        _check_input(chain, text, lang=lang, context=context, match=match)
        session = Session("transformers")
        session.lang = lang or session.lang
        start = merged({"session": session.serialize()}, context or {})
        if chain == "utterance":
            return self._in_time(lambda: self._through_core(text, session.lang, start, match))
        return self._in_time(lambda: self._through_service(chain, text, start))

    def _meant(self, chain: str | None) -> str:
        __tracebackhide__ = True
        filled = (kind for kind, one in self._chains.items() if one.loaded_plugins)
        choices = list(dict.fromkeys("utterance" if k in CORE_KINDS else k for k in filled))
        choices = choices or list(SERVICE_OF.keys() & self._chains) or ["utterance"]
        if chain is None and len(choices) == 1:
            return choices[0]
        if chain is None:
            calls = " or ".join(f"run(..., chain={choice!r})" for choice in choices)
            raise SetupError(f"several chains hold transformers: call {calls}")
        if (meant := "utterance" if chain in CORE_KINDS else chain) not in choices:
            hint = near_misses(str(chain), choices, noun="chains")
            raise SetupError(f"transformers(...) was given nothing for a {chain!r} chain. {hint}")
        return meant

    def _in_time(self, action: Callable[[], tuple[Any, ...]]) -> Transformed:
        __tracebackhide__ = True
        self._order = []
        # A chain that trips over what a transformer returned only logs it, with no frame of that
        # transformer's.
        before, self._watch.whole_device = self._watch.whole_device, True
        try:
            work = Work(action, name="transformers")
            if not wait_until(lambda: work.returned, self._timeout):
                stuck = work.stacks()
                raise AssertionError(f"the chains timed out after {self._timeout:g} s\n{stuck}")
        finally:
            self._watch.whole_device = before
        errors = self._watch.check()
        if work.error:
            raise work.error
        utterances, context, match, output = work.result
        return Transformed(utterances, context, self._order, match, errors, output)

    def _through_core(self, text: Any, lang: str, context: Any, match: Any) -> tuple[Any, ...]:
        from ovos_bus_client.message import Message

        data = {"utterances": [text] if isinstance(text, str) else list(text), "lang": lang}
        message = Message("", data, context)
        upstream.transform_utterance(self._core, message)
        first = next(iter(message.data["utterances"]), "")
        if message.context.get("canceled") or "intent" not in self._chains:
            return message.data["utterances"], message.context, None, first
        from ovos_plugin_manager.templates.pipeline import IntentHandlerMatch

        match = match or IntentHandlerMatch("test:intent", {}, "test", first)
        match = self._chains["intent"].transform(match)
        return message.data["utterances"], message.context, match, first

    def _through_service(self, kind: str, given: Any, context: Any) -> tuple[Any, ...]:
        chain = self._chains[kind]
        if kind == "audio":
            chain.feed_speech(given)
            output, context = chain.transform(given)
        else:
            output, context = chain.transform(os.fspath(given), context)
        types, wanted = _TAKES[kind]
        if not (isinstance(output, types) and isinstance(context, dict)):
            text = f"the {kind} chain must give {wanted} and a dict, not {(output, context)!r:.200}"
            self._watch.add(TypeError(text))
        elif kind == "tts" and not os.path.isfile(output):
            self._watch.add(FileNotFoundError(f"the tts chain gave {output!r}, which is no file"))
        return [output] if kind == "dialog" else [], context, None, output

    def _run_one(self, kind: str, name: str, transform: Any, *args: Any, **kwargs: Any) -> Any:
        self._order.append(name)
        result = transform(*args, **kwargs)
        # Newer cores only warn of this, and go on without the transformer.
        is_pair = isinstance(result, tuple | list) and len(result) == 2
        if kind == "utterance" and not (is_pair and isinstance(result[1], dict)):
            text = f"{name} must return the utterances and a dict, not {result!r:.200}"
            self._watch.add(TypeError(text))
        return result


def _check_input(chain: str, given: Any, **options: Any) -> None:
    __tracebackhide__ = True
    types, wanted = _TAKES[chain]
    if not isinstance(given, types) or (chain == "tts" and not os.path.isfile(given)):
        raise SetupError(f"the {chain} chain takes {wanted}, not {given!r:.80}")
    unused = {"utterance": (), "audio": tuple(options)}.get(chain, ("match",))
    for name in (name for name in unused if options[name] is not None):
        raise SetupError(f"the {chain} chain is given no {name}: leave out {name}=")


def start_chains(
    cleanup: ExitStack,
    watch: Watch,
    options: Any,
    *,
    config: Mapping[str, Any] | None = None,
    **by_kind: Any,
) -> Chains:
    __tracebackhide__ = True
    chosen = transformers.choose(by_kind or options.transformers, watch, beyond_the_core=True)
    sections = (f"{kind}_transformers" for kind in KINDS)
    settings = {
        section: {name: {"active": False} for name in packaged_config().get(section) or ()}
        for section in sections
    }
    for layer in (chosen.config, options.config, config or {}):
        settings = merged(settings, layer)
    others = [kind for kind in SERVICE_OF if kind in chosen.by_kind]
    only = transformers.enabled(settings, others)
    stack = cleanup.enter_context(booted([], config=settings, plugins=chosen.plugins, only=only))
    chains = transformers.chains_of(stack.service)
    for kind in others:
        chains[kind] = transformers.start_service_chain(kind, stack.bus)
        cleanup.callback(chains[kind].shutdown)
        watch.engine_packages.add(SERVICE_OF[kind])
    chosen.require_loaded(stack.service, watch, chains)
    return Chains(stack.service, chains, watch, options.timeout)
