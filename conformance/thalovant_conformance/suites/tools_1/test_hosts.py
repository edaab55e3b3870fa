import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.components.asking import SESSIONS, ask, assert_replies
from thalovant_conformance.drivers.components.toolboxes import CALL, Toolbox, ran

clause = pytest.mark.clause

DISCOVER = "ovos.persona.tools.discover"
DISCOVERED, ANSWER = f"{DISCOVER}.response", f"{CALL}.response"


def names(answer):
    return sorted(tool["name"] for tool in answer.data["tools"])


@clause("TOOLS-1/2/host-answers-by-response")
@pytest.mark.parametrize("session", SESSIONS)
def test_answers_go_back_to_the_caller(bench, session):
    box = Toolbox(bench, "double", "raising").host()

    assert_replies(ask(bench, DISCOVER, session=session).one(DISCOVERED), session)
    for tool in ("double", "raising", "unknown"):
        assert_replies(box.call_as_served(tool, session), session)


@clause("TOOLS-1/3/definition-shape")
def test_discovered_definition_is_whole(bench):
    box = Toolbox(bench, "double").host()

    (tool,) = ask(bench, DISCOVER).one(DISCOVERED).data["tools"]

    assert {key: tool[key] for key in box.definition("double")} == box.definition("double")


@clause("TOOLS-1/4.1/one-response-per-toolbox")
def test_each_toolbox_answers_a_discovery(bench):
    boxes = [Toolbox(bench, *tools).host() for tools in (["add", "double"], ["double"], [])]

    trace = ask(bench, DISCOVER, {"toolbox_id": boxes[0].id})

    assert len(trace.all(DISCOVERED)) == len(boxes)
    for box in boxes:
        assert names(trace.one(DISCOVERED, toolbox_id=box.id)) == box.tools


@clause("TOOLS-1/4.1/refreshes-before-answering")
def test_discovery_shows_the_present_tools(bench):
    box = Toolbox(bench, "kept", "old").host()
    ask(bench, DISCOVER)

    box.tools = ["kept", "new"]

    assert names(ask(bench, DISCOVER).one(DISCOVERED)) == ["kept", "new"]


@clause("TOOLS-1/4.2/call-answered-by-owner")
@pytest.mark.parametrize(
    ("given", "twice"), [({"kwargs": {"number": 4}}, 8), ({}, 2)], ids=["kwargs", "bare"]
)
def test_named_toolbox_runs_the_tool(bench, given, twice):
    for box in [Toolbox(bench, "add", "double").host() for _ in range(2)]:
        trace = ask(bench, CALL, {"toolbox_id": box.id, "name": "double", **given})

        answer = trace.one(ANSWER)
        assert answer.data["toolbox_id"] == box.id
        assert answer.data["result"] == {"twice": twice, "by": box.id}
        assert "error" not in answer.data
        assert ran(trace) == [(box.id, "double")]


@clause("TOOLS-1/4.2/silent-on-other-toolboxes")
def test_call_for_another_toolbox_is_ignored(bench):
    box = Toolbox(bench, "double").host()
    if not ask(bench, CALL, {"toolbox_id": box.id, "name": "double"}).all(ANSWER):
        probes.guard(CALL, f"this host takes no call on {CALL}")
    others = ["other", box.id.upper(), box.id[:-1], f"{box.id}2", "*", ""]

    for address in [{}, *({"toolbox_id": other} for other in others)]:
        trace = ask(bench, CALL, {"name": "double", **address})

        trace.none("ovos.persona.tools.*")
        assert ran(trace) == []


@clause("TOOLS-1/4.2/failures-are-errors")
@pytest.mark.parametrize(
    "call",
    [{"name": "unknown"}, {"name": "double", "kwargs": {"number": "four"}}, {"name": "malformed"}],
    ids=["tool", "arguments", "output"],
)
def test_failed_call_is_answered_with_an_error(bench, call):
    box = Toolbox(bench, "double", "malformed").host()

    answer = ask(bench, CALL, {"toolbox_id": box.id, **call}).one(ANSWER, toolbox_id=box.id)

    assert isinstance(answer.data["error"], str)
    assert answer.data["error"]
    assert "result" not in answer.data


@clause("TOOLS-1/4.2/raised-error-form")
def test_error_names_what_the_tool_raised(bench):
    answer = Toolbox(bench, "raising").host().call_as_served("raising")

    assert "result" not in answer.data
    assert answer.data["error"].startswith("LookupError: no such word")


@clause("TOOLS-1/6/predecessor-still-served")
def test_older_topic_is_answered(bench):
    box = Toolbox(bench, "double").host()
    topic = f"ovos.persona.tools.{box.id}.call"

    trace = ask(bench, topic, {"name": "double", "kwargs": {"number": 4}})

    trace.one(f"{topic}.response", result={"twice": 8, "by": box.id})


@clause("TOOLS-1/2/host-answers-by-response")
@pytest.mark.parametrize("session", SESSIONS)
def test_answer_keeps_what_is_in_the_callers_session(bench, session):
    Toolbox(bench, "double").host()

    trace = bench.emit(DISCOVER, session={"session_id": session, "site_id": "garage"})

    assert trace.one(DISCOVERED).session.get("site_id") == "garage"
