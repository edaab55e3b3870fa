"""`--ovos-report`."""

import json
import re

import pytest

from pytest_thalovant import _report
from pytest_thalovant._report import page

HOSTILE = '</pre></script><img src=x onerror="document.title=\'run\'"> " &amp; <!--'
CONVERSATIONS = f"""
import pytest
from ovos_bus_client.message import Message
from ovos_workshop.decorators import intent_handler
from ovos_workshop.skills import OVOSSkill
from pytest_thalovant import _report

HOSTILE = {HOSTILE!r}

class Puppet(OVOSSkill):
    @intent_handler("do.intent")
    def do(self, message):
        self.gui.show_text(HOSTILE)
        sound = dict(uri="https://tea.test/" + "a" * 90)
        self.bus.emit(message.forward("mycroft.audio.queue", sound))
        self.bus.emit(message.forward("odd", dict(text=HOSTILE)))
        self.speak(HOSTILE)
        self.speak_dialog("done")

    @intent_handler("status.intent")
    def crash(self, message):
        raise ValueError(HOSTILE)

pytestmark = pytest.mark.ovos(skills=[Puppet], pipeline=["padacioso"])

def test_rooms(voice):
    voice.room("kitchen").say("do the thing")
    voice.clock.advance(minutes=3)
    voice.room(HOSTILE).say("purple monkey \\x1b")
    voice.room("kitchen").say("how is it going")

def test_passes(voice, request):
    from pytest_thalovant._report.conversation import conversation_of

    voice.say("do the thing")
    voice.say("explored")
    card = _report.entry(
        "note", "a note", HOSTILE + "\\ud800", cause="its cause", languages=["en-US", "fr-FR"],
        test="def test_it():\\n    assert 1 < 2", conversation=conversation_of(voice, since=1),
    )
    _report.attach(request.node, card)
"""


@pytest.fixture
def plain(pytester):
    """Runs tests that need no OVOS, and gives the result and the page."""

    def run(source, *arguments):
        pytester.makepyfile(test_plain=source)
        quick = ("-p", "no:ovoscope", "-p", "no:randomly")
        result = pytester.runpytest_subprocess(*quick, "--ovos-report=r.html", *arguments)
        path = pytester.path / "r.html"
        return result, path.read_text(encoding="utf-8") if path.exists() else None

    return run


def test_a_failed_conversation_crosses_xdist_and_reads_by_keyboard_on_a_phone(
    pytester, run, browser
):
    pytester.makepyfile(test_chat=CONVERSATIONS)
    result = run("--ovos-report=out/report.html", "-n", "1")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["OVOS report: */out/report.html"])
    browser.open(pytester.path / "out/report.html", width=320)
    seen = browser.texts

    assert seen("h1") == ["1 test failed"]
    assert seen(".card > summary strong") == ["test_chat.py::test_rooms", "a note"]
    assert seen(".said p") == ["do the thing", "purple monkey \\x1b", "how is it going"]
    assert seen(".said small") == ["kitchen", HOSTILE, "kitchen"]
    assert seen(".speech p")[0] == HOSTILE
    assert seen(".speech small")[:2] == ["to kitchen", "to kitchen · dialog done"]
    assert seen(".screen pre") == [f"text: {HOSTILE}"]
    assert seen(".sound p")[0].startswith("played https://tea.test/")
    assert seen(".step:last-child .error p") == [f"ValueError: {HOSTILE}"]
    assert "raise ValueError(HOSTILE)" in seen(".error pre")[0]
    assert seen(".stages li") == seen(".bus li") == []

    browser.tab_to(HOSTILE)
    browser.press(" ")
    assert seen(".said p") == ["purple monkey \\x1b"]
    assert len(seen(".action")) == 1
    browser.tab_to("All rooms")
    browser.press("Enter")
    browser.tab_to("padacioso-high matched")
    browser.press("Enter")
    stages = seen(".stages li")
    assert (stages[0], stages[-1]) == ("stop-high", "padacioso-high")
    browser.tab_to("Bus: ")
    browser.press("Enter")
    assert f"odd kitchen {json.dumps({'text': HOSTILE})}" in seen(".bus li")
    browser.tab_to("no stage matched")
    browser.press("Enter")
    assert seen(".miss li")[-1] == "fallback-low"

    browser.tab_to("a note")
    browser.press("Enter")
    assert seen(".note > summary > *") == ["a note", "its cause", "en-US, fr-FR"]
    assert seen(".note .said p") == ["explored"]
    assert seen(".note .inside > pre") == [f"{HOSTILE}\\ud800"]
    browser.tab_to("Copy")
    browser.press("Enter")
    assert browser.value("`${getSelection()}`") == "def test_it():\n    assert 1 < 2"

    browser.value("document.querySelectorAll('details').forEach((one) => (one.open = true))")
    assert browser.value("document.documentElement.scrollWidth") == 320
    assert browser.value("[document.images.length, document.scripts.length]") == [0, 1]
    assert browser.value("performance.getEntriesByType('resource').length") == 0


def test_a_very_long_test_keeps_its_ends_and_a_small_page(boot):
    from ovos_bus_client.message import Message

    from pytest_thalovant._report.conversation import conversation_of

    def babble(message):
        for _ in range(message.data["times"]):
            voice.bus.emit(message.forward("speak", {"utterance": "la" * 5000}))

    with boot(skills=[]) as voice:
        voice.bus.on("babble", babble)
        for number in range(100):
            voice.emit(Message(f"step.{number}"))
        voice.emit(Message("babble", {"times": 200}))
        card = _report.entry("failure", "long", "x" * 10**6, conversation=conversation_of(voice))
    text = page.render(page.Run("long", ["failed"], True, True), [card])

    assert len(text) < 200_000
    for shown in ("step.0", "step.99", "… 61 more steps …", "… 170 more …"):
        assert shown in text
    assert "step.50" not in text


def test_thousands_of_failures_leave_room_for_the_other_kinds():
    cards = [_report.entry("failure", f"test {n}", "x" * 8000) for n in range(5000)]
    cards.append(_report.entry("note", "the note", "its text"))

    text = page.render(page.Run("many", ["failed"] * 5000, True, True), cards)

    assert len(text) < 3_500_000
    assert "<h1>5,000 tests failed</h1>" in text
    assert "<pre>its text</pre>" in text


@pytest.mark.parametrize(
    ("source", "verdict", "cause"),
    [
        ("def test_a(): pass", "Nothing failed", None),
        ("", "No tests ran", None),
        ("def test_a(): raise KeyboardInterrupt", "The run did not finish", None),
        ("import absent", "1 test failed", "ModuleNotFoundError: No module named 'absent'"),
        ("def test_a(absent): pass", "1 test failed", "At setup: fixture 'absent' not found"),
        (
            "import pytest\n@pytest.mark.ovos_gap('closed', when='pytest')\ndef test_a(): pass",
            "1 test failed",
            "closed",
        ),
        (
            "from pytest_thalovant._report import attach, entry\ndef test_a(request):\n"
            "    attach(request.node, entry('fault', 'it', cause='found'))\n    assert 0",
            "1 test failed",
            "found",
        ),
    ],
    ids=["passed", "empty", "interrupted", "collection", "setup", "closed gap", "fault"],
)
def test_the_headline_is_true_of_the_run(plain, source, verdict, cause):
    _, text = plain(source)

    assert f"<h1>{verdict}</h1>" in text
    causes = re.findall('class="cause">(.*?)<', text)
    assert [cause in one for one in causes] == ([True] if cause else [])


@pytest.mark.parametrize(
    ("path", "complaint"),
    [("test_plain.py", "ends in .html"), ("test_plain.py/r.html", "cannot write")],
)
def test_a_bad_path_is_refused_before_any_test(plain, pytester, path, complaint):
    source = "def test_a(): open('ran', 'w')"
    result, _ = plain(source, f"--ovos-report={path}")

    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert complaint in result.stderr.str()
    assert not (pytester.path / "ran").exists()
    assert (pytester.path / "test_plain.py").read_text() == source


def test_a_page_that_cannot_be_written_at_the_end_fails_the_run(plain):
    result, _ = plain("import os\ndef test_a(): os.makedirs('b.html')", "--ovos-report=b.html")

    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stdout.fnmatch_lines(["ERROR: --ovos-report: cannot write *b.html*", "*1 passed*"])
