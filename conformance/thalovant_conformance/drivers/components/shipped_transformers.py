"""Published transformer plugins. Clauses that bind a transformer are judged on them."""

from __future__ import annotations

import inspect
import json
import threading
from collections.abc import Collection
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

from pytest_thalovant.rig import installed, packaged_config

from ... import probes
from ..actors.transformer import base_class, entry_point_group
from ..base.bench import Bench

#: By case id: the chain, and the entry point's name. A chain's own name stands for the base class
#: that its plugins inherit their signature from.
TABLE: dict[str, tuple[str, str | None]] = {
    "normalizer": ("utterance", "ovos-utterance-normalizer"),
    "cancel": ("utterance", "ovos-utterance-cancel-plugin"),
    "corrections": ("utterance", "ovos-utterance-corrections-plugin"),
    "markov": ("utterance", "ovos-markov-utterance-transformer"),
    "utterance-translation": ("utterance", "ovos-utterance-translation-plugin"),
    "typed-slots": ("typed_slots", "ovos-typed-slots-transformer"),
    "keyword-templates": ("intent", "ovos-keyword-template-matcher"),
    "ahocorasick": ("intent", "ovos-ahocorasick-ner-plugin"),
    "dialog-translation": ("dialog", "ovos-dialog-translation-plugin"),
    **{chain: (chain, None) for chain in ("audio", "utterance", "metadata", "dialog", "tts")},
}

_TRANSLATOR = "test-translator"
_REWRITER = "ovos-dialog-transformer-openai-plugin"


def cases(*chains: str) -> list[str]:
    return [name for name, (chain, _) in TABLE.items() if not chains or chain in chains]


@dataclass(frozen=True)
class Shipped:
    chain: str
    plugin: Any

    @property
    def takes_lang(self) -> bool:
        return "lang" in inspect.signature(self.plugin.transform).parameters

    def transform(self, artifact: Any, context: dict[str, Any]) -> Any:
        """Call it as its chain does. A metadata transformer's artifact is the context."""
        lang = {"lang": context.get("lang")} if self.takes_lang else {}
        if self.chain == "metadata":
            return self.plugin.transform(context)
        if self.chain in ("audio", "intent"):
            return self.plugin.transform(artifact, **lang)
        return self.plugin.transform(artifact, context=context, **lang)

    def compute(self, utterances: list[str], types: Collection[str], **session: Any) -> Any:
        """A typed-slots transformer's map."""
        from ovos_bus_client.session import Session

        carrier = {"session_id": "room", "lang": "en-US", **session}
        return self.plugin.transform(utterances, frozenset(types), Session.deserialize(carrier))


def load(bench: Bench, name: str) -> Shipped:
    """Start the bench with this plugin on it, outside any chain. Skips if it is absent."""
    chain, plugin_id = TABLE[name]
    if plugin_id is None:
        bench.start()
        return Shipped(chain, base_class(chain)(name))
    plugin_class = _entry_point(chain, plugin_id).load()
    _translate_offline(bench)
    bus = bench.bus
    plugin = plugin_class()
    plugin.bind(bus)
    return Shipped(chain, plugin)


def load_rewriter(bench: Bench, content: str | None) -> Shipped:
    """The OpenAI dialog transformer, on a loopback server whose completion has this content.

    The API gives None for a request that the model refuses.
    """
    plugin_class = _entry_point("dialog", _REWRITER).load()
    body = json.dumps({"choices": [{"message": {"role": "assistant", "content": content}}]})

    class Completions(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response_only(200)
            self.end_headers()
            self.wfile.write(body.encode())

    _translate_offline(bench)
    bench.start()
    server = bench.cleanup.enter_context(HTTPServer(("127.0.0.1", 0), Completions))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    bench.cleanup.callback(server.shutdown)
    url = f"http://127.0.0.1:{server.server_port}/v1"
    settings = {"api_url": url, "key": "none", "rewrite_prompt": "Say it as a pirate"}
    return Shipped("dialog", plugin_class(config=settings))


def enable(bench: Bench, name: str) -> None:
    """Make this plugin the only shipped one in its chain. Skips if it is absent."""
    chain, plugin_id = TABLE[name]
    _entry_point(chain, str(plugin_id))
    if name.endswith("translation"):
        _translate_offline(bench)
    section = f"{chain}_transformers"
    others = {other: {"active": False} for other in packaged_config().get(section) or {}}
    bench.configure({section: {**others, plugin_id: {"active": True}}})


def _entry_point(chain: str, plugin_id: str) -> Any:
    base_class(chain)
    known = {**installed("neon.plugin.text"), **installed(entry_point_group(chain))}
    if plugin_id not in known:
        reason = f"the transformer {plugin_id} is not installed"
        probes.guard(plugin_id, reason, provider=probes.provider_of(plugin_id))
    return known[plugin_id]


class _Translator:
    """Stands in for the translation server, which the shipped configuration would dial."""

    def __init__(self, config: Any = None) -> None:
        self.config = config

    def detect(self, text: str) -> str:
        return "en-US"

    def translate(self, text: str, target: str, source: str) -> str:
        return f"{text} in {target}"


def _translate_offline(bench: Bench) -> None:
    for group in ("opm.lang.translate", "opm.lang.detect"):
        bench.offer(group, _TRANSLATOR, _Translator)
    modules = {"translation_module": _TRANSLATOR, "detection_module": _TRANSLATOR}
    bench.configure({"language": modules})
