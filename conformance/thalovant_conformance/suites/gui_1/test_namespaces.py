"""The data and the stack of namespaces that the service keeps."""

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.base.topics import off_spec

clause = pytest.mark.clause

TEXT, IMAGE = "SYSTEM_text", "SYSTEM_image"
KITCHEN, GARDEN = {"session_id": "kitchen"}, {"session_id": "garden"}
AN_HOUR = 3600


def templates(trace, display):
    return [event.data["template"] for event in trace.all(display.shown)]


def seconds_on_screen(bench, gui, display, idle):
    shown = gui.show("tea", idle=idle).one(display.shown)
    bench.elapse(AN_HOUR)
    return bench.everything().one(display.deactivated, skill_id="tea").at - shown.at


@clause("GUI-1/3.3/data-accumulates")
def test_keys_stay_until_the_namespace_is_cleared(gui, screen):
    gui.set("tea", {"a": 1})
    gui.set("tea", {"b": 2})
    assert gui.show("tea").one(screen.shown).data["data"] == {"a": 1, "b": 2}

    gui.clear("tea")
    gui.set("tea", {"c": 3})

    assert gui.show("tea").one(screen.shown).data["data"] == {"c": 3}


@clause("GUI-1/3.3/data-accumulates")
def test_clear_drops_keys_that_were_never_shown(gui, screen):
    gui.set("tea", {"a": 1})
    gui.clear("tea")
    gui.set("tea", {"c": 3})

    assert gui.show("tea").one(screen.shown).data["data"] == {"c": 3}


@clause("GUI-1/3.3/data-accumulates")
def test_keys_outlast_a_show_and_a_change_to_their_neighbours(gui, screen):
    gui.set("tea", {"a": 1, "b": 2})
    gui.show("tea")

    gui.set("tea", {"a": 0})
    gui.set("coffee", {"b": 9})
    gui.clear("coffee")

    assert gui.show("tea", IMAGE).one(screen.shown).data["data"] == {"a": 0, "b": 2}


@clause("GUI-1/3.3/data-is-per-session")
@pytest.mark.one_session("it needs two sessions")
def test_each_session_has_its_own_data(gui, screen):
    gui.set("tea", {"a": 1}, session=KITCHEN)
    gui.set("tea", {"b": 2}, session=GARDEN)

    assert gui.show("tea", session=KITCHEN).one(screen.shown).data["data"] == {"a": 1}
    assert gui.show("tea", session=GARDEN).one(screen.shown).data["data"] == {"b": 2}


@clause("GUI-1/4.1/reserved-keys-are-stripped")
def test_display_gets_content_keys_only(bench, gui, screen):
    gui.set("tea", {"a": 1, "__idle": 5})

    assert gui.show("tea").one(screen.shown).data["data"] == {"a": 1}
    assert all(m.data["data"] == {"a": 1} for m in bench.everything().all(screen.updated))


@clause("GUI-1/4.1/reserved-keys-are-stripped")
def test_update_of_a_shown_namespace_has_content_keys_only(bench, gui, screen):
    gui.show("tea")

    gui.set("tea", {"a": 1, "__idle": 5})

    assert gui.show("tea", IMAGE).one(screen.shown).data["data"] == {"a": 1}
    assert all(m.data["data"] == {"a": 1} for m in bench.everything().all(screen.updated))


@clause("GUI-1/4.2/null-removes-key")
def test_null_deletes_a_key(gui, screen):
    gui.set("tea", {"a": 1, "b": 2})
    gui.set("tea", {"a": None})

    assert gui.show("tea").one(screen.shown).data["data"] == {"b": 2}


@clause("GUI-1/3.2/unknown-system-name-is-logged")
def test_unknown_template_is_diagnosed(bench, gui, screen):
    bench.log_everything()

    def mentions(name):
        lines = gui.show(name.lower().removeprefix("system_"), name).all("@log")
        return [line.data["level"] for line in lines if name in line.data["text"]]

    # Lines that any template gets are no diagnostic.
    assert len(mentions("SYSTEM_bogus")) > len(mentions(TEXT))


@clause("GUI-1/3.2/unknown-name-does-not-halt-the-rest")
def test_entries_after_an_unknown_one_can_be_shown(gui, screen):
    gui.show("tea", "SYSTEM_bogus", TEXT, index=0).one(screen.activated, skill_id="tea")

    assert templates(gui.show("tea", "SYSTEM_bogus", TEXT, index=1), screen) == [TEXT]


@clause("GUI-1/4.2/only-indexed-entry-is-active")
@pytest.mark.parametrize(("index", "expected"), [(1, IMAGE), (None, TEXT)])
def test_only_the_indexed_entry_is_shown(gui, screen, index, expected):
    trace = gui.show("tea", TEXT, IMAGE, index=index)

    assert templates(trace, screen) == [expected]
    trace.one(screen.activated)


@clause("GUI-1/4.2/index-is-clamped")
@pytest.mark.parametrize("index", [2, 8], ids=["just", "far"])
def test_index_past_the_end_means_the_last_entry(gui, screen, index):
    assert templates(gui.show("tea", TEXT, IMAGE, index=index), screen) == [IMAGE]


@clause("GUI-1/4.2/index-is-clamped")
def test_index_before_the_start_means_the_last_entry(gui, screen):
    assert templates(gui.show("tea", TEXT, IMAGE, index=-8), screen) == [IMAGE]


@clause("GUI-1/4.2/reshow-switches-entry")
def test_showing_again_switches_the_entry(bench, gui, screen):
    for index in (0, 1, 0):
        gui.show("tea", TEXT, IMAGE, index=index)

    assert templates(bench.everything(), screen) == [TEXT, IMAGE, TEXT]


@clause("GUI-1/4.2/only-indexed-entry-is-active", "GUI-1/4.2/reshow-switches-entry")
def test_show_that_names_no_persistence_switches_the_entry(gui, screen):
    gui.show("tea", TEXT, IMAGE, index=0).one(screen.shown)

    assert templates(gui.show("tea", TEXT, IMAGE, index=1, idle=None), screen) == [IMAGE]


@pytest.mark.parametrize(
    "display",
    [
        pytest.param("screen", marks=clause("GUI-1/4.2/cleared-namespace-leaves-display")),
        pytest.param("adapter", marks=clause("GUI-1/4.2/clear-removes-namespace")),
    ],
    indirect=True,
)
def test_clear_takes_the_namespace_off(gui, display):
    gui.show("tea")

    gui.clear("coffee").none(display.deactivated, skill_id="tea")
    gui.clear("tea").one(display.deactivated, skill_id="tea")


@clause("GUI-1/4.2/cleared-namespace-leaves-display")
def test_clearing_an_earlier_namespace_leaves_the_top_one(gui, screen):
    for name in ("tea", "coffee"):
        gui.show(name, idle=True)

    gui.clear("tea").none(screen.deactivated, skill_id="coffee")
    gui.clear("coffee").one(screen.deactivated, skill_id="coffee")


@pytest.mark.parametrize(
    "display",
    [
        pytest.param("screen", marks=clause("GUI-1/4.3/shown-namespace-comes-on-top")),
        pytest.param("adapter", marks=clause("GUI-1/4.3/show-activates-namespace")),
    ],
    indirect=True,
)
def test_show_brings_its_namespace_to_the_top(gui, display):
    for name in ("tea", "coffee", "tea"):
        trace = gui.show(name)

        trace.one(display.activated, skill_id=name)
        trace.one(display.shown, skill_id=name)


@clause("GUI-1/4.3/shown-namespace-comes-on-top")
def test_persistent_namespace_comes_back_on_top(gui, screen):
    for name in ("tea", "coffee"):
        gui.show(name, idle=True)

    trace = gui.show("tea", IMAGE, idle=True)

    trace.one(screen.activated, skill_id="tea")
    trace.one(screen.shown, skill_id="tea", template=IMAGE)


@clause("GUI-1/4.3/shown-namespace-comes-on-top")
def test_show_that_names_no_persistence_is_displayed(gui, screen):
    gui.show("tea", idle=None).one(screen.shown, skill_id="tea")


@clause("GUI-1/4.3/no-reactivation-when-on-top")
def test_namespace_on_top_is_not_activated_again(gui, screen):
    gui.show("tea").one(screen.activated)

    again = gui.show("tea", IMAGE)

    assert templates(again, screen) == [IMAGE]
    again.none(screen.activated)


@clause("GUI-1/4.3/idle-true-persists")
@pytest.mark.parametrize("earlier", [[], [7]], ids=["fresh", "after-timed"])
def test_persistent_namespace_stays_until_cleared(bench, gui, screen, earlier):
    for seconds in earlier:
        gui.show("tea", idle=seconds)
    gui.show("tea", idle=True)

    bench.elapse(AN_HOUR)

    bench.everything().none(screen.deactivated)
    gui.clear("tea").one(screen.deactivated)


@pytest.mark.parametrize(
    "display",
    [
        pytest.param("screen", marks=clause("GUI-1/4.3/timed-namespace-leaves-display")),
        pytest.param("adapter", marks=clause("GUI-1/4.3/idle-number-expires")),
    ],
    indirect=True,
)
def test_namespace_goes_after_the_seconds_it_asked_for(bench, gui, display):
    assert seconds_on_screen(bench, gui, display, 7) == pytest.approx(7, abs=1)


@clause("GUI-1/4.3/timed-namespace-leaves-display")
def test_later_show_sets_its_own_time(bench, gui, screen):
    gui.show("tea", IMAGE, idle=7)
    bench.elapse(5)

    assert seconds_on_screen(bench, gui, screen, 60) == pytest.approx(60, abs=1)


@clause("GUI-1/4.3/idle-false-is-not-persistent")
def test_false_means_the_default_time(bench, gui, screen):
    assert seconds_on_screen(bench, gui, screen, False) >= 1


@clause("GUI-1/4.3/idle-omitted-uses-default")
def test_no_persistence_means_the_default_time(bench, gui, screen):
    assert seconds_on_screen(bench, gui, screen, None) >= 1


@clause("GUI-1/4.3/idle-default-thirty-seconds")
def test_default_time_is_half_a_minute(bench, gui, screen):
    # A service that cannot do without the key breaks idle-omitted-uses-default.
    if not gui.show("tea", idle=None).all(screen.shown):
        probes.guard("feature:idle-default", "this ovos-gui shows nothing without __idle")
    bench.elapse(AN_HOUR)

    trace = bench.everything()
    seconds = trace.one(screen.deactivated, skill_id="tea").at - trace.one(screen.shown).at
    assert seconds == pytest.approx(30, abs=1)


@pytest.mark.parametrize(
    "display",
    [
        pytest.param("screen", marks=clause("GUI-1/4.3/superseded-namespace-leaves-display")),
        pytest.param("adapter", marks=clause("GUI-1/4.3/superseded-namespace-is-deactivated")),
    ],
    indirect=True,
)
def test_displaced_namespace_is_taken_off(gui, display):
    gui.show("tea")

    assert gui.show("coffee").one(display.deactivated).data["skill_id"] == "tea"


@clause("GUI-1/4.3/superseded-namespace-leaves-display")
def test_namespace_configured_as_a_home_screen_is_displaced_like_any(bench, gui, screen):
    bench.configure({"gui": {"idle_display_skill": "tea"}})
    gui.show("tea")

    gui.show("coffee").one(screen.deactivated, skill_id="tea")


@clause("GUI-1/4.3/stacks-are-per-session")
@pytest.mark.one_session("it needs two sessions")
def test_another_session_leaves_a_stack_alone(bench, gui, screen):
    gui.show("tea", session=KITCHEN)

    gui.show("coffee", session=GARDEN)
    gui.clear("tea", session=GARDEN)

    bench.everything().none(screen.deactivated, skill_id="tea")
    gui.clear("tea", session=KITCHEN).one(screen.deactivated, skill_id="tea")


@clause("GUI-1/4.2/cleared-namespace-leaves-display")
@pytest.mark.one_session("it needs two sessions")
def test_clear_leaves_another_sessions_namespace_of_that_name(gui, screen):
    gui.show("tea", session=KITCHEN).one(screen.shown)

    gui.clear("tea", session=GARDEN).none(screen.deactivated)


@clause("GUI-1/4.3/no-reactivation-when-on-top")
@pytest.mark.one_session("it needs two sessions")
def test_namespace_on_top_of_its_session_is_not_activated_again(gui, screen):
    gui.show("tea", session=KITCHEN).one(screen.activated)
    gui.show("coffee", session=GARDEN)

    gui.show("tea", IMAGE, session=KITCHEN).none(screen.activated)


@clause("GUI-1/4.3/idle-true-persists")
@pytest.mark.one_session("it needs two sessions")
def test_persistent_namespace_outlasts_another_sessions_timer(bench, gui, screen):
    gui.show("tea", idle=True, session=KITCHEN)
    gui.show("tea", idle=7, session=GARDEN)

    bench.elapse(AN_HOUR)

    gui.clear("tea", session=KITCHEN).one(screen.deactivated)


@clause("GUI-1/6.9/service-has-no-home-registry")
def test_nothing_takes_the_place_of_the_last_namespace(bench, gui, screen):
    bench.configure({"gui": {"idle_display_skill": "wallpaper"}})
    bench.emit("homescreen.manager.add", {"id": "wallpaper", "name": "wallpaper", "class": "W"})
    bench.emit("homescreen.manager.list")
    gui.show("tea")

    emptied = gui.clear("tea")

    emptied.one(screen.deactivated)
    emptied.none(screen.activated)
    bench.everything().none(off_spec("homescreen.*"))
