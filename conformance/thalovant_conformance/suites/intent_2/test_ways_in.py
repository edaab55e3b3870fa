"""Each way into the library's loader, and each of its settings, finds the same resources."""

import sys

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.base.skills import write_files
from thalovant_conformance.drivers.calls import call, refused

clause = pytest.mark.clause

WORDS = {"de": "eins", "en-gb": "two", "EN-US": "three", "pt-BR": "quatro", "zh-hans": "wu"}
SOURCES = ("user", "skill", "core")


def offered(owner, name):
    if not hasattr(owner, name):
        probes.guard(f"function:{name}", f"this ovos-spec-tools has no {name}")
    return getattr(owner, name)


def layered(library, role):
    """Each file holds its source's name. It is named for the highest source that has it."""
    for rank, source in enumerate(SOURCES):
        files = {f"en-US/deep/{name}.{role}": source for name in SOURCES[: rank + 1]}
        write_files(library.root / source, {**files, f"de-DE/{source}.{role}": "anders"})
    return [str(library.root / source) for source in SOURCES]


def loader_of(library, role):
    user, skill, core = layered(library, role)
    return library.tools.LocaleResources(skill, core, user)


def keywords(entries):
    found = {}
    for name, first, others in entries:
        found.setdefault(name, set()).update([first, *others])
    return found


@clause("INTENT-2/2.1/user-override-wins", "INTENT-2/2.1/skill-before-core")
def test_listings_take_each_file_from_its_highest_source(library):
    expected = {source: [source] for source in SOURCES}

    assert call(loader_of(library, "voc").vocabularies, "en-US") == expected
    assert call(loader_of(library, "entity").entities, "en-US") == expected


@clause("INTENT-2/2.1/user-override-wins", "INTENT-2/2.1/skill-before-core")
def test_matching_by_folders_takes_each_file_from_its_highest_source(library):
    match = offered(library.tools, "voc_match")
    user, skill, core = folders = layered(library, "voc")

    def heard(name, locale):
        return [word for word in SOURCES if call(match, word, name, "en-US", locale)]

    for locale in (folders, library.tools.LocaleResources(skill, core, user)):
        assert [heard(name, locale) for name in SOURCES] == [[name] for name in SOURCES]
    assert [heard(name, [user, skill]) for name in SOURCES] == [["user"], ["skill"], []]
    for locale in (skill, [skill], library.root / "skill"):
        assert [heard(name, locale) for name in SOURCES] == [["skill"], ["skill"], []]


@clause("INTENT-2/2.1/override-replaces-whole-file")
@pytest.mark.parametrize("method", ["vocabulary_keywords"], ids=["keywords"])
def test_listing_holds_no_line_of_an_overridden_file(library, method):
    listing = offered(loader_of(library, "voc"), method)

    assert sorted(call(keywords, listing("en-US"))["user"]) == ["user"]


@clause("INTENT-2/4.3/slot-free-roles-load-as-union", "INTENT-2/4.3/voc-usable-by-reference")
def test_keyword_listings_hold_every_sample_of_every_file(library):
    lines = "red\n(dark|pale|sky) blue\n<tone> green"
    files = {"en-US/a.voc": lines, "en-US/tone.voc": "sea", "de-DE/a.voc": "rot"}
    resources = library.tree({**files, "en-US/b.entity": lines}).resources
    samples = {"red", "dark blue", "pale blue", "sky blue", "sea green"}

    def listed(method):
        listing = offered(resources, method)
        return call(lambda: keywords(listing("en-US")))

    assert listed("vocabulary_keywords") == {"a": samples, "tone": {"sea"}}
    assert listed("entity_keywords") == {"b": samples}
    assert set(call(resources.entities, "en-US")["b"]) == samples


@clause("INTENT-2/5/format-meaning-unchanged")
def test_vocabulary_is_present_as_whole_adjacent_words(library):
    locale = library.tree({"en-US/x.voc": "art\n(bad|sad) news"}).root / "locale"
    match = offered(library.tools, "voc_match")
    present = ["art", "the art of it", "some sad news", "bad news now"]
    absent = ["start", "artist", "bad old news", "news bad", "sad newsletter", ""]

    for options in ({}, {"strip_diacritics": False}, {"strip_punct": False}):
        found = [s for s in present + absent if call(match, s, "x", "en-US", locale, **options)]
        assert found == present, options


@clause("INTENT-2/5/format-meaning-unchanged")
def test_removing_a_vocabulary_takes_its_phrases_and_no_part_of_a_word(library):
    resources = library.tree({"en-US/x.voc": "art\nbad\n(bad|sad) news"}).resources
    remove, said = offered(resources, "remove_voc"), "start art with bad news artist sad news"

    assert call(remove, said, "x", "en-US").split() == ["start", "with", "artist"]


@clause("INTENT-2/5/format-meaning-unchanged")
def test_required_keywords_are_met_by_any_one_as_whole_words(library):
    rejects = offered(library.tools, "required_keywords_reject")
    words = library.read("x.required", "song\n(an|the) album")
    met, unmet = ["play a song", "play the album now"], ["play songs", "the old album"]

    assert [said for said in met + unmet if call(rejects, said, words)] == unmet
    assert not call(rejects, "play", [])


def check_any_case(library, **settings):
    """Both the skill's tree and the user's, which are searched by different code."""
    skill = {f"{tag}/own.voc": word for tag, word in WORDS.items()}
    root = library.tree(skill, user={f"{tag}/mine.voc": word for tag, word in WORDS.items()}).root
    resources = library.tools.LocaleResources(
        str(root / "locale"), user_locale=str(root / "user/locale"), **settings
    )
    for tag, word in WORDS.items():
        for asked in (tag.lower(), tag.upper()):
            found = [call(resources.load_vocabulary, name, asked) for name in ("own", "mine")]
            assert found == [[word], [word]], asked


@clause("INTENT-2/2/language-tags-ignore-case")
def test_case_is_ignored_with_the_fallback_off(library):
    check_any_case(library, max_language_distance=0)


@clause("INTENT-2/2/language-tags-ignore-case")
def test_case_is_ignored_in_what_a_callers_resolver_answers(library):
    def resolver(wanted, available, limit):
        return library.tools.closest_lang(wanted, available, limit).swapcase()

    check_any_case(library, lang_resolver=resolver)


@clause("INTENT-2/2/language-tags-ignore-case")
def test_case_is_ignored_without_the_optional_langcodes(library, monkeypatch):
    monkeypatch.setitem(sys.modules, "langcodes", None)

    check_any_case(library)


@clause("INTENT-2/2/language-tags-ignore-case")
def test_tags_that_differ_in_case_are_one_language_to_every_helper(library):
    tools, tags = library.tools, [*WORDS, "pt-PT", "tl", "ar"]
    matches = offered(tools, "lang_matches")

    for tag in tags:
        other = tag.swapcase()
        assert call(tools.standardize_lang, other) == call(tools.standardize_lang, tag)
        assert call(tools.lang_distance, other, tag) == 0
        assert call(tools.closest_lang, other, tags, 0) == tag
        assert [call(matches, other, tag), call(matches, other, tag, 0)] == [True, True]


@clause("INTENT-2/5/discover-languages")
def test_each_language_is_given_with_its_own_folder(library):
    root = library.tree({"README": "", **{f"{tag}/x.voc": "a" for tag in WORDS}}).root
    listing, find = (offered(library.tools, name) for name in ("iter_locale_dirs", "find_lang_dir"))

    def listed(*options):
        return call(lambda: {tag.lower(): path.name for tag, path in listing(root, *options)})

    assert listed() == {tag.lower(): tag for tag in WORDS}
    assert listed(["pt-BR", "zh-Hans"]) == {"pt-br": "pt-BR", "zh-hans": "zh-hans"}
    assert listed(["en-US"], 0) == {"en-us": "EN-US"}
    for tag in WORDS:
        assert call(find, root / "locale", tag) == root / "locale" / tag


@clause("INTENT-2/2.1/same-layout-in-all-sources")
def test_every_role_is_found_at_any_depth_in_every_source(library):
    methods = {"voc": "vocabulary"}
    for role in (*library.expanded_roles, "dialog", "prompt"):
        load = getattr(loader_of(library, role), f"load_{methods.get(role, role)}")

        assert ["".join(call(load, name, "en-US")) for name in SOURCES] == list(SOURCES), role


@clause("INTENT-2/2.1/same-layout-in-all-sources")
def test_duplicate_in_the_frameworks_tree_is_malformed(library):
    core = library.tree({}).root / "core/locale/en-US"
    write_files(core, {"a/x.dialog": "One"})
    assert call(library.load, "x.dialog") == ["One"]

    write_files(core, {"b/x.dialog": "Two"})

    assert isinstance(refused(library.load, "x.dialog"), ValueError)


@clause("INTENT-2/4.4/double-brace-substitution")
def test_one_prompt_renderer_serves_each_language_with_each_calls_values(library):
    library.tree({"en-US/p.prompt": "Ask {{q}}", "de-DE/p.prompt": "Frag {{q}}"})
    renderer = library.tools.PromptRenderer(library.resources, "p", slots={"q": "why"})

    for value in (r"a\1 (b|c)", None, ""):
        for lang, word in (("en-US", "Ask"), ("de-DE", "Frag")):
            rendered = call(renderer.render, lang, None if value is None else {"q": value})
            assert rendered == f"{word} {'why' if value is None else value}"


@clause("INTENT-2/4.4/double-brace-substitution")
def test_names_are_replaced_after_any_line_that_is_no_open_fence(library):
    for before in ("X```", "a ``` b", "``", "```\n```\n\t```py\n\t```", "\n"):
        rendered = call(library.tools.render_prompt, before + "\n{{a_1}}", {"a_1": "b"})

        assert rendered == f"{before}\nb"
