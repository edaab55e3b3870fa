"""Each character that is no token, in each place where a tool could take it for one."""

import itertools
import string

import pytest

from thalovant_conformance.drivers.calls import call, refused

clause = pytest.mark.clause

#: What a dialog may hold. Templates that are matched against speech hold only `SPOKEN`.
PLAIN = f"{string.ascii_letters}{string.digits}!\"#$%&'*+,-./:;=?@^_`~"
SPOKEN = f"{string.ascii_lowercase}{string.digits}éßж你"
NAMES = [*string.ascii_lowercase, *(f"a{char}" for char in f"_{string.digits}")]


def rendered(library, phrase, **values):
    return call(library.tools.render, [phrase], values)


@clause("INTENT-1/3.2/one-branch-per-group")
def test_no_plain_character_ends_a_group_in_a_dialog_file(loader):
    spoken = call(loader.renderings, f"({PLAIN} a|{PLAIN} b) is on")

    assert spoken <= {f"{PLAIN} {branch} is on" for branch in "ab"}


@clause("INTENT-1/3.2/one-branch-per-group")
def test_each_plain_character_is_a_branch_by_itself(library):
    for char in PLAIN:
        assert rendered(library, f"a ({char}|{char}) b") == f"a {char} b"


@clause("INTENT-1/3.2/one-branch-per-group")
def test_each_letter_and_digit_is_a_branch_in_every_role(library):
    for role in library.expanded_roles:
        loaded = call(library.read, f"x.{role}", f"({'|'.join(SPOKEN)})")

        assert sorted(loaded) == sorted(SPOKEN), role


@clause("INTENT-1/3.3/optional-equals-empty-alternative")
def test_each_plain_character_may_be_optional(library):
    for char in PLAIN:
        assert rendered(library, f"a [{char}|{char}] b") in ("a b", f"a {char} b")
    for char in SPOKEN:
        assert set(call(library.expand, f"go [{char}]")) == {"go", f"go {char}"}


@clause("INTENT-1/3.5/groups-nest")
def test_each_plain_character_may_stand_around_a_nested_group(library):
    for c in PLAIN:
        assert rendered(library, f"a{c}({c}({c}|{c}){c}|{c * 3}){c}") == f"a{c * 5}"


@clause("INTENT-1/3.1/literal-text-kept")
def test_each_plain_character_is_a_phrase_by_itself(library):
    for text in (*PLAIN, *(char * 4 for char in PLAIN)):
        assert rendered(library, text) == text


@clause("INTENT-1/5.1/renderer-fills-from-caller")
def test_each_plain_character_may_touch_a_slot(library):
    for char, slot in itertools.product(PLAIN, ("{a}", "{{a}}")):
        phrase = f"say {char}{slot}{char} {{b}}"

        assert rendered(library, phrase, a="one", b="two") == f"say {char}one{char} two"


@clause("INTENT-1/3.7/reference-expands-as-choice")
def test_each_letter_and_digit_is_a_member_and_a_neighbour_of_a_reference(library):
    for char in SPOKEN:
        found = call(library.expand, f"{char} <v> {char}", v=list(SPOKEN))

        assert sorted(found) == sorted(f"{char} {member} {char}" for member in SPOKEN)


@clause("INTENT-1/3.4/slot-name-charset")
def test_slot_name_takes_each_allowed_character_and_no_other(library):
    for name in NAMES:
        assert call(library.expand, f"go {{{name}}}") == [f"go {{{name}}}"]
    for char in sorted(set(PLAIN) - set(SPOKEN) - set("_:")):
        for name in (f"{char}a", f"a{char}", f"a{char}b"):
            refused(library.expand, f"go {{fine}} to {{{name}}}")


@clause("INTENT-1/3.7/reference-name-charset")
def test_reference_name_takes_each_allowed_character_and_no_other(library):
    for name in NAMES:
        assert call(library.expand, f"go <{name}>", **{name: ["on"]}) == ["go on"]
    for char in sorted(set(PLAIN) - set(SPOKEN) - set("_")):
        for name in (f"{char}a", f"a{char}", f"a{char}b"):
            refused(library.expand, f"<fine> <{name}>", **{"fine": ["go"], name: ["on"]})
