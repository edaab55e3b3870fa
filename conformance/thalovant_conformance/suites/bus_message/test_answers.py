import pytest
from ovos_bus_client.message import CollectionMessage, Message

from thalovant_conformance.drivers.base.processes import PATIENCE
from thalovant_conformance.drivers.calls import call

clause = pytest.mark.clause

IDS = {"query": "query-1", "handler": "handler-1"}


@pytest.fixture
def query():
    return CollectionMessage.from_message(Message("a.b", {"x": 1}), IDS["handler"], IDS["query"])


@clause("BUS-MESSAGE/collection/success")
def test_success_reports_the_answer(query):
    answer = call(query.success, {"y": 2})

    assert (answer.msg_type, answer.data) == ("a.b.response", {"y": 2, "succeeded": True, **IDS})


@clause("BUS-MESSAGE/collection/failure")
def test_failure_declines(query):
    answer = call(query.failure)

    assert (answer.msg_type, answer.data) == ("a.b.response", {"succeeded": False, **IDS})


@clause("BUS-MESSAGE/collection/extend")
def test_extend_asks_for_time(query):
    answer = call(query.extend, 7)

    assert (answer.msg_type, answer.data) == ("a.b.handling", {"timeout": 7, **IDS})


@clause("BUS-MESSAGE/collection/handler-gets-ids")
def test_each_collecting_handler_gets_the_query_id_and_its_own(wire):
    for _ in range(2):
        wire.client().on_collect(
            "test.query",
            lambda got: wire.note("@asked", {"query": got.query_id, "handler": got.handler_id}),
        )

    first, second = wire.emit("test.query", __collect_id__="query-1").some("@asked")

    assert first.data["query"] == second.data["query"] == "query-1"
    assert first.data["handler"] != second.data["handler"]


@clause("BUS-MESSAGE/derivation/response-answers-a-waiting-caller")
def test_response_ends_the_wait_for_it(wire):
    asker, answerer = wire.client(), wire.client()
    answerer.on("test.query", lambda query: answerer.emit(query.response({"y": 2})))

    answer = call(asker.wait_for_response, Message("test.query"), timeout=PATIENCE)

    assert getattr(answer, "data", None) == {"y": 2}
