import re
import unicodedata
from collections import defaultdict

import pytest

from thalovant_conformance.drivers.actors.defining_skill import DefiningSkill
from thalovant_conformance.drivers.base.skills import load
from thalovant_conformance.drivers.calls import call
from thalovant_conformance.drivers.components import shipped_skills
from thalovant_conformance.drivers.components.shipped_skills import (
    DIALOG_SPOKEN,
    INPUT_ROLES,
    slots,
)
from thalovant_conformance.drivers.components.templates import registering, registration

pytestmark = pytest.mark.one_session("No turn is taken.")


@pytest.mark.clause("INTENT-1/1.1/slot-free-roles-hold-no-slots")
def test_slot_free_files_have_no_slots(shipped):
    for file in shipped():
        if file.role in (".entity", ".voc", ".blacklist"):
            assert not slots(*file.lines), file.path


@pytest.mark.clause("INTENT-1/2/input-templates-authored-normalized")
def test_input_templates_are_written_as_speech_arrives(shipped):
    for file in shipped(*INPUT_ROLES):
        for line in file.lines:
            words = re.sub(r"\{[^{}]*\}+|<\w+>|[(){}\[\]| ]", "", line)
            # Letters, the marks that combine with them, and digits.
            plain = all(unicodedata.category(character)[0] in "LMN" for character in words)
            assert plain, f"{file.path}: {line}"
            assert words == words.lower(), f"{file.path}: {line}"


@pytest.mark.clause("INTENT-1/3.2/groups-have-two-branches")
def test_groups_offer_a_choice(shipped):
    for file in shipped(*INPUT_ROLES, ".dialog"):
        for line in file.lines:
            assert not re.search(r"\([^()|]*\)", line), f"{file.path}: {line}"


@pytest.mark.clause(
    "INTENT-1/5.5/dialog-phrases-share-slot-set", "INTENT-2/4.2/phrases-share-slot-set"
)
def test_phrases_of_a_dialog_have_the_same_slots(shipped):
    dialogs = shipped(".dialog")

    assert dialogs
    assert [file.path for file in dialogs if len(set(map(slots, file.lines))) > 1] == []


@pytest.mark.clause(
    "INTENT-1/5.1/caller-supplies-every-slot", "INTENT-2/4.2/caller-fills-all-slots"
)
def test_handlers_give_a_value_for_every_slot(bench):
    # A handler gives the same values in every language.
    wanted = defaultdict(set)
    for file in shipped_skills.resources("parrot"):
        if file.role == ".dialog":
            wanted[file.name] |= slots(*file.lines)

    runs = shipped_skills.run_handlers(bench, "parrot")

    spoken = [note.data for trace in runs for note in trace.all(DIALOG_SPOKEN)]
    assert any(wanted.get(dialog["name"]) for dialog in spoken), "no dialog with a slot was spoken"
    for dialog in spoken:
        assert wanted.get(dialog["name"], set()) <= set(dialog["slots"]), dialog


@pytest.mark.clause("INTENT-1/6.1/registration-carries-name-lang-data")
def test_registrations_have_a_name_a_language_and_data(bench):
    files = {"en-US/find.intent": "find {thing}", "en-US/thing.entity": "socks"}

    trace = registering(bench, files)

    for kind, name, line in (("intent", "find", "find {thing}"), ("entity", "thing", "socks")):
        data = registration(trace, name, kind)
        assert data["lang"].lower() == "en-us"
        assert data.get("samples") == [line] or data.get("file_name")


@pytest.mark.clause("INTENT-1/6.1/registration-carries-name-lang-data")
@pytest.mark.parametrize("ending", ["2", "a" * 32], ids=["digit", "hash"])
def test_two_entities_go_out_under_two_names(bench, ending):
    files = {"en-US/thing.entity": "socks", f"en-US/thing_{ending}.entity": "shoes"}

    trace = registering(bench, files)

    names = {message.data["entity_name"] for message in trace.all("ovos.entity.register")} or {
        message.data["name"] for message in trace.all("padatious:register_entity")
    }
    assert len(names) >= len(files)


@pytest.mark.clause("INTENT-1/6.1/registration-carries-name-lang-data")
def test_vocabulary_has_a_name_a_language_and_data(bench):
    DefiningSkill(bench, {"light.voc": "lamp"}).keyword("go", "light")
    trace = bench.everything()

    found = [
        (words["name"], message.data["lang"], words["samples"])
        for message in trace.all("ovos.intent.register.keyword")
        for words in message.data["required"]
    ] or [
        (message.data["entity_type"], message.data["lang"], [message.data["entity_value"]])
        for message in trace.all("register_vocab")
    ]

    ours = [(lang.lower(), samples) for name, lang, samples in found if "light" in name.lower()]
    assert ours == [("en-us", ["lamp"])]


@pytest.mark.clause("INTENT-1/5.6/lookup-by-span-then-surface")
@pytest.mark.needs("entry-point:opm.transformer.typed_slots")
def test_lookup_without_a_span_takes_the_first_entry_of_its_type_and_surface(bench):
    from ovos_workshop.skills import OVOSSkill

    skill = load(bench, OVOSSkill, files={"en-US/count.intent": "count to {duration:n}"})
    bench.do(lambda: skill.register_intent_file("count.intent", lambda message: None))
    entries = [
        {"span": [0, 3], "surface": "six", "value": 6},
        {"span": [4, 7], "surface": "ten", "value": 10},
        {"span": [8, 11], "surface": "ten", "value": 10.5},
    ]
    typed = {"number": [{**entries[1], "value": -1}], "duration": entries}
    data = {"utterance": "six ten ten", "n": "ten", "typed_slots": typed}

    assert call(skill.typed_slot, bench.message(f"{skill.skill_id}:count", data), "n") == 10


@pytest.mark.clause("INTENT-1/5.6/lookup-by-span-then-surface")
@pytest.mark.needs("entry-point:opm.transformer.typed_slots")
def test_lookup_goes_by_the_type_that_the_turns_language_declares(bench):
    bench.configure({"secondary_langs": ["de-DE"]})
    files = {"en-US/wait.intent": "wait {duration:n}", "de-DE/wait.intent": "warte {number:n}"}
    skill = DefiningSkill(bench, files)
    skill.template("wait")
    entry = {"span": [6, 10], "surface": "zehn"}
    typed = {"number": [{**entry, "value": 10}], "duration": [{**entry, "value": 600}]}

    def looked_up(lang):
        data = {"utterance": "warte zehn", "lang": lang, "n": "zehn", "typed_slots": typed}
        return call(skill.shell.typed_slot, bench.message(f"{skill.id}:wait", data), "n")

    # Which of the two is wrong depends on the order in which the skill took its languages.
    are_both_right = [looked_up("en-US"), looked_up("de-DE")] == [600, 10]
    assert are_both_right
