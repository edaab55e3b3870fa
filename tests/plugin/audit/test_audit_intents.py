"""Keyword intents, untranslated intents, and what the audit says it left out."""

import json
import sys
from types import SimpleNamespace

import pytest

from pytest_thalovant._audit.stage import Stage

HOUSE = {
    "house/__init__.py": """
        from ovos_workshop.decorators import fallback_handler, intent_handler
        from ovos_workshop.intents import IntentBuilder
        from ovos_workshop.skills.fallback import FallbackSkill

        def never(name):
            def handler(self, message):
                raise AssertionError("the audit runs no handler")
            handler.__name__ = name
            return handler

        class Skill(FallbackSkill):
            hi = intent_handler("hi.intent")(
                intent_handler(IntentBuilder("Hi").require("hi"))(never("hi"))
            )
            bye = intent_handler("bye.intent")(never("bye"))
            lamp = intent_handler(IntentBuilder("Lamp").require("lamp"))(never("lamp"))
            go = intent_handler(IntentBuilder("Go").require("go").require("Place"))(never("go"))
            leave = intent_handler(IntentBuilder("Leave").require("leave"))(never("leave"))
            more = intent_handler(IntentBuilder("More").require("go").require("Lit"))(never("more"))
            fly = intent_handler(IntentBuilder("Fly").require("fly").require("To"))(never("fly"))
            hop = intent_handler(IntentBuilder("Hop").require("hop").require("To"))(never("hop"))
            last = fallback_handler(priority=95)(never("last"))

            def initialize(self):
                if self.lang == "en-US":
                    self.register_regex("into (?P<To>.+)")

            def can_answer(self, message):
                return False
    """,
    "house/locale/en-US/hi.intent": "good morning\n",
    "house/locale/en-US/hi.voc": "good morning\n",
    "house/locale/en-US/bye.intent": "see you later\n",
    "house/locale/en-US/leave.voc": "see you later\n",
    "house/locale/en-US/lamp.voc": "lamp\n",
    "house/locale/en-US/fly.voc": "take the airplane\n",
    "house/locale/en-US/hop.voc": "hop\n",
    "house/locale/en-US/go.voc": "travel\n",
    "house/locale/en-US/place.rx": "towards (?P<Place>.+)\n",
    "house/locale/de-DE/hi.intent": "guten morgen\n",
    "house/locale/de-DE/hi.voc": "hallo\n",
}
ENGINES = ("-o", "ovos_pipeline=padacioso adapt")


def test_keyword_intents_are_tried_and_untranslated_ones_count(checkout, audit):
    checkout("house", HOUSE)
    result = audit("--ovos-audit", *ENGINES)

    failed = {name: text for name, (outcome, text) in result.items.items() if outcome == "failure"}
    assert list(failed) == ["en-US-keyword_intents"]
    assert "'see you later' missed Leave: house.test:bye took it" in failed["en-US-keyword_intents"]
    result.stdout.fnmatch_lines(["*missed Go: *misnames the groups*", "*missed Hop: *adapt-low*"])
    assert result.items["de-DE-bye-translated"][0] == "xfail"
    result.stdout.fnmatch_lines(
        [
            "Not translated:",
            "  de-DE: Fly, Go, Hop, Lamp, Leave, More, bye",
            "Not tried:",
            "  More needs the context Lit (1)",
            "  the fallback has no sentences (2)",
            "de-DE: 1/2 (50%) template lines, 1/7 (14.2%) keyword intents; 7 not translated",
            "en-US: 2/2 (100%) template lines, 3/6 (50%) keyword intents",
            "*thalovant-skillkit check*",
        ]
    )


def test_a_promised_language_fails_until_its_misses_are_recorded(checkout, audit, pytester):
    checkout("house", {**HOUSE, "house/locale/supported.json": '{"locales": ["de-de"]}'})
    german = ("--ovos-lang=de", *ENGINES)
    gone = {"file": "house/__init__.py", "lang": "de-DE", "intent": "Gone", "text": "keywords"}
    known = pytester.path / "ovos-known-misses.json"
    known.write_text(json.dumps({"version": 1, "misses": [gone]}))

    items = audit("--ovos-audit", *german).items
    assert items["de-DE-bye-translated"][0] == "failure"
    assert "no words for lamp, though supported.json lists it" in items["de-DE-keyword_intents"][1]
    assert "'Gone: keywords'" in items["de-DE-keyword_intents"][1]

    audit("--ovos-record-misses", *german)
    recorded = [miss["intent"] for miss in json.loads(known.read_text())["misses"]]
    assert recorded == ["Fly", "Go", "Hop", "Lamp", "Leave", "More", "bye"]
    assert audit("--ovos-audit", *german).ret == 0


@pytest.mark.parametrize("stripped", [False, True])
def test_a_padatious_that_strips_a_last_brace_is_recognised(monkeypatch, stripped):
    import ovos_padatious.opm

    if stripped:  # As its release 1.4.3 does.
        old = SimpleNamespace(normalize_utterances=lambda lines, lang: [lines[0].rstrip("}")])
        monkeypatch.setitem(sys.modules, ovos_padatious.opm.__name__, old)
    stage = SimpleNamespace(lang="en-US", _stages="ovos-padatious-pipeline-plugin-high")
    assert Stage.breaks_last_slots.func(stage) is stripped
