"""What becomes of a session on its way across."""

import pytest

from thalovant_conformance.drivers.base.trace import END_MARKER
from thalovant_conformance.drivers.components.hub import NOTE
from thalovant_conformance.drivers.components.sessions import FIELD_TYPES, mark, marks

pytestmark = pytest.mark.one_session("a participant brings its own session")
clause = pytest.mark.clause

OWN = {"lang": "pt-PT", "site_id": "garage", "intent_context": mark("tea"), "x": {"deep": [1, {}]}}
DENIED = "denied.test"
EVIDENCE = ("speaker_id", "face_id", "name_id", "passphrase_id", "authenticated_at")


def less_id(session):
    return {key: session[key] for key in session if key != "session_id"}


def governed(bridge):
    return bridge.join("governed", denied_skills=[DENIED])


def end_round(bridge, participant, session, key):
    """The hub ends a round in which it added an entry to the intent context."""
    bridge.tell(participant, END_MARKER, session={**session, "intent_context": mark(key)})


@clause("BRIDGE-1/3.2/session-mapping-survives-reconnect")
def test_translated_id_belongs_to_the_participant(bridge):
    local = {"session_id": "kitchen"}
    a, b = bridge.join("a", session_id="kitchen"), bridge.join("b", session_id="kitchen")
    before = a.note(session=local).session["session_id"]

    a.disconnect()
    a.connect()

    assert a.note(session=local).session["session_id"] == before
    assert b.note(session=local).session["session_id"] != before
    bridge.tell(a, session={"session_id": before})
    assert a.received().one(NOTE).session["session_id"] == "kitchen"


@clause("BRIDGE-1/4.2.3/isolate-by-session-id")
def test_two_default_sessions_do_not_meet_on_the_hub(bridge):
    both = bridge.join("a"), bridge.join("b")

    one, other = (p.note(session={"session_id": "default"}).session["session_id"] for p in both)

    assert len({one, other, "default"}) == 3


@clause("BRIDGE-1/3.3/client-site-id-preserved")
def test_site_that_the_client_reports_is_kept(bridge):
    a = bridge.join()

    for site in ("garage", "Attic/2"):
        on_the_bus = a.note(session={"session_id": a.session_id, "site_id": site})
        assert on_the_bus.session["site_id"] == site


@clause("BRIDGE-1/3.3/site-id-stays-absent")
def test_no_site_is_made_up(bridge):
    a = bridge.join()

    assert "site_id" not in a.note(session={"session_id": a.session_id}).session


@clause("BRIDGE-1/3.4/inbound-has-valid-session")
@pytest.mark.parametrize(
    "context",
    [{"session": {"session_id": "mine"}}, {}, {"session": "text"}, {"session": [1]}],
    ids=["given", "absent", "text", "array"],
)
def test_whatever_reaches_the_bus_has_a_session(bridge, context):
    a = bridge.join()
    sound = {"type": NOTE, "data": {}, "context": {"session": {"session_id": a.session_id}}}

    trace = a.send(sound, {**sound, "context": context})

    for message in trace.some(NOTE):
        session = message.session
        assert isinstance(session, dict)
        assert session["session_id"]
        for field in FIELD_TYPES.keys() & session.keys():
            assert isinstance(session[field], FIELD_TYPES[field]), field


@clause("BRIDGE-1/3.4/outbound-includes-session")
def test_participant_is_sent_the_session(bridge):
    a = bridge.join()
    hub_side = a.note(session={"session_id": a.session_id}).session["session_id"]

    bridge.tell(a, session={"session_id": hub_side, "intent_context": mark("tea")})

    assert marks(a.received().one(NOTE)) == mark("tea")


@clause("BRIDGE-1/3.4.1/relaying-mode-is-transparent")
@pytest.mark.parametrize("direction", ["inbound", "outbound"])
def test_session_crosses_as_it_is(bridge, direction):
    a = bridge.join()
    crossed = a.note(session={"session_id": a.session_id, **OWN})

    if direction == "outbound":
        bridge.tell(a, session={"session_id": crossed.session["session_id"], **OWN})
        crossed = a.received().one(NOTE)

    assert less_id(crossed.session) == OWN


@clause("BRIDGE-1/3.4.1/client-merges-and-resends")
@clause("BRIDGE-1/4.2.1/satellite-merges-end-marker-session")
def test_satellite_sends_back_what_the_round_added(bridge):
    a = bridge.join_stock_satellite()
    first = a.note_through_the_client()

    end_round(bridge, a, first.session, "tea")

    assert "tea" not in marks(first)
    assert "tea" in marks(a.note_through_the_client())


@clause("BRIDGE-1/4.2.3/satellites-use-distinct-ids")
def test_stock_satellites_have_ids_of_their_own(bridge):
    # On one account, the hub's translation cannot tell them apart for them.
    both = bridge.join_stock_satellite("a"), bridge.join_stock_satellite("a")

    one, other = (satellite.note_through_the_client().session["session_id"] for satellite in both)

    assert one != other


@clause("BRIDGE-1/3.4.2/distinct-session-per-managed-participant")
@pytest.mark.parametrize("second", ["b", "a"], ids=["two-accounts", "one-account"])
def test_each_sessionless_participant_gets_a_lasting_id(bridge, second):
    a, b = bridge.join_without_session("a"), bridge.join_without_session(second)

    ids = [participant.note().session["session_id"] for participant in (a, b, a, b)]

    assert ids[0] != ids[1]
    assert ids[2:] == ids[:2]


@clause("BRIDGE-1/3.4.2/materialize-missing-session")
def test_payload_without_a_session_is_given_one(bridge):
    assert bridge.join_without_session().note().session["session_id"]


@clause("BRIDGE-1/3.4.2/apply-end-marker-before-next-utterance")
def test_bridge_keeps_the_session_of_a_participant_that_has_none(bridge):
    a, b = bridge.join_without_session("a"), bridge.join_without_session("b")
    said = {"type": "ovos.utterance.handle", "data": {"utterances": ["more"]}, "context": {}}

    end_round(bridge, a, a.send(said).one("ovos.utterance.handle").session, "tea")

    assert "tea" in marks(a.send(said).one("ovos.utterance.handle"))
    assert "tea" not in marks(b.send(said).one("ovos.utterance.handle"))


@clause("BRIDGE-1/4.1/policy-reapplied-to-every-message")
def test_denial_is_put_back_on_every_message(bridge):
    a = governed(bridge)

    for fields in ({}, {"blacklisted_skills": []}, {}):
        session = a.note(session={"session_id": a.session_id, **fields}).session
        assert DENIED in session["blacklisted_skills"]


@clause("BRIDGE-1/4.1.1/policy-only-narrows")
def test_policy_adds_to_the_participants_own_denials(bridge):
    a = governed(bridge)

    session = a.note(session={"session_id": a.session_id, "blacklisted_skills": ["own"]}).session

    assert {"own", DENIED} <= set(session["blacklisted_skills"])


@clause("BRIDGE-1/4.1/policy-touches-registered-fields-only")
def test_policy_changes_only_registered_fields(bridge):
    sent = {"session_id": "mine", **OWN}

    free, bound = (p.note(session=sent).session for p in (bridge.join(), governed(bridge)))

    changed = {field for field in {*free, *bound} if free.get(field) != bound.get(field)}
    assert "blacklisted_skills" in changed
    assert changed <= set(FIELD_TYPES)


@clause("BRIDGE-1/4.3/own-emissions-use-default-session")
def test_bridge_speaks_for_itself_on_the_default_session(bridge):
    a = bridge.join()
    hub_side = a.note(session={"session_id": a.session_id}).session["session_id"]

    trace = bridge.do(lambda: (a.disconnect(), a.connect()))

    own = [message for message in trace if not message.topic.startswith("@")]
    assert own
    for message in own:
        session_id = message.context.get("session", {}).get("session_id", "default")
        assert session_id in ("default", hub_side), message


@clause("USER-ID-1/6/bridge-level-capped-at-one")
def test_logging_in_earns_level_one_at_most(bridge):
    a = bridge.join()

    assert a.note(session={"session_id": a.session_id}).session.get("auth_level", 0) in (0, 1)


@clause("USER-ID-1/6/bridge-sets-no-evidence-fields")
def test_logging_in_is_no_evidence(bridge):
    a = bridge.join()

    session = a.note(session={"session_id": a.session_id}).session

    assert [field for field in EVIDENCE if field in session] == []


@clause("USER-ID-1/8/evidence-does-not-cross-bridge")
def test_evidence_stays_on_the_hub(bridge):
    a = bridge.join()
    identity = {"user_id": "u", "auth_level": 5, **dict.fromkeys(EVIDENCE, "e")}

    bridge.tell(a, session={"session_id": a.session_id, **identity, "authenticated_at": 1.5})

    session = a.received().one(NOTE).session
    assert [field for field in EVIDENCE if field in session] == []
