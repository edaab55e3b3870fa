"""Decay, the three ways to write, and the default session's store."""

import time

import pytest
from ovos_bus_client.message import Message

from thalovant_conformance.drivers.actors.stage import Claim
from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer, cancelling
from thalovant_conformance.drivers.components.intent_context import (
    FUTURE,
    PAST,
    entries,
    entry,
    write,
)
from thalovant_conformance.drivers.dialects.outcomes import speeches, unmatched
from thalovant_conformance.drivers.dialects.polls import first

from ...drivers.calls import call

clause = pytest.mark.clause
pytestmark = pytest.mark.needs("session:intent_context")
on_the_store = pytest.mark.one_session("only `default` is stored and merged")


def stored(core):
    """The default session's entries, as a round that brings no session sees them."""
    utterance = core.utterance("hello")
    del utterance.context["session"]
    return entries(core.say(utterance).end)


def store(core, **changes):
    core.say("hello", session={"session_id": "default", "intent_context": changes})


@clause("CONTEXT-1/2/liveness-rule")
@pytest.mark.needs("module:ovos_spec_tools.context")
def test_entry_is_live_only_while_both_limits_hold():
    from ovos_spec_tools.context import is_live

    turns = [({}, True), *(({"turns_remaining": n}, n in (1, None)) for n in (1, 0, -1, None))]
    times = [({}, True), *(({"expires_at": t}, t in (101, None)) for t in (101, 100, 99.5, None))]

    for counter, has_turns in turns:
        for expiry, has_time in times:
            given = entry("x", **counter, **expiry)
            assert call(is_live, given, now=100) is (has_turns and has_time), given


@clause("CONTEXT-1/2/entry-without-decay-persists")
def test_entry_without_limits_stays(core):
    core.say("hello", intent_context={"person": entry("Bob")})

    for _ in range(2):
        core.elapse(3600)

        assert entries(core.say_next("hello").end) == {"person": entry("Bob")}


@clause("CONTEXT-1/2/entry-without-decay-persists")
@pytest.mark.one_session("on `default`, it depends on whether the skill shares the store")
@pytest.mark.in_process("it skips the time for which a handler waits")
def test_entry_that_comes_with_an_answer_stays(core):
    skill = core.skill()
    skill.handles("ask", lambda _: skill.shell.get_response("which", wait=False), samples=["ask"])
    asking = core.begin_saying("ask")
    core.elapse(1)
    session = first(speeches(asking.so_far), "the question").raw_context["session"]

    core.say("blue", session={**session, "intent_context": {"person": entry("Bob")}})
    asking.finish()

    assert list(core.last_session().get("intent_context") or {}) == ["person"]


@clause("CONTEXT-1/2/entry-count-capped")
def test_entries_are_capped(core):
    crowd = {f"key{n}": entry() for n in range(1030)}

    assert 0 < len(entries(core.say("hello", intent_context=crowd).end)) <= 1024


@clause("CONTEXT-1/2/evict-closest-to-expiry")
def test_entries_nearest_their_end_are_evicted(core):
    context = {f"key{n}": entry() for n in range(1023)} | {
        "later": entry(expires_at=FUTURE + 1),
        "sooner": entry(expires_at=FUTURE),
        "counted": entry(turns_remaining=5),
    }

    kept = entries(core.say("hello", intent_context=context).end)

    assert set(context) - set(kept) == {"counted", "sooner"}


@clause("CONTEXT-1/4/prune-before-matching")
def test_dead_entries_are_gone_before_the_first_matcher(core):
    stage = core.stage()
    core.use_pipeline(stage)
    context = {"old": entry(expires_at=PAST), "spent": entry(turns_remaining=0), "live": entry()}

    trace = core.say("hello", intent_context=context)

    assert list(entries(trace.one(stage.asked))) == list(entries(trace.end)) == ["live"]


@clause("CONTEXT-1/4/prune-before-matching")
def test_entry_that_dies_between_turns_is_gone_before_the_first_matcher(core):
    stage = core.stage()
    core.start()
    context = {"brief": entry("x", expires_at=time.time() + 10)}
    assert entries(core.say("hello", intent_context=context).end) == context
    core.elapse(11)

    trace = core.say_next("hello")

    assert entries(trace.one(stage.asked)) == entries(trace.end) == {}


@clause("CONTEXT-1/4/decrement-after-match")
def test_matched_round_takes_one_turn_from_each_counter(core, handled_by):
    skill = handled_by()
    counted = ("shared", f"{skill.id}:private")
    context = {"plain": entry(), **dict.fromkeys(counted, entry(turns_remaining=3))}

    trace = core.say("go", intent_context=context)

    trace.one(skill.ran)
    assert [entries(trace.end)[key]["turns_remaining"] for key in counted] == [2, 2]
    assert entries(trace.end)["plain"].get("turns_remaining") is None
    following = entries(core.say_next("go").end)
    assert [following[key]["turns_remaining"] for key in counted] == [1, 1]


@clause("CONTEXT-1/4/decrement-when-unmatched")
def test_unmatched_round_takes_a_turn_too(core):
    trace = core.say("flibber", intent_context={"topic": entry(turns_remaining=3)})

    unmatched(trace)
    assert entries(trace.end) == {"topic": entry(turns_remaining=2)}


@pytest.mark.parametrize(
    "matched",
    [
        pytest.param(True, id="matched", marks=clause("CONTEXT-1/4/decrement-after-match")),
        pytest.param(False, id="unmatched", marks=clause("CONTEXT-1/4/decrement-when-unmatched")),
    ],
)
@on_the_store
def test_overlapping_rounds_take_a_turn_each(core, handled_by, matched):
    core.stage(lambda utterances, *_: time.sleep(1) if utterances == ["slow"] else None)
    if matched:
        handled_by()
    # Writing the store is a round, and so is each reading.
    store(core, topic=entry(turns_remaining=9))
    assert stored(core) == {"topic": entry(turns_remaining=7)}

    slow = core.begin_saying("slow", session={"session_id": "default"})
    core.say("quick", session={"session_id": "default"})
    slow.finish()

    assert stored(core) == {"topic": entry(turns_remaining=4)}


@clause("CONTEXT-1/4/decrement-after-match")
@pytest.mark.one_session("a named session has only its end markers to carry the count")
def test_every_kind_of_round_takes_one_turn(tour):
    rounds = tour(session={"intent_context": {"topic": entry(turns_remaining=3)}}).rounds

    left = {
        name: entries(end)["topic"]["turns_remaining"]
        for name, trace in rounds.items()
        for end in trace.all("ovos.utterance.handled")
        if not trace.all("ovos.utterance.cancelled")
    }

    assert left
    assert {name: turns for name, turns in left.items() if turns != 2} == {}


@clause("CONTEXT-1/4/one-turn-entry-lives-one-round")
def test_entry_with_one_turn_is_offered_once(core):
    stage = core.stage()

    one = core.say("hello", intent_context={"topic": entry(turns_remaining=1)})
    two = core.say_next("hello")

    assert list(entries(one.one(stage.asked))) == ["topic"]
    assert list(entries(two.one(stage.asked))) == []


@clause("CONTEXT-1/4/matchers-share-one-snapshot")
def test_all_matchers_see_the_same_entries(core):
    stages = [core.stage() for _ in range(3)]
    context = {"last": entry(turns_remaining=1), "more": entry("x", turns_remaining=4)}

    trace = core.say("hello", intent_context=context)

    assert [entries(trace.one(stage.asked)) for stage in stages] == [context] * 3


@clause("CONTEXT-1/4.1/handler-write-not-decremented")
@pytest.mark.parametrize(
    "before", [{}, {"topic": entry(turns_remaining=1)}], ids=["new", "renewed"]
)
def test_handlers_entry_keeps_its_count_for_the_next_round(core, handled_by, before):
    written = {"topic": entry(turns_remaining=1)}
    watcher = core.stage()
    handled_by(lambda _, dispatch: write(dispatch, written))

    end = core.say("go", intent_context=before).end
    following = core.say_next("go")

    assert entries(end) == entries(following.one(watcher.asked)) == written


@clause("CONTEXT-1/4.1/engine-write-not-decremented")
def test_entry_from_a_match_keeps_its_count(core, handled_by):
    older = {"older": entry(turns_remaining=3)}
    handled_by(session_edits={"intent_context": {**older, "new": entry(turns_remaining=1)}})

    assert entries(core.say("go", intent_context=older).end).get("new") == entry(turns_remaining=1)


@clause("CONTEXT-1/4.1/engine-write-not-decremented")
def test_entry_that_a_match_overwrites_keeps_its_new_count(core, handled_by):
    written = {"topic": entry("b", turns_remaining=3)}
    handled_by(session_edits={"intent_context": written})

    trace = core.say("go", intent_context={"topic": entry("a", turns_remaining=3)})

    assert entries(trace.end) == written


@clause("CONTEXT-1/4.2/inbound-context-used-as-given")
@pytest.mark.one_session("on `default`, the context is merged with the stored one")
def test_matchers_get_the_context_that_came_with_the_utterance(core):
    stage = core.stage()

    for context in ({"x.test:made_up": entry("a")}, {"other": entry("b")}):
        assert entries(core.say("hello", intent_context=context).one(stage.asked)) == context


@clause("CONTEXT-1/5/only-three-mutation-pathways")
@pytest.mark.parametrize("topic", ["add_context", "ovos.context.set", "ovos.session.sync"])
@on_the_store
def test_message_outside_a_handler_writes_nothing(core, topic):
    session = {"session_id": "default", "intent_context": {"planted": entry("x")}}
    data = {"context": "planted", "word": "x", "key": "planted", "value": "x", "session": session}

    # Versions differ on whether a sync has its session in the data or in the context.
    carrier = {"session": session} if topic == "ovos.session.sync" else {}
    core.emit(Message(topic, data, {"skill_id": "x.test", **carrier}))

    assert [key for key in stored(core) if key.endswith("planted")] == []


@clause("CONTEXT-1/5/write-replaces-whole-entry")
def test_write_replaces_the_whole_entry(core, handled_by):
    new = {"topic": entry("b", expires_at=FUTURE)}
    handled_by(lambda _, dispatch: write(dispatch, new))

    trace = core.say("go", intent_context={"topic": entry("a", turns_remaining=5)})

    assert entries(trace.end) == new


@clause("CONTEXT-1/5/write-replaces-whole-entry")
def test_transformers_write_replaces_the_whole_entry(core):
    new = {"topic": entry("b", expires_at=FUTURE)}

    def rewrite(context):
        return {**context, "session": {**context["session"], "intent_context": dict(new)}}

    ScriptedTransformer(core, "metadata", rewrite)

    trace = core.say("hello", intent_context={"topic": entry("a", turns_remaining=5)})

    assert entries(trace.end) == new


@clause("CONTEXT-1/5.1/match-context-applied-before-dispatch")
def test_context_of_a_match_is_on_the_dispatch(core, handled_by):
    skill = handled_by(session_edits={"intent_context": {"added": entry("x")}})

    trace = core.say("go", intent_context={"left_out": entry()})

    assert entries(trace.one(f"{skill.id}:go")) == {"added": entry("x")}


@clause("CONTEXT-1/5.1/match-context-applied-before-dispatch")
def test_match_can_delete_the_last_entry(core, handled_by):
    skill = handled_by(session_edits={"intent_context": {}, "context": {}})

    trace = core.say("go", intent_context={"left_out": entry("x")})

    assert entries(trace.one(f"{skill.id}:go")) == {}


@clause("CONTEXT-1/5.2/transformer-write-rides-forward")
@pytest.mark.parametrize(
    "changed",
    [{"a": entry("new"), "b": entry("x"), "c": entry("x")}, {"b": entry("x")}],
    ids=["sets", "deletes"],
)
def test_transformers_write_is_on_all_that_follows(core, handled_by, changed):
    def transform(utterances, context):
        if utterances == ["go"]:
            context["session"]["intent_context"] = dict(changed)
        return utterances, context

    ScriptedTransformer(core, "utterance", transform)
    watcher, skill = core.stage(), handled_by()
    core.say("hello", intent_context={"a": entry("old"), "b": entry("x")})

    trace = core.say_next("go")

    for message in (trace.one(watcher.asked), trace.one(f"{skill.id}:go"), trace.end):
        assert entries(message) == changed


@clause("CONTEXT-1/5.3/silent-handler-write-propagates")
def test_write_of_a_silent_handler_reaches_the_end_marker(core, handled_by):
    handled_by(lambda _, dispatch: write(dispatch, {"topic": entry("x")}))

    trace = core.say("go")

    for message in (trace.one("ovos.intent.handler.complete"), trace.end):
        assert entries(message) == {"topic": entry("x")}


@clause("CONTEXT-1/5.3/silent-handler-write-propagates")
def test_deletion_by_a_silent_handler_lasts_into_the_next_round(core, handled_by):
    watcher = core.stage()
    handled_by(lambda _, dispatch: write(dispatch, {"topic": None}))

    end = core.say("go", intent_context={"topic": entry("x")}).end

    assert entries(end) == entries(core.say_next("go").one(watcher.asked)) == {}


@clause("CONTEXT-1/5.3/merge-entry-sets-key")
@on_the_store
def test_incoming_entry_sets_its_key_in_the_store(core):
    store(core, a=entry("old", expires_at=FUTURE))

    store(core, a=entry("new"), b=entry("added"))

    assert stored(core) == {"a": entry("new"), "b": entry("added")}


@clause("CONTEXT-1/5.3/merge-entry-sets-key")
@on_the_store
def test_entry_that_comes_with_a_cancelled_utterance_is_stored(core):
    member = ScriptedTransformer(core, "utterance", adds=cancelling())
    store(core, a=entry("x"))
    core.everything().one(member.asked)
    member.adds = {}

    assert stored(core) == {"a": entry("x")}


@clause("CONTEXT-1/5.3/merge-null-removes-key")
@on_the_store
def test_incoming_null_removes_its_key_from_the_store(core):
    store(core, a=entry("x"), flag=entry("x"))

    store(core, a=None, flag=entry(None))

    assert stored(core) == {"flag": entry(None)}


@clause("CONTEXT-1/5.3/merge-keeps-unmentioned-keys")
@on_the_store
def test_unmentioned_key_stays_in_the_store(core):
    store(core, a=entry("x"))

    store(core, b=entry("y"))

    assert stored(core) == {"a": entry("x"), "b": entry("y")}


@clause("CONTEXT-1/5.3/merge-keeps-unmentioned-keys")
@on_the_store
def test_handler_that_ends_leaves_the_key_of_a_later_round_alone(core):
    # It stands for a skill in another process, which has only its dispatch's copy of the session.
    far, dispatches = Claim("far.test", "go"), []
    core.stage(lambda utterances, *_: far if utterances == ["go"] else None)
    core.on(far.topic, dispatches.append)
    for context in ({"a": entry()}, {"b": entry()}):
        core.begin_saying("go", session={"session_id": "default", "intent_context": context})
        core.elapse(1)
    keys = [sorted(stored(core))]

    for dispatch in dispatches:
        core.emit("mycroft.skill.handler.complete", {"name": "go"}, **dispatch.context)
        keys.append(sorted(stored(core)))

    assert keys == [["a", "b"]] * 3


@clause("CONTEXT-1/5.3/merge-keeps-unmentioned-keys")
@on_the_store
def test_overlapping_handlers_keep_each_others_keys(core):
    def writer(key, delay):
        def handle(dispatch):
            time.sleep(delay)
            write(dispatch, {key: entry()})

        return core.skill().handles("go", handle)

    claims = {"slow": writer("slow", 1), "quick": writer("quick", 0)}
    core.stage(lambda utterances, *_: claims.get(utterances[0]))

    slow = core.begin_saying("slow", session={"session_id": "default"})
    core.say("quick", session={"session_id": "default"})
    slow.finish()

    assert sorted(stored(core)) == ["quick", "slow"]


@clause("CONTEXT-1/8/inbound-context-read-only")
@pytest.mark.parametrize("matched", [True, False], ids=["matched", "unmatched"])
def test_round_without_writers_returns_the_context_as_sent(core, handled_by, matched):
    context = {"flag": entry(), "x.test:person": entry("Bob", expires_at=FUTURE)}
    if matched:
        handled_by(slots={"person": "Ann"})

    assert entries(core.say("go", intent_context=context).end) == context
    assert entries(core.say_next("go").end) == context


@clause("CONTEXT-1/5.3/merge-null-removes-key")
@on_the_store
def test_incoming_null_removes_the_last_key_too(core):
    store(core, a=entry("x"))

    store(core, a=None)

    assert list(stored(core)) == []


@clause("CONTEXT-1/4/one-turn-entry-lives-one-round")
def test_spent_entry_with_a_value_does_not_come_back(core):
    stage = core.stage()

    turns = [core.say("hello", intent_context={"topic": entry("tea", turns_remaining=1)})]
    turns += [core.say_next("hello") for _ in range(2)]

    assert [list(entries(turn.one(stage.asked))) for turn in turns] == [["topic"], [], []]


@clause(
    "CONTEXT-1/8/inbound-context-read-only",
    "SESSION-1/2.1/omitted-state-record-is-empty",
    "SESSION-2/4.2/resumption-is-field-by-field",
)
@pytest.mark.one_session("on `default` an omitted field keeps its stored value")
def test_context_that_the_client_emptied_stays_empty(core):
    core.say("hello", intent_context={"topic": entry("tea")})
    emptied = core.last_session()
    del emptied["intent_context"]

    assert list(entries(core.say("hello", session=emptied).end)) == []
