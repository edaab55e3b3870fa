"""What registrations mean, and do not mean, for the orchestrator's dispatch."""

import pytest
from ovos_bus_client.session import Session

from thalovant_conformance.drivers.core import PADACIOSO
from thalovant_conformance.drivers.dialects.registrations import (
    KEYWORD,
    TEMPLATE,
    TOPICS,
    Intent,
    of_phrase,
)


def register(core, skill, method=TEMPLATE, *, under="default", **definition):
    payload = Intent(skill.id, "go").identity(lang="en-US", **definition)
    return core.emit(TOPICS[method], payload, skill_id=skill.id, session={"session_id": under})


@pytest.mark.clause("INTENT-4/2/manifest-does-not-gate")
def test_a_plugins_match_stands_whatever_was_registered(core):
    skill = core.skill()
    claim = skill.handles("go")
    core.stage(claim)

    core.say("anything").one(claim.topic)
    for _ in range(2):
        register(core, skill, samples=[]).none(TOPICS[TEMPLATE])
    core.say("anything").one(claim.topic)


@pytest.mark.clause("INTENT-4/3.1/handler-messages-inherit-skill-id")
def test_what_a_handler_derives_names_its_skill(core):
    def derive(dispatch):
        for derived in (dispatch.forward("test.forward"), dispatch.reply("test.reply")):
            core.note("@derived", {}, derived.context)

    skill = core.skill()
    core.stage(claim := skill.handles("go", derive))

    trace = core.say("anything", context={"skill_id": "caller.test"})

    assert trace.one(claim.topic).context["skill_id"] == skill.id
    trace.every("@derived", lambda derived: derived.context["skill_id"] == skill.id)


@pytest.mark.clause("INTENT-4/3.1/warn-on-skill-id-drift")
def test_a_handler_posing_as_another_skill_is_logged(core):
    def pose(dispatch):
        derived = dispatch.forward("ovos.utterance.speak", {"utterance": "hello"})
        derived.context["skill_id"] = "impostor.test"
        core.send(derived)

    core.stage(core.skill().handles("go", pose))

    core.say("anything").logged("impostor.test")


@pytest.mark.needs("ovos-adapt-parser", "padacioso")
@pytest.mark.clause("INTENT-4/3.2/both-methods-share-dispatch-topic")
def test_either_method_leads_to_the_one_topic(core):
    core.use_pipeline("ovos-adapt-pipeline-plugin-high", f"{PADACIOSO}-high")
    skill = core.skill()
    claim = skill.handles("go")
    register(core, skill, KEYWORD, **of_phrase(KEYWORD, "open that hatch"))
    register(core, skill, TEMPLATE, **of_phrase(TEMPLATE, "feed my zebra"))

    core.say("open that hatch").one(claim.topic)
    core.say("feed my zebra").one(claim.topic)


@pytest.mark.needs("module:ovos_core.intent_services.manifest", "session:intent_context")
@pytest.mark.clause("INTENT-4/3.2/both-methods-share-dispatch-topic")
@pytest.mark.one_session("The registrations are in every session's pool.")
def test_a_keyword_definition_leaves_the_topic_of_a_gated_template_alone(core):
    skill = core.skill()
    core.stage(claim := skill.handles("go"))
    gate, met = {"requires_context": ["room"]}, {f"{skill.id}:room": {"value": "hall"}}
    register(core, skill, TEMPLATE, **of_phrase(TEMPLATE, "feed my zebra"), **gate)
    core.say("feed my zebra", intent_context=met).one(claim.topic)

    register(core, skill, KEYWORD, **of_phrase(KEYWORD, "open that hatch"), **gate)
    trace = core.say("feed my zebra", intent_context=met)

    trace.one(claim.topic)


@pytest.mark.clause("INTENT-4/5.3/orchestrator-ignores-unknown-fields")
@pytest.mark.one_session("The registration is in every session's pool.")
def test_an_unknown_field_does_not_hold_back_the_dispatch(core):
    skill = core.skill()
    core.stage(claim := skill.handles("go"))

    register(core, skill, samples=["feed my {beast}"], x_extra=[1], slots=1)

    core.say("feed my zebra").one(claim.topic)


@pytest.mark.clause("INTENT-4/11.2/blacklists-narrow-pool")
@pytest.mark.parametrize("barred", ["skill", "intent"])
def test_blacklists_narrow_one_sessions_pool(core, barred):
    skill = core.skill()
    core.stage(claim := skill.handles("go"))
    register(core, skill, samples=["feed my zebra"])

    def say(**fields):
        return core.say("feed my zebra", **fields)

    if barred == "skill":
        say(blacklisted_skills=[skill.id]).none(claim.topic)
    else:
        say(blacklisted_intents=[claim.topic]).none(claim.topic)
    say(session_id="porch", blacklisted_pipelines=[PADACIOSO]).one(claim.topic)


@pytest.mark.clause("INTENT-4/11.2/blacklists-narrow-pool")
def test_a_plugins_copy_of_the_session_does_not_widen_the_pool(core):
    skill = core.skill()
    claim = skill.handles("go")

    def answer(utterances, lang, message):
        match = claim.as_match(utterances, message)
        match.updated_session = Session.deserialize(message.context["session"])
        match.updated_session.blacklisted_skills = ["other.test"]
        match.updated_session.activate_skill(skill.id)
        return match

    stage = core.stage(answer)
    register(core, skill, samples=["feed my zebra"])

    trace = core.say("feed my zebra", blacklisted_skills=[skill.id])

    trace.some(stage.asked)
    trace.none(claim.topic)


@pytest.mark.clause("INTENT-4/11.5/dispatch-replies-to-origin")
@pytest.mark.one_session("Only a named session has intents of its own.")
def test_a_sessions_intent_is_dispatched_back_to_the_speaker(core):
    skill = core.skill()
    core.stage(claim := skill.handles("go"))
    register(core, skill, under=core.session_id, samples=["feed my zebra"])

    trace = core.say("feed my zebra", context={"source": "satellite"})

    assert trace.one(claim.topic).context["destination"] == "satellite"
