"""A handler's writes to records that are empty, full, or hold entries that have run out."""

import copy
import time

import pytest
from ovos_bus_client.message import Message
from ovos_bus_client.session import Session, SessionManager

from thalovant_conformance import probes
from thalovant_conformance.drivers.calls import call
from thalovant_conformance.drivers.components.intent_context import FUTURE, PAST, entry
from thalovant_conformance.drivers.components.sessions import FIELD_TYPES, effective

clause = pytest.mark.clause
is_carried = clause("SESSION-2/2.6/handler-emissions-carry-mutation")
pytestmark = [
    pytest.mark.needs("session:converse_handlers", "session:intent_context"),
    pytest.mark.one_session("either kind is written by the same code"),
    pytest.mark.in_process("it calls the library"),
]

NAME_LISTS = [
    name
    for name, kind in FIELD_TYPES.items()
    if kind is list and name not in ("active_handlers", "converse_handlers")
]


@pytest.fixture
def carried(bench):
    """The session of a forward, once the handler has made this change."""

    def run(change, **fields):
        bench.start()
        dispatch = Message("a.b", {}, {"session": copy.deepcopy({"session_id": "hall", **fields})})
        call(change, SessionManager.get(dispatch))
        return call(dispatch.forward, "c.d").context["session"]

    return run


@pytest.fixture
def entries_after(bench, carried):
    """The same for a change through the frames, where they name private entries as Adapt does."""

    def run(change, held):
        bench.start()
        session = Session("room", intent_context={"a.test:milk": entry("oat")})
        names = [each.entities[0]["data"][0][1] for each, _ in session.context.frame_stack]
        if names in ([], ["a.test:milk"]):
            reason = "a session's context gives no private entry a keyword"
            probes.guard("view:private-keywords", reason)
        found = carried(lambda session: change(session.context), intent_context=held)
        return {key: item for key, item in found.get("intent_context", {}).items() if item}

    return run


def need(method):
    if not hasattr(Session, method):
        probes.guard(f"method:{method}", f"a session has no {method}")


def keyword(name, value, origin=""):
    return {"key": value, "data": [(value, name)], "confidence": 1.0, "origin": origin}


def frame(*keywords):
    from ovos_bus_client.session import IntentContextManagerFrame

    return IntentContextManagerFrame(list(keywords)), time.time()


def injecting(name, value, origin=""):
    return lambda context: context.inject_context(keyword(name, value, origin))


def values(found):
    return {key: item["value"] for key, item in found.items()}


def owners(**stamps):
    return [{"skill_id": name, "activated_at": at} for name, at in stamps.items()]


def names(session):
    return [owner["skill_id"] for owner in session.get("converse_handlers", [])]


def append_to_each(session):
    for name in NAME_LISTS:
        setattr(session, name, getattr(session, name) or [])
        getattr(session, name).append("de-DE")


@is_carried
def test_name_appended_to_each_list_is_carried(carried):
    found = carried(append_to_each)

    assert [name for name in NAME_LISTS if found.get(name, [])[-1:] != ["de-DE"]] == []


@clause("SESSION-1/3.1/state-keyed-on-session-id")
def test_name_appended_to_a_configured_list_reaches_no_other_session(bench, carried):
    of_intents = {"blacklisted_intents": ["a.test:x"], "blacklisted_pipelines": ["slow"]}
    bench.configure({"intents": of_intents, "skills": {"blacklisted_skills": ["b.test"]}})
    bench.start()
    before = effective({"session_id": "porch"})

    carried(append_to_each)

    assert effective({"session_id": "porch"}) == before


@is_carried
def test_owners_are_carried_up_to_the_cap_that_the_writer_gives(carried):
    need("add_converse_handler")

    for cap in (1, 2, 3, 4, 5, 0, -1, None):
        found = carried(
            lambda session, cap=cap: session.add_converse_handler("d", 40.0, cap=cap),
            converse_handlers=owners(a=30.0, b=20.0, c=10.0),
        )

        assert names(found) == list("dabc")[: cap if cap and cap > 0 else None], cap


@is_carried
def test_owners_are_carried_up_to_the_age_that_the_writer_gives(carried):
    need("prune_converse_handlers")
    kept = {0.5: "a", 1: "ab", 19.5: "ab", 20: "abc", 0: "abcd", -1: "abcd", None: "abcd"}

    for limit, wanted in kept.items():
        found = carried(
            lambda session, limit=limit: session.prune_converse_handlers(limit, 30.0),
            converse_handlers=owners(a=30.0, b=29.0, c=10.0, d=1.0),
        )

        assert names(found) == list(wanted), limit


@is_carried
def test_owners_that_are_too_old_by_the_clock_are_not_carried(carried):
    need("prune_converse_handlers")

    found = carried(
        lambda session: session.prune_converse_handlers(3600),
        converse_handlers=owners(a=time.time(), b=time.time() - 86400),
    )

    assert names(found) == ["a"]


@is_carried
def test_wait_that_is_opened_and_closed_through_one_view_is_not_carried(carried):
    def change(session, last):
        states = session.utterance_states
        states["a.test"] = "response"
        states["b.test"] = "response"
        for name in [name for name, state in states.items() if state == "response"]:
            if name == last:
                del states[name]

    for last, holder in (("a.test", "b.test"), ("b.test", None)):
        found = carried(lambda session, last=last: change(session, last))

        assert found.get("response_mode", {}).get("skill_id") == holder


@is_carried
def test_entry_written_after_the_whole_map_was_dropped_is_carried(carried):
    need("set_intent_context")
    writes = [
        lambda session: session.set_intent_context("person", "Bob", scope="shared"),
        lambda session: session.context.inject_context(keyword("person", "Bob")),
    ]

    def change(session, write):
        session.intent_context = None
        session.remove_intent_context("old", scope="shared")
        session.clear_intent_context()
        write(session)

    for write in writes:
        found = carried(
            lambda session, write=write: change(session, write), intent_context={"old": entry()}
        )

        kept = {key: item for key, item in found.get("intent_context", {}).items() if item}
        assert values(kept) == {"person": "Bob"}


@clause("CONTEXT-1/3/private-entry-never-written-bare")
def test_keyword_reaches_its_private_entry_past_lookalikes_that_are_gone(entries_after):
    gone = entry("cow", expires_at=PAST)
    held = {"a-test:milk": gone, "a.test:milk": entry("oat"), "b.test:milk": entry("rice")}

    found = entries_after(injecting("a_testmilk", "soy"), held)

    assert [key for key, value in values(found).items() if value == "soy"] == ["a.test:milk"]


@clause("CONTEXT-1/3/private-entry-never-written-bare")
def test_keyword_reaches_a_private_entry_whose_name_repeats_its_owner(entries_after):
    found = entries_after(injecting("a_testmilk", "soy"), {"a.test:a_testmilk": entry("oat")})

    assert values(found) == {"a.test:a_testmilk": "soy"}


@is_carried
def test_keyword_is_carried_under_the_key_that_it_spells_out(entries_after):
    def inject(context):
        context.inject_context(keyword("b.test:cup", "mug"))
        context.inject_context(keyword("person", "Bob", origin="b.test"))
        context.inject_context(keyword("city", "Porto", origin=None))
        context.inject_context({"data": [["tea", "drink", 0.5], ["x", "y"]]})

    found = values(entries_after(inject, {"room": entry("hall")}))

    added = {"b.test:cup": "mug", "person": "Bob", "city": "Porto", "drink": "tea"}
    assert found == {"room": "hall", **added}


@is_carried
def test_keyword_is_carried_though_those_before_it_name_nothing(entries_after):
    nameless = [{}, {"data": []}, {"data": [["alone"]]}, {"data": [5]}, keyword("", "x")]
    keywords = [*nameless, keyword("person", "Bob")]

    def inject(context):
        for each in keywords:
            context.inject_context(each)

    for change in (inject, lambda context: setattr(context, "frame_stack", [frame(*keywords)])):
        assert values(entries_after(change, {})) == {"person": "Bob"}


@is_carried
def test_shared_namesake_is_carried_when_the_private_write_replaces_nothing(entries_after):
    shared = {"a_testmilk": entry("oat")}
    cases = {
        "same value": ({"a.test:milk": entry("oat")}, "oat"),
        "first write": ({}, "soy"),
        "after expiry": ({"a.test:milk": entry("oat", expires_at=PAST)}, "soy"),
    }

    for case, (private, value) in cases.items():
        found = entries_after(injecting("a_testmilk", value, "a.test:milk"), shared | private)

        assert values(found) == {"a_testmilk": "oat", "a.test:milk": value}, case


@is_carried
def test_removal_that_fits_two_owners_leaves_both_their_entries(entries_after):
    private = {"a.test:milk": entry("oat"), "a-test:milk": entry("soy")}
    held = {**private, "a_testmilk": entry("cow", expires_at=FUTURE)}

    found = entries_after(lambda context: context.remove_context("a_testmilk"), held)

    assert {key: found.get(key) for key in private} == private


@clause("CONTEXT-1/5.3/default-never-overrides-explicit-decay")
@pytest.mark.parametrize("minutes", [0.01, 7])
def test_entries_whose_frames_are_kept_end_when_they_did(bench, entries_after, minutes):
    bench.configure({"context": {"timeout": minutes}})
    bench.timeline.freeze_wall_clock()
    ends = {"a.test:milk": FUTURE, "room": time.time() + 86400}
    held = {key: entry("x", expires_at=end) for key, end in ends.items()}

    found = entries_after(lambda view: setattr(view, "frame_stack", view.frame_stack), held)

    assert {key: item.get("expires_at") for key, item in found.items()} == pytest.approx(
        ends, abs=0.01
    )


@clause("CONTEXT-1/5.3/write-time-default-from-writer-config")
@pytest.mark.parametrize("minutes", [0, 0.01, 7])
def test_keyword_written_either_way_gets_the_configured_lifetime(bench, entries_after, minutes):
    def write(context):
        context.frame_stack = [frame(keyword("person", "Bob"))]
        context.inject_context(keyword("city", "Porto"))

    bench.configure({"context": {"timeout": minutes}})
    bench.timeline.freeze_wall_clock()

    found = entries_after(write, {})

    end = pytest.approx(time.time() + minutes * 60, abs=0.1) if minutes else None
    assert {key: item.get("expires_at") for key, item in found.items()} == {
        "person": end,
        "city": end,
    }


@clause("CONTEXT-1/2/liveness-rule")
def test_frames_show_an_entry_until_the_moment_of_its_end(bench):
    bench.timeline.freeze_wall_clock()
    bench.start()
    now = time.time()
    ends = {"endless": None, "far": FUTURE, "near": now + 0.5, "due": now, "past": now - 0.5}
    held = {name: entry(name, expires_at=end) for name, end in ends.items()}
    view = Session.deserialize({"session_id": "hall", "intent_context": held}).context
    if not view.frame_stack:
        probes.guard("feature:context-view", "Session.context is no view of intent_context")

    framed = [each.entities[0] for each, _ in view.frame_stack]

    for shown in (call(view.get_context), framed):
        assert sorted(entity["key"] for entity in shown) == ["endless", "far", "near"]


@clause("SESSION-1/4/every-field-propagates")
def test_sound_owners_are_carried_past_entries_that_are_none(carried):
    first, last = owners(a=30.0, b=20.0)
    listed = [first, 7, [], {}, last]

    found = carried(lambda session: None, converse_handlers=listed).get("converse_handlers")

    # A list with such entries may also be taken for missing as a whole.
    assert found is None or [each for each in found if each in (first, last)] == [first, last]


@is_carried
def test_wait_that_is_opened_after_the_last_was_closed_twice_is_carried(carried):
    need("clear_response_mode")

    def change(session):
        session.clear_response_mode()
        session.clear_response_mode("a.test")
        session.set_response_mode("b.test", FUTURE)

    found = carried(change, response_mode={"skill_id": "a.test", "expires_at": FUTURE})

    assert found.get("response_mode") == {"skill_id": "b.test", "expires_at": FUTURE}
