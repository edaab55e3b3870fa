"""Locale trees with more in them than the resource that is asked for."""

import pytest

from thalovant_conformance.drivers.base.skills import write_files
from thalovant_conformance.drivers.calls import call, refused

clause = pytest.mark.clause


@clause("INTENT-2/5/discover-languages")
def test_file_beside_the_languages_hides_none_of_them(library):
    library.tree({"README": "notes", "de-DE/yes.voc": "ja", "en-US/yes.voc": "yes"})

    assert [call(library.load, "yes.voc", lang) for lang in ("de-DE", "en-US")] == [["ja"], ["yes"]]


@clause("INTENT-2/2.1/same-layout-in-all-sources")
def test_duplicate_in_the_users_tree_is_malformed(library):
    skill = {"en-US/yes.voc": "yes"}
    assert call(library.tree(skill, user={"en-US/a/yes.voc": "aye"}).load, "yes.voc") == ["aye"]

    library.tree(skill, user={"en-US/a/yes.voc": "aye", "en-US/b/yes.voc": "yep"})

    refused(library.load, "yes.voc")


@clause("INTENT-2/2.1/user-override-wins")
def test_users_vocabulary_is_the_one_that_a_reference_brings_in(library):
    files = {"en-US/ask.intent": "say <yes>", "en-US/yes.voc": "yes"}
    library.tree(files, user={"en-US/yes.voc": "aye"})

    assert call(library.load, "ask.intent") == ["say aye"]


@clause("INTENT-2/4.3/voc-usable-by-reference")
def test_skills_vocabulary_is_found_beside_a_users_other_files(library):
    files = {"en-US/ask.intent": "say <yes>", "en-US/yes.voc": "yes"}
    library.tree(files, user={"en-US/no.voc": "nay"})

    assert call(library.load, "ask.intent") == ["say yes"]


@clause("INTENT-2/3/comment-lines-skipped")
def test_comment_may_hold_what_a_template_may_not(library):
    content = "# this | that (\n\nyes\n"

    assert call(library.read, "yes.voc", content) == ["yes"]
    assert call(library.errors) == []


@clause("INTENT-1/3.6/reject-bare-pipe")
@pytest.mark.parametrize(
    "template", ["(a|b) c|d", "a|b (c|d)", "[a] b|c", "a {name} b|c", "a <yes> b|c", "((a|b)) c|d"]
)
def test_pipe_is_bare_before_and_after_every_kind_of_bracket(library, template):
    refused(library.expand, template, yes=["yes"])

    call(library.expand, template.replace("|", " "), yes=["yes"])


@clause("INTENT-2/5/discover-languages")
def test_listing_shows_each_language_and_no_file(library):
    library.tree({"README": "notes", **{f"{lang}/yes.voc": "yes" for lang in ("de-DE", "zh-Hans")}})

    listed = call(lambda: [lang for lang, _ in library.tools.iter_locale_dirs(library.root)])

    assert sorted(listed) == ["de-DE", "zh-Hans"]


@clause("INTENT-2/5/discover-languages")
@pytest.mark.needs("ovos-workshop")
def test_skills_own_listing_shows_no_file(tmp_path):
    from ovos_workshop.resource_files import SkillResources

    write_files(tmp_path / "locale", {"README": "notes", "de-DE/yes.voc": "ja"})

    assert sorted(call(SkillResources.get_available_languages, str(tmp_path))) == ["de-DE"]


@clause("INTENT-2/2/language-tags-ignore-case")
@pytest.mark.needs("ovos-workshop")
def test_skills_inventory_takes_a_language_in_any_letter_case(tmp_path):
    from ovos_workshop.resource_files import SkillResources

    write_files(tmp_path / "locale", {"en-US/yes.voc": "yes"})
    resources = SkillResources(str(tmp_path), "en-US")

    for lang in ("en-US", "en-us"):
        assert call(resources.get_inventory, "vocab", lang)["vocab"] == ["yes"]


@clause("INTENT-1/5.5/reject-inconsistent-dialog")
def test_linter_refuses_the_dialog_whose_lines_disagree_and_no_other(library):
    library.tree({"en-US/even.dialog": "hi {name}\nbye {name}", "en-US/odd.dialog": "hi {a}\nbye"})

    assert [error.partition(":")[0] for error in call(library.errors)] == ["en-US/odd.dialog"]
