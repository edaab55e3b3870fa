"""Installed plugins: their ids, the sessions they return, and the intent query (section 10)."""

import json
import re
from importlib import metadata

import pytest

from pytest_thalovant.rig import packaged_config
from thalovant_conformance import probes
from thalovant_conformance.drivers.calls import call, seen
from thalovant_conformance.drivers.components import engines
from thalovant_conformance.drivers.components.matching import claimed, leaves_session_alone
from thalovant_conformance.drivers.core import CONVERSE, FALLBACK, PADACIOSO, STOP, Core
from thalovant_conformance.drivers.dialects import registrations
from thalovant_conformance.drivers.dialects.polls import WEEK
from thalovant_conformance.drivers.dialects.stopping import EVERYONE, stop_of, stopped
from thalovant_conformance.fixtures import driving

clause = pytest.mark.clause
needs = pytest.mark.needs

PERSONA = "ovos-persona-pipeline-plugin"
RESERVED = ["converse", "response", "stop", "fallback", "common_query"]
QUERY = f"ovos.pipeline.{PADACIOSO}.intents.list"
PADACIOSO_ROW = next(row for row in engines.TABLE if row.plugin_id == PADACIOSO)

has_plugins = needs("module:ovos_core.intent_services.service")
has_manifest = needs("module:ovos_core.intent_services.manifest")
has_persona = needs("module:ovos_core.intent_services.service", "ovos-persona")


def installed_ids():
    return seen([plugin.name for plugin in metadata.entry_points(group="opm.pipeline")])


def use_alone(core, plugin_id):
    local = {"personas_path": str(core.folder), "ignore_plugin_personas": True}
    core.configure({"intents": {PERSONA: local, "persona": local}})
    core.use_pipeline(f"{plugin_id}-high")


@clause("PIPELINE-1/3/pipeline-id-charset")
@has_plugins
def test_ids_are_well_formed():
    ids = installed_ids()

    assert ids
    assert [name for name in ids if not re.fullmatch("[A-Za-z0-9_-]+", name)] == []


@clause("PIPELINE-1/3/pipeline-id-unique")
@has_plugins
def test_ids_are_unique():
    # `entry_points` keeps a name that two distributions declare, once for each.
    ids = installed_ids()

    assert ids
    assert len(set(ids)) == len(ids)


@clause("PIPELINE-1/3/one-identity-per-plugin")
@pytest.mark.one_session("the session plays no part in it")
def test_tiers_claim_under_one_id(core):
    for tier in ("high", "medium", "low"):
        trace = core.say("stop", pipeline=[f"{STOP}-{tier}"])

        assert stop_of(trace, EVERYONE).context["skill_id"] == STOP


@clause("PIPELINE-1/7.0/self-match-uses-own-id", "PIPELINE-1/3/one-identity-per-plugin")
@pytest.mark.parametrize(
    ("plugin_id", "said"),
    [
        pytest.param(STOP, "stop everything", id="stop"),
        pytest.param(PERSONA, "list personas", id="persona", marks=has_persona),
    ],
)
@pytest.mark.one_session("the session plays no part in it")
def test_plugin_claims_for_itself_under_its_id(core, plugin_id, said):
    use_alone(core, plugin_id)

    assert claimed(core, f"{plugin_id}-high", said).skill_id == plugin_id


def claiming_stage(core, kind):
    """A built-in stage that returns an updated session, and an utterance that it claims."""
    skill = core.skill(can_stop=True)
    session = {"active": [skill], "conversing": [skill], "awaiting": skill}
    stage = CONVERSE if kind == "converse" else f"{STOP}-high"
    return stage, "stop everything" if kind == "global-stop" else "stop", session


each_built_in = pytest.mark.parametrize("kind", ["stop", "global-stop", "converse"])


@clause("PIPELINE-1/4.2/updated-session-keeps-session-id")
@each_built_in
def test_updated_session_keeps_the_id(core, kind):
    stage, said, session = claiming_stage(core, kind)

    updated = claimed(core, stage, said, **session).updated_session

    assert updated is None or updated["session_id"] == core.session_id


@clause("PIPELINE-1/4.2/no-in-place-mutation")
@each_built_in
def test_built_in_stage_leaves_the_session_alone(core, kind):
    stage, said, session = claiming_stage(core, kind)
    # An owner that has expired gives the converse stage something to change.
    listed = [*session["active"], (core.skill(), WEEK)]

    for awaiting in (session["awaiting"], None):
        fields = {"active": listed, "conversing": listed, "awaiting": awaiting}
        assert leaves_session_alone(core, stage, said, **fields) is True


@clause("PIPELINE-1/4.4/match-is-no-promise-of-dispatch")
@pytest.mark.parametrize("said", ["stop", "stop everything"], ids=["targeted", "global"])
def test_claiming_a_stop_stops_nothing(core, said):
    claimed(core, f"{STOP}-high", said, active=[core.skill(can_stop=True)])

    assert stopped(core.everything()) == []


@clause("PIPELINE-1/6.1/intent-transformer-keeps-identity")
@needs("entry-point:opm.transformer.intent")
@pytest.mark.one_session("the session plays no part in it")
def test_intent_transformers_keep_the_matchs_identity(bench):
    from ovos_plugin_manager.templates.pipeline import IntentHandlerMatch

    for plugin in metadata.entry_points(group="opm.transformer.intent"):
        transformer = plugin.load()()
        transformer.bind(bench.bus)
        template = {"name": "a.test:play", "lang": "en-US", "samples": ["play {query}"]}
        bench.emit("padatious:register_intent", template, skill_id="a.test")
        entity = {"name": "query", "lang": "en-US", "samples": ["some jazz"]}
        bench.emit("padatious:register_entity", entity, skill_id="a.test")

        match = call(
            transformer.transform, IntentHandlerMatch("a.test:play", {}, "a.test", "play some jazz")
        )

        assert (match.skill_id, match.match_type) == ("a.test", "a.test:play")


@clause("PIPELINE-1/9.1.1/out-of-band-entry-stamps-id")
@has_persona
@pytest.mark.one_session("the session plays no part in it")
def test_out_of_band_query_gets_an_id(core):
    probes.need("ovos-solver-failure-plugin")
    persona = {"name": "Tester", "solvers": ["ovos-solver-failure-plugin"]}
    (core.folder / "tester.json").write_text(json.dumps(persona))
    use_alone(core, PERSONA)
    if not core.bus.ee.listeners("ovos.persona.query"):
        probes.guard("feature:persona-query", "ovos-persona has no such query: upgrade it")

    trace = core.emit("ovos.persona.query", {"persona_id": "Tester", "utterance": "hello"})

    assert trace.one("ovos.persona.answer").context["utterance_id"]


def register(core, method, name):
    intent = registrations.Intent("a.test", name)
    definition = registrations.of_phrase(method, f"do {name} now", name)
    data = intent.identity(lang="en-US", **definition)
    return core.emit(registrations.TOPICS[method], data, skill_id="a.test")


@clause("PIPELINE-1/11/registration-consumer-loaded")
@has_manifest
@pytest.mark.parametrize("method", registrations.TOPICS)
def test_shipped_pipeline_has_a_consumer_of_registrations(request, method):
    def consumes(row):
        with driving(Core, request) as core:
            engine = engines.on(core, row.name, method)
            intent = engine.teach("feed the zebra", dialect=registrations.SPEC)
            return engine.say("feed the zebra").all(intent.topic)

    stages = packaged_config()["intents"]["pipeline"]
    shipped = [row for row in engines.TABLE if any(s.startswith(row.plugin_id) for s in stages)]
    listed = [row for row in shipped if method in row.methods]
    suited = [row for row in listed if all(map(probes.holds, row.needs))]
    if not suited:
        reason = f"no {method} engine of the shipped pipeline is installed"
        probes.guard(f"method:{method}", reason, provider=listed[0].needs[0] if listed else "")

    assert any(map(consumes, suited))


@clause("PIPELINE-1/7.3/manifest-omits-reserved-registration")
@has_manifest
@pytest.mark.parametrize("method", registrations.TOPICS)
def test_manifest_omits_reserved_names(core, method):
    for name in ("go", *RESERVED):
        register(core, method, name)

    listed = core.emit("ovos.intent.list").one("ovos.intent.list.response").data["intents"]

    assert [intent["intent_name"] for intent in listed] == ["go"]


@clause("PIPELINE-1/7.3/reserved-registration-warned")
@has_manifest
@pytest.mark.parametrize("consumers", [1, 2], ids=["manifest", "padacioso"])
@pytest.mark.one_session("the session plays no part in it")
def test_each_consumer_warns_of_a_reserved_name(core, consumers):
    core.use_pipeline(f"{STOP}-high", *[f"{PADACIOSO}-high"][: consumers - 1])

    warnings = register(core, "template", "fallback").all("@log", level="WARNING")

    assert sum("fallback" in line.data["text"] for line in warnings) >= consumers


@clause("PIPELINE-1/10/plugin-answers-intent-query")
@has_plugins
@pytest.mark.parametrize(
    "plugin_id", [STOP, CONVERSE, FALLBACK], ids=["stop", "converse", "fallback"]
)
@pytest.mark.one_session("the session plays no part in it")
def test_built_in_stage_answers_the_query(core, plugin_id):
    query = f"ovos.pipeline.{plugin_id}.intents.list"

    core.emit(query).some(f"{query}.response")


@pytest.mark.one_session("the session plays no part in the query")
class TestIntentQuery:
    """The answer's details, on the engine that ovos-core depends on."""

    @pytest.fixture
    def padacioso(self, core):
        probes.need("padacioso")
        return engines.Engine(core, PADACIOSO_ROW, ["template"], "template")

    def intents(self, core, **filters):
        return core.emit(QUERY, filters).one(f"{QUERY}.response").data["intents"]

    @clause("PIPELINE-1/10/one-answer-per-plugin")
    def test_tiers_answer_once(self, core, padacioso):
        core.emit(QUERY).one("ovos.pipeline.*.intents.list.response")

        by_tier = core.emit(f"ovos.pipeline.{PADACIOSO}-high.intents.list")

        by_tier.none("ovos.pipeline.*.intents.list.response")

    @clause("PIPELINE-1/10/empty-plugin-answers-empty-list")
    def test_empty_engine_answers(self, core, padacioso):
        assert self.intents(core) == []

    @clause("PIPELINE-1/10.2/response-is-a-reply")
    def test_answer_is_a_reply(self, core, padacioso):
        trace = core.emit(QUERY, source="tool", destination="core", trace="kept")

        context = trace.one(f"{QUERY}.response").context
        assert (context["source"], context["destination"]) == ("core", "tool")
        assert context["trace"] == "kept"

    @clause("PIPELINE-1/10.2/response-payload")
    def test_answer_payload(self, core, padacioso):
        intent = padacioso.teach("feed the zebra")

        data = core.emit(QUERY).one(f"{QUERY}.response").data

        assert data["pipeline_id"] == PADACIOSO
        items = [(item["skill_id"], item["intent_name"], item["lang"]) for item in data["intents"]]
        assert (intent.skill_id, intent.name, "en-US") in items

    @clause("PIPELINE-1/10.3/filters-applied")
    def test_filters_narrow_the_answer(self, core, padacioso):
        intent = padacioso.teach("feed the zebra")
        padacioso.teach("paint a fence", skill_id="other.test")

        found = self.intents(core, skill_id=intent.skill_id, lang="en-US")

        assert [item["skill_id"] for item in found] == [intent.skill_id]
        assert self.intents(core, skill_id=intent.skill_id, lang="de-DE") == []

    @clause("PIPELINE-1/10.3/unknown-filters-ignored")
    def test_unknown_filter_is_ignored(self, core, padacioso):
        padacioso.teach("feed the zebra")

        assert self.intents(core, bogus=1) == self.intents(core) != []
