"""Entries that a real skill sets with no value, and what is left of them once it removes them."""

import pytest

from thalovant_conformance.drivers.components.intent_context import entries, entry, need_parameter

clause = pytest.mark.clause
pytestmark = pytest.mark.needs("session:intent_context")

writes_its_copy = clause("CONTEXT-1/5.3/handler-writes-its-session-copy")


def obey(shell, dispatch):
    """Takes orders such as 'set tea, remove milk'."""
    for order in dispatch.data["utterance"].split(", "):
        verb, _, key = order.partition(" ")
        if verb == "set":
            shell.set_context(key)
        elif verb == "remove":
            shell.remove_context(key)


@writes_its_copy
def test_flag_that_a_later_handler_removes_survives_under_no_key(core, handled_by):
    handled_by(obey)
    assert entries(core.say("set milk").end)

    turns = [core.say_next("remove milk"), core.say_next("wait")]

    assert [entries(turn.end) for turn in turns] == [{}, {}]


@writes_its_copy
def test_flag_that_its_own_handler_removes_survives_under_no_key(core, handled_by):
    skill = handled_by(obey)

    trace = core.say("set milk, remove milk", intent_context={"room": entry("hall")})

    trace.one(skill.ran)
    assert entries(trace.end) == {"room": entry("hall")}


@writes_its_copy
def test_removal_of_one_flag_leaves_the_keys_of_the_other(core, handled_by):
    handled_by(obey)
    of_tea = set(entries(core.say("set tea").end))
    assert set(entries(core.say_next("set milk").end)) > of_tea

    assert set(entries(core.say_next("remove milk").end)) == of_tea


@writes_its_copy
def test_flag_that_is_removed_and_set_again_in_one_handler_is_there(core, handled_by):
    skill = handled_by(obey)
    core.say("set milk")

    assert f"{skill.id}:milk" in entries(core.say_next("remove milk, set milk").end)


@writes_its_copy
def test_removal_of_a_flag_that_was_never_set_lets_the_next_write_through(core, handled_by):
    skill = handled_by(obey)

    found = entries(core.say("remove milk, set tea", intent_context={"room": entry("hall")}).end)

    assert {"room", f"{skill.id}:tea"} <= set(found)


@writes_its_copy
def test_removal_leaves_the_like_named_flag_of_another_skill(core):
    mine, theirs = (core.skill() for _ in range(2))
    stage = core.stage(theirs.handles("go", lambda dispatch: obey(theirs.shell, dispatch)))
    claim = mine.handles("go", lambda dispatch: obey(mine.shell, dispatch))
    core.use_pipeline(stage)
    of_theirs = set(entries(core.say("set milk").end))
    assert of_theirs
    stage.answer = claim
    core.say_next("set milk")

    assert set(entries(core.say_next("remove milk").end)) == of_theirs


@clause("CONTEXT-1/5.3/write-time-default-from-writer-config")
def test_flag_dies_under_every_key_when_the_configured_time_is_up(core, handled_by):
    from ovos_workshop.skills import OVOSSkill

    need_parameter(OVOSSkill.set_context, "expires_at")
    core.configure({"context": {"timeout": 0.5}})
    handled_by(obey)
    written = set(entries(core.say("set milk").end))
    assert written
    core.elapse(25)
    assert set(entries(core.say_next("wait").end)) == written
    core.elapse(10)

    assert entries(core.say_next("wait").end) == {}


@clause("CONTEXT-1/5.3/write-time-default-from-writer-config")
def test_flag_gets_no_end_where_the_default_is_switched_off(core, handled_by):
    from ovos_workshop.skills import OVOSSkill

    need_parameter(OVOSSkill.set_context, "expires_at")
    core.configure({"context": {"timeout": 0}})
    handled_by(obey)

    found = entries(core.say("set milk").end)

    assert {item.get("expires_at") for item in found.values()} == {None}
