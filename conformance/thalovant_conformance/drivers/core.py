"""Real ovos-core, with the stages, transformers and skills that a test arranges."""

from __future__ import annotations

import copy
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ovos_bus_client.message import Message

from pytest_thalovant.rig import PIPELINE_GROUP, BootedCore, booted, upstream

from .actors.skill import ScriptedSkill
from .actors.stage import ScriptedStage
from .base import skills
from .base.bench import Bench, Pending
from .base.driver import NO_TRANSFORMERS
from .base.skills import id_of
from .base.trace import END_MARKER, Trace, as_sent
from .dialects import default_session
from .dialects.stage_ids import CONVERSE, FALLBACK, PADACIOSO, STOP

_TIERS = ("high", "medium", "low")
# Longer than any poll, shorter than the time-outs for a handler or a question.
_END_MARKER_WAIT = 15


class PendingTurn(Pending):
    def _wind_down(self) -> None:
        def ended() -> bool:
            mine = [r for r in self._bench.records[self._first :] if r.work is self.work]
            return any(message.topic == END_MARKER for message in as_sent(mine))

        self._bench.timeline.run_until(ended, _END_MARKER_WAIT)


class Core(Bench):
    """By default the pipeline is stop, converse, the scripted stages, padacioso and fallback."""

    _stack: BootedCore

    def __init__(self, name: str, folder: Path) -> None:
        super().__init__(name, folder)
        self.configure(NO_TRANSFORMERS)
        self._pipeline: list[str] | None = None
        self._also_load: list[str] = []
        self._stages: list[str] = []

    def use_pipeline(self, *stages: Any, also_load: Sequence[Any] = ()) -> None:
        """Set the deployment's default pipeline. Scripted stages are loaded, listed or not."""
        self._must_be_unstarted()
        self._pipeline = ids(stages)
        self._also_load = ids(also_load)

    def stage(self, answer: Any = None, **options: Any) -> ScriptedStage:
        """A scripted pipeline plugin; see `ScriptedStage`."""
        stage = ScriptedStage(self, answer, **options)
        self.offer(PIPELINE_GROUP, stage.id, stage.plugin_class())
        self._stages.append(stage.id)
        return stage

    def skill(self, **options: Any) -> ScriptedSkill:
        """A skill that does as it is told; see `ScriptedSkill`."""
        return ScriptedSkill(self, **options)

    def load(self, skill_class: type, **options: Any) -> Any:
        """A real ovos-workshop skill, for clauses that bind skills; see `skills.load`."""
        return skills.load(self, skill_class, **options)

    @property
    def stack(self) -> BootedCore:
        self.start()
        return self._stack

    def session(
        self,
        *,
        active: Sequence[Any] | None = None,
        conversing: Sequence[Any] | None = None,
        awaiting: Any = None,
        **fields: Any,
    ) -> dict[str, Any]:
        """A session, in the fields that the installed stack reads.

        `active` and `conversing` list skills or ids, newest first, or (skill, age in seconds)
        pairs. `awaiting` is the skill that holds response mode. Other fields go as they are, with
        actors replaced by their ids.
        """
        session: dict[str, Any] = {"session_id": self.session_id, "lang": "en-US"}
        now = time.time()
        for field, entries in (("active_handlers", active), ("converse_handlers", conversing)):
            if entries is None:
                continue
            aged = [e if isinstance(e, tuple) else (e, n) for n, e in enumerate(entries, 1)]
            stamps = [(id_of(skill), now - age) for skill, age in aged]
            if upstream.session_has_field(field):
                session[field] = [{"skill_id": s, "activated_at": at} for s, at in stamps]
            else:
                known = dict(session.get("active_skills", []))
                session["active_skills"] = [list(pair) for pair in (dict(stamps) | known).items()]
        if awaiting is not None and upstream.session_has_field("response_mode"):
            session["response_mode"] = {"skill_id": id_of(awaiting), "expires_at": now + 60}
        elif awaiting is not None:
            session["utterance_states"] = {id_of(awaiting): "response"}
        for field, value in fields.items():
            session[field] = ids(value) if isinstance(value, list) else value
        if isinstance(session.get("pipeline"), list):
            session["pipeline"] = [
                self._stage_id(s) if isinstance(s, str) else s for s in session["pipeline"]
            ]
        return session

    def utterance(
        self,
        said: str | Sequence[str],
        *,
        session: Any = None,
        data: Mapping[str, Any] | None = None,
        context: Mapping[str, Any] | None = None,
        **fields: Any,
    ) -> Message:
        """An entry message. `session` is a whole carrier; otherwise `fields` go to `session()`."""
        topic = self._entry_topic()
        carrier = self.session(**fields) if session is None else session
        body: dict[str, Any] = {"utterances": [said] if isinstance(said, str) else list(said)}
        if isinstance(carrier, dict) and isinstance(carrier.get("lang"), str):
            body["lang"] = carrier["lang"]
        routing = {"source": "client", "destination": "core"}
        return Message(
            topic, {**body, **(data or {})}, {**routing, "session": carrier, **(context or {})}
        )

    def say(self, said: str | Sequence[str] | Message, **options: Any) -> Trace:
        """One whole turn. Takes what `utterance` takes, or an entry message."""
        return self.begin_saying(said, **options).finish()

    def begin_saying(self, said: str | Sequence[str] | Message, **options: Any) -> Pending:
        plain = isinstance(said, str | list | tuple)
        message = self.utterance(said, **options) if plain else said
        if not default_session.is_merged_on_arrival():
            self.admit(message)
        return PendingTurn(self, lambda: self.send(message))

    def admit(self, message: Any) -> Any:
        """On `default`, make the message's session the device's, as intake does before `match`."""
        if self.session_id == "default":
            self.start()
            default_session.store(message)
        return message

    def say_next(self, said: str | Sequence[str], **options: Any) -> Trace:
        """The next turn as a client takes it: with the session of the last end marker."""
        __tracebackhide__ = True
        return self.say(said, session=self.last_session(), **options)

    def last_session(self, session_id: str | None = None) -> dict[str, Any]:
        """A copy of what the last end marker of the test's session, or of another, carried."""
        __tracebackhide__ = True
        ends = self.everything().of_session(session_id or self.session_id).some(END_MARKER)
        return copy.deepcopy(dict(ends[-1].raw_context["session"]))

    def _stage_id(self, stage: str) -> str:
        return upstream.stage_id(stage)

    def _entry_topic(self) -> str:
        return upstream.utterance_topic(self.bus)

    def _default_pipeline(self) -> list[str]:
        default = [
            f"{STOP}-high",
            CONVERSE,
            *self._stages,
            f"{PADACIOSO}-high",
            *(f"{FALLBACK}-{tier}" for tier in _TIERS),
        ]
        return default if self._pipeline is None else self._pipeline

    def _enter_rig(self, **options: Any) -> Any:
        pipeline = self._default_pipeline()
        also_load = [*self._stages, *self._also_load]
        self._stack = self.cleanup.enter_context(booted(pipeline, also_load=also_load, **options))
        return self._stack.bus


def ids(actors: Sequence[Any]) -> list[Any]:
    return [id_of(actor) for actor in actors]
