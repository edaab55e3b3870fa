"""Characters, references and options that few templates use."""

import contextlib
import string

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.calls import call, refused, seen

clause = pytest.mark.clause

#: All of ASCII that is no token of the grammar.
PLAIN = f"{string.ascii_letters} {string.digits} !\"#$%&'*+,-./:;=?@^_`~"


@clause("INTENT-1/5.1/renderer-fills-from-caller")
def test_every_plain_character_is_kept_wherever_it_stands(loader):
    spoken = call(loader.renderings, f"{PLAIN} ({PLAIN} a|{PLAIN} b) {{who}}", who="Ana")

    assert spoken <= {f"{PLAIN} {PLAIN} {branch} Ana" for branch in "ab"}


@clause("INTENT-1/3.6/reject-bare-pipe")
def test_no_plain_character_makes_a_group_for_a_pipe(library):
    assert call(library.renderings, f"{PLAIN} a b")

    refused(library.renderings, f"{PLAIN} a|b")


@clause("INTENT-1/3.6/reject-bare-pipe")
@pytest.mark.parametrize("role", ["intent", "entity", "voc", "blacklist", "dialog"])
def test_line_with_a_bare_pipe_is_left_out_or_its_file_refused(library, role):
    assert call(library.read, f"x.{role}", "first\nlast") == ["first", "last"]

    with contextlib.suppress(ValueError):
        assert seen(library.read(f"x.{role}", "first\n# note\n\na|b\nlast")) == ["first", "last"]
    refused(library.read, f"x.{role}", "a|b")


@clause("INTENT-1/3.7/reference-expands-as-choice")
def test_reference_in_a_dialog_is_a_choice(library):
    library.tree({"en-US/hi.dialog": "<salute>, {who}!", "en-US/salute.voc": "hey\nyo"})
    inline = (["<salute>, {who}!"], {"who": "Ana"}, {"salute": ["hey", "yo"]})

    spoken = {call(library.renderer("hi"), {"who": "Ana"}), call(library.tools.render, *inline)}

    assert spoken <= {"hey, Ana!", "yo, Ana!"}


@clause("INTENT-1/3.7/reference-expands-as-choice")
def test_each_of_several_references_takes_its_own_place(loader):
    vocabularies = {"two": ["a", "b c"], "three": ["d", "e", "f"]}

    found = call(loader.expand, "x <two> y <three> z", **vocabularies)

    assert sorted(found) == [f"x {one} y {other} z" for one in ("a", "b c") for other in "def"]


@clause("INTENT-1/5.1/renderer-fills-from-caller")
def test_callers_value_is_spoken_though_the_slot_has_an_entity(loader):
    loader.tree({"en-US/hi.dialog": "Hi {who}", "en-US/who.entity": "bob"})

    assert call(loader.renderer("hi"), {"who": "Ana"}) == "Hi Ana"


@clause("INTENT-1/5.1/renderer-fills-from-caller")
def test_values_given_ahead_of_the_call_are_filled_too(library):
    library.tree({"en-US/hi.dialog": "Hi {who} from {place}"})
    renderer = library.tools.DialogRenderer(library.resources, "hi", slots={"place": "Oslo"})

    assert call(renderer.render, "en-US", {"who": "Ana"}) == "Hi Ana from Oslo"


@clause("INTENT-1/5.1/omitted-optional-slot-needs-no-value")
def test_inline_phrase_without_slots_needs_no_values(library):
    assert call(library.tools.render, ["(Hi|Hi)!"]) == "Hi!"


@clause("INTENT-1/7/token-meanings-fixed")
def test_lazy_expander_agrees_with_the_other(library):
    if not hasattr(library.tools, "iter_expand"):
        probes.guard("function:iter_expand", "ovos-spec-tools has no lazy expander")

    def outcome(expand, template):
        with contextlib.suppress(ValueError):
            return sorted(seen(list(expand(template))))

    assert outcome(library.tools.iter_expand, "go [on]") == ["go", "go on"]
    for template in ("go {{a}}", "{{a}}", " {a} ", "go {Big}", "go ()", "[a]", "{a} or {date:a}"):
        lazily = outcome(library.tools.iter_expand, template)
        assert lazily == outcome(library.tools.expand, template), template
