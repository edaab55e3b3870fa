import contextlib

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.calls import call, refused, seen


@pytest.mark.clause("INTENT-1/5.1/renderer-fills-from-caller")
def test_slots_take_the_callers_values(loader):
    spoken = call(loader.renderings, "(Hi|Hey), {who}!", who="Ana Lu")

    assert spoken <= {"Hi, Ana Lu!", "Hey, Ana Lu!"}


@pytest.mark.clause("INTENT-1/5.1/renderer-fills-from-caller")
def test_inline_phrases_are_filled(library):
    assert call(library.tools.render, ["Hi, {who}!"], {"who": "Ana Lu"}) == "Hi, Ana Lu!"


@pytest.mark.clause("INTENT-1/5.1/unfilled-phrase-never-emitted")
def test_phrase_with_an_open_slot_is_not_rendered(loader):
    assert call(loader.renderings, "Hi {who}", who="Ana") == {"Hi Ana"}

    refused(loader.renderings, "Hi {who}")
    refused(loader.renderings, "Hi {{who}}")
    refused(loader.renderings, "Hi {who} from {place}", who="Ana")


def outcome(loader, phrase, **values):
    """What the phrase renders as: nothing, if it is refused."""
    with contextlib.suppress(ValueError, KeyError):
        return sorted(seen(loader.renderings(phrase, **values)))
    return []


@pytest.mark.clause("INTENT-1/5.1/unfilled-phrase-never-emitted")
def test_value_named_after_its_type_leaves_a_slot_open(loader):
    assert call(loader.renderings, "Gone {s}", s="today") == {"Gone today"}

    assert outcome(loader, "Gone {date:s}", date="wrong") == []


@pytest.mark.clause("INTENT-1/2/no-escape-mechanism", "INTENT-2/4.2/metacharacters-not-literal")
def test_braces_around_a_slot_do_not_escape_it(loader):
    assert call(loader.renderings, "Hi {who}", who="Ana") == {"Hi Ana"}

    assert [text for text in outcome(loader, "Hi {{ {who} }}") if "{" in text] == []


@pytest.mark.clause("INTENT-1/3.4/double-braces-fold", "INTENT-2/4.2/both-brace-forms")
def test_padded_slot_fares_alike_in_both_spellings(loader):
    assert call(loader.renderings, "Hi {who}", who="Ana") == {"Hi Ana"}

    assert outcome(loader, "Hi {{ who }}", who="Ana") == outcome(loader, "Hi { who }", who="Ana")


@pytest.mark.parametrize(
    "slot",
    [
        pytest.param(
            "{{ who }}", id="padded", marks=pytest.mark.clause("INTENT-1/3.4/slot-no-whitespace")
        ),
        pytest.param(
            "{2nd}", id="digit", marks=pytest.mark.clause("INTENT-1/3.4/slot-name-no-leading-digit")
        ),
    ],
)
def test_phrase_with_a_misnamed_slot_is_refused(loader, slot):
    values = {"who": "Ana", "2nd": "Ana"}
    assert call(loader.renderings, "Hi {who}", **values) == {"Hi Ana"}

    refused(loader.renderings, f"Hi {slot}", **values)


@pytest.mark.clause("INTENT-1/7/token-meanings-fixed")
def test_type_prefix_is_not_taken_for_the_slots_name(loader):
    assert call(loader.renderings, "Gone {s}", s="today") == {"Gone today"}

    assert "Gone wrong" not in outcome(loader, "Gone {date:s}", s="today", date="wrong")


@pytest.mark.clause("INTENT-1/5.1/omitted-optional-slot-needs-no-value")
def test_variant_without_the_slot_needs_no_value(loader):
    render = loader.tree({"en-US/hi.dialog": "Hi [{who}]"}).renderer("hi")
    spoken = set()
    for _ in range(40):
        # The variant with the slot is rightly turned down.
        with contextlib.suppress(ValueError, KeyError):
            spoken.add(render({}))

    assert "Hi" in seen(spoken)


@pytest.mark.clause("INTENT-1/3.6/dialog-may-be-slot-only")
def test_phrase_may_be_a_lone_slot(loader):
    assert call(loader.renderings, "{answer}", answer="Yes") == {"Yes"}


@pytest.mark.clause("INTENT-1/5.5/reject-inconsistent-dialog")
def test_phrases_that_disagree_on_slots_are_refused(loader):
    assert call(loader.renderings, "Hi {a}", "Hey {a}", a="A") <= {"Hi A", "Hey A"}

    refused(loader.renderings, "Hi {a}", "Hi {b}", a="A", b="B")
    refused(loader.renderings, "Hi {a}", "Hi", a="A")


@pytest.mark.clause("INTENT-1/5.5/reject-inconsistent-dialog")
def test_inline_phrases_that_disagree_are_refused(library):
    error = refused(library.tools.render, ["Hi {a}", "Hi {b}"], {"a": "A", "b": "B"})

    assert isinstance(error, ValueError)


def need_comparison(loader):
    """How slot sets are compared can be judged only where they are."""
    with contextlib.suppress(ValueError):
        loader.renderings("Hi {a}", "Hi {b}", a="A", b="B")
        probes.guard("slot-sets", "the loader does not compare the slots of a dialog's phrases")


@pytest.mark.clause("INTENT-1/5.5/optional-slot-counts-as-declared")
def test_optional_slot_is_declared(loader):
    need_comparison(loader)

    assert call(loader.renderings, "Hi [{a}]", "Hey {a}", a="A") <= {"Hi", "Hi A", "Hey A"}
    refused(loader.renderings, "Hi [{a}]", "Hey", a="A")


@pytest.mark.clause("INTENT-1/5.5/optional-slot-counts-as-declared")
def test_optional_typed_slot_is_declared(loader):
    need_comparison(loader)

    is_refused = outcome(loader, "Hi [{number:a}]\nHey", a="3") == []
    assert is_refused


@pytest.mark.clause("INTENT-1/5.5/slot-sets-compared-by-bare-name")
def test_type_prefix_does_not_make_another_slot(loader):
    need_comparison(loader)

    assert call(loader.renderings, "Got {n}", "Have {number:n}", n="3") == {"Got 3", "Have 3"}


@pytest.mark.clause(
    "INTENT-1/3.4/type-prefix-not-part-of-name",
    "INTENT-1/3.4/untyped-loader-degrades",
    "INTENT-1/5.1/renderer-fills-from-caller",
    "INTENT-2/4.2/render-one-variant",
)
def test_typed_slot_takes_the_value_of_its_bare_name(loader):
    assert call(loader.renderings, "Have {number:n}", n="3") == {"Have 3"}


@pytest.mark.clause("INTENT-1/3.6/unregistered-type-degrades")
def test_slot_of_an_unknown_type_is_filled_as_an_untyped_one(loader):
    assert call(loader.renderings, "Have {fruit:n}", n="figs") == {"Have figs"}
