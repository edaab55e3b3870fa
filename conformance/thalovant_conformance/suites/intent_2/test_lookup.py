import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.base.skills import write_files
from thalovant_conformance.drivers.calls import call, refused, seen
from thalovant_conformance.drivers.components.locales import Workshop


@pytest.mark.clause("INTENT-2/2/language-tags-ignore-case")
def test_language_is_found_in_any_letter_case(loader):
    loader.tree({"pt-br/hi.voc": "oi", "pt-PT/hi.voc": "ola", "de-DE/hi.voc": "hallo"})

    assert call(loader.load, "hi.voc", "pt-BR") == ["oi"]
    assert call(loader.load, "hi.voc", "de-de") == ["hallo"]


@pytest.mark.clause("INTENT-2/2/language-tags-ignore-case")
def test_dialog_is_found_in_any_letter_case(loader):
    loader.tree({"PT-br/hi.dialog": "Oi", "pt-PT/hi.dialog": "Ola"})

    assert call(loader.renderer("hi", "pt-BR"), {}) == "Oi"
    assert call(loader.renderer("hi", "pt-pt"), {}) == "Ola"


@pytest.mark.clause("INTENT-2/2/recursive-search")
def test_file_is_found_at_any_depth(loader):
    loader.tree({"en-US/vocab/deep/hi.dialog": "Hello", "en-US/dialog/a/b/hi.voc": "hey"})

    assert call(loader.load, "hi.voc") == ["hey"]
    assert call(loader.renderer("hi"), {}) == "Hello"
    for role in loader.expanded_roles:
        assert call(loader.tree({f"en-US/a/b/x.{role}": "deep"}).load, f"x.{role}") == ["deep"]


@pytest.mark.clause("INTENT-2/2/identity-is-role-and-name")
def test_one_name_serves_several_roles(loader):
    loader.tree({"en-US/ok.intent": "is it ok", "en-US/ok.dialog": "It is", "en-US/ok.voc": "fine"})

    assert call(loader.load, "ok.intent") == ["is it ok"]
    assert call(loader.load, "ok.dialog") == ["It is"]
    assert call(loader.load, "ok.voc") == ["fine"]

    loader.tree({f"en-US/ok.{role}": role for role in loader.expanded_roles})
    for role in loader.expanded_roles:
        assert call(loader.load, f"ok.{role}") == [role]


@pytest.mark.clause("INTENT-2/2/duplicate-makes-skill-malformed")
def test_resource_found_twice_is_refused(loader):
    assert call(loader.tree({"en-US/a/x.voc": "one"}).load, "x.voc") == ["one"]

    refused(loader.tree({"en-US/a/x.voc": "one", "en-US/b/x.voc": "two"}).load, "x.voc")


@pytest.mark.clause("INTENT-2/2.1/user-override-wins", "INTENT-2/2.1/override-replaces-whole-file")
def test_users_file_wins(loader):
    loader.tree(
        {"en-US/hi.voc": "skill", "en-US/hi.dialog": "Skill"},
        user={"en-US/hi.voc": "user", "en-US/hi.dialog": "User"},
    )

    assert call(loader.load, "hi.voc") == ["user"]
    assert call(loader.renderer("hi"), {}) == "User"


@pytest.mark.clause("INTENT-2/2.1/skill-before-core")
def test_frameworks_file_is_the_last_resort(loader):
    # ovos-workshop is its own framework, and ships a vocabulary of this name.
    if isinstance(loader, Workshop):
        probes.need("module:ovos_workshop.locale")

    def load(files):
        write_files(loader.tree(files).root / "core", {"locale/en-US/cancel.voc": "cancel"})
        return call(loader.load, "cancel.voc")

    assert load({"en-US/cancel.voc": "scrap that"}) == ["scrap that"]
    assert "cancel" in load({"en-US/other.voc": "scrap that"})


@pytest.mark.clause("INTENT-2/2.1/skill-before-core")
def test_frameworks_dialog_is_spoken_where_the_skill_has_none(loader):
    # ovos-workshop ships a dialog of this name, and says the name of one that it cannot find.
    if isinstance(loader, Workshop):
        probes.need("module:ovos_workshop.locale")
    loader.tree({"en-US/other.dialog": "Hello"})
    write_files(loader.root / "core", {"locale/en-US/game_pause.dialog": "Paused"})

    assert call(loader.renderer("game_pause"), {}) not in ("game_pause", "Hello")


@pytest.mark.clause("INTENT-2/2.1/override-replaces-whole-file")
def test_override_replaces_one_whole_file(loader):
    for role in loader.expanded_roles:
        x, y = f"x.{role}", f"y.{role}"
        loader.tree({f"en-US/{x}": "a\nb", f"en-US/{y}": "d"}, user={f"en-US/{x}": "c"})

        assert (call(loader.load, x), call(loader.load, y)) == (["c"], ["d"]), role


@pytest.mark.clause("INTENT-2/2.1/same-layout-in-all-sources")
def test_overrides_are_by_language_and_at_any_depth(loader):
    loader.tree(
        {"en-US/x.voc": "skill", "de-DE/x.voc": "fertigkeit"}, user={"en-us/sub/x.voc": "user"}
    )

    assert call(loader.load, "x.voc", "en-US") == ["user"]
    assert call(loader.load, "x.voc", "de-DE") == ["fertigkeit"]


@pytest.mark.clause("INTENT-2/2.1/same-layout-in-all-sources")
def test_frameworks_files_are_found_at_any_depth(library):
    write_files(library.tree({}).root / "core", {"locale/en-us/sub/x.voc": "core"})

    assert call(library.load, "x.voc") == ["core"]


@pytest.mark.clause("INTENT-2/2.3/missing-referenced-voc-is-error")
def test_reference_to_another_languages_vocabulary_is_an_error(library):
    library.tree({"en-US/a.intent": "go <v>", "en-US/v.voc": "on", "de-DE/a.intent": "geh <v>"})

    assert [error.partition(":")[0] for error in call(library.errors)] == ["de-DE/a.intent"]
    refused(library.load, "a.intent", "de-DE")


@pytest.mark.clause("INTENT-2/2.3/missing-referenced-voc-is-error")
def test_intent_whose_vocabulary_is_not_translated_is_refused(loader):
    german = {"de-DE/a.intent": "geh <v>", "de-DE/other.voc": "los"}
    loader.tree({"en-US/a.intent": "go <v>", "en-US/v.voc": "on", **german})

    assert call(loader.load, "a.intent") == ["go on"]
    refused(loader.load, "a.intent", "de-DE")


@pytest.mark.clause("INTENT-2/5/discover-languages")
def test_each_language_folder_is_a_language(loader):
    words = {"en-US": "hello", "pt-BR": "oi", "zh-Hans": "你好"}
    loader.tree({f"{lang}/hi.voc": word for lang, word in words.items()})

    for lang, word in words.items():
        assert call(loader.load, "hi.voc", lang) == [word]


@pytest.mark.clause("INTENT-2/5/format-meaning-unchanged")
def test_caching_changes_no_result(library):
    resources = library.tree({"en-US/x.voc": "(a|b) c", "en-US/x.dialog": "(A|B) c"}).resources

    for load, expected in (
        (resources.load_vocabulary, ["a c", "b c"]),
        (resources.load_dialog, ["(A|B) c"]),
    ):
        load("x", "en-US").append("changed by a caller")
        assert sorted(call(load, "x", "en-US")) == expected


@pytest.mark.clause("INTENT-2/5/format-meaning-unchanged")
def test_fallback_changes_no_result(library):
    library.tree({"en-US/x.intent": "(a|b) <v>", "en-US/v.voc": "c", "de-DE/v.voc": "d"})
    try:
        loaded = library.load("x.intent", "en-GB")
    except FileNotFoundError:
        probes.guard("fallback", "this loader falls back to no other language")

    assert sorted(seen(loaded)) == ["a c", "b c"]


@pytest.mark.clause("INTENT-2/5/no-extra-roles")
def test_other_extensions_are_no_resources(library):
    library.tree({f"en-US/x.{extension}": "a" for extension in ("rx", "list", "value", "word")})

    for role in (*library.expanded_roles, "dialog", "prompt"):
        assert isinstance(refused(library.load, f"x.{role}"), FileNotFoundError), role
