"""What an ovos-workshop skill does with its files."""

import contextlib

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.actors.defining_skill import DefiningSkill
from thalovant_conformance.drivers.base.skills import load
from thalovant_conformance.drivers.base.topics import off_spec
from thalovant_conformance.drivers.components.templates import registering, registration

pytestmark = pytest.mark.needs("ovos-workshop")


@pytest.mark.clause("INTENT-2/4.1/base-name-is-intent-name")
def test_intent_is_named_by_its_base_name(bench):
    trace = registering(bench, {"en-US/order_food.intent": "feed me"})

    names = [m.data["intent_name"] for m in trace.all("ovos.intent.register.template")]
    older = [m.data["name"].partition(":")[2] for m in trace.all("padatious:register_intent")]
    assert set(names or older) == {"order_food"}


@pytest.mark.clause("INTENT-2/4.1/base-name-is-intent-name")
def test_base_name_that_ends_like_a_hash_is_kept_whole(bench):
    name = f"scene_{'ab' * 16}"
    skill = DefiningSkill(bench, {f"{name}.intent": "feed me"})
    skill.template(name)

    is_whole = [definition.name.startswith(name) for definition in skill.definitions()]
    assert is_whole == [True]


@pytest.mark.clause("INTENT-2/4.2/unfilled-phrase-not-spoken")
@pytest.mark.parametrize("slot", ["{who}", "{{who}}"], ids=["single", "double"])
def test_phrase_with_an_open_slot_is_not_spoken(bench, slot):
    from ovos_workshop.skills import OVOSSkill

    skill = load(bench, OVOSSkill, files={"en-US/hi.dialog": f"Hi {slot}"})

    def speak_twice():
        skill.speak_dialog("hi", {"who": "Ana"})
        with contextlib.suppress(KeyError, ValueError):
            skill.speak_dialog("hi")

    spoken = {message.data["utterance"] for message in bench.do(speak_twice).all("*speak")}
    assert {text for text in spoken if text.startswith("Hi")} == {"Hi Ana"}


@pytest.mark.clause("INTENT-2/4.2/unfilled-phrase-not-spoken")
def test_open_slot_is_not_spoken_for_a_value_named_after_its_type(bench):
    skill = DefiningSkill(bench, {"due.dialog": "Due {date:s}", "bye.dialog": "Bye"}).shell

    def speak_both():
        skill.speak_dialog("bye")
        with contextlib.suppress(KeyError, ValueError):
            skill.speak_dialog("due", {"date": "wrong"})

    spoken = {message.data["utterance"] for message in bench.do(speak_both).all("*speak")}
    assert sorted(spoken) == ["Bye"]


@pytest.mark.clause("INTENT-2/4.3/intent-pairing-wins-name-clash")
def test_blacklist_of_a_shared_name_belongs_to_the_intent(bench):
    files = {"song.intent": "sing {song}", "song.entity": "yesterday", "song.blacklist": "trailer"}

    trace = registering(bench, {f"en-US/{name}": text for name, text in files.items()})

    data = registration(trace, "song")
    assert (data.get("blacklist") or data.get("blacklisted_words")) == ["trailer"]
    assert not data.get("slot_blacklist")


@pytest.mark.clause("INTENT-2/2/recursive-search")
def test_entity_in_a_subdirectory_keeps_its_blacklist(bench):
    files = {"who.entity": "ana", "who.blacklist": "he"}
    files |= {"places/where.entity": "oslo", "places/where.blacklist": "there"}

    trace = registering(bench, {f"en-US/{name}": text for name, text in files.items()})

    sent = [message.data for message in trace.all(off_spec("padatious:register_entity"))]
    barred = {data["samples"][0]: data.get("blacklist") for data in sent}
    if not barred.get("ana"):
        probes.guard("entity-blacklist", "the skill sends no blacklist with an entity")
    assert barred["oslo"] == ["there"]


@pytest.mark.clause("INTENT-2/4.5/keywords-carried-on-own-intent")
def test_required_keywords_go_out_with_their_intent(bench):
    files = {"en-US/a.intent": "play {it}", "en-US/b.intent": "stop it", "en-US/a.required": "song"}

    trace = registering(bench, files)

    assert registration(trace, "a")["required_keywords"] == ["song"]
    assert not registration(trace, "b").get("required_keywords")


@pytest.mark.clause("INTENT-2/4.5/no-file-no-required-keywords")
def test_no_file_means_no_required_keywords(bench):
    files = {"en-US/a.intent": "play {it}", "en-US/b.intent": "stop it", "en-US/a.required": "song"}

    trace = registering(bench, files)

    if not registration(trace, "a").get("required_keywords"):
        probes.guard("required_keywords", "the skill sends none, with or without a .required")
    assert not registration(trace, "b").get("required_keywords")
