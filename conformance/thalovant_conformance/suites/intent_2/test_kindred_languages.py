"""Trees with a language's folder beside those of its regions and its near relatives."""

import pytest

from thalovant_conformance.drivers.calls import call

clause = pytest.mark.clause

#: A fallback would take most of these for another one of them.
TAGS = ("en", "en-US", "en-GB", "pt", "pt-PT", "pt-BR", "de", "de-DE", "ar", "arz", "zh", "zh-CN")


def files(name, source):
    return {f"{tag}/{name}": text(source, tag) for tag in TAGS}


def text(source, tag):
    return f"{source} {TAGS.index(tag)}"


def check_each(library, name, source):
    loaded = {tag: "".join(call(library.load, name, tag)) for tag in TAGS}

    # Which tag loses can depend on the file system's order, which a ledger must not record.
    each_has_its_own = loaded == {tag: text(source, tag) for tag in TAGS}
    assert each_has_its_own


@clause("INTENT-2/2.1/user-override-wins")
def test_override_is_that_of_the_very_tag(library):
    for name in ("x.voc", "x.dialog", "x.prompt"):
        library.tree(files(name, "skill"), user=files(name, "user"))

        check_each(library, name, "user")


@clause("INTENT-2/2.1/user-override-wins")
def test_reference_brings_in_the_override_of_the_very_tag(library):
    skill = {f"{tag}/x.intent": "<v>" for tag in TAGS}
    library.tree({**skill, **files("v.voc", "skill")}, user=files("v.voc", "user"))

    check_each(library, "x.intent", "user")


@clause("INTENT-2/5/discover-languages")
def test_language_and_each_of_its_regions_have_their_own_files(library):
    check_each(library.tree(files("x.voc", "skill")), "x.voc", "skill")
