"""A real skill's definitions and handlers, behind adapt and padacioso."""

import re
from pathlib import Path

import pytest

from pytest_thalovant.rig import PIPELINE_GROUP
from thalovant_conformance import probes
from thalovant_conformance.drivers.actors.defining_skill import DefiningSkill, overridden
from thalovant_conformance.drivers.actors.skill import ScriptedSkill
from thalovant_conformance.drivers.actors.stage import ScriptedStage
from thalovant_conformance.drivers.base.skills import write_files
from thalovant_conformance.drivers.calls import call, refused, seen
from thalovant_conformance.drivers.components import polled_skills, shipped_skills
from thalovant_conformance.drivers.core import PADACIOSO
from thalovant_conformance.drivers.dialects.registrations import KEYWORD, TEMPLATE

pytestmark = pytest.mark.needs("ovos-adapt-parser", "padacioso")

no_turn = pytest.mark.one_session("No turn is taken.")

ZEBRA = "feed my zebra"
GERMAN = "wasche unser fahrrad"
FILES = {"lamp.voc": "lamp", "fan.voc": "fan", "feed.intent": ZEBRA, "de-DE/feed.intent": GERMAN}


@pytest.fixture
def core(core):
    core.configure({"secondary_langs": ["de-DE"]})
    core.use_pipeline("ovos-adapt-pipeline-plugin-low", f"{PADACIOSO}-low")
    return core


@pytest.fixture
def skill(core):
    """With the keyword intent `light` and the template intent `feed`."""
    skill = DefiningSkill(core, FILES)
    skill.keyword("light", "lamp")
    skill.template("feed")
    return skill


def runs(skill, trace):
    return [run.data["handler"] for run in trace.all(skill.ran)]


def dispatch(core, definition):
    return core.emit(f"{definition.skill_id}:{definition.name}")


@pytest.mark.clause("INTENT-3/1/one-owner")
@no_turn
def test_a_definition_names_the_skill_that_made_it(core):
    skill = DefiningSkill(core, FILES)

    def while_handling(message):
        skill.shell.register_intent_file("feed.intent", print)

    core.do(lambda: while_handling(core.message("test.request", skill_id="caller.test")))

    assert {definition.skill_id for definition in skill.definitions()} == {skill.id}


@pytest.mark.clause("INTENT-3/1/one-handler")
def test_every_language_leads_to_the_one_handler(core, skill):
    assert runs(skill, core.say(ZEBRA)) == ["feed"]
    assert runs(skill, core.say(GERMAN, lang="de-DE")) == ["feed"]


@pytest.mark.clause("INTENT-3/1/one-handler")
def test_both_methods_lead_to_the_one_handler(core):
    skill = DefiningSkill(core, FILES)
    skill.keyword("feed", "lamp")
    skill.template("feed")

    assert runs(skill, core.say("lamp")) == ["feed"]
    assert runs(skill, core.say(ZEBRA)) == ["feed"]


@pytest.mark.clause("INTENT-3/2/one-method-per-registration")
@no_turn
def test_no_registration_blends_or_repeats(skill):
    definitions = skill.definitions()

    keys = [(d.name, d.lang, d.method) for d in definitions]
    assert {d.method for d in definitions} == {KEYWORD, TEMPLATE}
    assert len(keys) == len(set(keys))
    for definition in definitions:
        constraints = {"required", "requires", "one_of", "at_least_one"} & set(definition.data)
        assert not (constraints and "samples" in definition.data)


@pytest.mark.clause("INTENT-3/3/intent-name-unique-in-skill")
@no_turn
def test_unnamed_intents_get_different_names(core):
    skill = DefiningSkill(core, FILES)

    skill.keyword("", "lamp", handler="first")
    skill.keyword("", "fan", handler="second")

    assert len({definition.name for definition in skill.definitions()}) == 2


@pytest.mark.clause("INTENT-3/3/intent-name-unique-in-skill")
@no_turn
def test_names_that_end_like_a_hash_stay_apart(core):
    phrases = {f"scene_{'ab' * 16}": ZEBRA, f"scene_{'cd' * 16}": "open that hatch"}
    skill = DefiningSkill(core, {f"{name}.intent": text for name, text in phrases.items()})
    for name in phrases:
        skill.template(name)

    assert len({definition.name for definition in skill.definitions()}) == 2


@pytest.mark.clause("INTENT-3/3/no-colon-in-name-parts")
@no_turn
def test_neither_part_of_a_name_has_a_colon(skill):
    parts = [part for d in skill.definitions() for part in (d.skill_id, d.name)]

    assert parts
    assert [part for part in parts if ":" in part] == []


@pytest.mark.clause("INTENT-3/3/no-colon-in-name-parts")
@no_turn
def test_the_name_of_a_withdrawn_intent_has_no_colon(skill):
    sent = skill.withdraw("light").all("ovos.intent.deregister")
    names = [message.data["intent_name"] for message in sent if not message.mirrored]
    if not names:
        probes.guard("intent-name", "the older topic carries the qualified name")

    has_colon = any(":" in name for name in names)
    assert not has_colon


@pytest.mark.clause("INTENT-3/3/definition-carries-identity")
@no_turn
def test_each_language_is_a_definition_of_its_own(skill):
    definitions = skill.definitions()

    found = sorted((d.skill_id, d.method, str(d.lang).lower()) for d in definitions)
    languages = [(KEYWORD, "en-us"), (TEMPLATE, "de-de"), (TEMPLATE, "en-us")]
    assert found == [(skill.id, *pair) for pair in languages]
    assert len({definition.name for definition in definitions}) == 2


@pytest.mark.clause("INTENT-3/3/definition-carries-identity")
@no_turn
def test_skills_that_inherit_one_built_intent_each_define_it(core):
    from ovos_workshop.intents import IntentBuilder

    intent = call(IntentBuilder("light").require("lamp").build)
    skills = [DefiningSkill(core, FILES, skill_id) for skill_id in ("first.test", "second.test")]
    for skill in skills:
        core.do(lambda shell=skill.shell: shell.register_intent(intent, print))

    found = [(d.skill_id, d.name, str(d.lang).lower()) for d in skills[0].definitions()]
    assert found == [(skill.id, "light", "en-us") for skill in skills]


def validate(build):
    from ovos_spec_tools import IntentBuilder

    return build(IntentBuilder("go")).build().validate()


@pytest.mark.needs("module:ovos_spec_tools.intent")
@pytest.mark.clause("INTENT-3/4.2/needs-required-or-one-of")
def test_an_intent_that_needs_nothing_is_malformed():
    call(validate, lambda intent: intent.one_of("lamp", "fan"))

    refused(validate, lambda intent: intent.optionally("lamp").exclude("never"))


@pytest.mark.needs("module:ovos_spec_tools.intent")
@pytest.mark.clause("INTENT-3/4.2/one-role-per-vocabulary")
def test_a_vocabulary_in_two_roles_is_malformed():
    call(validate, lambda intent: intent.require("lamp").exclude("never"))

    refused(validate, lambda intent: intent.require("lamp").exclude("lamp"))
    refused(validate, lambda intent: intent.require("lamp").optionally("lamp"))
    refused(validate, lambda intent: intent.require("lamp").one_of("lamp", "fan"))
    refused(validate, lambda intent: intent.one_of("lamp", "fan").exclude("fan"))


@pytest.mark.clause("INTENT-3/4.2/one-role-per-vocabulary")
@no_turn
def test_a_vocabulary_named_after_the_skill_keeps_a_role_of_its_own(core):
    skill = DefiningSkill(core, {"teapot.voc": "teapot", "pot.voc": "pot"}, "tea")
    skill.keyword("fill", "pot", optional=["teapot"])

    data = skill.definitions()[0].data
    listed = [*(data.get("required") or data["requires"]), *data["optional"]]
    names = [words["name"] if "name" in words else words[0] for words in listed]

    assert len(set(names)) == 2


@pytest.mark.clause("INTENT-3/4.2/keyword-intent-uses-no-blacklist")
def test_a_blacklist_file_does_not_touch_a_keyword_intent(core):
    skill = DefiningSkill(core, FILES | {"light.blacklist": "never"})
    skill.keyword("light", "lamp")

    assert runs(skill, core.say("never lamp")) == ["light"]


@pytest.mark.clause("INTENT-3/5.5/blacklist-sent-with-templates")
@no_turn
def test_the_blacklist_travels_with_the_templates(core):
    skill = DefiningSkill(core, {"feed.intent": ZEBRA, "feed.blacklist": "poison"})
    skill.template("feed")

    sent = [d.data for d in skill.definitions() if d.lang == "en-US"]

    assert [data.get("blacklist") or data.get("blacklisted_words") for data in sent] == [["poison"]]


@pytest.mark.clause("INTENT-3/5.5/blacklist-sent-with-templates")
@no_turn
def test_the_blacklist_travels_though_another_languages_is_overridden(core):
    skill_id = overridden(core, {"de-DE/feed.blacklist": "gift"})
    skill = DefiningSkill(core, FILES | {"feed.blacklist": "poison"}, skill_id)
    skill.template("feed")

    sent = [d.data for d in skill.definitions() if d.lang == "en-US"]

    assert [data.get("blacklist") or data.get("blacklisted_words") for data in sent] == [["poison"]]


@pytest.mark.clause("INTENT-3/6.1/definition-and-handler-together")
@no_turn
def test_every_definition_has_a_handler(core, skill):
    handlers = {run for d in skill.definitions() for run in runs(skill, dispatch(core, d))}

    assert handlers == {"light", "feed"}


@pytest.mark.clause("INTENT-3/6.1/reregistration-replaces-handler")
def test_registering_again_drops_the_old_handler(core, skill):
    write_files(Path(skill.shell.res_dir), {"locale/en-US/feed.intent": f"{ZEBRA}\ngroom my zebra"})

    skill.template("feed", handler="newer")

    assert runs(skill, core.say(ZEBRA)) == ["newer"]


@pytest.mark.clause("INTENT-3/6.1/deregistration-releases-handler")
@no_turn
@pytest.mark.parametrize("method", [KEYWORD, TEMPLATE])
def test_a_withdrawn_intents_handler_is_released(core, skill, method):
    definition = next(d for d in skill.definitions() if d.method == method)
    assert runs(skill, dispatch(core, definition))

    skill.withdraw(definition.name)

    assert runs(skill, dispatch(core, definition)) == []


@pytest.mark.clause(
    "INTENT-3/6.1/definition-and-handler-together", "INTENT-3/6.1/deregistration-releases-handler"
)
@no_turn
def test_detaching_all_intents_releases_their_handlers(core, skill):
    definition = next(d for d in skill.definitions() if d.method == KEYWORD)
    assert runs(skill, dispatch(core, definition))

    core.do(skill.shell.detach)

    assert runs(skill, dispatch(core, definition)) == []


@pytest.mark.clause("INTENT-3/6.1/skill-removal-deregisters-all")
def test_an_unloaded_skills_intents_are_gone(core, skill):
    for said in ("lamp", ZEBRA):
        core.say(said).some(f"{skill.id}:*")

    skill.unload()

    for said in ("lamp", ZEBRA):
        # Older engines cache their answer by the whole message.
        core.say(said, context={"test_turn": "afterwards"}).none(f"{skill.id}:*")


@pytest.mark.clause("INTENT-3/6.1/skill-removal-deregisters-all")
def test_an_intent_that_a_handler_defined_goes_with_its_skill(core):
    skill = DefiningSkill(core, FILES)

    def learn(message):
        skill.shell.register_intent_file("feed.intent", lambda message: None)

    skill.shell.add_event("test.learn", learn)
    core.emit("test.learn", session=core.session())
    core.say(ZEBRA).some(f"{skill.id}:*")

    skill.unload()

    core.say(ZEBRA, context={"test_turn": "afterwards"}).none(f"{skill.id}:*")


@pytest.mark.clause("INTENT-3/6.1/skill-removal-deregisters-all")
def test_an_intent_that_a_handler_defined_is_not_listed_once_its_skill_is_gone(core):
    def listed():
        trace = core.emit("ovos.intent.list", {"skill_id": skill.id}, session=core.session())
        answers = trace.all("ovos.intent.list.response")
        return {row["intent_name"] for answer in answers for row in answer.data["intents"]}

    skill = DefiningSkill(core, FILES)
    skill.shell.add_event(
        "test.learn", lambda _: skill.shell.register_intent_file("feed.intent", print)
    )
    core.emit("test.learn", session=core.session())
    if not listed():
        probes.guard("manifest", "the core does not list a skill's intents")

    skill.unload()

    assert listed() == set()


@pytest.mark.clause("INTENT-3/6.2/no-match-no-handler")
def test_no_match_runs_no_handler(core, skill):
    core.say(ZEBRA).some(skill.ran)

    core.say("quantum harbour invoice").none(skill.ran, f"{skill.id}:*")


@pytest.mark.clause("INTENT-3/7/routed-to-bound-handler-only")
def test_a_match_runs_its_own_handler_alone(core, skill):
    namesake = DefiningSkill(core, FILES)
    namesake.keyword("light", "fan")

    trace = core.say("lamp")

    assert runs(skill, trace) == ["light"]
    trace.none(namesake.ran, f"{namesake.id}:*")


@pytest.mark.clause("INTENT-3/7/routed-to-bound-handler-only")
def test_a_name_that_ends_like_a_file_runs_its_own_handler_alone(core, skill):
    skill.keyword("light.intent", "fan")

    assert runs(skill, core.say("fan")) == ["light.intent"]


@pytest.mark.clause("INTENT-3/7/routed-to-bound-handler-only")
@pytest.mark.one_session("The languages are those of a remote client.")
def test_a_match_in_a_secondary_language_reaches_its_handler(wire):
    # On a real bus: FakeBus drops sessions that a real client may deliver.
    wire.configure({"secondary_langs": ["de-DE"]})
    skill = ScriptedSkill(wire)
    stage = ScriptedStage(wire, skill.handles("feed"))
    wire.offer(PIPELINE_GROUP, stage.id, stage.plugin_class())
    wire.start_core([stage.id])
    wire.start()

    def say_german(**session):
        entry = {"utterances": [GERMAN], "lang": "de-DE"}
        return wire.emit("recognizer_loop:utterance", entry, session=session)

    say_german(session_id="german", lang="de-DE").one(skill.ran)
    say_german(session_id="bilingual", lang="en-US", secondary_langs=["de-DE"]).one(skill.ran)


@pytest.mark.clause("INTENT-3/7/routed-to-bound-handler-only")
@pytest.mark.needs("module:ovos_core.intent_services.manifest", "session:intent_context")
def test_a_match_for_a_keyword_intent_whose_context_is_set_runs_its_handler(core):
    owner = core.skill()
    claim = owner.handles("light")
    stage = core.stage(claim)
    registration = {
        "skill_id": owner.id,
        "intent_name": claim.intent,
        "lang": "en-US",
        "required": [{"name": "lamp", "samples": ["lamp"]}],
        "requires_context": ["room"],
    }
    core.emit("ovos.intent.register.keyword", registration, skill_id=owner.id)

    trace = core.say(
        "lamp", pipeline=[stage.id], intent_context={f"{owner.id}:room": {"value": "hall"}}
    )

    trace.one(stage.asked)
    trace.one(owner.ran)


@pytest.mark.clause("INTENT-3/7/handler-gets-slot-map")
def test_the_handler_is_given_the_slots(core):
    skill = DefiningSkill(core, {"feed.intent": ZEBRA, "visit.intent": "visit {city} today"})
    skill.template("feed")
    skill.template("visit")

    def slots(said):
        data = core.say(said).some(skill.ran)[0].data
        return data.get("slots", data)

    assert slots("visit oslo today")["city"] == "oslo"
    assert "city" not in slots(ZEBRA)


@pytest.mark.clause("INTENT-3/7.1/handler-copes-with-missing-slots")
@no_turn
def test_a_published_handler_survives_without_its_slots(bench):
    skill = polled_skills.published(bench, "ovos-skill-parrot")
    files = [file for file in shipped_skills.resources("parrot") if file.lang.lower() == "en-us"]
    with_slots = [f for f in files if f.role == ".intent" and shipped_skills.slots(*f.lines)]

    assert with_slots
    for file in with_slots:
        topics = sorted(topic for topic, _ in skill.events)
        topic = next(t for t in topics if t.removesuffix(".intent").endswith(f":{file.name}"))
        trace = bench.emit(topic, {"utterance": "hello", "lang": "en-US"}, skill_id=skill.skill_id)

        trace.some("mycroft.skill.handler.start")
        trace.none("mycroft.skill.handler.error", "ovos.intent.handler.error")


@pytest.mark.clause("INTENT-3/8/definitions-conform")
@no_turn
def test_a_malformed_line_is_not_passed_on(core):
    skill = DefiningSkill(core, {"feed.intent": f"# a comment\n{ZEBRA}\n\ngroom (my zebra"})
    skill.template("feed")

    assert [d.data["samples"] for d in skill.definitions() if d.lang == "en-US"] == [[ZEBRA]]


@pytest.mark.clause("INTENT-3/8/definitions-conform")
@no_turn
@pytest.mark.parametrize("name", ["hello-world", "parrot"])
def test_a_published_skills_templates_are_written_as_speech_arrives(name):
    files = [file for file in shipped_skills.resources(name) if file.role == ".intent"]
    lines = seen([line for file in files for line in file.lines])

    assert lines
    has_capitals_or_punctuation = any(re.search(r"[A-Z',.?!-]", line) for line in lines)
    assert not has_capitals_or_punctuation
