import contextlib
import itertools
import random
import sys

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.calls import call, seen


def samples(loader, template, **vocabularies):
    return set(call(loader.expand, template, **vocabularies))


@pytest.mark.clause("INTENT-1/3.1/literal-text-kept")
def test_literal_text_is_its_own_sample(loader):
    assert samples(loader, "open the door") == {"open the door"}
    assert samples(loader, "room 12") == {"room 12"}
    assert samples(loader, "ação 日本 # * now") == {"ação 日本 # * now"}


@pytest.mark.clause("INTENT-1/3.2/one-branch-per-group")
def test_each_sample_takes_one_branch(loader):
    assert samples(loader, "(open|shut|lock) it") == {"open it", "shut it", "lock it"}


@pytest.mark.clause("INTENT-1/3.2/empty-branch-allowed")
def test_empty_branch_adds_no_text(loader):
    assert samples(loader, "(kindly|) open it") == {"kindly open it", "open it"}


@pytest.mark.clause("INTENT-1/3.3/optional-equals-empty-alternative")
def test_optional_is_a_group_with_an_empty_branch(loader):
    assert samples(loader, "open it [now]") == {"open it now", "open it"}
    assert samples(loader, "open [my] door") == samples(loader, "open (my|) door")


@pytest.mark.clause("INTENT-1/3.4/double-braces-fold")
def test_double_braces_are_the_same_slot(loader):
    assert samples(loader, "find {{thing}}") == {"find {thing}"}


@pytest.mark.clause("INTENT-1/3.4/slots-allowed-in-groups")
def test_slots_stand_in_groups(loader):
    assert samples(loader, "call (home|{who}) [at {hour}]") == {
        "call home",
        "call {who}",
        "call home at {hour}",
        "call {who} at {hour}",
    }


@pytest.mark.clause("INTENT-1/3.4/slots-allowed-in-groups")
def test_slots_stand_first_between_words_and_in_nested_groups(loader):
    assert samples(loader, "{who} gets {thing} (now|by (noon|{hour}))") == {
        "{who} gets {thing} now",
        "{who} gets {thing} by noon",
        "{who} gets {thing} by {hour}",
    }


@pytest.mark.clause(
    "INTENT-1/3.4/type-prefix-not-part-of-name",
    "INTENT-1/3.4/untyped-loader-degrades",
    "INTENT-1/4.1/typed-slots-emitted-bare",
)
def test_typed_slot_loads_under_its_bare_name(loader):
    for template in ("wait {duration:span}", "wait {{duration:span}}"):
        assert samples(loader, template) == {"wait {span}"}
        loaded = call(loader.read, "wait.intent", template)
        assert loaded == ["wait {span}"]


@pytest.mark.clause(
    "INTENT-1/3.6/unregistered-type-degrades", "INTENT-1/4.1/typed-slots-emitted-bare"
)
def test_prefix_is_dropped_however_the_type_is_spelt(loader):
    assert samples(loader, "wake me {iso-date:when}") == {"wake me {when}"}


@pytest.mark.clause("INTENT-1/3.5/groups-nest")
def test_groups_nest(loader):
    assert samples(loader, "shut [(each|any) ]door[s]") == {
        f"shut {which}door{plural}" for which in ("each ", "any ", "") for plural in ("s", "")
    }
    deep = "go " + "".join(f"(w{depth}|" for depth in range(10)) + "end" + ")" * 10
    assert samples(loader, deep) == {"go end", *(f"go w{depth}" for depth in range(10))}


@pytest.mark.clause("INTENT-1/3.5/groups-nest")
def test_depth_alone_is_no_limit(library):
    try:
        library.expand("go ((in|out))")
    except ValueError:
        probes.guard("single-branch-group", "this expander refuses a group of one branch")
    depth = sys.getrecursionlimit()

    def expand():
        with contextlib.suppress(RecursionError):
            return sorted(library.expand("go " + "(" * depth + "(in|out)" + ")" * depth))

    assert call(expand) == ["go in", "go out"]


@pytest.mark.clause("INTENT-1/3.6/single-branch-group-folds")
def test_group_of_one_branch_is_its_content(loader):
    assert samples(loader, "open (the) door") == {"open the door"}


@pytest.mark.clause("INTENT-1/3.6/single-branch-group-folds")
def test_group_around_a_slot_folds_whatever_fills_it(loader):
    bare = call(loader.renderings, "It is {how} hot.", how="")

    assert call(loader.renderings, "It is ({how}) hot.", how="") == bare


@pytest.mark.clause("INTENT-1/3.6/single-branch-group-warns")
def test_group_of_one_branch_is_warned_of(loader):
    call(loader.expand, "open (squeaky) door")

    assert any("squeaky" in line for line in seen(loader.warnings))


@pytest.mark.clause("INTENT-1/3.6/unregistered-type-degrades")
def test_unknown_type_is_an_untyped_slot(loader):
    assert samples(loader, "eat {fruit:snack}") == {"eat {snack}"}


@pytest.mark.clause("INTENT-1/3.6/unregistered-type-warns")
def test_unknown_type_is_warned_of(loader):
    call(loader.expand, "eat {fruit:snack}")

    assert any("fruit" in line for line in seen(loader.warnings))


@pytest.mark.clause("INTENT-1/3.7/reference-expands-as-choice")
def test_reference_is_a_choice_among_its_samples(loader):
    found = samples(loader, "[<salute>] friend", salute=["hey", "good (day|night)"])

    assert found == {"hey friend", "good day friend", "good night friend", "friend"}


@pytest.mark.clause("INTENT-1/3.7/references-resolve-recursively")
def test_references_resolve_inside_vocabularies(loader):
    found = samples(loader, "<a> friend", a=["<b> there"], b=["hey", "yo"])

    assert found == {"hey there friend", "yo there friend"}


def random_template(rng, depth):
    """A template, and its samples worked out from the structure that it was built from."""
    parts = []
    for _ in range(rng.randint(1, 2)):
        kind = rng.choice("w([" if depth else "w")
        if kind == "w":
            word = f"w{rng.randrange(100)}"
            parts.append((word, {word}))
        elif kind == "[":
            text, options = random_template(rng, depth - 1)
            parts.append((f"[{text}]", options | {""}))
        else:
            texts, options = zip(*(random_template(rng, depth - 1) for _ in "ab"), strict=True)
            parts.append((f"({'|'.join(texts)})", set().union(*options)))
    texts, options = zip(*parts, strict=True)
    return " ".join(texts), {" ".join(choice) for choice in itertools.product(*options)}


def squeezed(sentences):
    return {" ".join(sentence.split()) for sentence in sentences}


@pytest.mark.clause("INTENT-1/4.1/exact-cartesian-sample-set")
def test_samples_are_the_product_of_the_groups(loader):
    rng = random.Random(1)
    for _ in range(20):
        template, tails = random_template(rng, depth=2)
        expected = squeezed(f"go {tail}" for tail in tails)
        assert squeezed(samples(loader, f"go {template}")) == expected, template


@pytest.mark.clause("INTENT-1/4.1/whitespace-normalized")
def test_spaces_are_squeezed_and_trimmed(loader):
    found = samples(loader, "[oh] open   [my] door [now]")

    assert "open door" in found
    assert found == squeezed(found)


@pytest.mark.clause("INTENT-1/4.1/exact-cartesian-sample-set")
def test_template_gives_the_same_product_in_every_role(loader):
    for role in loader.expanded_roles:
        loader.tree({"en-US/hue.voc": "red\nblue", f"en-US/x.{role}": "[dark] <hue>"})
        found = sorted(call(loader.load, f"x.{role}"))
        assert found == ["blue", "dark blue", "dark red", "red"], f"as .{role}"


@pytest.mark.clause(
    "INTENT-1/4.1/whitespace-normalized", "INTENT-2/4.3/slot-free-roles-load-as-union"
)
def test_spaces_are_squeezed_in_a_line_with_no_group(loader):
    for role in loader.expanded_roles:
        assert call(loader.read, f"x.{role}", "bad   news") == ["bad news"], f"as .{role}"


@pytest.mark.clause("INTENT-1/4.1/duplicates-removed")
def test_each_sample_appears_once(loader):
    assert sorted(call(loader.expand, "(go|go) [on] [on]")) == ["go", "go on", "go on on"]


@pytest.mark.clause("INTENT-1/4.1/slots-opaque")
def test_slot_is_not_filled_from_a_vocabulary_of_its_name(loader):
    found = samples(loader, "(find|get) {thing}", thing=["socks"])

    assert found == {"find {thing}", "get {thing}"}


@pytest.mark.clause("INTENT-1/5.5/intent-slot-sets-may-differ")
def test_intent_lines_may_declare_different_slots(loader):
    lines = ["go home", "go to {a}", "go from {b} to {a}"]

    assert set(call(loader.read, "go.intent", "\n".join(lines))) == set(lines)


@pytest.mark.clause("INTENT-1/5.5/intent-slot-sets-may-differ")
def test_linter_accepts_differing_slots(library):
    library.tree({"en-US/go.intent": "go home\ngo to {a}\ngo from {b} to {a}"})

    assert call(library.errors) == []


@pytest.mark.clause("INTENT-1/7/token-meanings-fixed")
def test_expander_loader_and_renderer_agree(loader):
    template, expected = (
        "(open|shut) it [now]",
        {"open it", "open it now", "shut it", "shut it now"},
    )

    assert samples(loader, template) == expected
    assert call(loader.renderings, template) == expected
    for role in loader.expanded_roles:
        assert set(call(loader.read, f"probe.{role}", template)) == expected, role
