"""The library's linter and its lazy expander, which read the grammar with code of their own."""

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.calls import call, refused

clause = pytest.mark.clause

SOUND = {
    "en-US/go.intent": "# note\n\n(go|walk) [to] <place>\ngo to {spot} [in {count} days]",
    "en-US/go.blacklist": "stay [here]",
    "en-US/go.required": "go\nwalk",
    "en-US/go.dialog": "Going to {spot}!\n(Off|Away) to {{spot}}.",
    "en-US/go.prompt": "Say ( {a} | {{b}}",
    "en-US/place.voc": "home\nthe (park|shop)",
    "en-US/deep/spot.entity": "paris\n<place>",
    "en-US/spot.blacklist": "nowhere",
    "en-US/notes.txt": "(",
    "de-DE/go.intent": "geh nach {spot}",
}


def faulted(library, files):
    """The files in which the linter finds an error, when these join a sound tree."""
    library.tree({**SOUND, **{f"en-US/{name}": text for name, text in files.items()}})
    return {error.partition(":")[0].removeprefix("en-US/") for error in call(library.errors)}


def lazily(library, template, **vocabularies):
    return list(library.tools.iter_expand(template, vocabularies))


def judge(library, *templates):
    files = {f"bad{number}.intent": f"fine\n{text}" for number, text in enumerate(templates)}
    assert faulted(library, files) == set(files)
    for template in templates if hasattr(library.tools, "iter_expand") else ():
        assert isinstance(refused(lazily, library, template), ValueError), template


@clause("INTENT-1/7/token-meanings-fixed")
def test_linter_finds_no_error_in_a_sound_file_of_any_role(library):
    assert faulted(library, {"wait.intent": "wait [for {number:count} days]"}) == set()


@clause("INTENT-1/4.1/exact-cartesian-sample-set")
def test_lazy_expander_gives_each_sample_once(library):
    if not hasattr(library.tools, "iter_expand"):
        probes.guard("function:iter_expand", "ovos-spec-tools has no lazy expander")

    found = call(lazily, library, "(a|a|<v>)  [b] {{number:n}}", v=["c"])

    assert sorted(found) == ["a b {n}", "a {n}", "c b {n}", "c {n}"]


@clause("INTENT-1/5.5/intent-slot-sets-may-differ")
def test_slots_of_an_intent_are_those_of_all_its_lines(library):
    if not hasattr(library.tools, "declared_slots"):
        probes.guard("function:declared_slots", "ovos-spec-tools does not list an intent's slots")

    found = call(library.tools.declared_slots, ["go home", "go to {a}", "go [from {{b}}] on"])

    assert sorted(found) == ["a", "b"]


@clause("INTENT-1/3.6/reject-unbalanced")
def test_unpaired_brackets(library):
    judge(library, "a (b", "a b]", "a {b", "a b>")


@clause("INTENT-1/3.6/reject-bare-pipe")
def test_bare_pipe(library):
    judge(library, "a|b")


@clause("INTENT-1/3.6/reject-slot-only")
def test_lone_slot(library):
    judge(library, "{thing}")


@clause("INTENT-1/3.6/reject-adjacent-slots")
def test_adjacent_slots(library):
    judge(library, "go {a} {b}")


@clause("INTENT-1/3.6/reject-undefined-vocabulary")
def test_reference_to_no_vocabulary(library):
    judge(library, "go <nowhere>")


@clause("INTENT-2/4.3/slot-free-roles-refuse-slots")
def test_slot_in_a_slot_free_file(library):
    files = {f"bad.{role}": "fine\nto {spot}" for role in ("entity", "voc", "blacklist")}

    assert faulted(library, files) == set(files)


@clause("INTENT-2/5/empty-file-malformed")
def test_file_with_no_template(library):
    files = {f"bad.{role}": "# nothing\n" for role in ("intent", "dialog", "entity", "voc")}

    assert faulted(library, files) == set(files)


@clause("INTENT-2/4.4/blank-prompt-malformed")
def test_blank_prompt(library):
    assert faulted(library, {"bad.prompt": " \n"}) == {"bad.prompt"}
