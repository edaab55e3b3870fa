"""One loader, or one run of the linter, on a tree with many languages, roles and oddities."""

import contextlib

import pytest

from thalovant_conformance.drivers.calls import call, seen

clause = pytest.mark.clause

#: With and without a region or a script, and some that libraries treat as special cases.
TAGS = (
    "ar",
    "ar-MA",
    "de",
    "en-GB",
    "en-US",
    "es-419",
    "pt-BR",
    "pt-PT",
    "tl",
    "zh-Hans",
    "zh-Hant",
)
METHODS = {
    "intent": "load_intent",
    "entity": "load_entity",
    "voc": "load_vocabulary",
    "blacklist": "load_blacklist",
    "dialog": "load_dialog",
}
#: None of these is malformed, though a linter may warn of them.
ODDITIES = {
    "stray.intent": "go",
    "de-DE/.keep": "",
    "not a tag/a.voc": "on",
    "en-US/a/notes.txt": "(",
    "en-US/2nd.intent": "\ufeff# this | that\ngo on",
    "en-US/old.rx": "(",
    "en-US/unpaired.blacklist": "no",
    "en-US/unpaired.required": "yes",
    "en-US/play.intent": "play a song\nplay on\nplay {it}",
    "en-US/play.required": "song",
}


def faulted(library):
    return sorted({error.partition(":")[0] for error in call(library.errors)})


@clause("INTENT-2/5/discover-languages")
def test_each_language_is_told_from_its_neighbours(loader):
    loader.tree({f"{tag}/hi.voc": f"word{number}" for number, tag in enumerate(TAGS)})

    for number, tag in enumerate(TAGS):
        assert call(loader.load, "hi.voc", tag) == [f"word{number}"], tag


@clause("INTENT-2/5/discover-languages")
def test_language_that_is_a_link_to_another_hides_none(library):
    library.tree({"de-AT/hi.voc": "hallo", "de-AT/hi.prompt": "Hallo", "en-US/hi.voc": "hello"})
    locale = library.root / "locale"
    (locale / "de-CH").symlink_to("de-AT")
    (locale / "en-US/hi.prompt").symlink_to("../de-AT/hi.prompt")

    assert [call(library.load, "hi.voc", tag) for tag in ("de-CH", "en-US")] == [
        ["hallo"],
        ["hello"],
    ]
    assert call(library.load, "hi.prompt") == "Hallo"


@clause("INTENT-2/5/format-meaning-unchanged")
@pytest.mark.parametrize("user", [None, {"en-US/other.voc": "mine"}], ids=["alone", "overridden"])
def test_one_loader_keeps_languages_names_and_roles_apart(library, user):
    keys = [(tag, name, role) for tag in ("de-DE", "en-US") for name in "ab" for role in METHODS]
    files = {
        f"{tag}/{name}.{role}": f"word{number}" for number, (tag, name, role) in enumerate(keys)
    }
    resources = library.tree(files, user=user).resources

    for number, (tag, name, role) in [*enumerate(keys)] * 2:
        assert call(getattr(resources, METHODS[role]), name, tag) == [f"word{number}"]


@clause("INTENT-2/2.1/same-layout-in-all-sources")
def test_override_in_another_language_is_never_taken(library):
    for own, near, others in (("en-US", "en-GB", ("ar", "zh")), ("ar-EG", "ar", ("de", "zh"))):
        skill, theirs = {f"{own}/hi.voc": "skill"}, {f"{tag}/hi.voc": "other" for tag in others}
        assert call(library.tree(skill, user=theirs).load, "hi.voc", own) == ["skill"]

        library.tree(skill, user={**theirs, f"{near}/hi.voc": "near"})

        assert call(library.load, "hi.voc", own) in (["skill"], ["near"])


@clause("INTENT-2/2/recursive-search")
@pytest.mark.parametrize("role", ["dialog", "prompt"])
def test_file_that_cannot_be_decoded_hides_no_other(library, role):
    library.tree({f"en-US/a.{role}": b"caf\xe9", "en-US/z.voc": "last"})

    def load():
        # A loader may refuse the whole skill, but not report a file missing that is there.
        with contextlib.suppress(ValueError):
            return library.load("z.voc")

    assert call(load) in (None, ["last"])


@clause("INTENT-2/4.3/voc-usable-by-reference")
def test_reference_finds_a_vocabulary_at_any_depth_and_no_other_role(library):
    files = {"en-US/ask.intent": "say <yes> <no>", "en-US/a/yes.voc": "yes"}
    files |= {"en-US/z/yes.entity": "wrong", "en-US/no.voc": "no"}
    library.tree(files, user={"en-US/b/no.voc": "nay", "en-US/yes.dialog": "Wrong"})

    assert call(library.load, "ask.intent") == ["say yes nay"]


@clause("INTENT-1/7/token-meanings-fixed")
def test_linter_finds_no_error_in_what_is_merely_odd(library):
    library.tree(ODDITIES)

    assert faulted(library) == []


@clause("INTENT-1/5.5/slot-sets-compared-by-bare-name")
def test_linter_takes_a_typed_slot_for_its_bare_name(library):
    library.tree({"en-US/typed.dialog": "Got {n}\nHave {number:n}"})

    assert faulted(library) == []


@clause("INTENT-1/3.6/reject-unbalanced")
def test_linter_finds_a_malformed_line_in_any_role_and_place(library):
    bad = {f"en-US/z/bad.{role}": "fine\nstill (open" for role in METHODS}
    library.tree({"en-US/a/fine.voc": "fine", "de-DE/fine.voc": "gut", **bad})

    assert faulted(library) == sorted(bad)


@clause("INTENT-1/3.6/reject-unbalanced")
def test_linter_judges_the_folder_of_one_language_too(library):
    folder = (
        library.tree({"en-US/fine.voc": "<word>", "en-US/word.voc": "on"}).root / "locale/en-US"
    )

    def has_errors():
        return any(found.severity == "error" for found in call(library.tools.lint_locale, folder))

    assert not has_errors()
    (folder / "bad.voc").write_text("still (open")
    assert has_errors()


@clause("INTENT-2/2/duplicate-makes-skill-malformed")
def test_linter_refuses_a_resource_found_twice_and_no_namesake(library):
    namesakes = {"de-DE/x.voc": "eins", "en-US/x.dialog": "One", "en-US/a/x.voc": "one"}
    assert faulted(library.tree(namesakes)) == []

    found = faulted(library.tree({**namesakes, "en-US/b/x.voc": "two"}))

    assert found
    assert set(found) <= {"en-US/a/x.voc", "en-US/b/x.voc"}


@clause("INTENT-2/4.4/double-brace-substitution")
def test_prompt_of_many_lines_changes_only_at_its_names(library):
    text = "# {{a}}\n\n  ```json\n{}\n  ```\n{{b}} and {{a}}\n"
    resources = library.tree({"en-US/p.prompt": text}).resources
    renderer = library.tools.PromptRenderer(resources, "p", slots={"a": "one"})

    rendered = call(renderer.render, "en-US", {"b": "two"})

    assert rendered == "# one\n\n  ```json\n{}\n  ```\ntwo and one\n"
    assert seen(library.tools.render_prompt(text)) == text
