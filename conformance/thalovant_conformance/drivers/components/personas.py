"""Real ovos-persona in a real core, hosting alice and bob on a scripted solver."""

from __future__ import annotations

import json
from typing import Any

from ... import patches, probes
from ..actors import solver
from ..base.skills import write_files
from ..base.trace import END_MARKER, Seen, Trace
from ..core import CONVERSE, STOP, Core
from ..dialects import outcomes, versions
from . import matching

PLUGIN = "ovos-persona-pipeline-plugin"
MAIN, CATCH_ALL = f"{PLUGIN}-high", f"{PLUGIN}-low"
HOSTED = ("alice", "bob")

#: The plugin's own commands, and a sentence that is none of them.
SUMMON, RELEASE, ASK = "connect me to {}", "goodbye", "ask {} about volcanoes"
LIST, CHECK = "what personas are available", "who is currently active"
CHAT = "my zebra seems gloomy"


class Personas:
    """Make it before the core starts. The pipeline is stop, converse and the main stage."""

    def __init__(self, core: Core) -> None:
        probes.need("ovos-persona", "padacioso")
        self.core = core
        core.hide(*versions.OLD_SOLVER_GROUPS)
        self.solver = solver.ScriptedSolver(core)
        self._folder = core.folder / "personas"
        for name in HOSTED:
            self.host(name)
        self.configure(
            personas_path=str(self._folder),
            ignore_plugin_personas=True,
            default_persona="bob",
            handle_fallback=True,
        )
        self.then()
        core.cleanup.enter_context(patches.sharing_persona_commands())
        core.cleanup.enter_context(
            patches.without_keyword_registration("ovos_persona.PersonaService")
        )

    def host(self, name: str) -> None:
        """Add a persona, before the core starts."""
        persona = {"name": name, "tags": ["small-talk"], "solvers": [solver.NAME]}
        text = json.dumps({**persona, solver.NAME: {"persona": name}})
        write_files(self._folder, {f"{name}.json": text})

    def configure(self, **settings: Any) -> None:
        self.core.configure({"intents": {PLUGIN: settings, "persona": settings}})

    def then(self, *stages: Any) -> None:
        """Put these stages behind the main one."""
        self.core.use_pipeline(f"{STOP}-high", CONVERSE, MAIN, *stages)

    def active(self, name: str) -> dict[str, Any]:
        """The session fields with which `name` is active. An old stack has to be told aloud."""
        if versions.personas_are_per_session():
            return {"persona_id": name}
        self.core.say(SUMMON.format(name))
        return {}

    def chat(self, name: str = "alice", said: str = CHAT, **fields: Any) -> Trace:
        return self.core.say(said, **self.active(name), **fields)

    def offer(self, said: Any, stage: str = MAIN, **options: Any) -> matching.Match | None:
        return matching.offer(self.core, stage, said, **options)

    def claimed(self, said: Any, stage: str = MAIN, **options: Any) -> matching.Match:
        __tracebackhide__ = True
        return matching.claimed(self.core, stage, said, **options)

    def summon_for_later_turns(self, name: str) -> None:
        """Skip unless the turn ends, since a client takes its session from the end marker."""
        if not self.core.say(SUMMON.format(name)).all("ovos.utterance.handled"):
            probes.guard("feature:persona-end-marker", "a turn of this ovos-persona has no end")

    def need_topic(self, topic: str) -> None:
        """Skip unless the plugin offers this optional interface."""
        if not self.core.bus.ee.listeners(topic):
            probes.guard(f"feature:{topic}", f"ovos-persona does not offer the optional {topic}")

    def query(self, data: dict[str, Any], **fields: Any) -> Trace:
        """An out-of-band query from the source `caller`."""
        self.need_topic("ovos.persona.query")
        session = self.core.session(**fields)
        return self.core.emit(
            "ovos.persona.query", data, session=session, source="caller", destination="personas"
        )

    def listing(self) -> Any:
        __tracebackhide__ = True
        self.need_topic("ovos.persona.list")
        return self.core.emit("ovos.persona.list").one("ovos.persona.list.response").data

    def listed(self) -> list[str]:
        __tracebackhide__ = True
        return sorted(persona["persona_id"] for persona in self.listing()["personas"])


def need_session_personas() -> None:
    """Skip a test that has to arrange a persona through the session."""
    probes.need("ovos-persona", "session:persona_id")
    if not versions.personas_are_per_session():
        probes.guard("feature:session-personas", "ovos-persona ignores persona_id: upgrade it")


def spoken(trace: Trace) -> list[str]:
    return [speech.data["utterance"] for speech in outcomes.speeches(trace)]


def repliers(trace: Trace) -> list[str]:
    """The personas whose usual reply was spoken."""
    return [name for text in spoken(trace) for name in HOSTED if text == solver.reply_of(name)]


def dispatch(trace: Trace) -> Seen:
    """The one dispatch to the plugin, under its pipeline id or under upstream's short name."""
    __tracebackhide__ = True
    found = [m for m in trace.all(f"{PLUGIN}:*") or trace.all("persona:*") if not m.mirrored]
    if len(found) != 1:
        raise AssertionError(f"expected one dispatch to the persona plugin, saw {found or 'none'}")
    return found[0]


def returned(trace: Trace) -> Seen:
    """The message whose session a client carries on with. Some stacks end no persona turn."""
    __tracebackhide__ = True
    return (trace.all(END_MARKER) or [dispatch(trace)])[-1]
