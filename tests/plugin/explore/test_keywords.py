import random
import re

import pytest

from pytest_thalovant._project.keywords import example_of, keyword_intents
from pytest_thalovant.rig import Frame, Record

PATTERNS = [
    r"\b(at|in|for) (?P<Place>.*)",
    r".*?(?:set|make) it (?P<Level>\d{1,3})( percent)?$",
    r"(?i)^call\s+(?P<Who>[a-z ]+?)(\s+on (?P<Phone>mobile|landline))?$",
    r"(?P<From>\w+) to (?P<To>[^,]+)",
    r"code (?P<Code>[A-C]+-\d+)",
]


@pytest.mark.parametrize("pattern", PATTERNS)
def test_an_example_matches_its_pattern(pattern):
    for seed in range(20):
        sentence = example_of(pattern, random.Random(seed)).sentence
        assert any(re.search(pattern, sentence, re.IGNORECASE).groupdict().values())


@pytest.mark.parametrize("pattern", ["(?P<Open>", r"(?P<Never>a)(?!)"])
def test_a_pattern_that_cannot_match_has_no_example(pattern):
    assert example_of(pattern, random.Random(0)) is None


def test_an_intent_is_said_with_its_languages_words():
    def word(name, value, lang="en-US"):
        return "register_vocab", {"entity_type": f"a_b{name}", "entity_value": value, "lang": lang}

    intent = {
        "name": "a.b:rain",
        "requires": [["a_brain"] * 2, ["a_bAsked"] * 2],
        "at_least_one": [["a_bnow", "a_bnever"]],
        "optional": [["a_bPlace"] * 2],
    }
    sent = [
        word("rain", "rain"),
        word("rain", "regen", "de-DE"),
        word("now", "today"),
        ("register_vocab", {"regex": "in (?P<a_ba_bPlace>.*)", "lang": "en-US"}),
        ("register_intent", intent),
    ]
    records = [Record(Frame(topic, data, {}), False, 0) for topic, data in sent]
    rain = keyword_intents(records, "en-US")["a.b", "rain"]
    assert [one.sentence for one in rain.wordings(2)] == ["rain today", "rain today in zorblat"]
    assert not rain.misnamed  # The group is optional.
    assert rain.unsayable == ["Asked"]
