"""What the service owes to the adapters that are installed.

A service that loads none fails one clause, service-loads-every-adapter. The rest cannot arise.
"""

import pytest

from thalovant_conformance.drivers.base.topics import off_spec
from thalovant_conformance.drivers.components.gui import LISTENING, Adapter

TEXT = "SYSTEM_text"
STATUS_TOPICS = [
    *(f"ovos.listener.{name}" for name in ("wakeword", "sleep", "awoken")),
    *(f"ovos.listener.record.{name}" for name in ("started", "ended")),
    *(f"ovos.utterance.{name}" for name in ("handle", "speak", "handled")),
    *(f"ovos.intent.handler.{name}" for name in ("start", "complete", "error")),
    *(f"ovos.audio.output.{name}" for name in ("started", "ended", "visemes")),
    "ovos.intent.unmatched",
    "ovos.stt.failed",
]


def whole_life(bench, gui):
    gui.set("tea", {"text": "hello"})
    gui.show("tea")
    gui.clear("tea")
    bench.emit("ovos.listener.awoken")
    return bench.everything()


def record_of(trace, adapter):
    events = (adapter.updated, adapter.shown, adapter.activated, adapter.deactivated)
    return [[m.data for m in trace.some(event)] for event in (*events, adapter.status)]


def connected(bench):
    answer = bench.emit("gui.status.request").one(off_spec("gui.status.request.response"))
    return answer.data["connected"]


@pytest.mark.clause("GUI-1/2.1/service-does-not-render")
def test_service_opens_no_transport_of_its_own(bench, gui):
    gui.show("tea")

    assert connected(bench) is False
    bench.everything().none(LISTENING)


@pytest.mark.clause("GUI-1/6.1/headless-service-runs")
def test_service_keeps_state_with_no_adapter(bench, gui):
    trace = whole_life(bench, gui)

    trace.one(off_spec("gui.namespace.removed"), skill_id="tea")
    trace.none("@log", level="ERROR")
    assert not bench.bus.recorder.faults


@pytest.mark.clause("GUI-1/6.1/headless-service-runs")
@pytest.mark.one_session("it needs two sessions")
def test_state_is_kept_for_each_session_with_no_adapter(gui):
    kitchen, garden = {"session_id": "kitchen"}, {"session_id": "garden"}
    gui.show("tea", session=kitchen)
    gui.show("coffee", session=garden)

    gui.clear("tea", session=kitchen).one(off_spec("gui.namespace.removed"), skill_id="tea")


@pytest.mark.clause("GUI-1/3.2/non-system-name-is-not-dispatched")
def test_page_with_no_prefix_is_no_template(gui, adapter):
    gui.show("tea", TEXT, "page", index=0).one(adapter.shown, template=TEXT)

    gui.show("tea", TEXT, "page", index=1).none(adapter.shown, template="page")


@pytest.mark.clause("GUI-1/4.2/non-template-first-page-is-not-dispatched")
def test_show_that_starts_with_no_template_gives_none(gui, adapter):
    for index in (0, 1):
        gui.show("tea", "page", TEXT, index=index).none(adapter.shown)

    gui.show("tea", TEXT).one(adapter.shown)


@pytest.mark.clause("GUI-1/4.2/value-set-merges-and-forwards")
def test_each_update_carries_the_merged_data(bench, gui, adapter):
    for values in ({"a": 1}, {"b": 2}, {"a": 3}):
        gui.set("tea", values)

    updates = bench.everything().some(adapter.updated, skill_id="tea", session_id=bench.session_id)

    assert [m.data["data"] for m in updates] == [{"a": 1}, {"a": 1, "b": 2}, {"a": 3, "b": 2}]


@pytest.mark.clause("GUI-1/4.3/empty-stack-goes-idle")
def test_empty_stack_calls_the_idle_hook(gui, adapter):
    gui.show("tea")
    gui.show("coffee").none(adapter.idle)

    gui.clear("coffee").one(adapter.idle)


@pytest.mark.clause("GUI-1/5.1/route-by-session-id-alone")
@pytest.mark.one_session("it names its own session")
def test_site_and_destination_play_no_part_in_routing(bench, gui, adapter):
    def at(site):
        return {"session": {"session_id": "kitchen", "site_id": site}, "destination": site}

    gui.set("tea", {"a": 1}, **at("upstairs"))
    gui.show("tea", **at("downstairs"))
    gui.clear("tea", **at("cellar"))

    trace = bench.everything()
    assert trace.one(adapter.shown).data["data"] == {"a": 1}
    for event in (adapter.updated, adapter.shown, adapter.activated, adapter.deactivated):
        trace.every(event, lambda m: m.data["session_id"] == "kitchen")


@pytest.mark.clause("GUI-1/5.1/missing-session-is-default")
@pytest.mark.parametrize("context", [{}, {"session": {}}], ids=["missing", "empty"])
@pytest.mark.one_session("the message has no session")
def test_no_session_is_the_default_one(bench, adapter, context):
    show = bench.message("gui.page.show", {"page_names": [TEXT], "__from": "tea", "__idle": 60})
    show.context = dict(context)

    assert bench.emit(show).one(adapter.shown).data["session_id"] == "default"


@pytest.mark.clause("GUI-1/5.3/status-topics-are-forwarded")
def test_status_topics_reach_every_adapter_unchanged(bench, gui):
    adapters = [Adapter(bench), Adapter(bench)]
    gui.need_adapters()

    for topic in STATUS_TOPICS:
        trace = bench.emit(topic, {"marker": topic})

        for adapter in adapters:
            trace.some(adapter.status, event_name=topic, data={"marker": topic})


@pytest.mark.clause("GUI-1/6.1/service-loads-every-adapter")
def test_each_installed_adapter_is_built_once(bench, gui):
    first, second = Adapter(bench), Adapter(bench)

    trace = bench.everything()

    trace.one(first.built)
    trace.one(second.built)


@pytest.mark.clause("GUI-1/6.1/broken-adapter-is-skipped")
def test_adapters_around_a_broken_one_are_served(bench, gui):
    first, broken, last = Adapter(bench), Adapter(bench, breaks="building"), Adapter(bench)
    gui.need_adapters()

    trace = gui.show("tea")

    trace.one(first.shown)
    trace.one(last.shown)
    trace.none(broken.shown)


@pytest.mark.clause("GUI-1/6.1/broken-adapter-is-logged")
def test_broken_adapter_is_logged(bench, gui):
    broken = Adapter(bench, breaks="building")
    gui.need_adapters()

    trace = bench.everything()

    trace.one(broken.built)
    assert any(broken.id in line.data["text"] for line in trace.some("@log"))


@pytest.mark.clause("GUI-1/6.2/adapter-gets-config-and-bus")
def test_adapter_is_built_with_its_own_settings_and_the_bus(bench, gui):
    adapters = {colour: Adapter(bench, settings={"colour": colour}) for colour in ("red", "blue")}
    gui.need_adapters()

    for colour, adapter in adapters.items():
        built = bench.everything().one(adapter.built, shared_bus=True)
        assert built.data["config"]["colour"] == colour


@pytest.mark.clause("GUI-1/6.3/template-event-arguments")
def test_template_event_names_namespace_data_and_session(bench, gui, adapter):
    gui.set("tea", {"a": 1})
    gui.set("tea", {"b": 2})

    event = gui.show("tea").one(adapter.shown).data

    assert event["skill_id"] == "tea"
    assert event["data"] == {"a": 1, "b": 2}
    assert event["session_id"] == bench.session_id


@pytest.mark.clause("GUI-1/6.4/every-adapter-gets-every-event")
def test_all_adapters_get_the_same(bench, gui):
    adapters = [Adapter(bench, connected=report) for report in (False, True, None)]
    gui.need_adapters()

    trace = whole_life(bench, gui)

    first, second, third = (record_of(trace, adapter) for adapter in adapters)
    assert first == second == third


@pytest.mark.clause("GUI-1/6.4/dispatch-survives-raising-adapter")
def test_raising_adapter_starves_nobody(bench, gui):
    first, raising, last = Adapter(bench), Adapter(bench, breaks="handling"), Adapter(bench)
    gui.need_adapters()

    trace = whole_life(bench, gui)

    trace.some(raising.updated)
    assert record_of(trace, first) == record_of(trace, last)


@pytest.mark.clause("GUI-1/6.8/connected-if-any-adapter-is")
@pytest.mark.parametrize("second", [True, False], ids=["one-client", "no-client"])
def test_one_client_anywhere_is_a_connected_display(bench, gui, second):
    Adapter(bench, connected=False)
    Adapter(bench, connected=second)
    gui.need_adapters()

    assert connected(bench) is second


@pytest.mark.clause("GUI-1/6.8/unreported-means-disconnected")
def test_adapter_with_no_report_has_no_client(bench, adapter):
    bench.everything().one(adapter.built)

    assert connected(bench) is False
