import copy

import pytest
from ovos_bus_client.message import CollectionMessage, Message

from thalovant_conformance.drivers.calls import call, seen

pytestmark = pytest.mark.one_session("each test derives from a context of its own")
clause = pytest.mark.clause

SESSION = {"session_id": "kitchen", "lang": "pt-PT", "x_future": {"a": [1]}}
CONTEXT = {"source": "a", "destination": "b", "session": SESSION, "trace": {"hops": [1, None]}}


@pytest.fixture(autouse=True)
def no_stored_sessions(bench):
    bench.start()


def derive(how, context):
    original = Message("a.b", {"x": 1}, copy.deepcopy(context))
    arguments = ({"y": 2},) if how == "response" else ("c.d", {"y": 2})
    return call(getattr(original, how), *arguments)


def routing_of_reply(**context):
    derived = derive("reply", context).context
    return {key: derived[key] for key in ("source", "destination") if key in derived}


@clause("MSG-1/4.1/derivations-propagate-session")
@pytest.mark.parametrize("how", ["forward", "reply", "response"])
@pytest.mark.parametrize("session", [SESSION, {}], ids=["named", "empty"])
def test_derived_message_has_the_session(how, session):
    assert derive(how, {"session": session}).context.get("session") == session


@clause("MSG-1/4.1/derivations-propagate-session")
@pytest.mark.parametrize("how", ["forward", "reply", "response"])
def test_missing_session_stays_missing_or_becomes_the_default(how):
    session = derive(how, {}).context.get("session", {})

    assert session.get("session_id", "default") == "default"


@clause("MSG-1/5.1/forward-keeps-context")
def test_forward_changes_only_topic_and_payload():
    derived = derive("forward", CONTEXT)

    assert (derived.msg_type, derived.data, derived.context) == ("c.d", {"y": 2}, CONTEXT)


@clause("MSG-1/5.2/reply-sets-type-and-data")
def test_reply_has_the_given_topic_and_payload_and_a_context_of_its_own():
    original = Message("a.b", {"x": 1}, copy.deepcopy(CONTEXT))

    derived = call(original.reply, "c.d", {"y": 2})
    derived.context["added"] = True
    derived.context["trace"]["hops"].append(2)

    assert (derived.msg_type, derived.data) == ("c.d", {"y": 2})
    assert seen(original.context) == CONTEXT


@clause("MSG-1/5.2/reply-source-from-destination")
@pytest.mark.parametrize("source", [{"source": "a"}, {}], ids=["both", "destination-only"])
def test_reply_comes_from_the_addressee(source):
    assert routing_of_reply(destination="b", **source).get("source") == "b"


@clause("MSG-1/5.2/reply-destination-from-source")
@pytest.mark.parametrize("destination", [{"destination": "b"}, {}], ids=["both", "source-only"])
def test_reply_goes_to_the_sender(destination):
    assert routing_of_reply(source="a", **destination).get("destination") == "a"


@clause("MSG-1/5.2/reply-source-from-destination", "MSG-1/5.2/reply-destination-from-source")
def test_reply_swaps_whole_identifiers():
    routing = routing_of_reply(source="hall speaker", destination="hub-7")

    assert (routing.get("source"), routing.get("destination")) == ("hub-7", "hall speaker")


@clause("MSG-1/5.2/reply-source-from-destination")
def test_payload_has_no_say_in_the_source_of_a_reply():
    original = Message("a.b", {}, {"source": "a", "destination": "b"})

    context = call(original.reply, "c.d", {"source": "Porto", "destination": "Lisbon"}).context

    assert context.get("source") == "b"


@clause("MSG-1/5.2/reply-invents-no-routing-value")
def test_reply_makes_up_no_identifier():
    assert routing_of_reply() == {}
    assert routing_of_reply(source="a").get("source") == "a"


@clause("MSG-1/5.2/reply-invents-no-routing-value")
def test_reply_to_a_broadcast_names_only_its_sender():
    assert routing_of_reply(source="a") == {"source": "a", "destination": "a"}


@clause("MSG-1/3.3/empty-identifier-read-as-absent")
@pytest.mark.parametrize(
    ("empty", "other"), [("source", "destination"), ("destination", "source")], ids=["src", "dst"]
)
def test_reply_reads_an_empty_identifier_as_none(empty, other):
    routing = routing_of_reply(**{empty: "", other: "a"})

    assert routing == routing_of_reply(**{other: "a"})
    assert set(routing.values()) == {"a"}


@clause("MSG-1/5.2/reply-keeps-other-context")
def test_reply_keeps_all_but_the_routing_pair():
    context = derive("reply", CONTEXT).context

    assert {**context, "source": "a", "destination": "b"} == CONTEXT


@clause("MSG-1/5.3/response-is-suffixed-reply")
def test_response_is_a_reply_on_the_suffixed_topic():
    response, reply = derive("response", CONTEXT), derive("reply", CONTEXT)

    assert (response.msg_type, response.data) == ("a.b.response", {"y": 2})
    assert response.context == reply.context


@pytest.mark.parametrize(
    "how",
    [
        pytest.param(
            "forward",
            marks=clause(
                "MSG-1/4.1/derivations-propagate-session", "MSG-1/5.1/forward-keeps-context"
            ),
        ),
        pytest.param(
            "reply",
            marks=clause(
                "MSG-1/4.1/derivations-propagate-session", "MSG-1/5.2/reply-keeps-other-context"
            ),
        ),
    ],
)
def test_default_session_of_another_process_is_carried_as_it_came(how):
    session = {"session_id": "default", "lang": "pt-PT", "site_id": "hall"}

    carried = derive(how, {"session": session}).context["session"]

    assert {field: carried.get(field) for field in session} == session


@clause("MSG-1/3.3/empty-identifier-read-as-absent")
def test_reply_to_a_collection_reads_an_empty_destination_as_none():
    query = Message("a.b", {}, {"source": "a", "destination": ""})

    derived = call(CollectionMessage.from_message(query, "handler", "query").reply, "c.d", {})

    assert (derived.context.get("source"), derived.context.get("destination")) == ("a", "a")
