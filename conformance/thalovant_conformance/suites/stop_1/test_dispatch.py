"""The two dispatches, the broadcast, and what they do to the session."""

import time

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.actors.busy_skill import STOPPING, busy_skill
from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer, build_anew
from thalovant_conformance.drivers.base.topics import off_spec
from thalovant_conformance.drivers.calls import seen
from thalovant_conformance.drivers.components.matching import matcher
from thalovant_conformance.drivers.core import PADACIOSO, STOP
from thalovant_conformance.drivers.dialects import registrations
from thalovant_conformance.drivers.dialects.polls import holders
from thalovant_conformance.drivers.dialects.stopping import EVERYONE, broadcasts, stop_of, stopped
from thalovant_conformance.drivers.dialects.versions import PLUGGABLE_CORE

clause = pytest.mark.clause
needs = pytest.mark.needs

TIERS = [f"{STOP}-{tier}" for tier in ("high", "medium", "low")]


@clause("STOP-1/3.1/one-identity-across-tiers")
def test_every_tier_dispatches_to_the_same_plugin(core):
    for tier in TIERS:
        assert core.say("stop", pipeline=[tier]).one("*:global_stop").topic == f"{STOP}:global_stop"


@clause("STOP-1/3.1/one-identity-across-tiers")
@needs(PLUGGABLE_CORE)
@pytest.mark.one_session("Entries are resolved alike for each id.")
@pytest.mark.in_process("it asks the orchestrator what each entry resolves to")
def test_every_tier_is_served_by_one_instance(core):
    core.start()

    owners = [matcher(core, tier).__self__ for tier in TIERS]

    assert seen([owner is owners[0] for owner in owners]) == [True] * len(TIERS)


@clause("STOP-1/3.1/one-broadcast-per-global-stop")
def test_three_tiers_broadcast_once(core):
    for room in (core.session_id, core.fresh("room"), core.session_id):
        trace = core.say("stop everything", pipeline=TIERS, session_id=room)

        assert [stop.session["session_id"] for stop in broadcasts(trace)] == [room]


@clause("STOP-1/5.3/global-handler-broadcasts-stop")
def test_global_handler_broadcasts(core):
    trace = core.emit(f"{STOP}:global_stop", {"lang": "en-US", "utterance": "stop", "slots": {}})

    assert trace.one("ovos.stop").session["session_id"] == core.session_id


@clause("STOP-1/4.3/stop-is-ordinary-dispatch")
def test_targeted_stop_has_handler_events(core):
    skill = core.skill(can_stop=True)

    trace = core.say("stop", active=[skill])

    trace.one(f"{skill.id}:stop")
    start = trace.one("ovos.intent.handler.start", skill_id=skill.id, intent_name="stop")
    complete = trace.one("ovos.intent.handler.complete", skill_id=skill.id, intent_name="stop")
    trace.in_order(start, complete, trace.end)


@clause("STOP-1/5.3/broadcast-fires-no-trio")
@needs("module:ovos_core.intent_services.dispatcher")
@pytest.mark.parametrize("topic", ["ovos.stop", "ovos.stop.ping", "ovos.stop.pong"])
def test_other_stop_topics_have_no_handler_events(core, topic):
    skill = core.skill(can_stop=True)

    core.emit(topic, {"skill_id": skill.id, "can_handle": True}).none("ovos.intent.handler.*")

    core.say("stop everything").some("ovos.intent.handler.start")


def trespasses(message):
    known = ("ovos.stop.ping", "ovos.stop.pong")
    return message.topic.startswith("ovos.stop.") and message.topic not in known


@clause("STOP-1/5.3/namespace-reserved")
def test_nothing_else_uses_the_namespace(tour):
    tour().never("another topic under ovos.stop", trespasses)


@clause("STOP-1/5.3/namespace-reserved")
@pytest.mark.one_session("Topics are named alike for each id.")
@pytest.mark.any_spelling("which topic carries the broadcast is judged on its own")
def test_stopped_skill_called_ovos_keeps_out_of_the_namespace(core):
    from ovos_workshop.skills import OVOSSkill

    # The skill names no topic itself; its id followed by `.stop` spells the namespace.
    core.load(OVOSSkill, skill_id="ovos", files={})

    trace = core.say("stop everything")

    assert broadcasts(trace)
    assert {message.topic for message in trace if trespasses(message)} == set()


@clause("STOP-1/6.2/targeted-stop-removes-only-target")
@needs("session:active_handlers")
def test_only_the_target_leaves_the_list(core):
    target, other = core.skill(can_stop=True), core.skill()
    session = core.session(active=[target, other])

    dispatch = stop_of(core.say("stop", session=session), target.id)

    assert dispatch.session["active_handlers"] == session["active_handlers"][1:]


@clause("STOP-1/6.2/targeted-stop-removes-only-target")
@needs("session:active_handlers")
def test_repeated_stops_work_down_the_stacks_own_list(core):
    older, newer = core.skill(can_stop=True), core.skill(can_stop=True)
    older.handles("go", samples=["feed the zebra"])
    newer.handles("go", samples=["paint that wall"])
    core.say("feed the zebra")
    core.elapse(0.01)
    core.say_next("paint that wall")

    targets = [stopped(core.say_next("stop")) for _ in range(3)]

    assert targets == [[newer.id], [older.id], [EVERYONE]]


@clause("STOP-1/6.2/stop-dispatch-not-restamped")
@needs("session:active_handlers")
def test_stopped_handler_is_not_pushed_back(core):
    skill = core.skill(can_stop=True)

    trace = core.say("stop", active=[skill])

    assert stop_of(trace, skill.id).handlers() == trace.end.handlers() == []


@clause("STOP-1/6.2/global-stop-empties-active-handlers")
@needs("session:active_handlers")
def test_global_stop_clears_active_handlers(core):
    trace = core.say("stop everything", active=["a.test", "b.test"])

    for message in (stop_of(trace, EVERYONE), core.say_next("hello").end):
        assert not {"a.test", "b.test"} & set(message.handlers())


@clause("STOP-1/6.2/global-stop-empties-converse-handlers")
@needs("session:converse_handlers")
def test_global_stop_clears_converse_handlers(core):
    trace = core.say("stop everything", conversing=["a.test", "b.test"])

    for message in (stop_of(trace, EVERYONE), core.say_next("hello").end):
        assert not {"a.test", "b.test"} & set(message.handlers("converse_handlers"))


@clause("STOP-1/5.2/plugin-stamped-after-global-stop")
@needs("session:active_handlers")
def test_plugin_alone_is_active_after_a_global_stop(core):
    trace = core.say("stop everything", active=["a.test", "b.test"])

    assert stop_of(trace, EVERYONE).handlers() == trace.end.handlers() == [STOP]


@clause("STOP-1/6.1/target-response-mode-cleared")
@needs("session:response_mode")
def test_target_loses_response_mode(core):
    skill = core.skill(can_stop=True)

    trace = core.say("stop", active=[skill], awaiting=skill)

    for message in (stop_of(trace, skill.id), trace.end, core.say_next("hello").end):
        assert "response_mode" not in message.session


@clause("STOP-1/6.1/other-response-mode-kept")
@needs("session:response_mode")
def test_another_skill_keeps_response_mode(core):
    target, asking = core.skill(can_stop=True), core.skill(can_stop=False)
    session = core.session(active=[target, asking], awaiting=asking)

    dispatch = stop_of(core.say("stop", session=session), target.id)

    assert dispatch.session["response_mode"] == session["response_mode"]


@clause("STOP-1/6.1/global-stop-removes-response-mode")
@needs("session:response_mode")
def test_global_stop_removes_response_mode(core):
    trace = core.say("stop everything", awaiting=core.skill())

    for message in (stop_of(trace, EVERYONE), trace.end, core.say_next("hello").end):
        assert "response_mode" not in message.session


@clause("STOP-1/4.3/no-rollback-on-handler-error")
@needs("session:response_mode", "module:ovos_core.intent_services.dispatcher")
def test_failed_stop_is_not_rolled_back(core):
    skill = core.skill(can_stop=True)
    skill.deafen(f"{skill.id}.stop", f"{skill.id}:stop")
    skill.handles("stop", RuntimeError("jammed"))

    def fail_in_the_old_dialect(message):
        core.note(skill.ran)
        raise RuntimeError("jammed")

    core.when_started(lambda: skill.shell.add_event(f"{skill.id}.stop", fail_in_the_old_dialect))

    trace = core.say("stop", active=[skill], awaiting=skill)

    trace.some(skill.ran)
    dispatch = stop_of(trace, skill.id)
    for message in (*trace.all("ovos.intent.handler.error"), trace.end):
        assert message.handlers() == dispatch.handlers()
        assert message.session.get("response_mode") == dispatch.session.get("response_mode")


def register(core, intent, phrase, method=registrations.TEMPLATE):
    identity = {"skill_id": "a.test", "intent_name": intent, "lang": "en-US"}
    definition = registrations.of_phrase(method, phrase, intent)
    return core.emit(registrations.TOPICS[method], identity | definition, skill_id="a.test")


@clause("STOP-1/2/stop-registration-not-indexed")
@needs("module:ovos_core.intent_services.manifest")
@pytest.mark.parametrize("consumer", ["manifest", "padacioso"])
def test_registration_named_stop_is_not_indexed(core, consumer):
    core.use_pipeline(f"{PADACIOSO}-high")
    register(core, "stop", "purple banana")
    register(core, "go", "orange melon")

    if consumer == "manifest":
        listed = core.emit("ovos.intent.list").one("ovos.intent.list.response").data["intents"]
        assert [intent["intent_name"] for intent in listed] == ["go"]
    else:
        core.say("orange melon").some("a.test:go*")
        core.say("purple banana").none("a.test:stop*")


@clause("STOP-1/2/stop-registration-warned")
@needs("module:ovos_core.intent_services.manifest")
@pytest.mark.parametrize("method", [registrations.KEYWORD, registrations.TEMPLATE])
def test_registration_named_stop_is_warned_about(core, method):
    register(core, "stop", "purple banana", method).logged("a.test", "stop")


def stop_on_every_tier_but_spare(core, spared, **fields):
    """The end marker of a stop whose first choice, `spared`, the orchestrator has to drop."""
    active, denied = [spared, core.skill(can_stop=True)], [f"{spared.id}:stop"]
    trace = core.say("stop", active=active, blacklisted_intents=denied, pipeline=TIERS, **fields)
    if spared.id in stopped(trace):
        probes.guard("feature:denied-stop", "this ovos-core stops a skill whose stop is denied")
    return trace.end


@clause("STOP-1/6.2/targeted-stop-removes-only-target")
@needs("session:active_handlers")
def test_handler_whose_stop_is_denied_stays_listed(core):
    spared = core.skill(can_stop=True)

    assert spared.id in stop_on_every_tier_but_spare(core, spared).handlers()


@clause("STOP-1/6.1/other-response-mode-kept")
@needs("session:response_mode")
def test_holder_whose_stop_is_denied_keeps_response_mode(core):
    spared = core.skill(can_stop=True)

    assert holders(stop_on_every_tier_but_spare(core, spared, awaiting=spared)) == [spared.id]


@clause("STOP-1/3.1/one-broadcast-per-global-stop")
@pytest.mark.one_session("The plugin subscribes alike for each id.")
@pytest.mark.any_spelling("which topic carries the broadcast is judged on its own")
def test_reloaded_plugin_broadcasts_once(core):
    core.emit(off_spec("intent.service.pipelines.reload"))

    assert len(broadcasts(core.say("stop everything"))) == 1


@clause("STOP-1/5.2/plugin-stamped-after-global-stop")
@needs("session:active_handlers")
def test_plugin_alone_is_active_though_a_transformer_builds_the_match_anew(core):
    transformer = ScriptedTransformer(core, "intent", build_anew)

    trace = core.say("stop everything", active=["a.test"])

    trace.one(transformer.asked)
    assert stop_of(trace, EVERYONE).handlers() == [STOP]


@clause("STOP-1/5.3/broadcast-fires-no-trio")
@needs("module:ovos_core.intent_services.dispatcher")
@pytest.mark.one_session("The skill subscribes alike for each id.")
def test_real_skill_obeys_the_broadcast_with_no_handler_events(core):
    busy_skill(core)

    trace = core.emit("ovos.stop")

    trace.some(STOPPING)
    trace.none("ovos.intent.handler.*")


@clause("STOP-1/4.3/stop-is-ordinary-dispatch")
@needs("module:ovos_core.intent_services.dispatcher")
@pytest.mark.one_session("Dispatches are tracked alike for each id.")
@pytest.mark.any_spelling("which topic carries the stop is judged on its own")
def test_stop_is_complete_only_after_its_routine_though_the_stopped_handler_returns_first(core):
    skill = busy_skill(core, takes=3, files={"en-US/go.intent": "count sheep"})

    def count(message):
        core.note("@counting")
        time.sleep(2)

    core.do(lambda: skill.register_intent_file("go.intent", count))
    core.begin_saying("count sheep").wait_for("@counting")
    core.begin_saying("stop", active=[skill])
    core.elapse(5)

    trace = core.everything()
    complete = trace.one("ovos.intent.handler.complete", intent_name="stop")
    assert round(complete.at - trace.some(STOPPING)[0].at) >= 3
