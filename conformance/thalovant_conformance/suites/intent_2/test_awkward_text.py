"""Phrases, values and bytes that a careless reader or matcher would take for something else."""

import contextlib

import pytest

from thalovant_conformance.drivers.calls import call
from thalovant_conformance.suites.intent_2.test_repeated_loads import in_each_source
from thalovant_conformance.suites.intent_2.test_ways_in import keywords, offered

clause = pytest.mark.clause


@clause("INTENT-2/5/format-meaning-unchanged")
def test_phrase_is_removed_whole_though_its_words_are_phrases_too(library):
    resources = library.tree({"en-US/x.voc": "up\ngive up\nwell\nall is well now\nis"}).resources
    remove = offered(resources, "remove_voc")

    left = call(remove, "i give up and all is well now up here up", "x", "en-US")

    assert left.split() == ["i", "and", "here"]


@clause("INTENT-2/5/format-meaning-unchanged")
def test_accent_makes_another_word_where_folding_is_off(library):
    resources = library.tree({"pt-PT/x.voc": "avó\npais"}).resources
    match = offered(resources, "voc_match")
    said = ["avó", "pais", "avô", "avo", "país"]

    for exact in (False, True):
        options = {"exact": exact, "strip_diacritics": False}
        assert [s for s in said if call(match, s, "x", "pt-PT", **options)] == said[:2], exact


@clause("INTENT-2/5/format-meaning-unchanged")
def test_accent_makes_another_keyword_where_folding_is_off(library):
    rejects = offered(library.tools, "required_keywords_reject")
    said = ["liga à avó", "liga ao avô", "liga ao avo"]

    assert [s for s in said if call(rejects, s, ["avó"], strip_diacritics=False)] == said[1:]


@clause("INTENT-2/4.3/slot-free-roles-load-as-union")
def test_keyword_listing_invents_nothing_for_a_malformed_line(library):
    resources = library.tree({"en-US/x.voc": "red\nstill (open\n<nowhere>\nblue"}).resources
    listing = offered(resources, "vocabulary_keywords")

    def listed():
        # To refuse the file is as good.
        with contextlib.suppress(ValueError):
            return sorted(keywords(listing("en-US"))["x"])
        return "refused"

    assert call(listed) in ("refused", ["blue", "red"])


@clause("INTENT-2/3/reader-decodes-utf8")
def test_file_in_another_encoding_is_not_read_as_that_encoding(library):
    files = {"en-US/bad.voc": b"caf\xe9"}

    def load(resources, name):
        with contextlib.suppress(ValueError):
            return resources.load_vocabulary(name, "en-US")
        return "refused"

    for resources in in_each_source(library, files):
        assert call(load, resources, "bad") in ("refused", ["caf\ufffd"])


@clause("INTENT-2/5/prompt-decoded-as-utf8")
def test_prompt_in_another_encoding_is_not_read_as_that_encoding(library):
    def load(resources):
        with contextlib.suppress(ValueError):
            return resources.load_prompt("p", "en-US")
        return "refused"

    for resources in in_each_source(library, {"en-US/p.prompt": b"caf\xe9"}):
        assert call(load, resources) in ("refused", "caf\ufffd")


@clause("INTENT-2/4.4/double-brace-substitution")
def test_names_are_replaced_after_a_fence_whose_ends_are_unlike(library):
    fences = ["  ```\nx\n```", "```\nx\n  ```", "\t```py\nx\n```", "```\nx\n\t```", "````\n```` "]

    for before in (*fences, "\u00a0```", "\u3000```"):
        rendered = call(library.tools.render_prompt, before + "\n{{a}}", {"a": "b"})

        assert rendered == f"{before}\nb"


@clause("INTENT-2/4.4/double-brace-substitution")
def test_value_of_any_kind_replaces_its_name_once(library):
    values = {"a": "{{b}}", "b": 0, "c": "```\n", "d": r"\g<0>"}

    rendered = call(library.tools.render_prompt, "{{a}}{{b}}\n{{c}}{{d}}\n{{b}}", values)

    assert rendered == "{{b}}0\n```\n\\g<0>\n0"


@clause("INTENT-1/5.1/renderer-fills-from-caller")
def test_callers_value_is_spoken_as_given_whatever_it_resembles(library):
    phrase = "Say {a} and {b}"
    library.tree({"en-US/hi.dialog": phrase, "en-US/a.entity": "other", "en-US/v.voc": "on"})
    renderer = library.tools.DialogRenderer(library.resources, "hi", slots={"a": "earlier"})

    for value in ("0", "None", r"\1", "(x|y)", "[x]", "<v>", "ÁB"):
        values, expected = {"a": value, "b": "B"}, f"Say {value} and B"

        assert call(renderer.render, "en-US", values) == expected
        assert call(library.tools.render, [phrase], values) == expected
