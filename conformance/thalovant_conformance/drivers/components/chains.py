"""One transformer chain of any kind, so that a clause on all chains is one test.

Whatever the chain's artifact is, it carries a *trail*: a text that starts as `x`, and to which
each editing transformer adds its mark.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from ... import patches, probes
from ..actors.transformer import SHARED_RUNNERS, ScriptedTransformer
from ..base.bench import Bench
from ..base.trace import Seen, Trace
from ..core import Core
from ..dialects import versions

IN_CORE = ("utterance", "metadata", "intent")
WITH_SESSION = (*IN_CORE, "dialog", "tts")
ALL = ("audio", *WITH_SESSION)

START = "x"
_HANDED_ON = "@chain.result"


class Chain:
    def __init__(self, bench: Bench, kind: str) -> None:
        self.bench, self.kind = bench, kind
        self._members: list[ScriptedTransformer] = []

    def add(self, answer: Any = None, **options: Any) -> ScriptedTransformer:
        """A member. Without a `priority`, it runs after those added before it."""
        step = len(self._members) + 1
        # The older runners go from the highest number to the lowest.
        options.setdefault("priority", step if probes.holds(SHARED_RUNNERS) else 100 - step)
        self._members.append(ScriptedTransformer(self.bench, self.kind, answer, **options))
        return self._members[-1]

    def editor(self, mark: str, **options: Any) -> ScriptedTransformer:
        return self.add(functools.partial(self._edit, f" {mark}"), **options)

    def set_order(self, *members: Any) -> None:
        """The deployer's explicit list, of members or ids."""
        section = {f"{self.kind}_transformers": {"order": [getattr(m, "id", m) for m in members]}}
        self.bench.configure(section)

    def run(self, *, only: Any = None, denied: Any = None, **options: Any) -> Trace:
        """Send one artifact through. `only` and `denied` are the session's two lists."""
        for prefix, members in (("", only), ("blacklisted_", denied)):
            if members is not None:
                ids = [getattr(member, "id", member) for member in members]
                options[f"{prefix}{self.kind}_transformers"] = ids
        return self._run(**options)

    def ran(self, trace: Trace) -> list[ScriptedTransformer]:
        """The members that were called, in order."""
        by_topic = {member.asked: member for member in self._members}
        return [by_topic[call.topic] for call in trace.all("@*.asked") if call.topic in by_topic]

    def given(self, trace: Trace, member: ScriptedTransformer) -> Any:
        """The trail that a member was called with."""
        __tracebackhide__ = True
        return self._trail(trace.one(member.asked))

    def next_stage(self, trace: Trace) -> Seen:
        """What shows the stage after the chain at work."""
        __tracebackhide__ = True
        return trace.one(_HANDED_ON)

    def result(self, trace: Trace) -> Any:
        """The trail that the next stage got."""
        __tracebackhide__ = True
        return self.next_stage(trace).data["trail"]

    def _edit(self, mark: str, artifact: Any, context: Any = None) -> Any:
        return artifact + (mark.encode() if self.kind == "audio" else mark), context or {}

    def _trail(self, call: Seen) -> Any:
        if self.kind == "audio":
            return bytes.fromhex(call.data["audio"]).decode()
        return call.data["dialog" if self.kind == "dialog" else "path"]

    def _run(self, **session: Any) -> Trace:
        carrier = {"session_id": self.bench.session_id, "lang": "en-US", **session}
        transform = self._runner

        def run() -> None:
            if self.kind == "audio":
                artifact, context = transform(START.encode())
            else:
                artifact, context = transform(START, {"session": carrier})
            trail = artifact.decode() if isinstance(artifact, bytes) else artifact
            self.bench.note(_HANDED_ON, {"trail": trail}, context)

        return self.bench.do(run)

    @functools.cached_property
    def _runner(self) -> Callable[..., Any]:
        """The `transform` of the runner that ovos-audio or the listener makes for this chain."""
        probes.need("ovos-dinkum-listener" if self.kind == "audio" else "ovos-audio")
        bus = self.bench.bus
        runner: Any
        if self.kind == "audio":
            from ovos_config import Configuration
            from ovos_dinkum_listener.transformers import AudioTransformersService

            runner = AudioTransformersService(bus, Configuration())
        else:
            from ovos_audio.transformers import DialogTransformersService, TTSTransformersService

            runner = (TTSTransformersService if self.kind == "tts" else DialogTransformersService)(
                bus
            )
        transform: Callable[..., Any] = runner.transform
        return transform


class CoreChain(Chain):
    """A chain of ovos-core. Where core takes plugins, a stage gives every utterance to a skill."""

    def __init__(self, core: Core, kind: str) -> None:
        super().__init__(core, kind)
        self.core = core
        self._has_stage = probes.holds(versions.PLUGGABLE_CORE)
        if self._has_stage:
            self.skill = core.skill()
            self.claim = self.skill.handles("go", slots={"trail": START})
            self.stage = core.stage(self.claim)
        else:
            core.when_started(self._watch_built_in_stages)

    def _watch_built_in_stages(self) -> None:
        watching = patches.watching_built_in_stages(self.core.stack.service, self._note)
        self.core.cleanup.enter_context(watching)

    def next_stage(self, trace: Trace) -> Seen:
        __tracebackhide__ = True
        if not self._has_stage:
            return trace.one(_HANDED_ON)
        return trace.one(self.claim.topic if self.kind == "intent" else self.stage.asked)

    def result(self, trace: Trace) -> Any:
        __tracebackhide__ = True
        message = self.next_stage(trace)
        return message.data["trail"] if self.kind == "intent" else self._trail(message)

    def _note(self, utterances: list[str], lang: str, message: Any) -> None:
        self.bench.note(_HANDED_ON, {"utterances": utterances}, message.context)

    def _edit(self, mark: str, artifact: Any, context: Any = None) -> Any:
        if self.kind == "utterance":
            return [text + mark for text in artifact], context
        if self.kind == "metadata":
            return {**artifact, "trail": artifact["trail"] + mark}
        artifact.match_data["trail"] += mark
        return artifact

    def _trail(self, call: Seen) -> Any:
        if self.kind == "utterance":
            utterances = call.data["utterances"]
            return utterances[0] if isinstance(utterances, list) else repr(utterances)
        return (call.context if self.kind == "metadata" else call.data["slots"])["trail"]

    def _run(self, **options: Any) -> Trace:
        context = {"trail": START, **options.pop("context", {})}
        return self.core.say(START, context=context, **options)
