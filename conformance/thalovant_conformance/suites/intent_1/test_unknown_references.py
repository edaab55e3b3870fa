"""A reference that names no vocabulary, among others that do."""

import contextlib

import pytest

from thalovant_conformance.drivers.calls import call
from thalovant_conformance.suites.intent_1.test_library_helpers import helper

clause = pytest.mark.clause


@clause("INTENT-1/3.7/reference-expands-as-choice")
def test_inlining_refuses_or_keeps_the_choices_around_an_unknown_reference(library):
    inline = helper(library, "inline_keywords")
    vocabularies = {"v": ["a", "b"], "w": ["c", "<unknown> d"]}

    def ends(template):
        """The first and last words. Whether the reference is refused has a clause of its own."""
        with contextlib.suppress(ValueError):
            samples = library.expand(inline(template, vocabularies))
            return sorted(f"{sample.split()[0]} {sample.split()[-1]}" for sample in samples)
        return "refused"

    assert call(ends, "<v> on <v>") == ["a a", "a b", "b a", "b b"]
    assert call(ends, "<v> <unknown> on <v>") in ("refused", ["a a", "a b", "b a", "b b"])
    assert call(ends, "<v> on <w>") in ("refused", ["a c", "a d", "b c", "b d"])


@clause("INTENT-2/5/empty-file-malformed")
def test_reference_to_an_empty_vocabulary_is_refused(library):
    def samples(vocabulary):
        library.tree({"en-US/x.intent": "go <v> on", "en-US/v.voc": vocabulary})
        with contextlib.suppress(ValueError):
            return library.load("x.intent")
        return "refused"

    assert call(samples, "far") == ["go far on"]
    assert call(samples, "# nothing\n") == "refused"
