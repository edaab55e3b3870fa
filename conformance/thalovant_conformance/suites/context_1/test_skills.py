"""What ovos-workshop does for a skill that writes context, or gates an intent on it."""

import re
import time

import pytest

from thalovant_conformance.drivers.actors.skill import ScriptedSkill
from thalovant_conformance.drivers.base import skills
from thalovant_conformance.drivers.components import polled_skills
from thalovant_conformance.drivers.components.intent_context import (
    FUTURE,
    entries,
    entry,
    need_parameter,
)
from thalovant_conformance.drivers.dialects.outcomes import speeches
from thalovant_conformance.drivers.dialects.polls import first, listing

clause = pytest.mark.clause
pytestmark = pytest.mark.needs("session:intent_context")


def set_both(skill, dispatch=None):
    skill.set_context("milk", "oat")
    skill.set_cross_skill_context("person", "Bob")


def alone(bench, handler, **session):
    """Run a handler with no orchestrator about, so that the skill alone is seen."""
    skill = ScriptedSkill(bench)
    claim = skill.handles("go", lambda dispatch: handler(skill.shell))
    return skill, bench.emit(claim.topic, session={"session_id": bench.session_id, **session})


def written(bench, writer, **session):
    """The skill, and the entries on what it says after writing."""
    skill, trace = alone(bench, lambda shell: (writer(shell), shell.speak("done")), **session)
    found = entries(first(speeches(trace), "speech"))
    assert found, "expected the write on the skill's next message"
    return skill, found


@pytest.fixture
def after_round(core, handled_by):
    """The entries at the end of a round whose handler was this writer."""

    def run(writer):
        handled_by(lambda skill, _: writer(skill))
        found = entries(core.say("go").end)
        assert found, "expected the write on the end marker"
        return found

    return run


def need_option(method, name):
    from ovos_workshop.skills import OVOSSkill

    need_parameter(getattr(OVOSSkill, method), name)


@clause("CONTEXT-1/2/key-shape")
def test_keys_are_bare_or_have_one_colon(after_round):
    found = after_round(set_both)

    assert [key for key in found if not re.fullmatch(r"[^:]+(:[^:]+)?", key)] == []


@clause("CONTEXT-1/2/key-shape")
def test_origin_that_a_skill_names_makes_no_misshapen_key(after_round):
    found = after_round(lambda skill: skill.set_context("milk", "oat", origin="urn:shop:dairy"))

    assert [key for key in found if key.count(":") > 1] == []


@clause("CONTEXT-1/2/entry-shape")
def test_entries_have_a_value_and_at_most_two_limits(core, handled_by):
    handled_by(lambda skill, _: (set_both(skill), skill.set_context("flag")))

    found = entries(core.say("go").end)

    assert found
    for item in found.values():
        assert set(item) <= {"value", "expires_at", "turns_remaining"}
        assert isinstance(item["value"], str | None)
        assert isinstance(item.get("expires_at"), int | float | None)
        assert isinstance(item.get("turns_remaining"), int | None)


@clause("CONTEXT-1/2/entry-shape")
def test_entry_that_was_counted_down_keeps_its_shape(core, handled_by):
    handled_by()
    context = {"person": entry("Bob", turns_remaining=5, expires_at=FUTURE)}

    for trace in (core.say("go", intent_context=context), core.say_next("go")):
        item = entries(trace.end).get("person", {})
        assert set(item) == {"value", "expires_at", "turns_remaining"}
        assert type(item["turns_remaining"]) is int


@clause("CONTEXT-1/2/shared-keys-lowercase-underscore")
def test_shared_key_stays_plain(after_round):
    found = after_round(lambda skill: skill.set_cross_skill_context("active_room", "hall"))

    assert [key for key in found if not re.fullmatch(r"[a-z0-9_]+", key)] == []


@clause("CONTEXT-1/8/skill-chooses-scope-explicitly")
def test_private_call_prefixes_and_shared_call_does_not(bench):
    skill, found = written(bench, set_both)

    values = {key: item["value"] for key, item in found.items()}
    assert values == {f"{skill.id}:milk": "oat", "person": "Bob"}


@clause("CONTEXT-1/5/writer-computes-stored-key")
def test_stored_keys_are_exactly_those_that_the_writer_formed(core, handled_by):
    skill = handled_by(set_both)

    assert set(entries(core.say("go").end)) == {f"{skill.id}:milk", "person"}


@clause("CONTEXT-1/5.3/handler-writes-its-session-copy")
def test_addition_and_removal_are_on_the_end_of_handler_event(core, handled_by):
    skill = handled_by(lambda shell, _: (shell.set_context("new"), shell.remove_context("old")))

    trace = core.say("go", intent_context={f"{skill.id}:old": entry()})

    for message in (trace.one("ovos.intent.handler.complete"), trace.end):
        assert [key for key in entries(message) if ":" in key] == [f"{skill.id}:new"]


@clause("CONTEXT-1/5.3/handler-writes-its-session-copy")
def test_later_handlers_change_and_delete_an_earlier_ones_entry(core, handled_by):
    def handler(shell, dispatch):
        if (word := dispatch.data["utterance"]) == "forget":
            shell.remove_context("milk")
        elif word != "nothing":
            shell.set_context("milk", word)

    skill = handled_by(handler)

    turns = [core.say("oat"), *(core.say_next(word) for word in ("soy", "forget", "nothing"))]

    values = [entries(turn.end).get(f"{skill.id}:milk", {}).get("value") for turn in turns]
    assert values == ["oat", "soy", None, None]


@clause("CONTEXT-1/5.3/handler-writes-its-session-copy")
@pytest.mark.in_process("on `default`, its skill writes to the store that it shares with the core")
def test_write_of_a_converse_handler_is_on_the_end_marker(core):
    skill = polled_skills.conversing(core, work=set_both)

    trace = core.say("tell me more", **listing(skill))

    trace.one(polled_skills.HANDLED)
    found = list(entries(trace.end))
    assert [key for key in (f"{skill.skill_id}:milk", "person") if key not in found] == []


@clause("CONTEXT-1/4.1/handler-write-not-decremented")
@pytest.mark.in_process("its skill shares the core's store of sessions")
def test_count_that_a_skill_gives_lasts_to_the_end_marker(core, handled_by):
    need_option("set_context", "turns_remaining")
    skill = handled_by(lambda shell, _: shell.set_context("milk", turns_remaining=1))

    found = entries(core.say("go").end)

    assert found[f"{skill.id}:milk"].get("turns_remaining") == 1


@clause("CONTEXT-1/4/one-turn-entry-lives-one-round")
def test_entry_that_a_skill_gives_one_turn_is_offered_once(core, handled_by):
    def handler(shell, dispatch):
        if dispatch.data["utterance"] == "go":
            shell.set_context("milk", turns_remaining=1)

    need_option("set_context", "turns_remaining")
    watcher, skill = core.stage(), handled_by(handler)
    core.say("go")

    offered = [list(entries(core.say_next("hello").one(watcher.asked))) for _ in range(2)]

    assert [f"{skill.id}:milk" in keys for keys in offered] == [True, False]


@clause("CONTEXT-1/5.3/forward-carries-write-as-of-derivation")
def test_only_speech_after_the_write_carries_it(bench):
    def handler(skill):
        skill.speak("before")
        skill.set_context("milk", "oat")
        skill.speak("after")

    skill, trace = alone(bench, handler)

    assert [f"{skill.id}:milk" in entries(speech) for speech in speeches(trace)] == [False, True]


@clause("CONTEXT-1/5.3/forward-carries-write-as-of-derivation")
def test_speech_carries_the_entries_of_the_dispatch_too(bench):
    context = {"person": entry("Bob")}

    _, trace = alone(bench, lambda shell: shell.speak("done"), intent_context=context)

    assert entries(first(speeches(trace), "speech")) == context


@clause("CONTEXT-1/5.3/decay-window-given-at-write")
@pytest.mark.parametrize(("limit", "value"), [("turns_remaining", 2), ("expires_at", FUTURE)])
def test_limit_is_in_the_entry_from_the_start(bench, limit, value):
    need_option("set_context", limit)

    skill, found = written(bench, lambda shell: shell.set_context("milk", **{limit: value}))

    assert found.get(f"{skill.id}:milk", {}).get(limit) == value


@clause("CONTEXT-1/5.3/decay-window-given-at-write")
@pytest.mark.parametrize(("limit", "value"), [("turns_remaining", 2), ("expires_at", FUTURE)])
def test_limit_is_in_a_shared_entry_from_the_start(bench, limit, value):
    need_option("set_cross_skill_context", limit)

    _, found = written(bench, lambda shell: shell.set_cross_skill_context("milk", **{limit: value}))

    assert found.get("milk", {}).get(limit) == value


@clause("CONTEXT-1/5.3/default-never-overrides-explicit-decay")
def test_default_leaves_explicit_limits_alone(core, handled_by):
    def handler(skill, dispatch):
        skill.set_context("timed", expires_at=FUTURE)
        skill.set_context("counted", turns_remaining=2)

    need_option("set_context", "expires_at")
    core.configure({"context": {"timeout": 10}})
    skill = handled_by(handler)

    found = entries(core.say("go").end)

    assert found.get(f"{skill.id}:timed", {}).get("expires_at") == FUTURE
    assert found.get(f"{skill.id}:counted", {}).get("turns_remaining") == 2


@clause("CONTEXT-1/5.3/write-time-default-from-writer-config")
def test_writer_takes_its_default_from_its_own_configuration(bench):
    need_option("set_context", "expires_at")
    bench.configure({"context": {"timeout": 1}})
    bench.timeline.freeze_wall_clock()

    _, found = written(bench, lambda shell: shell.set_context("milk"))

    for item in found.values():
        assert item["expires_at"] == pytest.approx(time.time() + 60, abs=5)


@clause("CONTEXT-1/5.3/write-time-default-from-writer-config")
def test_orchestrator_adds_no_default_over_the_writers(core, handled_by):
    need_option("set_context", "expires_at")
    core.configure({"context": {"timeout": 10}})
    # On the bus, another process's one-minute default looks like this explicit limit.
    skill = handled_by(lambda shell, _: shell.set_context("milk", expires_at=time.time() + 60))

    found = entries(core.say("go").end).get(f"{skill.id}:milk", {})

    assert found.get("expires_at") == pytest.approx(time.time() + 60, abs=5)
    assert found.get("turns_remaining") is None


@clause("CONTEXT-1/5.3/no-blind-turn-default")
def test_no_turn_count_is_made_up(after_round):
    found = after_round(set_both)

    assert [key for key, item in found.items() if item.get("turns_remaining") is not None] == []


@clause("CONTEXT-1/5.3/no-writes-to-foreign-namespace")
def test_skill_writes_under_no_other_prefix(core, handled_by):
    core.skill()
    skill = handled_by(set_both)

    found = entries(core.say("go").end)

    assert found
    assert {key.partition(":")[0] for key in found if ":" in key} <= {skill.id}


@clause("CONTEXT-1/5.3/no-writes-to-foreign-namespace")
def test_shared_write_spares_another_skills_private_namesake(core, handled_by):
    theirs = f"{core.skill().id}:person"
    skill = handled_by(lambda shell, _: shell.set_cross_skill_context("person", "Bob"))

    trace = core.say("go", intent_context={theirs: entry("Ann")})

    trace.one(skill.ran)
    assert entries(trace.end)[theirs]["value"] == "Ann"


@clause("CONTEXT-1/5.3/foreign-shared-entries-left-alone")
def test_private_removal_spares_a_shared_namesake(core, handled_by):
    handled_by(lambda skill, _: (skill.set_context("room"), skill.remove_context("room")))

    trace = core.say("go", intent_context={"room": entry("hall")})

    assert entries(trace.end).get("room") == entry("hall")


@clause("CONTEXT-1/6/declarations-ride-on-registration")
@pytest.mark.parametrize("method", ["keyword", "template"])
@pytest.mark.one_session("no session is involved")
def test_gates_are_fields_of_the_registration(bench, method):
    from ovos_workshop.intents import IntentBuilder
    from ovos_workshop.skills import OVOSSkill

    need_option("register_intent", "requires_context")
    gates = {"requires_context": ["milk"], "excludes_context": [{"key": "a", "scope": "shared"}]}
    files = {"en-US/feed.intent": "feed the zebra", "en-US/zebra.voc": "zebra"}
    skill = skills.load(bench, OVOSSkill, files=files)
    intent = "feed.intent" if method == "template" else IntentBuilder("feed").require("zebra")

    trace = bench.do(lambda: skill.register_intent(intent, lambda message: None, **gates))

    trace.one(f"ovos.intent.register.{method}", **gates)


@clause("CONTEXT-1/6/declarations-ride-on-registration")
@pytest.mark.one_session("no session is involved")
def test_gates_are_sent_again_when_the_intent_is_enabled(bench):
    from ovos_workshop.skills import OVOSSkill

    need_option("register_intent", "requires_context")
    skill = skills.load(bench, OVOSSkill, files={"en-US/feed.intent": "feed the zebra"})
    bench.do(lambda: skill.register_intent("feed.intent", print, requires_context=["milk"]))
    bench.do(lambda: skill.disable_intent("feed.intent"))

    trace = bench.do(lambda: skill.enable_intent("feed.intent"))

    # A skill that sends ovos.intent.enable has no need to register again.
    if not trace.all("ovos.intent.enable"):
        assert trace.one("ovos.intent.register.template").data["requires_context"] == ["milk"]
