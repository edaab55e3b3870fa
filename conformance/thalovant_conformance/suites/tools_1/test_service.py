import pytest

from thalovant_conformance.drivers.components.asking import SESSIONS, ask, assert_replies
from thalovant_conformance.drivers.components.toolboxes import Toolbox, ran, serve

clause = pytest.mark.clause

by_name = pytest.mark.parametrize("verb", ["get", "invoke"])


@pytest.fixture
def boxes(bench):
    pair = Toolbox(bench, "double", "raising"), Toolbox(bench, "twice")
    serve(bench, *pair)
    return pair


def answer(bench, verb, session="default", **data):
    return ask(bench, f"ovos.tools.{verb}", data, session).one(f"ovos.tools.{verb}.response")


def assert_lists(tools, boxes):
    wanted = {(box.id, name): box.definition(name) for box in boxes for name in box.tools}
    assert sorted((tool["toolbox_id"], tool["name"]) for tool in tools) == sorted(wanted)
    for tool in tools:
        assert wanted[tool["toolbox_id"], tool["name"]].items() <= tool.items()


@clause("TOOLS-1/2/service-answers-by-response")
@pytest.mark.parametrize("session", SESSIONS)
def test_answers_go_back_to_the_caller(bench, boxes, session):
    for verb in ("list", "get", "invoke", "reload"):
        for data in ({}, {"name": "double"}, {"name": "raising"}, {"name": "unknown"}):
            assert_replies(answer(bench, verb, session, **data), session)


@clause("TOOLS-1/5/list-has-every-tool")
def test_list_spans_the_toolboxes(bench):
    boxes = Toolbox(bench, "double", "shared"), Toolbox(bench, "shared")
    serve(bench, *boxes)

    assert_lists(answer(bench, "list").data["tools"], boxes)


@clause("TOOLS-1/5/get-gives-definition")
def test_get_finds_a_tool_in_any_toolbox(bench, boxes):
    for box in boxes:
        for name in box.tools:
            assert box.definition(name).items() <= answer(bench, "get", name=name).data.items()


@clause("TOOLS-1/5/invoke-gives-result")
@pytest.mark.parametrize(
    ("given", "twice"), [({"args": {"number": 4}}, 8), ({}, 2)], ids=["args", "bare"]
)
def test_invoke_runs_a_tool_of_any_toolbox(bench, boxes, given, twice):
    for box in boxes:
        name = box.tools[0]
        trace = ask(bench, "ovos.tools.invoke", {"name": name, **given})

        result = trace.one("ovos.tools.invoke.response", name=name).data
        assert result["result"] == {"twice": twice, "by": box.id}
        assert "error" not in result
        assert ran(trace) == [(box.id, name)]


@clause("TOOLS-1/5/reload-lists-refreshed-tools")
def test_reload_answers_with_the_new_tools(bench, boxes):
    boxes[0].tools, boxes[1].tools = ["double"], ["twice", "new"]

    assert_lists(answer(bench, "reload").data["tools"], boxes)


@clause("TOOLS-1/5/missing-name-error")
@by_name
def test_request_without_a_name(bench, boxes, verb):
    data = answer(bench, verb).data

    assert data["error"] == "Missing required field: 'name'"
    assert "result" not in data


@clause("TOOLS-1/5/unknown-name-error")
@by_name
def test_request_for_an_unknown_tool(bench, boxes, verb):
    for name in ("unknown", "Double"):
        data = answer(bench, verb, name=name).data

        assert data["error"] == f"Unknown tool: '{name}'"
        assert "result" not in data


@clause("TOOLS-1/5/raised-error-form")
def test_error_names_what_the_tool_raised(bench, boxes):
    data = answer(bench, "invoke", name="raising").data

    assert data["name"] == "raising"
    assert "result" not in data
    assert data["error"].startswith("LookupError: no such word")


@clause("TOOLS-1/5/ambiguous-name-is-an-error")
@by_name
def test_shared_name_is_not_resolved(bench, verb):
    serve(bench, Toolbox(bench, "shared"), Toolbox(bench, "shared"))

    data = answer(bench, verb, name="shared").data

    assert isinstance(data["error"], str)
    assert "result" not in data
    assert ran(bench.everything()) == []


@clause("TOOLS-1/5/service-is-a-host")
@pytest.mark.parametrize("reloaded", [False, True], ids=["fresh", "reloaded"])
def test_loaded_toolboxes_answer_for_themselves(bench, boxes, reloaded):
    if reloaded:
        answer(bench, "reload")

    trace = ask(bench, "ovos.persona.tools.discover")

    for box in boxes:
        trace.one("ovos.persona.tools.discover.response", toolbox_id=box.id)
        assert box.call_as_served(box.tools[0]).data["result"] == {"twice": 2, "by": box.id}


@clause("TOOLS-1/4.1/one-response-per-toolbox")
@pytest.mark.parametrize("reloaded", [False, True], ids=["fresh", "reloaded"])
def test_served_toolbox_answers_a_discovery_once(bench, boxes, reloaded):
    if reloaded:
        answer(bench, "reload")

    trace = ask(bench, "ovos.persona.tools.discover")

    assert len(trace.all("ovos.persona.tools.discover.response")) == len(boxes)


@pytest.mark.parametrize(
    "verb",
    [
        pytest.param("get", marks=clause("TOOLS-1/5/get-gives-definition")),
        pytest.param("invoke", marks=clause("TOOLS-1/5/invoke-gives-result")),
    ],
)
def test_tool_that_a_discovery_found_is_served(bench, boxes, verb):
    boxes[1].tools.append("new")
    ask(bench, "ovos.persona.tools.discover")

    assert answer(bench, verb, name="new").data.get("error") is None


@clause("TOOLS-1/5/unknown-name-error")
@by_name
def test_tool_that_a_discovery_dropped_is_unknown(bench, boxes, verb):
    boxes[0].tools.remove("double")
    ask(bench, "ovos.persona.tools.discover")

    error = answer(bench, verb, name="double").data["error"]

    assert error.replace(boxes[0].id, "box") == "Unknown tool: 'double'"


@clause("TOOLS-1/2/service-answers-by-response")
@pytest.mark.parametrize("session", SESSIONS)
def test_answer_keeps_what_is_in_the_callers_session(bench, boxes, session):
    trace = bench.emit("ovos.tools.list", session={"session_id": session, "site_id": "garage"})

    assert trace.one("ovos.tools.list.response").session.get("site_id") == "garage"


@clause("TOOLS-1/5/list-has-every-tool")
def test_list_is_whole_while_a_reload_is_under_way(bench, boxes):
    for box in boxes:
        box.seconds_to_discover = 2
    bench.begin_emit("ovos.tools.reload")
    bench.elapse(1)

    listed = answer(bench, "list").data["tools"]

    assert sorted(tool["name"] for tool in listed) == ["double", "raising", "twice"]
