"""The library's smaller readers of the grammar, and renderers that are used more than once."""

import contextlib
import random

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.calls import call, refused, seen

clause = pytest.mark.clause

TYPES = ("number", "duration", "date", "color")
LINES = ["go home", "go to {a}", "go [from {{b_2}}] on", "wait {number:c} or {{date:d}}"]


def helper(library, name):
    if not hasattr(library.tools, name):
        probes.guard(f"function:{name}", f"this ovos-spec-tools has no {name}")
    return getattr(library.tools, name)


@clause("INTENT-1/5.5/intent-slot-sets-may-differ")
def test_slot_of_any_line_may_be_required(library):
    validate = helper(library, "validate_required_slots")
    lint = helper(library, "lint_required_slots")

    for required in ([], ["a"], ["b_2"], ["a", "b_2"]):
        call(validate, required, LINES[:3])
        assert call(lint, "go.intent", required, LINES[:3]) == []


@clause("INTENT-1/5.5/intent-slot-sets-may-differ")
def test_no_slot_is_available_beyond_those_of_the_lines(library):
    validate = helper(library, "validate_required_slots")
    lint = helper(library, "lint_required_slots")

    for required, lines in ((["a", "home"], LINES[:3]), (["a"], LINES[:1])):
        assert isinstance(refused(validate, required, lines), ValueError)
        found = call(lint, "go.intent", required, lines)
        assert {(finding.severity, finding.path) for finding in found} == {("error", "go.intent")}


@clause("INTENT-1/3.4/type-prefix-not-part-of-name")
def test_types_are_listed_under_bare_names(library):
    types_of = helper(library, "declared_slot_types")
    lines = [f"go {{{kind}:a_{n}}} or {{{{{kind}:b{n}}}}}" for n, kind in enumerate(TYPES)]

    found = call(types_of, ["go {plain}", *lines])

    assert found == {f"{name}{n}": kind for n, kind in enumerate(TYPES) for name in ("a_", "b")}
    assert sorted(call(library.tools.declared_slots, LINES)) == ["a", "b_2", "c", "d"]


@clause("INTENT-1/3.6/unregistered-type-degrades")
def test_unknown_type_is_not_listed(library):
    types_of = helper(library, "declared_slot_types")

    assert call(types_of, ["eat {fruit:a} at {date:b}"]) == {"b": "date"}


@clause("INTENT-1/3.4/type-prefix-not-part-of-name")
def test_type_is_checked_against_the_bare_name(library):
    validate, lint = helper(library, "validate_slot_types"), helper(library, "lint_slot_types")
    types = {"c": "number", "d": "date"}

    call(validate, types, LINES)
    assert call(lint, "go.intent", types, LINES) == []
    for wrong in ({**types, "number:c": "number"}, {**types, "date": "date"}):
        assert isinstance(refused(validate, wrong, LINES), ValueError)
        assert {finding.severity for finding in call(lint, "go.intent", wrong, LINES)} == {"error"}


@clause("INTENT-1/7/token-meanings-fixed")
def test_slots_of_every_sample_follow_from_the_grammar(library):
    derive = helper(library, "derive_required_slots")
    table = [
        (["go to {a} by {{b}}"], ["a", "b"]),
        (["go to {a} [by {b}]"], ["a"]),
        (["go ({a}|home) by {number:b}"], ["b"]),
        (["<verb> {a} <way> {b}", "go {b} or {c}"], ["b"]),
        (["go", "go {a}"], []),
    ]

    for lines, expected in table:
        assert sorted(call(derive, lines)) == expected, lines


@clause("INTENT-1/3.7/reference-expands-as-choice")
def test_inlining_keeps_every_member_and_the_words_around_it(library):
    inline = helper(library, "inline_keywords")
    template = "x <two> y [<three>] {z} or <two>"
    vocabularies = {"two": ["a", "b c"], "three": ["d", "(e|f)", "<two> g"]}
    expected = sorted(library.expand(template, **vocabularies))

    for options in ({}, {"max_values": 3}):
        inlined = call(inline, template, vocabularies, **options)
        assert sorted(call(library.expand, inlined)) == expected, options


@clause("INTENT-1/3.6/reject-cyclic-vocabulary")
def test_inlining_refuses_a_cycle(library):
    inline = helper(library, "inline_keywords")
    call(inline, "<a> <a>", {"a": ["x <b> <b>"], "b": ["y"]})

    for vocabularies in ({"a": ["x", "y <a>"]}, {"a": ["x <b>"], "b": ["y <c>"], "c": ["z <a>"]}):
        assert isinstance(refused(inline, "go <a>", vocabularies), ValueError)


@clause("INTENT-1/3.6/dialog-may-be-slot-only", "INTENT-1/3.6/dialog-may-have-adjacent-slots")
def test_each_expander_takes_a_dialogs_slots_when_told_the_direction(library):
    expansion = library.tools.expansion
    if not hasattr(expansion, "OUTPUT_DIRECTION"):
        probes.guard("feature:direction", "this expander is not told what a template is for")

    def samples(expand, template):
        return list(expand(template, {"v": ["so"]}, direction=expansion.OUTPUT_DIRECTION))

    for expand in (expansion.expand, expansion.iter_expand):
        assert call(samples, expand, "{a}") == ["{a}"]
        assert call(samples, expand, "<v> {a} {b}") == ["so {a} {b}"]


@clause("INTENT-1/5.1/renderer-fills-from-caller")
def test_one_renderer_serves_each_language_with_each_calls_values(library):
    files = {"en-US/hi.dialog": "<hi> {who}\n<hi> {who}!", "en-US/hi.voc": "hey"}
    library.tree({**files, "de-DE/hi.dialog": "<hi> {who}", "de-DE/hi.voc": "na"})
    renderer = library.tools.DialogRenderer(library.resources, "hi", slots={"who": "you"})

    for who in ("Ana", None, "Bo"):
        for lang, word in (("en-US", "hey"), ("de-DE", "na")):
            spoken = call(renderer.render, lang, who and {"who": who})
            assert spoken.rstrip("!") == f"{word} {who or 'you'}"


@clause("INTENT-2/4.2/render-one-variant")
def test_callers_own_way_of_picking_gives_one_variant(library):
    phrases, values = ["(Hi|Hey) {who}", "Yo {who}[!]"], {"who": "Ana"}
    library.tree({"en-US/hi.dialog": "\n".join(phrases)})
    renderer = library.tools.DialogRenderer(library.resources, "hi", rng=random.Random(1))

    spoken = {call(renderer.render, "en-US", values) for _ in range(4)}
    spoken.add(call(library.tools.render, phrases, values, rng=random.Random(1)))

    assert spoken <= {"Hi Ana", "Hey Ana", "Yo Ana", "Yo Ana!"}


@clause("INTENT-1/5.1/unfilled-phrase-never-emitted")
def test_slot_is_not_left_open_beside_entities(library):
    library.tree({"en-US/hi.dialog": "Hi {who} of {place}", "en-US/who.entity": "(ana|bo)"})
    render = library.renderer("hi")

    refused(render, {"who": "Ana"})
    # A renderer may take the missing value from the entity.
    with contextlib.suppress(ValueError):
        assert seen(render({"place": "Oslo"})) in ("Hi ana of Oslo", "Hi bo of Oslo")


@clause("INTENT-1/5.1/unfilled-phrase-never-emitted")
def test_inline_phrase_with_an_open_slot_is_not_rendered(library):
    phrases = ["Hi {a} and {b_2}"]
    assert call(library.tools.render, phrases, {"a": "A", "b_2": "B"}) == "Hi A and B"

    for values in (None, {}, {"a": "A"}):
        refused(library.tools.render, phrases, values)


def inlined_or_refused(library, template, vocabularies, **options):
    inline = helper(library, "inline_keywords")

    def attempt():
        with contextlib.suppress(ValueError):
            return inline(template, vocabularies, **options)

    return call(attempt)


@clause("INTENT-1/4.1/exact-cartesian-sample-set")
def test_limit_on_inlining_refuses_and_loses_no_member(library):
    inlined = inlined_or_refused(library, "go <v>", {"v": ["a", "b", "c"]}, max_values=2)

    assert inlined is None or sorted(library.expand(inlined)) == ["go a", "go b", "go c"]


@clause("INTENT-1/3.7/reference-expands-as-choice")
def test_unknown_reference_leaves_no_later_one_uninlined(library):
    inlined = inlined_or_refused(library, "go <unknown> to <v>", {"v": ["a", "b"]})

    assert inlined is None or "<v>" not in inlined
