"""The linter on files of several lines, and on faults that only some samples show."""

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.calls import call
from thalovant_conformance.suites.intent_1.test_linter import MATCHED, faulted, form

clause = pytest.mark.clause

SLOT_FREE = ("entity", "voc", "blacklist")
EARLIER_FAULTS = ("one|two", "one (two", "one <absent>", "[one]", "one {x} {y}")


def line_roles(library):
    knows_required = hasattr(library.tools.LocaleResources, "load_required_keywords")
    return (*MATCHED, "dialog", *["required"] * knows_required)


@pytest.mark.parametrize(
    "template",
    [
        form("unbalanced", "still (open", clause("INTENT-1/3.6/reject-unbalanced")),
        form("group", "a () b", clause("INTENT-1/3.6/reject-empty-group")),
        form("sample", "[a]", clause("INTENT-1/3.6/reject-empty-sample")),
        form("missing", "go <nowhere>", clause("INTENT-2/2.3/missing-referenced-voc-is-error")),
    ],
)
def test_no_kind_of_fault_hides_the_line_after_it(library, template):
    def report(lines):
        return call(library.tree({"en-US/x.intent": "\n".join(lines)}).errors)

    hiding = [
        fault for fault in EARLIER_FAULTS if report([fault, template]) == report([fault, "fine"])
    ]
    if len(hiding) == len(EARLIER_FAULTS) and report([template]):
        probes.guard("feature:all-faults", "this linter refuses a file at its first fault")

    assert hiding == []


@clause("INTENT-1/3.6/reject-unbalanced")
def test_malformed_line_is_found_at_each_place_among_sound_ones(library):
    sound = ["go on", "# a | note", "", "go (in|out)", "go on"]
    files = {
        f"en-US/at_{place}.{role}": "\r\n".join([*sound[:place], "still (open", *sound[place:]])
        for place in range(len(sound) + 1)
        for role in line_roles(library)
    }

    assert faulted(library.tree(files)) == set(files)


@clause("INTENT-1/3.6/reject-unbalanced")
def test_each_language_is_judged_whatever_the_form_of_its_tag(library):
    tags = ("de", "en-us", "es-419", "kab", "pt-BR", "zh-Hant-TW")
    locale = library.tree({f"{tag}/deep/x.voc": "still (open" for tag in tags}).root / "locale"

    assert faulted(library) == {f"{tag}/deep/x.voc" for tag in tags}
    for tag in tags:
        found = call(library.tools.lint_locale, str(locale / tag))
        assert "error" in {finding.severity for finding in found}, tag


@clause("INTENT-2/4.3/voc-usable-by-reference")
def test_folder_of_one_language_is_one_tree_whatever_the_form_of_its_tag(library):
    files = {"intents/go.intent": "go <place>", "words/place.voc": "home"}

    for tag in ("de", "en-us", "es-419", "kab", "pt-BR", "zh-Hant-TW"):
        library.tree({f"{tag}/{name}": text for name, text in files.items()})
        found = call(library.tools.lint_locale, library.root / "locale" / tag)

        assert [finding for finding in found if finding.severity == "error"] == [], tag


@clause("INTENT-2/2.3/missing-referenced-voc-is-error")
def test_file_of_another_role_does_not_stand_in_for_a_vocabulary(library):
    others = {f"en-US/place.{role}": "home" for role in ("entity", "intent", "dialog", "blacklist")}

    library.tree({**others, "de-DE/place.voc": "heim", "en-US/go.intent": "go <place>"})

    assert faulted(library) == {"en-US/go.intent"}


@clause("INTENT-2/4.3/slot-free-roles-refuse-slots")
def test_slot_is_found_in_a_single_branch_and_in_any_spelling(library):
    lines = ("go (home|to {a}|out)", "go [to {a}]", "to {{a}}", "at {number:a}")
    files = {
        f"en-US/bad_{number}.{role}": f"fine\n{line}\nfine too"
        for number, line in enumerate(lines)
        for role in SLOT_FREE
    }

    assert faulted(library.tree(files)) == set(files)


@pytest.mark.parametrize(
    "template",
    [
        form("lone", "{a}", clause("INTENT-1/3.6/reject-slot-only")),
        form("vanishing", "go {a} [to] {b}", clause("INTENT-1/3.6/adjacency-judged-per-sample")),
    ],
)
def test_intent_is_held_to_the_rules_for_speech_beside_its_other_files(library, template):
    beside = {"en-US/go.required": "go", "en-US/go.blacklist": "no", "en-US/go.dialog": "Gone"}

    library.tree({**beside, "en-US/go.intent": f"go on\n{template}"})

    assert faulted(library) == {"en-US/go.intent"}


@clause("INTENT-1/5.5/reject-inconsistent-dialog")
def test_dialog_is_refused_however_its_slots_differ(library):
    dialogs = [
        ["Hi", "Hi {a}"],
        ["Hi {a}", "Hi {b}"],
        ["Hi {a1}", "Hi {a2}"],
        ["Hi {a} and {b}", "Hi {a}", "Yo {a} and {b}"],
        ["Hi {a}", "Yo {a}", "Hey {{b_c}}"],
        ["Hi {a}", "Hi {b}", "Hi {c}"],
    ]
    files = {f"en-US/odd_{n}.dialog": "\n".join(lines) for n, lines in enumerate(dialogs)}

    assert faulted(library.tree(files)) == set(files)


@clause("INTENT-2/5/empty-file-malformed")
def test_file_of_any_role_with_no_template_is_an_error(library):
    files = {
        f"en-US/empty_{number}.{role}": content
        for number, content in enumerate(["", " \r\n\t\n", "\ufeff", "  # note\n"])
        for role in line_roles(library)
    }

    assert faulted(library.tree(files)) == set(files)


@clause("INTENT-2/2/duplicate-makes-skill-malformed")
def test_resource_of_any_role_found_twice_is_an_error(library):
    for role in (*line_roles(library), "prompt"):
        twins = {f"en-US/x.{role}": "one", f"en-US/z/z/x.{role}": "one"}
        library.tree({**twins, f"en-US/y.{role}": "between"})

        assert faulted(library) & set(twins), role


@clause("INTENT-2/4.4/any-other-prompt-valid")
def test_prompt_is_held_to_no_rule_of_templates(library):
    texts = ["# only a heading", "a|b", "still (open", "{a}", "<nowhere>", "Hi {a}\nBye", "0"]

    library.tree({f"en-US/p_{number}.prompt": text for number, text in enumerate(texts)})

    assert faulted(library) == set()


@clause("INTENT-1/7/token-meanings-fixed")
def test_linter_accepts_every_allowed_name_and_place_of_a_pipe(library):
    lines = ["go (a|b) (c|d)", "go [a|b] on", "go ((a|b)|[c|d] e)", "<v_2> (a|b)", "room # 1"]
    files = {
        f"en-US/{name}.{role}": "\n".join(lines)
        for name in ("a", "z9", "long_name_2")
        for role in line_roles(library)
    }

    assert faulted(library.tree({**files, "en-US/v_2.voc": "so"})) == set()


@clause("INTENT-2/4.3/missing-entity-not-fatal")
def test_missing_entities_are_no_error_beside_an_intents_other_files(library):
    intent = "play {song_2}\nplay it\n(put on|start) {{album}}\nput it on"
    beside = {"en-US/play.required": "play\nput", "en-US/album.blacklist": "it"}

    assert faulted(library.tree({**beside, "en-US/play.intent": intent})) == set()
