import contextlib

import pytest

from thalovant_conformance.drivers.calls import call, refused


def judge(loader, *, good, bad, **vocabularies):
    """The good templates are the control: a loader that refuses everything does not pass."""
    for template in good:
        assert call(loader.expand, template, **vocabularies), f"{template!r} gave no sample"
    for template in bad:
        error = refused(loader.expand, template, **vocabularies)
        assert isinstance(error, ValueError), f"{template!r} caused a crash: {error!r}"


@pytest.mark.clause("INTENT-1/2/no-escape-mechanism")
def test_backslash_escapes_nothing(loader):
    found = []
    for template in (r"say \(a|b\)", r"say \[a\]", r"say (a\|b)", r"say \<v>"):
        # To refuse the template is as good.
        with contextlib.suppress(ValueError):
            found += loader.expand(template, v=["a", "b"])

    assert [sample for sample in found if set(sample) & set("()[]|<>")] == []
    assert call(loader.expand, "say {{x}}") == ["say {x}"]


@pytest.mark.clause("INTENT-1/3.4/slot-name-charset")
def test_slot_name_has_no_other_characters(loader):
    judge(loader, good=["find {my_thing2}"], bad=["find {my-thing}", "find {{café}}", "find {Big}"])


@pytest.mark.clause("INTENT-1/3.4/slot-name-charset")
def test_slot_name_may_start_with_an_underscore(loader):
    assert call(loader.expand, "find {_thing}") == ["find {_thing}"]


@pytest.mark.clause("INTENT-1/3.4/slot-name-no-leading-digit")
def test_slot_name_does_not_start_with_a_digit(loader):
    judge(loader, good=["find {n2}"], bad=["find {2nd}", "find {{2nd}}", "wake {date:2day}"])


@pytest.mark.clause("INTENT-1/3.4/slot-no-whitespace")
def test_slot_holds_no_whitespace(loader):
    bad = ["find { it }", "find {my thing}", "find {{ it }}", "find {number: n}", "find {it\t}"]
    judge(loader, good=["find {it}"], bad=bad)


@pytest.mark.clause("INTENT-1/3.6/reject-unbalanced")
def test_unpaired_brackets(loader):
    bad = [*(f"a {opener}b" for opener in "([{<"), *(f"a b{closer}" for closer in ")]}>")]
    judge(loader, good=["a (b|c) [d] {e}"], bad=bad)


@pytest.mark.clause("INTENT-1/3.6/reject-unbalanced")
def test_brackets_that_are_equal_in_number_yet_unpaired(loader):
    bad = ["a )b( c", "a ]b[ c", "a }b{ c", "a >b< c", "a (b] c", "a [b) c", "a {{b} c"]
    judge(loader, good=["a ([b]|c) d"], bad=bad)


@pytest.mark.clause("INTENT-1/3.6/reject-empty-group")
def test_empty_group(loader):
    judge(
        loader,
        good=["open (my|) door"],
        bad=["open () door", "open (my|()) door", "open [()] door"],
    )


@pytest.mark.clause("INTENT-1/3.6/reject-empty-group")
def test_empty_group_in_a_dialog(loader):
    assert call(loader.renderings, "Open (my|) door")

    assert isinstance(refused(loader.renderings, "Open () door"), ValueError)


@pytest.mark.clause("INTENT-1/3.6/reject-bare-pipe")
def test_pipe_outside_a_group(loader):
    judge(loader, good=["(open|shut) it", "open [my|the] door"], bad=["open|shut it"])


@pytest.mark.clause("INTENT-1/3.6/reject-empty-sample")
def test_template_that_can_come_to_nothing(loader):
    judge(loader, good=["[oh] hi"], bad=["[hi]", "(|)", "(hi|)", "[a] [b]"])


@pytest.mark.clause("INTENT-1/3.6/reject-empty-sample")
def test_template_that_can_come_to_nothing_after_a_byte_order_mark(loader):
    assert call(loader.read, "x.voc", "\ufeff[oh] hi")

    refused(loader.read, "x.voc", "\ufeff[hi]")


@pytest.mark.clause("INTENT-1/3.6/reject-slot-only")
def test_lone_slot(loader):
    judge(loader, good=["find {thing}"], bad=["{thing}", "{{thing}}", "{number:n}"])


@pytest.mark.clause("INTENT-1/3.6/reject-slot-only")
def test_slots_in_a_group_with_no_word(loader):
    judge(loader, good=["find ({it}|{them})"], bad=["({thing})", "({it}|{them})"])


@pytest.mark.clause("INTENT-1/3.6/reject-adjacent-slots")
def test_adjacent_slots(loader):
    judge(loader, good=["go {a} to {b}"], bad=["go {a}{b}", "go {a} {b}", "go {{a}}  {number:b}"])


@pytest.mark.clause("INTENT-1/3.6/reject-adjacent-slots")
def test_adjacent_slots_in_a_file_of_any_role(loader):
    for role in loader.expanded_roles:
        assert call(loader.read, f"x.{role}", "go home") == ["go home"]
        refused(loader.read, f"x.{role}", "go {a} {b}")


@pytest.mark.clause("INTENT-1/3.6/adjacency-judged-per-sample")
def test_separator_that_can_vanish(loader):
    good = ["go {a} (to|via) {b}", "go ({a}|{b})", "go ({a} to|home) {b}"]
    judge(loader, good=good, bad=["go {a} [to] {b}", "go {a} (to|) {b}", "go (x|{a}) (y|{b})"])


@pytest.mark.clause("INTENT-1/3.6/reject-repeated-slot-name")
def test_repeated_slot_name(loader):
    bad = ["{n} plus {n}", "{n} plus {{n}}", "{n} plus {number:n}"]
    judge(loader, good=["{n} plus {m}"], bad=bad)


@pytest.mark.clause("INTENT-1/3.6/reject-repeated-slot-name")
def test_slot_name_repeated_in_another_branch(loader):
    judge(loader, good=["(add {n}|take {m} away)"], bad=["(add {n}|take {n} away)"])


@pytest.mark.clause("INTENT-1/3.6/reject-undefined-vocabulary")
def test_reference_to_no_vocabulary(loader):
    judge(loader, good=["hey friend"], bad=["<salute> friend"], other=["hey"])


@pytest.mark.clause("INTENT-1/3.6/reject-cyclic-vocabulary")
def test_references_in_a_cycle(loader):
    judge(loader, good=["say <a>", "<a> and <a>"], bad=[], a=["x", "y"])
    judge(loader, good=[], bad=["say <a>"], a=["x <b>"], b=["y <a>"])
    judge(loader, good=[], bad=["say <a>"], a=["x <a>"])


@pytest.mark.clause("INTENT-1/3.7/reference-name-charset")
def test_reference_name_has_no_other_characters(loader):
    vocabularies = {name: ["hey", "yo"] for name in ("v_2", "1st", "Big", "a-b")}
    judge(loader, good=["<v_2> x"], bad=["<1st> x", "<Big> x", "<a-b> x"], **vocabularies)


@pytest.mark.clause("INTENT-1/3.7/reference-name-charset")
@pytest.mark.parametrize("name", ["v_", "_v"], ids=["trailing", "leading"])
def test_reference_name_may_have_an_underscore_at_either_end(library, name):
    assert call(library.expand, f"go <{name}>", **{name: ["on"]}) == ["go on"]


@pytest.mark.clause("INTENT-1/3.7/no-reference-inside-slot")
def test_reference_inside_a_slot(loader):
    judge(loader, good=["find <v>"], bad=["find {<v>}"], v=["thing", "stuff"])


@pytest.mark.clause("INTENT-1/3.7/no-reference-inside-slot")
def test_reference_to_no_vocabulary_inside_a_slot(loader):
    judge(loader, good=["find <v>"], bad=["find {<other>}"], v=["thing", "stuff"])


@pytest.mark.clause("INTENT-1/3.7/reference-brings-no-slot")
def test_vocabulary_with_a_slot(loader):
    judge(loader, good=["go <v>"], bad=[], v=["home", "away"])
    judge(loader, good=[], bad=["go <v>"], v=["to {place}", "away"])
