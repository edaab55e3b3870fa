"""An application works the same with any display, or with none."""

import pytest

from thalovant_conformance.drivers.base.topics import off_spec
from thalovant_conformance.drivers.components.gui import GuiService, Screen
from thalovant_conformance.drivers.components.gui_producers import RETURNED, Application
from thalovant_conformance.drivers.dialects.spellings import signal, signals

SPEAK = "ovos.utterance.speak"


def show_then_speak(app):
    def act(gui):
        gui.show_text("hello")
        app.skill.speak("hello")
        gui.release()

    return app.run(act)


@pytest.mark.clause("GUI-1/2.3/functions-without-display")
def test_handler_speaks_and_finishes_with_no_display(app):
    trace = show_then_speak(app)

    assert signal(trace, SPEAK).data["utterance"] == "hello"
    trace.one(RETURNED)


@pytest.mark.clause("GUI-1/2.3/never-waits-for-gui-event")
def test_no_display_call_waits_for_an_answer(app):
    for trace in app.show_everything().values():
        assert trace.one(RETURNED).at == next(iter(trace)).at


def ask_and_hear_green(core):
    app = Application(core, "skill-gui")

    def ask(message):
        app.gui.show_text("Which tea?")
        answer = app.skill.get_response("which tea", num_retries=0, wait=False)
        core.note("@answered", {"answer": answer})

    app.skill.add_event("test.ask", ask)
    asking = core.begin_emit("test.ask", session=core.session(active=[app.skill]))
    core.cleanup.callback(asking.finish)
    asking.wait_for("gui.page.show")
    core.elapse(1)

    core.say("green", active=[app.skill], conversing=[app.skill], awaiting=app.skill)
    return asking


@pytest.mark.clause("GUI-1/2.3/speech-alone-suffices")
def test_question_beside_a_page_is_answered_by_voice(core):
    asking = ask_and_hear_green(core)

    assert asking.wait_for("@answered").data["answer"] == "green"


@pytest.mark.clause("GUI-1/2.3/speech-alone-suffices")
def test_question_is_answered_by_voice_with_a_display_attached(core):
    GuiService(core)
    Screen(core)

    asking = ask_and_hear_green(core)

    assert asking.wait_for("@answered").data["answer"] == "green"


@pytest.mark.clause("GUI-1/6.5/producer-assumes-no-rendering")
@pytest.mark.parametrize("drawn", [True, False], ids=["drawn", "not-drawn"])
def test_outcome_does_not_depend_on_drawing(bench, gui, drawn):
    if drawn:
        Screen(bench)

    trace = show_then_speak(Application(bench, "skill-gui"))

    assert signal(trace, SPEAK).data["utterance"] == "hello"
    trace.one(RETURNED)


@pytest.mark.clause("GUI-1/6.8/correctness-ignores-connectivity")
@pytest.mark.parametrize("connected", [True, False, None])
def test_outcome_does_not_depend_on_the_connection_report(bench, connected):
    if connected is not None:
        bench.on("gui.status.request", lambda m: bench.send(m.response({"connected": connected})))
    app = Application(bench, "skill-gui")

    app.run(lambda gui: gui.connected).one(RETURNED)

    assert [m.data["utterance"] for m in signals(show_then_speak(app), SPEAK)] == ["hello"]


@pytest.mark.clause("GUI-1/6.9/no-home-screen-assumed")
def test_release_asks_for_no_home_screen(app):
    trace = show_then_speak(app)

    trace.one(RETURNED)
    trace.none(off_spec("homescreen.*"))
