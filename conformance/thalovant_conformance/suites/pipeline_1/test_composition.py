"""Which plugins are asked, and in what order (sections 3, 5 and 6.2)."""

import pytest

from pytest_thalovant.rig import PIPELINE_GROUP
from thalovant_conformance.drivers.actors.stage import ScriptedStage
from thalovant_conformance.drivers.calls import call
from thalovant_conformance.drivers.components.matching import matcher
from thalovant_conformance.drivers.core import STOP
from thalovant_conformance.drivers.dialects.outcomes import asked, traffic, unmatched

clause = pytest.mark.clause
needs = pytest.mark.needs

denies_plugins = needs("session:blacklisted_pipelines")


def refusable_stage(core, answer=None, **options):
    """A plugin that is installed, and that the core may decline to load."""
    stage = ScriptedStage(core, answer, **options)
    core.offer(PIPELINE_GROUP, stage.id, stage.plugin_class())
    return stage


@clause("PIPELINE-1/3/malformed-id-logged")
@pytest.mark.one_session("no session is involved")
def test_malformed_id_is_logged(core):
    refusable_stage(core, plugin_id="a.b")

    assert any("a.b" in line.data["text"] for line in core.everything().all("@log"))


@clause("PIPELINE-1/3/malformed-id-not-loaded")
@pytest.mark.parametrize("name", ["a.b", "a:b"], ids=["dot", "colon"])
def test_plugin_with_a_malformed_id_is_not_used(core, name):
    malformed, sound = refusable_stage(core, plugin_id=name), core.stage()

    assert asked(core.say("hello", pipeline=[malformed, sound])) == [sound.id]


@clause("PIPELINE-1/3/entries-share-one-instance")
@pytest.mark.one_session("no session is involved")
def test_tiers_are_one_instance(core):
    stage = core.stage(tiered=True)

    high, low = (matcher(core, f"{stage.id}-{tier}") for tier in ("high", "low"))

    assert call(lambda: high.__self__ is low.__self__) is True


@clause("PIPELINE-1/3/attribution-names-plugin-not-entry")
def test_attribution_drops_the_tier(core, claim):
    stage = core.stage(claim, tiered=True)

    for tier in ("high", "medium", "low"):
        trace = core.say("hello", pipeline=[f"{stage.id}-{tier}"])

        assert trace.one(claim.topic).context["pipeline_id"] == stage.id
        assert trace.one("ovos.intent.matched").data["pipeline_id"] == stage.id


@clause("PIPELINE-1/3/attribution-names-plugin-not-entry")
@needs("session:active_handlers")
def test_plugin_that_claims_for_itself_becomes_active_without_the_tier(core):
    stage = core.stage(tiered=True)
    own = stage.answer = core.skill(skill_id=stage.id).handles("own")

    trace = core.say("hello", pipeline=[f"{stage.id}-medium"])

    assert trace.one(own.topic).handlers() == [stage.id]


@clause("PIPELINE-1/6.2/plugins-called-in-order")
@pytest.mark.one_session("it compares two named sessions")
def test_each_session_has_its_own_order(core):
    a, b, c = (core.stage().id for _ in range(3))

    for order in ([c, a, b], [b, c, a]):
        assert asked(core.say("hello", pipeline=order, session_id=core.fresh("room"))) == order


@clause("PIPELINE-1/6.2/plugins-called-in-order")
def test_order_can_change_from_one_turn_to_the_next(core):
    a, b, c = (core.stage().id for _ in range(3))

    for order in ([c, a, b], [b, c]):
        assert asked(core.say("hello", pipeline=order)) == order


@clause("PIPELINE-1/5.1/unknown-id-skipped")
def test_unknown_entry_is_passed_over(core, claim):
    core.say("hello", pipeline=["nope", "nope-high", core.stage(claim)]).one(claim.topic)


@clause("PIPELINE-1/5.1/unknown-id-warned")
def test_unknown_entry_is_warned_about(core):
    core.say("hello", pipeline=["nope", core.stage()]).logged("nope")


@clause("PIPELINE-1/5.1/unknown-id-no-default-fallback")
def test_unknown_entry_does_not_bring_in_the_default(core, claim):
    known = core.stage()
    core.use_pipeline(core.stage(claim))

    assert asked(core.say("hello", pipeline=["nope", known])) == [known.id]


@clause("PIPELINE-1/5.1/unknown-id-no-default-fallback")
def test_unknown_entry_alone_does_not_bring_in_the_default(core, claim):
    core.use_pipeline(core.stage(claim))

    trace = core.say("hello", pipeline=["nope"])

    assert asked(trace) == []
    unmatched(trace)


@clause("PIPELINE-1/5.1/missing-pipeline-uses-default-session")
@pytest.mark.parametrize("fields", [{}, {"pipeline": []}], ids=["missing", "empty"])
def test_session_without_a_pipeline_gets_the_default(core, fields):
    second, _, first = (core.stage().id for _ in range(3))
    core.use_pipeline(first, second)

    assert asked(core.say("hello", **fields)) == [first, second]


@clause("PIPELINE-1/5.1/missing-pipeline-uses-default-session")
@pytest.mark.one_session("it compares two named sessions")
def test_another_sessions_preference_does_not_become_the_default(core):
    configured, preferred = core.stage(), core.stage()
    core.use_pipeline(configured)
    core.say("hello", pipeline=[preferred], session_id=core.fresh("room"))

    assert asked(core.say("hello")) == [configured.id]


@clause("PIPELINE-1/5.1/no-pipeline-anywhere-is-unmatched")
def test_no_pipeline_at_all_matches_nothing(core, claim):
    core.use_pipeline(also_load=[core.stage(claim), STOP])

    trace = core.say("stop")

    unmatched(trace)
    assert asked(trace) == []


@clause("PIPELINE-1/5.2/denied-plugin-not-invoked")
@denies_plugins
def test_denied_plugin_is_not_asked(core, claim, rival):
    denied, allowed = core.stage(claim), core.stage(rival)

    for fields in ({}, {"pipeline": [denied, allowed]}):
        assert asked(core.say("hello", blacklisted_pipelines=[denied], **fields)) == [allowed.id]


@clause("PIPELINE-1/5.2/denied-plugin-skip-silent")
@denies_plugins
def test_denied_plugin_is_skipped_in_silence(core, claim):
    denied, allowed = core.stage(), core.stage(claim)

    without = core.say("hello", pipeline=[allowed])
    trace = core.say("hello", pipeline=[denied, allowed], blacklisted_pipelines=[denied])

    trace.one(claim.topic)
    assert traffic(trace) == traffic(without)


@clause("PIPELINE-1/5.2/denial-covers-every-tier")
@denies_plugins
def test_denial_covers_every_tier(core):
    denied, allowed = core.stage(tiered=True), core.stage()
    entries = [f"{denied.id}-high", allowed, f"{denied.id}-medium", f"{denied.id}-low", denied]

    trace = core.say("hello", pipeline=entries, blacklisted_pipelines=[denied])

    assert asked(trace) == [allowed.id]


@clause("PIPELINE-1/5.2/unknown-denied-id-harmless")
@denies_plugins
def test_denying_an_unknown_plugin_changes_nothing(core, claim):
    core.stage(claim)

    core.say("hello", blacklisted_pipelines=["nope"]).one(claim.topic)


@clause("PIPELINE-1/5.5/effective-pipeline-only-narrows")
@denies_plugins
def test_effective_pipeline_only_narrows(core):
    a, b, c, _ = (core.stage().id for _ in range(4))

    trace = core.say("hello", pipeline=[c, "nope", b, a], blacklisted_pipelines=[b])

    assert asked(trace) == [c, a]


@clause("PIPELINE-1/5.5/empty-effective-pipeline-is-unmatched")
@denies_plugins
def test_nothing_left_is_no_match(core, claim):
    denied = core.stage(claim)
    core.use_pipeline(core.stage(claim))

    trace = core.say("hello", pipeline=["nope", denied], blacklisted_pipelines=[denied])

    unmatched(trace)
    assert asked(trace) == []


@clause("PIPELINE-1/5.5/skill-denylists-do-not-drop-plugins")
def test_skill_denylist_leaves_plugins_in(core, claim):
    stage = core.stage(claim)

    core.say("hello", blacklisted_skills=[stage], blacklisted_intents=[f"{stage.id}:first"]).one(
        claim.topic
    )


@clause("PIPELINE-1/5/missing-or-empty-denylist-means-default")
@pytest.mark.parametrize("sent", ["missing", "empty"])
@pytest.mark.parametrize(
    "kind", ["skills", "intents", pytest.param("pipelines", marks=denies_plugins)]
)
def test_unset_denylist_is_the_deployments(core, claim, rival, kind, sent):
    field = f"blacklisted_{kind}"
    first, second = refusable_stage(core, claim), core.stage(rival)
    entry = {"skills": claim.skill_id, "intents": claim.topic, "pipelines": first.id}[kind]
    core.configure({"skills" if kind == "skills" else "intents": {field: [entry]}})

    trace = core.say("hello", pipeline=[first, second], **({field: []} if sent == "empty" else {}))

    trace.one(rival.topic)
    trace.none(claim.topic)


@clause("PIPELINE-1/5/fields-propagate")
@pytest.mark.parametrize(
    "field",
    [
        "pipeline",
        "blacklisted_skills",
        "blacklisted_intents",
        pytest.param("blacklisted_pipelines", marks=denies_plugins),
    ],
)
def test_policy_travels_with_the_session(core, claim, field):
    stage = core.stage(claim)
    value = [stage.id] if field == "pipeline" else ["other:one" if "intents" in field else "other"]

    trace = core.say("hello", **{field: value})

    assert trace.one(claim.topic).session[field] == trace.end.session[field] == value


def serialized_without(field):
    from ovos_bus_client.session import Session

    session = Session("room")
    setattr(session, field, [])
    serialized = call(session.serialize)
    return serialized["session_id"] == "room" and field not in serialized


@clause("PIPELINE-1/5.2/omit-empty-blacklisted-pipelines")
@denies_plugins
def test_empty_plugin_denylist_is_left_out():
    assert serialized_without("blacklisted_pipelines")


@clause("PIPELINE-1/5.3/omit-empty-blacklisted-skills")
def test_empty_skill_denylist_is_left_out():
    assert serialized_without("blacklisted_skills")


@clause("PIPELINE-1/5.4/omit-empty-blacklisted-intents")
def test_empty_intent_denylist_is_left_out():
    assert serialized_without("blacklisted_intents")


@clause("PIPELINE-1/5.2/unknown-denied-id-harmless")
@denies_plugins
@pytest.mark.one_session("The list is read alike for each id.")
def test_unknown_id_that_begins_like_a_plugins_denies_nothing(core, claim):
    stage = core.stage(claim)

    core.say("hello", blacklisted_pipelines=[f"{stage.id}-other", stage.id[:-1]]).one(claim.topic)


@clause("PIPELINE-1/5.2/unknown-denied-id-harmless")
@denies_plugins
@pytest.mark.one_session("The list is read alike for each id.")
@pytest.mark.in_process("it needs a plugin that has no tiers")
def test_unknown_id_that_ends_like_a_tier_denies_nothing(core, claim):
    stage = core.stage(claim)

    core.say("hello", blacklisted_pipelines=[f"{stage.id}-low"]).one(claim.topic)


@clause(
    "PIPELINE-1/5.2/denied-plugin-not-invoked",
    "PIPELINE-1/5.2/denial-covers-every-tier",
    "PIPELINE-1/5.5/empty-effective-pipeline-is-unmatched",
)
@denies_plugins
@pytest.mark.one_session("The list is read alike for each id.")
def test_plugin_whose_id_ends_like_a_tier_can_be_denied(core, claim):
    denied = refusable_stage(core, claim, tiered=True, plugin_id="cost-low")
    core.use_pipeline(f"{denied.id}-high")

    trace = core.say("hello", blacklisted_pipelines=[denied])

    assert asked(trace) == []
    unmatched(trace)


@clause("PIPELINE-1/5.5/effective-pipeline-only-narrows")
@pytest.mark.one_session("The list is read alike for each id.")
def test_plugin_whose_id_ends_like_a_tier_stays_in_the_pipeline(core):
    stage = refusable_stage(core, plugin_id="cost-low")
    core.use_pipeline(f"{stage.id}-high")

    assert asked(core.say("hello", pipeline=[stage])) == [stage.id]
