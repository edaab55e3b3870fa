"""Each kind of fault and note is found in a broken skill and not in its mended twin."""

import pytest

pytestmark = pytest.mark.ovos_requires("ovos-core>=3")

HEAD = """
import json, os, subprocess, sys, threading, time
from datetime import datetime
from urllib.request import urlopen
from ovos_bus_client.message import Message
from ovos_bus_client.session import SessionManager
from ovos_utils.time import now_local
from ovos_workshop.decorators import intent_handler
from ovos_workshop.intents import IntentBuilder
from ovos_workshop.skills import OVOSSkill
from ovos_workshop.skills.converse import ConversationalSkill
"""

FAULTS = """
class Shed(OVOSSkill):
    reading = False

    def initialize(self):
        self.register_regex("(my|the) (?P<Tool>.+)")

    @intent_handler("share.intent")
    def share(self, message):
        people = message.data["number"]
        if people.isdigit() and (BROKEN or int(people)):
            self.speak(f"{12 // int(people)} each")
        else:
            self.speak("no")

    @intent_handler(IntentBuilder("find").require("find").require("Tool"))
    def find(self, message):
        self.speak_dialog("shelf" if not BROKEN else "shelves", {"tool": message.data["Tool"]})

    @intent_handler("door.intent")
    def door(self, message):
        self.speak_dialog("door", {"door": "A", "state": None if BROKEN else "shut"})

    @intent_handler("frost.intent")
    def frost(self, message):
        try:
            body = urlopen("http://127.0.0.1:" + PORT).read()
        except OSError:
            return self.speak("no forecast")
        self.speak(json.loads(body)["frost"] if BROKEN else "perhaps")

    @intent_handler("paint.intent")
    def paint(self, message):
        colour = self.get_response("which colour?", num_retries=0)
        self.speak(colour.upper() if BROKEN or colour else "never mind")

    @intent_handler("nag.intent")
    def nag(self, message):
        while self.get_response("nag", num_retries=0) != "please" and BROKEN:
            pass

    @intent_handler("water.intent")
    def water(self, message):
        self.schedule_event(self.watered, 600)
        self.speak("later")

    def watered(self, message):
        self.log.info({}["plants"] if BROKEN else "done")

    @intent_handler("mow.intent")
    def mow(self, message):
        threading.Timer(900, lambda: [][0] if BROKEN else None).start()
        self.speak("mowing")

    @intent_handler("rake.intent")
    def rake(self, message):
        answer = Message("speak") if BROKEN else message
        self.bus.emit(answer.forward("speak", {"utterance": "raked"}))

    @intent_handler("read.intent")
    def read(self, message):
        self.reading = True
        for page in range(9):
            if self.reading:
                self.speak(f"page {page}", wait=True)
        self.reading = False

    def can_stop(self, message):
        return self.reading

    def stop(self):
        was, self.reading = self.reading, self.reading and BROKEN
        return was

    @intent_handler("quit.intent")
    def quit(self, message):
        os._exit(1) if BROKEN else self.speak("bye")

    @intent_handler("lock.intent")
    def lock(self, message):
        self.set_context("Locked", "yes")
        self.speak("None of them is open")

    @intent_handler(IntentBuilder("unlock").require("unlock").require("Locked"))
    def unlock(self, message):
        self.speak(self.key if BROKEN else "open")

    @intent_handler("mark.intent")
    def mark(self, message):
        self.speak_dialog(message.data["utterance"].split()[1])
        self.speak_dialog(str(6 * 7))
        subprocess.run(["touch", os.path.join(self.root_dir, "marked")])
"""
FAULTS_FILES = {
    "en-US/share.intent": "share among {number}",
    "en-US/find.voc": "tell me the whereabouts of",
    "en-US/shelf.dialog": "The {tool} is on the shelf.",
    "en-US/door.dialog": "Door {door} is {state}.\nDoor {door}.",
    "en-US/nag.dialog": "Say please.",
    "en-US/unlock.voc": "unbolt",
    **{
        f"en-US/{name}.intent": f"do the {name}"
        for name in (
            "door",
            "frost",
            "paint",
            "nag",
            "water",
            "mow",
            "rake",
            "read",
            "quit",
            "lock",
            "mark",
        )
    },
    "de-DE/share.intent": "teile durch {number}",
    "de-DE/door.intent": "wie ist das tor",
    "de-DE/door.dialog": "Tor {door}.",
}


def test_faults_are_found_and_their_tests_fail_until_mended(
    project, explore, paste, pytester, httpserver
):
    source = f"{HEAD}PORT = '{httpserver.port}'\n{FAULTS}"
    bad_line = {"de-DE/door.dialog": "Tor {door}.\nTor {tor}.\nDas Tor."}
    project(f"BROKEN = True{source}", FAULTS_FILES | bad_line)
    result = explore("--ovos-report=page.html", "--ovos-cov")

    found = {one["kind"]: one for one in result.faults if "key" not in one["title"]}
    assert sorted(one["kind"] for one in result.faults) == [
        "AttributeError",
        "AttributeError",
        "BrokenDialog",
        "IndexError",
        "JSONDecodeError",
        "KeyError",
        "MissingDialog",
        "SpokenPlaceholder",
        "SystemExit",
        "WrongRoom",
        "ZeroDivisionError",
        "question never ends",
        "talks on",
    ]
    assert found["ZeroDivisionError"]["languages"] == ["de-DE", "en-US"]
    assert found["BrokenDialog"]["cause"].endswith("shed/locale/de-DE/door.dialog:2")
    assert found["JSONDecodeError"]["world"] == "empty"
    assert found["ZeroDivisionError"]["test"].count(".say(") == 1
    assert found["ZeroDivisionError"]["test"] in result.stdout.str()
    assert "the intent nag has no sentences" in [one["title"] for one in result.notes]
    assert any(line.startswith("command: touch") for line in result.data["refused"])
    assert "the rest of mark: the guard refused its command" in result.data["not_tried"]
    assert not (pytester.path / "shed/marked").exists()
    assert not httpserver.log
    assert "ZeroDivisionError" in (pytester.path / "page.html").read_text(encoding="utf-8")
    result.stdout.fnmatch_lines(["*shed.test*en-US*14/14*"])
    result.assert_outcomes(failed=2)
    paste(result.faults).assert_outcomes(failed=len(result.faults))

    project(f"BROKEN = False{source}", FAULTS_FILES)
    assert explore().faults == []
    paste(result.faults).assert_outcomes(passed=len(result.faults))


NOTES = """
class Shed(ConversationalSkill):
    def initialize(self):
        self.lists = set()
        self.connect()
        self.settings_change_callback = None if BROKEN else self.connect
        if due := self.settings.get("due"):
            self.schedule_event(self.ring, max(due - time.time(), 1), name="kiln")

    def connect(self):
        self.bed = self.settings.get("bed", "north")

    @intent_handler("bed.intent")
    def tell(self, message):
        self.speak(f"the {self.bed} bed")

    @intent_handler("kiln.intent")
    def kiln(self, message):
        self.schedule_event(self.ring, 900, name="kiln")
        if not BROKEN:
            self.settings["due"] = time.time() + 900
        self.speak("soon")

    def ring(self, message):
        self.settings["due"] = None
        self.speak("ring")

    @intent_handler("day.intent")
    def day(self, message):
        self.speak((datetime.now() if BROKEN else now_local()).strftime("%A"))

    @intent_handler("seeds.intent")
    def seeds(self, message):
        self.lists.add(self.owner(message))
        BROKEN or self.speak("go on")

    def owner(self, message):
        return BROKEN or SessionManager.get(message).session_id

    def can_converse(self, message):
        return self.owner(message) in self.lists

    def converse(self, message):
        if self.voc_match(message.data["utterances"][0], "done"):
            self.lists.discard(self.owner(message))
        self.speak("noted")
        return True
"""
NOTES_FILES = {f"en-US/{name}.intent": f"do the {name}" for name in ("bed", "kiln", "day", "seeds")}
NOTES_FILES["en-US/done.voc"] = "finished"


def test_notes_fail_nothing_and_the_mended_skill_has_none(project, explore, paste):
    project(f"BROKEN = True{HEAD}{NOTES}", NOTES_FILES)
    result = explore()
    assert sorted(one["kind"] for one in result.notes) == [
        "host's zone",
        "lost at restart",
        "no response",
        "rooms share state",
        "stale setting",
    ]
    result.assert_outcomes(passed=1)
    paste(result.notes).assert_outcomes(failed=5)

    project(f"BROKEN = False{HEAD}{NOTES}", NOTES_FILES)
    assert explore().data["findings"] == []
