import copy
import gc
import os
import random
import weakref
from pathlib import Path

import ovos_spec_tools
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from thalovant_skillkit import SkillResources
from thalovant_skillkit._runtime import groups, languages
from thalovant_skillkit.assets import bundled_files


@pytest.fixture
def resources(tmp_path):
    def build(files, **options):
        for name, content in files.items():
            path = tmp_path / "locale" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return SkillResources(tmp_path / "locale", **options)

    return build


@pytest.mark.parametrize(
    ("folders", "lang", "candidates"),
    [
        ("en-US fr-BE fr-CA fr-FR fr", "fr-CA", "fr-CA fr fr-FR fr-BE en-US"),
        ("en-AU en-US", "en-GB", "en-US en-AU"),
        ("en-US pt-BR pt-PT", "pt", "pt-PT pt-BR en-US"),
        ("en-US es-ES es-MX", "es-CL", "es-ES es-MX en-US"),
        ("en-US zh zh-CN", "zh-TW", "en-US"),
        ("en-US zh-CN zh-TW", "zh-Hant-HK", "zh-TW en-US"),
        ("en-US sr-Cyrl", "sr-Latn", "en-US"),
        ("en-US nb-NO", "no", "nb-NO en-US"),
        ("da-DK en-US nb-NO", "da", "da-DK en-US"),
        ("en-us fr_FR", "fr-FR", "fr_FR en-us"),
        ("en de-DE", "ja-JP", "en"),
        ("de-DE shared", "???", "en-US"),
        ("de-DE en-US", None, "en-US"),
    ],
)
def test_language_selection(resources, folders, lang, candidates):
    found = resources({f"{folder}/a.voc": "a" for folder in folders.split()})
    assert found.candidate_langs(lang) == tuple(candidates.split())
    assert found.lang(lang) == candidates.split()[0]


def test_a_compatible_default_comes_before_the_reference_region(resources):
    found = resources({"fr-FR/a": "", "fr-CA/a": "", "de-DE/a": ""}, default_lang="fr-CA")
    assert found.matching_langs("fr-CH") == ("fr-CA", "fr-FR")
    assert found.matching_langs("it-IT") == ()


def test_a_partial_region_inherits_from_its_language_first(resources):
    found = resources(
        {
            "fr-CA/dialog/hi.dialog": "# to do\n\n",
            "fr-FR/dialog/hi.dialog": "Salut {name}\nBonjour {name}",
            "en-US/dialog/hi.dialog": "Hi {name}",
            "en-US/dialog/bye.dialog": "Bye\\n{oops",
            "en-US/vocab/yes.voc": "yes",
        }
    )
    assert found.lines("fr-CA", "dialog", "hi.dialog") == ()
    assert found.dialog("hi", "fr-CA", {"name": "Zoé"}) == "Salut Zoé"
    assert found.dialog("hi", "fr-CA") == "Salut {name}"
    assert found.dialog_lines("bye", "fr-CA") == ("Bye\\n{oops",)
    assert found.dialog("no.such", "fr-CA") == "no.such"
    assert found.vocab("yes", "fr-CA") == ()
    with pytest.raises(ValueError):
        found.dialog("bye", "en-US")


def test_combined_tables(resources):
    tables = {"fr-CA": "char|Auto", "fr-FR": "char|auto\nvélo", "en-US": "car"}
    found = resources({f"{lang}/tables/t.table": text for lang, text in tables.items()})
    table = ("fr-CA", "tables", "t.table")
    assert found.combined_lines(*table) == ("char|Auto", "char|auto", "vélo", "car")
    assert found.combined_lines(*table, unique=True) == ("char|Auto", "vélo", "car")
    assert found.combined_lines(*table, include_regions=False) == ("char|Auto", "car")


@pytest.mark.parametrize(
    "folder", ["en-US", "en-US/vocab", "en_US/dialogs", "en/a/b/c", "../vocab/en-us"]
)
def test_files_are_found_where_ovos_finds_them(resources, tmp_path, folder):
    (tmp_path / "locale").mkdir()
    found = resources({f"{folder}/x.voc": "garden", f"{folder}/x.dialog": "Hi"})
    assert found.voc_match("x", "my garden")
    assert found.dialog("x", "en-US") == "Hi"


def test_a_folder_of_the_skills_own_is_not_swapped_for_another(resources):
    found = resources({"en-US/adults/jokes.list": "rude"})
    assert found.lines("en-US", "kids", "jokes.list") == ()
    assert found.lines("en-US", "adults", "jokes.list") == ("rude",)


def test_a_byte_order_mark_crlf_and_litter_change_nothing(resources):
    found = resources(
        {
            "en-US/x.voc": "\ufeffgarden\r\nyard\r\n",
            "en-US/x.dialog": "\ufeff# greeting\r\nHi\r\n",
            "en-US/x.ssml": "\ufeff<s>Hi</s>\r\n",
            "en-US/._x.dialog": b"\x00\xff",
            "en-US/.old/y.dialog": "stale",
            "__pycache__/x.pyc": b"\xff",
            ".DS_Store": b"\xff",
        }
    )
    assert found.available_langs() == ("en-US",)
    assert found.vocab("x", None) == ("garden", "yard")
    assert found.dialog_twins("x", None) == (("Hi",), ("<s>Hi</s>",))
    assert found.dialog_lines("y", None) == ()


@pytest.mark.parametrize(
    "content", ["été".encode("latin-1"), "hi".encode("utf-16"), "hi".encode("utf-16-le")]
)
def test_another_encoding_is_an_error_that_names_the_file(resources, content):
    with pytest.raises(ValueError, match=r"x\.voc.*save it as UTF-8"):
        resources({"en-US/x.voc": content}).voc_match("x", "hi")


def test_matching_folds_and_prefers_the_nearest_locale_then_the_longest_term(resources):
    found = resources({"fr-FR/x.voc": "Thé\nthé vert", "en-US/x.voc": "a green teapot"})
    assert found.voc_term("x", "a green teapot, du THE  VERT", "fr-CA") == "the vert"
    assert found.voc_match_lang("x", "a green teapot", "fr-CA") == "en-US"
    assert (found.voc_term("x", "café", "fr-CA"), found.voc_match_lang("x", None)) == ("", "")


def test_each_candidate_locale_brings_its_own_rule(resources):
    found = resources({"zh-CN/x.voc": "日志", "en-US/x.voc": "log"})
    assert not found.voc_match("x", "technology", "zh-CN")
    assert found.voc_match("x", "the logs", "zh-CN")
    assert found.voc_match("x", "显示日志吧", "zh-CN")


def test_groups_and_references_are_expanded(resources):
    found = resources(
        {
            "en-US/x.voc": "[back] (garden|yard)\n<colour> shed",
            "en-US/colour.voc": "(red|blue)",
            "en-US/x.dialog": "(Hi|Hello) [there] {{name}}, {price:.2f}",
        }
    )
    assert found.voc_term("x", "in the back yard") == "back yard"
    assert found.voc_term("x", "a blue shed") == "blue shed"
    assert found.dialog("x", None, {"name": "(a|b)", "price": 2}) == "Hi there (a|b), 2.00"


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("(yard", "add the )"),
        ("yard|lawn", "outside any group"),
        ("yard <missing>", "<missing> is missing"),
        ("yard " + " ".join(f"[w{n}]" for n in range(25)), "more than 20,000"),
        ("yard" + " [very]" * 25, "more than 20,000"),
    ],
)
def test_a_line_that_cannot_be_expanded_is_skipped_with_the_reason(resources, caplog, line, reason):
    found = resources({"en-US/x.voc": f"{line}\ngarden"})
    assert not found.voc_match("x", "yard")
    assert found.voc_match("x", "garden")
    assert reason in caplog.text
    assert "x.voc" in caplog.text


def test_deep_huge_and_circular_lines_end(resources):
    found = resources(
        {
            "en-US/deep.voc": "(" * 1500 + "yard" + ")" * 1500,
            "en-US/loop.voc": "<loop> <loop>\nyard",
            "en-US/x.dialog": "go" + " [on]" * 25,
        }
    )
    assert found.voc_match("deep", "yard")
    assert found.voc_match("loop", "yard")
    assert found.dialog("x", None) == "go" + " on" * 25


templates = st.recursive(
    st.sampled_from(["a", "b ", " c"]),
    lambda part: st.builds(
        str.format, st.sampled_from(["({}|{})", "[{}] {}", "[{}|{}]"]), part, part
    ),
    max_leaves=6,
)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(templates)
def test_expansion_agrees_with_ovos(template):
    expected = set(ovos_spec_tools.expand(f"go {template}"))
    assert set(groups.all_sentences(f"go {template}", None)) == expected
    assert " ".join(groups.one_sentence(f"go {template}", random.choice).split()) in expected


def test_a_dialog_line_always_says_something_and_keeps_stray_brackets():
    assert groups.one_sentence("[well]", lambda options: options[-1]) == "well"
    assert groups.one_sentence("Sorry :(", random.choice) == "Sorry :("


def test_literal_intents(resources):
    found = resources(
        {
            "fr-FR/intents/go.intent": "Démarre la fête !\nmets {x}\nset <level> now\n(a|b)",
            "fr-CA/go.intent": "pars le party",
            "en-US/go.intent": "start",
        }
    )
    heard = ["demarre la  FETE", "pars le party", "pars le party demain", "start", "set level now"]
    heard += ["mets x", "a b", ""]
    assert [text for text in heard if found.matches_literal_intent(text, "go", "fr-CA")] == heard[
        :2
    ]
    assert found.matches_literal_intent("start", "go", "ja-JP")


def test_a_twin_is_never_borrowed_or_mismatched(resources, caplog):
    files = {f"{lang}/dialog/x.dialog": "Hi" for lang in ("en-US", "en-GB", "de-DE")}
    files |= {"en-US/dialog/x.ssml": "<s>Hi</s>", "de-DE/dialog/x.ssml": "a\nb"}
    found = resources(files)
    assert (found.has_ssml("x"), found.has_ssml("y")) == (True, False)
    twins = [found.dialog_twins("x", lang)[1] for lang in ("en-IE", "en-GB", "de-DE", "de-DE")]
    assert twins == [("<s>Hi</s>",), None, None, None]
    assert caplog.text.count("2 lines for a dialog of 1") == 1


def test_a_warm_lookup_touches_no_disk_until_the_cache_is_cleared(resources, monkeypatch):
    found = resources({"en-US/x.voc": "a", "en-US/x.dialog": "Hi", "en-US/x.ssml": "<s>Hi</s>"})

    def look():
        return (
            found.available_langs(),
            found.voc_match("x", "b", "fr"),
            found.dialog("x", "en-GB"),
            found.has_ssml("y"),
            found.combined_lines("fr", "tables", "missing.table"),
            found.matches_literal_intent("a", "x"),
        )

    cold = look()
    resources({"en-US/x.voc": "b", "fr-FR/y.ssml": "c"})
    with monkeypatch.context() as patch:
        for owner, name in ((os, "stat"), (os, "scandir"), (Path, "open"), (Path, "is_file")):
            patch.setattr(owner, name, None)
        warm = look()
    assert warm == cold
    found.clear_cache()
    assert look()[:4] == (("en-US", "fr-FR"), True, "Hi", True)


def test_thousands_of_tags_leave_the_caches_bounded(resources):
    found = resources({"en-US/x.voc": "a"})
    for number in range(3000):
        assert found.voc_match("x", "a", f"en-x-{number}")
    assert max(cache.cache_info().currsize for cache in found._caches) == 512


def test_bundled_files(tmp_path):
    for name in ("b.ogg", "a.ogg", "._a.ogg", "c.txt"):
        (tmp_path / name).touch()
    (tmp_path / "folder.ogg").mkdir()
    assert bundled_files(tmp_path, "*.ogg") == (tmp_path / "a.ogg", tmp_path / "b.ogg")
    (tmp_path / "a.ogg").unlink()
    assert len(bundled_files(tmp_path, "*.ogg")) == 2
    bundled_files.cache_clear()
    assert bundled_files(tmp_path, "*.ogg") == (tmp_path / "b.ogg",)


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("fr-CA", "fr-FR", True),
        ("en_us", "en", True),
        ("no", "nb-NO", True),
        ("zh-TW", "zh-CN", False),
        ("de-DE", "en-US", False),
        ("en-!!", "en-US", False),
    ],
)
def test_same_language(one, other, same):
    assert languages.same_language(one, other) is same


def test_resources_are_freed_at_once_and_a_copy_outlives_them(resources):
    found = resources({"en-US/a.voc": "(tea|<b>)", "en-US/b.voc": "chai"})
    assert found.voc_match("a", "chai")
    twin, alive = copy.deepcopy(found), weakref.ref(found)
    gc.disable()
    try:
        del found
        assert alive() is None
    finally:
        gc.enable()
    assert twin.voc_match("b", "chai")
