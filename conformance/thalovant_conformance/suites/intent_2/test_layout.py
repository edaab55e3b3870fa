"""What published skills ship."""

import codecs
import re
from collections import Counter, defaultdict

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.components.shipped_skills import LINE_ROLES, ROLES, slots

LANGUAGE_TAG = re.compile(r"[a-z]{2,3}(-[a-z0-9]{2,8})*", re.IGNORECASE)


def missing_somewhere(shipped, *roles):
    languages = {file.lang for file in shipped() if file.lang}
    present = {(file.lang, file.name + file.role) for file in shipped(*roles)}
    wanted = {(lang, name) for lang in languages for _, name in present}
    return sorted(wanted - present)


@pytest.mark.clause("INTENT-2/2/locale-layout")
def test_resources_are_under_a_language_folder(shipped):
    assert [file.path for file in shipped() if not file.lang] == []


@pytest.mark.clause("INTENT-2/2/locale-layout")
def test_no_language_has_two_folders(shipped):
    folders = Counter(lang.lower() for lang in {file.lang for file in shipped()})

    assert sorted(lang for lang, count in folders.items() if count > 1) == []


@pytest.mark.clause("INTENT-2/2/language-dirs-are-bcp47")
def test_language_folders_are_tags(shipped):
    languages = {file.lang for file in shipped() if file.lang}

    assert [lang for lang in languages if not LANGUAGE_TAG.fullmatch(lang)] == []


@pytest.mark.clause("INTENT-2/2/no-duplicate-resource")
def test_no_resource_is_there_twice(shipped):
    counts = Counter((file.lang, file.name + file.role) for file in shipped())

    assert [resource for resource, count in counts.items() if count > 1] == []


@pytest.mark.clause("INTENT-2/2/base-name-charset")
def test_base_names_are_plain(shipped):
    assert [file.path for file in shipped() if not re.fullmatch("[a-z0-9_]+", file.name)] == []


@pytest.mark.clause("INTENT-2/2/extensions-lower-case")
def test_extensions_are_lower_case(shipped):
    assert [file.path for file in shipped() if file.role not in ROLES] == []


@pytest.mark.clause("INTENT-2/2/slot-named-files-no-leading-digit")
def test_entity_names_start_with_no_digit(shipped):
    entities = shipped(".entity")
    if not entities:
        probes.guard(".entity", "the skill ships no .entity file")

    assert [file.path for file in entities if not re.fullmatch(r"\D.*", file.name)] == []


@pytest.mark.clause("INTENT-2/2.3/same-resources-in-every-locale")
def test_every_language_has_every_resource(shipped):
    assert missing_somewhere(shipped, ".intent", ".dialog", ".entity", ".voc", ".required") == []


@pytest.mark.clause("INTENT-2/2.3/blacklist-counterparts")
def test_every_language_has_every_blacklist(shipped):
    if not shipped(".blacklist"):
        probes.guard(".blacklist", "the skill ships no .blacklist file")

    assert missing_somewhere(shipped, ".blacklist") == []


@pytest.mark.clause("INTENT-2/2.3/same-slot-set-in-every-locale")
def test_intent_has_the_same_slots_in_every_language(shipped):
    slot_sets = defaultdict(set)
    for file in shipped(".intent"):
        slot_sets[file.name].add(slots(*file.lines))

    assert {name: sets for name, sets in slot_sets.items() if len(sets) > 1} == {}


@pytest.mark.clause("INTENT-2/3/files-are-utf8")
def test_files_are_utf8(shipped):
    for file in shipped():
        assert file.content.decode(errors="ignore").encode() == file.content, file.path


@pytest.mark.clause("INTENT-2/3/no-bom-authored")
def test_files_have_no_byte_order_mark(shipped):
    assert [file.path for file in shipped() if file.content.startswith(codecs.BOM_UTF8)] == []


@pytest.mark.clause("INTENT-2/4.3/untyped-slot-has-entity")
def test_untyped_slots_have_entities(shipped):
    entities = {(file.lang, file.name) for file in shipped(".entity")}
    wanted = {
        (file.lang, slot)
        for file in shipped(".intent")
        for slot in slots(*file.lines, untyped=True)
    }

    assert sorted(wanted - entities) == []


@pytest.mark.clause("INTENT-2/5/skill-ships-no-empty-file")
def test_no_file_is_empty(shipped):
    assert [file.path for file in shipped(*LINE_ROLES) if not file.lines] == []
    for file in shipped(*LINE_ROLES):
        for line in file.lines:
            assert re.search(r"[^\s()\[\]|]", line), f"{file.path}: {line}"
