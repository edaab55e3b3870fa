"""A persona's local solver, which says what it is told to."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ..base.bench import Bench

NAME = "scripted-solver"
#: Noted for each generation, with `persona`, and `history`: the texts given, the question last.
ASKED = "@solver.asked"


def reply_of(persona: str) -> str:
    """What a persona says unless scripted otherwise."""
    return f"This is {persona} replying."


class ScriptedSolver:
    """`generate` takes the persona's name and gives its sentences, or an exception to raise."""

    def __init__(self, bench: Bench) -> None:
        self.generate: Callable[[str], Iterable[str] | Exception] = lambda name: [reply_of(name)]
        self._bench = bench
        bench.offer("opm.solver.chat", NAME, self._plugin_class())

    def _stream(self, persona: str, messages: list[Any]) -> Iterator[str]:
        history = [m["content"] if isinstance(m, dict) else m.content for m in messages]
        self._bench.note(ASKED, {"persona": persona, "history": history})
        outcome = self._bench.script(self.generate, persona)
        if isinstance(outcome, Exception):
            raise outcome
        yield from outcome or ()

    def _plugin_class(self) -> type:
        from ovos_plugin_manager.templates.solvers import ChatMessageSolver

        def start(plugin: Any, config: dict[str, Any]) -> None:
            # The template's own constructor may load translation plugins, which dial out.
            plugin.config = config

        def stream(plugin: Any, messages: list[Any], **_: Any) -> Iterator[str]:
            return self._stream(plugin.config["persona"], messages)

        methods = {
            "__init__": start,
            "stream_chat_utterances": stream,
            "continue_chat": lambda plugin, messages, **_: " ".join(stream(plugin, messages)),
        }
        return type("Solver", (ChatMessageSolver,), methods)
