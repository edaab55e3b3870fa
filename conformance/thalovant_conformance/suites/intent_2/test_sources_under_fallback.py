"""Which source wins when the folder that serves a request is not named for its language.

A loader need not fall back at all. Where it does, the order of the sources still holds.
"""

import contextlib
import sys

import pytest

from thalovant_conformance.drivers.base.skills import write_files
from thalovant_conformance.drivers.calls import call
from thalovant_conformance.suites.intent_2.test_ways_in import offered

clause = pytest.mark.clause

#: The folder's tag and the one asked for, from the same to the unrelated.
REQUESTS = [
    ("en-US", "en-US"),
    ("en-US", "en"),
    ("en", "en-GB"),
    ("en-US", "en-GB"),
    ("pt-PT", "pt"),
    ("ar", "arz"),
    ("zh-Hans", "zh-Hant"),
    ("de-DE", "ja-JP"),
]
LOADS = {"voc": "load_vocabulary", "dialog": "load_dialog", "prompt": "load_prompt"}


def take_any(_wanted, available, _limit):
    return min(available, default=None)


def loaded(resources, method, name, lang):
    with contextlib.suppress(FileNotFoundError):
        return "".join(getattr(resources, method)(name, lang))
    return None


def outcomes(library, sources):
    """For each request and setting, what is read where these sources all have the file."""
    settings = [{}, {"lang_resolver": take_any}]
    settings += [{"max_language_distance": limit} for limit in (0, 4, 200)]
    found = {}
    for folder, asked in REQUESTS:
        root = library.tree({}).root
        for source in sources:
            write_files(root / source / folder, {f"x.{role}": source for role in LOADS})
        write_files(root / sources[-1] / folder, {"y.intent": "<x>"})
        user = str(root / "user") if "user" in sources else None
        for number, chosen in enumerate(settings):
            resources = library.tools.LocaleResources(
                str(root / "skill"), str(root / "core"), user, **chosen
            )
            for method, name in (*((load, "x") for load in LOADS.values()), ("load_intent", "y")):
                found[folder, asked, number, method] = loaded(resources, method, name, asked)
    return found


def check_winner(library, *sources):
    found = call(outcomes, library, sources)

    assert found["en-US", "en-US", 0, "load_vocabulary"] == sources[0]
    assert [case for case, text in found.items() if text not in (None, sources[0])] == []


@clause("INTENT-2/2.1/user-override-wins")
def test_override_wins_over_the_skills_file_of_the_same_folder(library):
    check_winner(library, "user", "skill")


@clause("INTENT-2/2.1/user-override-wins")
def test_override_wins_over_the_frameworks_file_of_the_same_folder(library):
    check_winner(library, "user", "core")


@clause("INTENT-2/2.1/skill-before-core")
def test_skill_wins_over_the_frameworks_file_of_the_same_folder(library):
    check_winner(library, "skill", "core")


@clause("INTENT-2/2.1/user-override-wins")
def test_override_wins_under_fallback_without_the_optional_langcodes(library, monkeypatch):
    monkeypatch.setitem(sys.modules, "langcodes", None)

    check_winner(library, "user", "skill")


@clause("INTENT-2/2.1/same-layout-in-all-sources")
def test_users_folder_serves_no_language_that_the_skills_would_not(library):
    users, skills = (call(outcomes, library, (source,)) for source in ("user", "skill"))

    assert users["en-US", "en-US", 0, "load_vocabulary"] == "user"
    assert [case for case in users if users[case] and not skills[case]] == []


@clause("INTENT-2/2.1/same-layout-in-all-sources")
def test_override_in_another_script_or_a_language_of_the_same_script_is_not_taken(library):
    pairs = [("ar-Latn", "ar"), ("arz-Latn-EG", "arb"), ("fa", "ar"), ("ur-Arab", "arb")]

    for own, theirs in (*pairs, ("ar", "fa"), ("arz", "ur"), ("zh-Hant", "zh-Hans")):
        library.tree({f"{own}/x.voc": "skill"}, user={f"{theirs}/x.voc": "user"})

        assert call(library.load, "x.voc", own) == ["skill"], own


@clause("INTENT-2/5/discover-languages")
def test_languages_that_some_libraries_merge_keep_their_folders(library):
    tags = ("fil", "nb", "nn", "no", "sr-Cyrl", "sr-Latn", "tl", "yue", "zh")
    files = {f"{tag}/x.voc": f"word{number}" for number, tag in enumerate(tags)}
    library.tree(files)

    listed = call(lambda: list(offered(library.tools, "iter_locale_dirs")(library.root)))

    assert sorted(tag.lower() for tag, _ in listed) == [tag.lower() for tag in tags]
    # Which tag loses can depend on the file system's order, which a ledger must not record.
    words = [call(library.load, "x.voc", tag) for tag in tags]
    each_has_its_own = words == [[text] for text in files.values()]
    assert each_has_its_own
