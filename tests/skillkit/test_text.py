import subprocess
import sys
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import thalovant_skillkit as kit

quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)
FOLDS = (kit.fold, kit.fold_spaces, kit.fold_words, kit.fold_tight)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Donne-moi  l’Été!",
            ("donne-moi  l’ete!", "donne moi l'ete!", "donne moi l ete", "donnemoilete"),
        ),
        ("Test-Value_2", ("test-value_2", "test value_2", "test value_2", "testvalue2")),
        ("Straße", ("strasse",) * 4),
        ("Ørsted œuf", ("ørsted œuf",) * 3 + ("rsteduf",)),
        ("Привет, мой", ("привет, мои", "привет, мои", "привет мои", "")),
        ("क्रिकेट ज़", ("क्रिकेट ज",) * 3 + ("",)),
        ("ไม่ใช่", ("ไม่ใช่",) * 3 + ("",)),
        ("5℃−x", ("5°c−x", "5°c x", "5 c x", "5cx")),
        (None, ("",) * 4),
    ],
)
def test_folds(text, expected):
    assert tuple(fold(text) for fold in FOLDS) == expected


def test_kana_voicing_is_spelling_not_accent():
    assert kit.fold("がき") != kit.fold("かき")


@quick
@given(st.text())
def test_folding_twice_changes_nothing_and_composition_does_not_matter(text):
    for fold in FOLDS:
        assert fold(fold(text)) == fold(text)
        assert fold(unicodedata.normalize("NFD", text)) == fold(text)


@pytest.mark.parametrize(
    ("text", "term", "lang", "found"),
    [
        ("show the logs", "log", "en-US", True),
        ("login", "log", "en-US", True),
        ("logical", "log", "en-US", False),
        ("technology", "log", "en-US", False),
        ("technology", "log", "zh-TW", True),
        ("technology", "log", "yue", False),
        ("Log", "log", "en-US", False),
        ("今天天气好", "天气", "zh", True),
        ("किताब", "ताब", "hi-IN", False),
        ("use c++ now", "c++", None, True),
        ("anything", "", "zh", False),
        ("", "log", "en-US", False),
    ],
)
def test_contains_term(text, term, lang, found):
    assert kit.contains_term(text, term, lang) is found
    assert kit.matches_any(text, ["zzz", term], lang) is found


def test_rules():
    assert kit.matching_rules("tr-TR") == (True, 3)
    assert [lang[:2] for lang in kit.available_langs() if kit.is_wordless(lang)] == [
        "ja",
        "ko",
        "th",
        "zh",
    ]


@quick
@given(st.text("ab -ि", max_size=14), st.lists(st.text("ab -ि", min_size=1, max_size=3)))
def test_first_match_agrees_with_a_pattern_for_each_term(text, terms):
    longest_first = sorted(terms, key=len, reverse=True)
    by_pattern = next((term for term in longest_first if kit.term_pattern(term).search(text)), "")
    assert kit.first_match(text, terms) == by_pattern
    assert kit.first_match(text, terms, "ja") == next((t for t in longest_first if t in text), "")


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, thalovant_skillkit; print(*{name.split('.')[0] for name in sys.modules})"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "thalovant_skillkit" in loaded
    heavy = ("ovos", "requests", "model2vec", "numpy", "langcodes", "redis", "psycopg", "babel")
    assert [name for name in loaded if name.startswith(heavy)] == []


def test_intents_exports_the_error_of_ovos():
    from ovos_spec_tools import MalformedTemplate

    from thalovant_skillkit import intents

    assert intents.MalformedTemplate is MalformedTemplate


def test_every_export_resolves():
    assert all(hasattr(kit, name) for name in kit.__all__)
    assert not hasattr(kit, "no_such_name")
