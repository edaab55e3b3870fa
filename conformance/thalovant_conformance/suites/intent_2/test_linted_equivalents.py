"""Two ways of writing one tree get the same findings, warnings included, which can fail a build."""

from pathlib import Path

import pytest

from thalovant_conformance.drivers.calls import call

clause = pytest.mark.clause

#: Files that a linter compares with each other. One sample of `play` has no keyword.
TREE = {
    "play.intent": "play (a song|an album)\nplay on\nplay {title} (now|)",
    "play.required": "(song|album)",
    "play.blacklist": "game",
    "play.dialog": "Playing {title}\n{title} is on",
    "play.prompt": "Play",
    "title.blacklist": "it",
    "stop.intent": "stop (a song|an album)",
    "stop.required": "(song|album)",
    "thing.voc": "a song\nan album",
    "kind.voc": "song\nalbum",
    "lone.blacklist": "no",
    "bad.intent": "fine\none|two\nstill (open",
}


def findings(library, files):
    locale = library.tree({f"en-US/{name}": text for name, text in files.items()}).root / "locale"
    found = call(library.tools.lint_locale, locale)
    return sorted((Path(finding.path).name, finding.severity) for finding in found)


def check_alike(library, rewritten):
    expected = findings(library, TREE)

    assert ("bad.intent", "error") in expected
    assert findings(library, rewritten) == expected


def in_lines(rewrite):
    return {name: text if ".prompt" in name else rewrite(text) for name, text in TREE.items()}


def replaced(old, new):
    return in_lines(lambda text: text.replace(old, new))


@clause("INTENT-2/4.3/voc-usable-by-reference")
def test_reference_in_an_intent_is_as_good_as_its_members(library):
    check_alike(library, replaced("(a song|an album)", "<thing>"))


@clause("INTENT-2/4.3/voc-usable-by-reference")
def test_reference_among_required_keywords_is_as_good_as_its_members(library):
    check_alike(library, replaced("(song|album)", "<kind>"))


@clause("INTENT-1/3.4/double-braces-fold")
def test_slot_in_double_braces_is_the_same_slot(library):
    check_alike(library, replaced("{title}", "{{title}}"))


@clause("INTENT-1/3.4/type-prefix-not-part-of-name")
def test_blacklist_pairs_with_the_bare_name_of_a_typed_slot(library):
    def of_blacklists(files):
        return [found for found in findings(library, files) if ".blacklist" in found[0]]

    for slot in ("{number:title}", "{{number:title}}"):
        assert of_blacklists(replaced("{title}", slot)) == of_blacklists(TREE), slot


@clause("INTENT-1/3.3/optional-equals-empty-alternative")
def test_optional_is_the_same_as_an_empty_branch(library):
    check_alike(library, replaced("(now|)", "[now]"))


@clause("INTENT-2/3/comment-lines-skipped")
def test_comments_change_nothing(library):
    note = "  # not {this} | <that> (\n"

    check_alike(library, in_lines(lambda text: note + text.replace("\n", f"\n{note}")))


@clause("INTENT-2/3/blank-lines-skipped")
def test_blank_lines_change_nothing(library):
    check_alike(library, in_lines(lambda text: "\n \t\n" + text.replace("\n", "\n\n")))


@clause("INTENT-2/3/lines-trimmed-in-order")
def test_padding_changes_nothing(library):
    check_alike(library, in_lines(lambda text: "\t" + text.replace("\n", " \n  ")))


@clause("INTENT-2/2/recursive-search")
def test_folders_change_nothing(library):
    spread = {f"{9 - n % 9}/deep/{name}": text for n, (name, text) in enumerate(TREE.items())}

    check_alike(library, spread)
