"""One loader that is asked again: after a refusal, in another language, beside a faulty file."""

import contextlib
import sys

import pytest

from thalovant_conformance.drivers.base.skills import write_files
from thalovant_conformance.drivers.calls import call, refused
from thalovant_conformance.suites.intent_2.test_full_trees import METHODS
from thalovant_conformance.suites.intent_2.test_ways_in import keywords, offered

clause = pytest.mark.clause

SLOT_FREE = ("entity", "voc", "blacklist")


def in_each_source(library, files):
    """Loaders that have these files from the skill, from the framework and from the user."""
    write_files(library.tree({}).root / "full", files)
    full, bare = str(library.root / "full"), str(library.root / "locale")
    make = library.tools.LocaleResources
    return [make(full), make(bare, full), make(bare, user_locale=full), make(full, None, bare)]


def check_refused_twice(library, content, roles):
    files = {f"en-US/bad.{role}": content for role in roles}
    for resources in in_each_source(library, files):
        for role in roles * 2:
            error = refused(getattr(resources, METHODS[role]), "bad", "en-US")
            assert isinstance(error, ValueError), role


@clause("INTENT-2/5/empty-file-malformed")
def test_empty_file_is_refused_each_time_in_any_source(library):
    check_refused_twice(library, "# note\n\n", tuple(METHODS))


@clause("INTENT-2/4.3/slot-free-roles-refuse-slots")
def test_slot_in_a_later_branch_is_refused_each_time_in_any_source(library):
    check_refused_twice(library, "go (home|out|to {place})", SLOT_FREE)


@clause("INTENT-2/2.3/missing-referenced-voc-is-error")
def test_missing_vocabulary_of_a_later_line_is_refused_each_time_in_any_source(library):
    check_refused_twice(library, "go on\ngo <nowhere>", ("intent",))


@clause("INTENT-2/4.4/blank-prompt-malformed")
def test_blank_prompt_is_refused_in_any_source(library):
    for resources in in_each_source(library, {"en-US/p.prompt": " \n\t"}):
        assert isinstance(refused(resources.load_prompt, "p", "en-US"), ValueError)


@clause("INTENT-2/4.4/prompt-read-verbatim")
def test_prompts_are_verbatim_and_apart_in_any_source(library):
    texts = {"a": "\n # (one|two)\n\n", "b": "  <!-- ação -->\t"}
    files = {f"en-US/{name}.prompt": text for name, text in texts.items()}

    for resources in in_each_source(library, files):
        assert {name: call(resources.load_prompt, name, "en-US") for name in texts} == texts


@clause("INTENT-2/4.1/intent-loads-as-sample-union")
def test_lines_that_overlap_lose_no_sample_in_any_source(library):
    files = {"en-US/x.intent": "(a|b) {c}\n(a|d|b|e) {c}\na {c}\n<v> f", "en-US/v.voc": "g"}

    for resources in in_each_source(library, files):
        loaded = set(call(resources.load_intent, "x", "en-US"))
        assert loaded == {"a {c}", "b {c}", "d {c}", "e {c}", "g f"}


@clause("INTENT-2/4.3/voc-usable-by-reference")
def test_references_are_resolved_in_the_language_asked_for_in_any_source(library):
    words = {"de-DE": "eins", "en-US": "two", "pt-BR": "tres"}
    roles = library.expanded_roles
    files = {f"{tag}/x.{role}": "<near>" for tag in words for role in roles}
    files |= {f"{tag}/a/near.voc": "<far>" for tag in words}
    files |= {f"{tag}/z/far.voc": word for tag, word in words.items()}

    for resources in in_each_source(library, files):
        for tag, word in words.items():
            loaded = [call(getattr(resources, METHODS[role]), "x", tag) for role in roles]
            assert loaded == [[word]] * len(roles), tag


@clause("INTENT-2/5/format-meaning-unchanged")
def test_faulty_neighbours_change_nothing_in_a_sound_file(library):
    faulty = {"en-US/a.intent": "(", "en-US/a.entity": "", "en-US/z.blacklist": "to {it}"}
    sound = {f"en-US/m.{role}": f"my {role}" for role in METHODS}

    def load(resources, role):
        # A loader may refuse the whole skill.
        with contextlib.suppress(ValueError):
            return getattr(resources, METHODS[role])("m", "en-US")

    for resources in in_each_source(library, faulty | sound):
        for role in METHODS:
            assert call(load, resources, role) in (None, [f"my {role}"])


@clause("INTENT-2/2/recursive-search")
def test_folder_named_like_a_resource_is_only_a_folder(library):
    files = {f"en-US/x.{role}/x.{role}": "inner" for role in METHODS}

    for resources in in_each_source(library, files):
        for method in METHODS.values():
            assert call(getattr(resources, method), "x", "en-US") == ["inner"]


@clause("INTENT-2/2/duplicate-makes-skill-malformed")
def test_resource_of_any_role_found_twice_is_refused_in_any_source(library):
    methods = {**METHODS, "prompt": "load_prompt"}
    files = {f"en-us/{folder}x.{role}": "same" for folder in ("", "a/b/") for role in methods}

    for resources in in_each_source(library, files):
        for method in methods.values():
            assert isinstance(refused(getattr(resources, method), "x", "en-US"), ValueError)


@clause("INTENT-2/2/identity-is-role-and-name")
def test_name_that_begins_or_ends_another_is_a_resource_of_its_own(library):
    names = ("on", "on_2", "turn_on")

    for resources in in_each_source(library, {f"en-US/{name}.voc": name for name in names}):
        assert [call(resources.load_vocabulary, name, "en-US")[0] for name in names] == [*names]


@clause("INTENT-2/2.1/skill-before-core")
def test_frameworks_language_is_read_where_skill_and_user_lack_it(library):
    library.tree({"de-DE/x.voc": "eins"}, user={"zh-Hans/x.voc": "yi"})
    write_files(library.root / "core/locale", {"en-US/x.voc": "<y>", "en-US/y.voc": "one"})
    alone = library.tools.LocaleResources(
        str(library.root / "absent"), str(library.root / "core/locale")
    )

    for resources in (library.resources, alone):
        assert call(resources.load_vocabulary, "x", "en-US") == ["one"]


@clause("INTENT-2/2.1/user-override-wins")
def test_override_wins_each_time_with_each_setting(library):
    def resolver(wanted, available, limit):
        return library.tools.closest_lang(wanted, available, limit)

    skill, user = ({f"en-US/x.{role}": text for role in METHODS} for text in ("skill", "user"))
    root = library.tree(skill, user=user).root

    for settings in ({}, {"lang_resolver": resolver}, {"max_language_distance": 0}):
        resources = library.tools.LocaleResources(
            str(root / "locale"), user_locale=str(root / "user/locale"), **settings
        )
        for method in [*METHODS.values()] * 2:
            assert call(getattr(resources, method), "x", "en-US") == ["user"], settings


@clause("INTENT-2/2.1/same-layout-in-all-sources")
@pytest.mark.parametrize("has_langcodes", [True, False], ids=["langcodes", "plain"])
def test_override_of_an_unrelated_language_is_never_taken(library, monkeypatch, has_langcodes):
    if not has_langcodes:
        monkeypatch.setitem(sys.modules, "langcodes", None)
    tags = ("ar", "de-CH", "en-US", "es-US", "fr-CH", "ja", "pt")

    for own in tags:
        theirs = {f"{tag}/hi.voc": tag for tag in (*tags, "not a tag") if tag[:2] != own[:2]}
        library.tree({f"{own}/hi.voc": "skill"}, user=theirs)

        assert call(library.load, "hi.voc", own) == ["skill"], own


@clause("INTENT-2/5/discover-languages")
def test_regions_are_told_apart_without_the_optional_langcodes(library, monkeypatch):
    monkeypatch.setitem(sys.modules, "langcodes", None)
    tags = ("en", "en-GB", "en-US", "pt-BR", "pt-PT", "zh-Hant-HK", "zh-Hant-TW")
    files = {f"{tag}/x.voc": f"word{number}" for number, tag in enumerate(tags)}

    for resources in in_each_source(library, files):
        for number, tag in enumerate(tags):
            assert call(resources.load_vocabulary, "x", tag) == [f"word{number}"], tag


@clause("INTENT-2/4.3/slot-free-roles-load-as-union")
def test_each_view_of_a_vocabulary_holds_all_its_lines_in_any_source(library):
    lines = {"de-DE": "rot\n(hell|tief) blau", "en-US": "red\nred\n(dark|pale) blue"}
    samples = {
        "de-DE": {"rot", "hell blau", "tief blau"},
        "en-US": {"red", "dark blue", "pale blue"},
    }
    files = {f"{tag}/x.{role}": text for tag, text in lines.items() for role in ("voc", "entity")}

    for resources in in_each_source(library, files):
        for tag, expected in samples.items():
            assert set(call(offered(resources, "voc_list"), "x", tag)) == expected
            assert set(call(resources.entities, tag)["x"]) == expected
            for method in ("vocabulary_keywords", "entity_keywords"):
                assert call(keywords, offered(resources, method)(tag)) == {"x": expected}


@clause("INTENT-2/5/format-meaning-unchanged")
def test_each_sample_is_matched_as_written_with_every_option(library):
    samples = ["ação", "no 5", "日本", "über alles"]
    locale = library.tree({"de-DE/x.voc": "anders", "pt-PT/x.voc": "\n".join(samples)}).root
    match = offered(library.tools, "voc_match")
    options = [{"exact": True}, {"strip_diacritics": False}, {"strip_punct": False}, {}]

    for chosen in options:
        said = [*samples, "anders", "no 55", "no", "ação5", "überalles"]
        heard = [s for s in said if call(match, s, "x", "pt-PT", locale / "locale", **chosen)]
        assert heard == samples, chosen


@clause("INTENT-2/5/format-meaning-unchanged")
def test_vocabulary_that_is_absent_has_no_phrases(library):
    resources = library.tree({"en-US/x.entity": "art", "en-US/y.voc": "art"}).resources
    match, remove = (offered(resources, name) for name in ("voc_match", "remove_voc"))

    def found_in(name):
        with contextlib.suppress(FileNotFoundError):
            return [
                match("the art", name, "en-US"),
                remove("the art", name, "en-US") != "the art",
                resources.voc_list(name, "en-US") != [],
            ]
        return [False] * 3

    assert [call(found_in, name) for name in "xy"] == [[False] * 3, [True] * 3]


@clause("INTENT-2/5/format-meaning-unchanged")
def test_required_keywords_are_met_with_every_option(library):
    rejects = offered(library.tools, "required_keywords_reject")
    met, unmet = ["toca a canção", "álbum 2 agora"], ["toca canções", "álbum 22", ""]

    for options in ({}, {"strip_diacritics": False}, {"strip_punct": False}):
        rejected = [s for s in met + unmet if call(rejects, s, ["canção", "álbum 2"], **options)]
        assert rejected == unmet, options


@clause("INTENT-1/7/token-meanings-fixed")
def test_folding_for_a_match_keeps_each_slot_and_word(library):
    fold = offered(library.tools, "normalize_for_match")
    sample = "{a_1} box of {my_thing} for 2"

    for options in ({}, {"strip_diacritics": False}, {"strip_punct": False}):
        assert call(fold, sample, **options) == sample, options
