"""The files of ovos-workshop's base skill, and of the pipeline plugins that are built on it."""

import re
from collections import defaultdict

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.calls import seen
from thalovant_conformance.drivers.components.shipped_skills import LINE_ROLES, shipped_by, slots


@pytest.fixture(params=["ovos-workshop", "ovos-ocp-pipeline-plugin", "ovos-persona"])
def files(request):
    found = [file for file in shipped_by(request.param) if file.lang]
    if not found:
        probes.guard("locale", f"{request.param} ships no locale folder")
    return found


@pytest.mark.clause("INTENT-2/2/locale-layout")
def test_no_language_has_two_folders(files):
    folders = defaultdict(set)
    for file in seen(files):
        folders[file.lang.lower()].add(file.lang)

    assert sorted(lang for lang, names in folders.items() if len(names) > 1) == []


@pytest.mark.clause("INTENT-2/2/base-name-charset")
def test_base_names_are_plain(files):
    names = {file.name for file in seen(files)}

    assert sorted(name for name in names if not re.fullmatch("[a-z0-9_]+", name)) == []


@pytest.mark.clause("INTENT-2/2.3/same-slot-set-in-every-locale")
def test_intent_has_the_same_slots_in_every_language(files):
    slot_sets = defaultdict(set)
    for file in seen(files):
        # An empty file is malformed, which the spec keeps apart from a defect of parity.
        if file.role == ".intent" and file.lines:
            slot_sets[file.name].add(slots(*file.lines))
    if not slot_sets:
        probes.guard(".intent", "it ships no .intent file")

    assert sorted(name for name, sets in slot_sets.items() if len(sets) > 1) == []


@pytest.mark.clause("INTENT-2/5/skill-ships-no-empty-file")
def test_no_file_is_empty(files):
    assert [file.path for file in seen(files) if file.role in LINE_ROLES and not file.lines] == []
