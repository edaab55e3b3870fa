"""What ovos-workshop puts on the bus for a skill."""

import json
import pkgutil
import re

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.actors.defining_skill import DefiningSkill, overridden
from thalovant_conformance.drivers.base import skills
from thalovant_conformance.drivers.base.trace import LOG
from thalovant_conformance.drivers.components import common_query, polled_skills
from thalovant_conformance.drivers.components.templates import intent_names
from thalovant_conformance.drivers.dialects.registrations import ENTITY, KEYWORD, TEMPLATE, TOPICS
from thalovant_skillkit.intents import expand

pytestmark = pytest.mark.one_session("A local skill registers as the device.")

KEYWORDS, TEMPLATES = TOPICS[KEYWORD], TOPICS[TEMPLATE]
REGISTRATIONS = (KEYWORDS, TEMPLATES, ENTITY)
FILES = {
    **{f"{word}.voc": word for word in ("slowly", "hot", "cold", "tea", "milk", "never")},
    "pour.voc": "# a comment\n(pour|serve) me\n\nbring",
    "ask.intent": "# a comment\nhow old is {who}\n\n(tell|give) me the age of {who}",
    "ask.blacklist": "the universe",
    "who.entity": "# a comment\nhelen\n(ana|bea)",
    "who.blacklist": "he",
}
GERMAN = {"de-DE/ask.intent": "wie alt ist {who}", "de-DE/who.entity": "helene"}


def define_all(bench, files=FILES):
    """A skill with a keyword intent, a template intent and an entity."""
    skill = DefiningSkill(bench, files)
    groups = [["hot", "cold"], ["tea", "milk"]]
    skill.keyword("drink", "pour", optional=["slowly"], one_of=groups, excluded=["never"])
    skill.template("ask")
    skill.entity("who")
    return skill


def sent(bench, *topics):
    """The messages on each of `topics`, none of which may be missing."""
    return [message for topic in topics for message in bench.everything().some(topic)]


def template_payload(bench, files):
    return DefiningSkill(bench, files).template("go").one(TEMPLATES).data


def descriptors(data):
    grouped = [words for group in data.get("one_of", []) for words in group]
    return [*data.get("required", []), *data.get("optional", []), *grouped, *data["excluded"]]


def are_strings(value):
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


@pytest.mark.clause("INTENT-4/3.1/skill-stamps-context")
def test_all_that_a_skill_sends_names_it(bench):
    skill = define_all(bench)
    bench.do(lambda: skill.shell.speak("hello"))
    skill.withdraw("drink")
    skill.unload()

    messages = [message for message in bench.everything() if message.topic != LOG]

    assert messages
    unstamped = sorted({m.topic for m in messages if m.context.get("skill_id") != skill.id})
    assert not unstamped, f"expected context.skill_id on every message, saw none on {unstamped}"


@pytest.mark.clause("INTENT-4/3.1/loader-enforces-stamp")
def test_a_bare_emission_is_stamped(bench):
    skill = DefiningSkill(bench, {})

    trace = bench.do(lambda: skill.shell.bus.emit(bench.message("test.custom")))

    assert trace.one("test.custom").context["skill_id"] == skill.id


@pytest.mark.clause("INTENT-4/3.2/intent-identity-fields")
def test_intents_carry_their_resources_language(bench):
    bench.configure({"secondary_langs": ["de-DE"]})
    skill = define_all(bench, FILES | GERMAN)

    found = {
        (m.data["skill_id"], m.data["intent_name"], m.data["lang"].lower(), "wie" in str(m.data))
        for m in sent(bench, KEYWORDS, TEMPLATES)
    }

    assert found == {
        (skill.id, "drink", "en-us", False),
        (skill.id, "ask", "en-us", False),
        (skill.id, "ask", "de-de", True),
    }


@pytest.mark.clause("INTENT-4/3.2/entity-identity-fields")
def test_entities_carry_their_identity(bench):
    bench.configure({"secondary_langs": ["de-DE"]})
    skill = define_all(bench, FILES | GERMAN)

    entities = [message.data for message in sent(bench, ENTITY)]

    found = {(e["skill_id"], e["entity_name"], e["lang"].lower()) for e in entities}
    assert found == {(skill.id, "who", "en-us"), (skill.id, "who", "de-de")}


@pytest.mark.clause("INTENT-4/3.2/intent-identity-fields")
def test_a_users_german_templates_are_not_sent_as_english(bench):
    DefiningSkill(bench, FILES, overridden(bench, GERMAN)).template("ask")

    german = [m.data for m in sent(bench, TEMPLATES) if "wie alt" in str(m.data["samples"])]

    assert "en-us" not in [data["lang"].lower() for data in german]


@pytest.mark.clause("INTENT-4/3.2/entity-identity-fields")
def test_a_users_german_entity_is_not_sent_as_english(bench):
    DefiningSkill(bench, FILES, overridden(bench, GERMAN)).entity("who")

    german = [m.data for m in sent(bench, ENTITY) if "helene" in m.data["samples"]]

    assert "en-us" not in [data["lang"].lower() for data in german]


@pytest.mark.clause("INTENT-4/3.2/entity-identity-fields")
def test_entities_named_after_a_digest_keep_distinct_names(bench):
    names = [f"list_{digit * 32}" for digit in "ab"]
    skill = DefiningSkill(bench, {f"{name}.entity": "helen" for name in names})
    for name in names:
        skill.entity(name)

    assert len({message.data["entity_name"] for message in sent(bench, ENTITY)}) == 2


@pytest.mark.clause("INTENT-4/3.2/skill-names-target-in-payload")
def test_every_payload_names_its_target(bench):
    skill = define_all(bench)
    skill.withdraw("drink")
    skill.unload()

    messages = sent(bench, *REGISTRATIONS, "ovos.intent.deregister", "ovos.skill.deregister")

    assert {message.data["skill_id"] for message in messages} == {skill.id}


@pytest.mark.clause("INTENT-4/3.2/skill-avoids-reserved-names")
@pytest.mark.parametrize("name", ["hello-world", "parrot"])
def test_a_published_skill_takes_no_reserved_name(bench, name):
    polled_skills.published(bench, f"ovos-skill-{name}")

    names = intent_names(bench.everything())

    assert names
    assert not names & {"converse", "response", "stop", "fallback", "common_query"}


@pytest.mark.clause(
    "INTENT-4/3.2/skill-avoids-reserved-names", "PIPELINE-1/7.3/reserved-names-not-registered"
)
@pytest.mark.parametrize(
    "reserved",
    [
        pytest.param("stop", marks=pytest.mark.clause("STOP-1/2/stop-not-registered")),
        pytest.param(
            "response", marks=pytest.mark.clause("CONVERSE-1/9.3/reserved-names-not-registered")
        ),
    ],
)
def test_name_that_ends_like_a_hash_is_not_cut_to_a_reserved_one(bench, reserved):
    name = f"{reserved}_{'ab' * 16}"
    DefiningSkill(bench, {f"{name}.intent": "feed me"}).template(name)

    names = intent_names(bench.everything())

    assert names
    assert reserved not in names


@pytest.mark.clause("INTENT-4/4/topic-matches-method")
def test_each_kind_is_broadcast_on_its_own_topic(bench):
    define_all(bench)

    assert {m.data["intent_name"] for m in sent(bench, KEYWORDS)} == {"drink"}
    assert {m.data["intent_name"] for m in sent(bench, TEMPLATES)} == {"ask"}
    assert {m.data["entity_name"] for m in sent(bench, ENTITY)} == {"who"}
    assert not any(m.context.get("destination") for m in sent(bench, *REGISTRATIONS))


def registered_in_a_handler(bench, **context):
    """What a skill sends when it defines an intent while it handles a message."""
    shell = DefiningSkill(bench, {"go.intent": "feed my zebra"}).shell
    shell.add_event("test.turn", lambda message: shell.register_intent_file("go.intent", print))
    return bench.emit("test.turn", **context).some(TEMPLATES)


@pytest.mark.clause("INTENT-4/4/topic-matches-method")
def test_a_registration_made_in_a_handler_is_still_broadcast(bench):
    for message in registered_in_a_handler(bench, source="skills", destination="audio"):
        assert not message.context.get("destination")


@pytest.mark.clause("INTENT-4/5.1/descriptor-shape")
def test_each_vocabulary_has_a_name_and_samples(bench):
    define_all(bench)

    found = descriptors(bench.everything().one(KEYWORDS).data)

    assert len(found) == 7
    for words in found:
        assert isinstance(words["name"], str)
        assert are_strings(words["samples"])
        assert any(text for sample in words["samples"] for text in expand(sample))
        assert "{" not in "".join(words["samples"])


@pytest.mark.clause("INTENT-4/5.1/descriptor-shape")
def test_an_untranslated_vocabulary_is_not_sent_empty(bench):
    bench.configure({"secondary_langs": ["de-DE"]})
    define_all(bench, FILES | {f"de-DE/{name}.voc": name for name in ("pour", "hot", "tea")})

    found = [words for message in sent(bench, KEYWORDS) for words in descriptors(message.data)]

    assert [words["name"] for words in found if not any(words["samples"])] == []


@pytest.mark.clause("INTENT-4/5.1/descriptor-shape")
def test_a_slot_in_a_vocabulary_file_is_not_passed_on(bench):
    skill = DefiningSkill(bench, {"pour.voc": "pour", "tea.voc": "tea\n{kind} tea"})
    skill.keyword("control", "pour")
    skill.keyword("drink", "tea")

    found = [words for message in sent(bench, KEYWORDS) for words in descriptors(message.data)]

    assert [sample for words in found for sample in words["samples"] if "{" in sample] == []


@pytest.mark.clause("INTENT-4/5.1/no-file-paths-on-wire")
def test_payloads_hold_content_and_no_paths(bench):
    define_all(bench, FILES | {"ask.intent": "is {who} fond of <tea>"})

    text = json.dumps([message.data for message in sent(bench, *REGISTRATIONS)])

    assert [p for p in ("fond of", "bring", "helen", "the universe") if p not in text] == []
    assert [p for p in ("/", ".voc", ".intent", ".entity", "<") if p in text] == []


@pytest.mark.clause("INTENT-4/5.1/no-file-paths-on-wire")
def test_an_entity_holds_the_content_of_the_vocabulary_that_it_names(bench):
    define_all(bench, FILES | {"who.entity": "the <tea> lady"})

    samples = sent(bench, ENTITY)[0].data["samples"]

    assert [sample for sample in samples if "<" in sample] == []


@pytest.mark.clause("INTENT-4/5.2/keyword-payload-shape")
def test_one_message_holds_all_four_roles(bench):
    define_all(bench)

    data = bench.everything().one(KEYWORDS).data

    def names(vocabularies):
        return sorted(words["name"] for words in vocabularies)

    assert names(data["required"]) == ["pour"]
    assert names(data["optional"]) == ["slowly"]
    assert names(data["excluded"]) == ["never"]
    assert sorted(map(names, data["one_of"])) == [["cold", "hot"], ["milk", "tea"]]


def tea_skill(bench):
    """A skill with a vocabulary whose name begins with the skill's id."""
    return DefiningSkill(bench, {"teapot.voc": "teapot", "pot.voc": "pot"}, "tea")


@pytest.mark.clause("INTENT-4/5.2/keyword-payload-shape")
def test_a_vocabulary_whose_name_begins_with_the_skill_id_is_carried(bench):
    data = tea_skill(bench).keyword("fill", "teapot").one(KEYWORDS).data

    assert data["required"] == [{"name": "teapot", "samples": ["teapot"]}]


@pytest.mark.clause("INTENT-4/5.3/skill-sends-valid-constraints")
def test_two_vocabularies_do_not_become_one_name_in_two_roles(bench):
    data = tea_skill(bench).keyword("fill", "pot", excluded=["teapot"]).one(KEYWORDS).data

    names = [words["name"] for words in descriptors(data)]

    assert len(names) == len(set(names))


@pytest.mark.clause("INTENT-4/5.3/skill-sends-valid-constraints")
def test_a_half_translated_intent_is_not_sent_hollow(bench):
    bench.configure({"secondary_langs": ["de-DE"]})
    define_all(bench, FILES | {"de-DE/slowly.voc": "langsam"})

    for message in sent(bench, KEYWORDS):
        assert message.data.get("required") or message.data.get("one_of")
        names = [words["name"] for words in descriptors(message.data)]
        assert len(names) == len(set(names))


@pytest.mark.clause("INTENT-4/5.4/blacklists-travel-on-template-payload")
def test_blacklists_go_with_the_templates(bench):
    define_all(bench, FILES | {"drink.blacklist": "poison"})

    template, keyword = (bench.everything().one(topic).data for topic in (TEMPLATES, KEYWORDS))

    assert template["blacklist"] == ["the universe"]
    assert template["slot_blacklist"] == {"who": ["he"]}
    assert not keyword.get("blacklist")


@pytest.mark.clause("INTENT-4/5.4/blacklists-travel-on-template-payload")
def test_a_slots_blacklist_is_found_however_the_slot_is_written(bench):
    lines = "wait {duration:span} [for {who}]\nring {{name}} now"
    barred = {"span": ["ever"], "who": ["he"], "name": ["she"]}
    files = {f"{slot}.blacklist": words[0] for slot, words in barred.items()}

    assert template_payload(bench, {"go.intent": lines, **files})["slot_blacklist"] == barred


@pytest.mark.clause("INTENT-4/5.4/blacklists-travel-on-template-payload")
def test_a_slots_blacklist_goes_though_another_languages_is_overridden(bench):
    skill_id = overridden(bench, {"de-DE/who.blacklist": "er"})

    data = DefiningSkill(bench, FILES, skill_id).template("ask").one(TEMPLATES).data

    assert data["slot_blacklist"] == {"who": ["he"]}


@pytest.mark.clause("INTENT-4/6.1/template-payload-shape")
def test_template_fields_have_their_types(bench):
    define_all(bench)

    data = bench.everything().one(TEMPLATES).data

    assert data["samples"]
    lists = [data["samples"], data.get("blacklist", []), data.get("required_slots", [])]
    assert all(map(are_strings, [*lists, *data.get("slot_blacklist", {}).values()]))
    assert are_strings(list(data.get("slot_types", {}).values()))


@pytest.mark.clause("INTENT-4/6.1/template-payload-shape", "INTENT-4/7.1/entity-payload-shape")
def test_a_file_with_nothing_usable_is_not_sent_as_no_samples(bench):
    bench.configure({"secondary_langs": ["de-DE", "pt-PT", "fr-FR"]})
    unusable = {"de-DE": "# to do", "pt-PT": "(oops"}
    files = {
        f"{lang}/{name}": text
        for lang, text in unusable.items()
        for name in ("ask.intent", "who.entity")
    }
    define_all(bench, FILES | files)

    payloads = [(m.topic, m.data) for m in sent(bench, TEMPLATES, ENTITY)]

    assert [(topic, data["lang"]) for topic, data in payloads if not data["samples"]] == []


def optional_fields(bench, *fields):
    """A payload with typed, barred and unavoidable slots. The fields need not be sent."""
    lines = "wait {duration:span} for {who}\nwait for {who}"
    data = template_payload(bench, {"go.intent": lines, "span.blacklist": "ever"})
    if not any(data.get(field) for field in fields):
        probes.guard(fields[0], f"the skill sends no {' or '.join(fields)}")
    return data


@pytest.mark.clause("INTENT-4/6.1/template-payload-shape")
def test_slot_types_maps_names_to_type_names(bench):
    types = optional_fields(bench, "slot_types")["slot_types"]

    assert isinstance(types, dict)
    assert list(types.values()) == ["duration"]


def slots_of(data):
    return set(re.findall(r"(\w+)\}", " ".join(data["samples"])))


@pytest.mark.clause("INTENT-4/6.1/bare-slot-names")
def test_slot_names_have_no_type_prefix(bench):
    fields = ("required_slots", "slot_blacklist", "slot_types")

    data = optional_fields(bench, *fields)

    assert {name for field in fields for name in data.get(field, [])} - {"who"} == {"span"}


@pytest.mark.clause("INTENT-4/6.1/slot-types-derived-from-samples")
def test_slot_types_are_those_that_the_templates_declare(bench):
    data = optional_fields(bench, "slot_types")

    assert data["slot_types"] == {"span": "duration"}
    assert "span" in slots_of(data)


@pytest.mark.clause("INTENT-4/6.1/slot-types-derived-from-samples")
def test_a_line_that_is_not_sent_declares_no_type(bench):
    data = template_payload(bench, {"go.intent": "wait for {who}\nwait {duration:span} (oops"})

    assert set(data.get("slot_types", {})) <= slots_of(data)


@pytest.mark.clause("INTENT-4/6.1/required-slots-from-templates")
def test_required_slots_are_those_of_every_sample(bench):
    assert optional_fields(bench, "required_slots")["required_slots"] == ["who"]


@pytest.mark.clause("INTENT-4/6.1/required-slots-declared")
def test_required_slots_are_slots_of_the_samples(bench):
    data = optional_fields(bench, "required_slots")

    assert set(data["required_slots"]) <= slots_of(data)


@pytest.mark.clause("INTENT-4/7.1/entity-payload-shape")
def test_an_entity_is_a_list_of_slot_free_samples(bench):
    define_all(bench)

    for message in sent(bench, ENTITY):
        assert are_strings(message.data["samples"])
        assert "helen" in message.data["samples"]
        assert "{" not in "".join(message.data["samples"])


@pytest.mark.clause("INTENT-4/7.1/entity-payload-shape")
def test_a_slot_in_an_entity_file_is_not_passed_on(bench):
    skill = DefiningSkill(bench, {"city.entity": "oslo", "who.entity": "helen\naunt {name}"})
    skill.entity("city")
    skill.entity("who")

    samples = {sample for message in sent(bench, ENTITY) for sample in message.data["samples"]}

    assert [sample for sample in samples if "{" in sample] == []


@pytest.mark.clause("INTENT-4/8.4/emitted-on-unload")
def test_unloading_deregisters_the_skill(bench):
    skill = define_all(bench)

    for message in skill.unload().some("ovos.skill.deregister", skill_id=skill.id):
        assert not message.context.get("destination")


@pytest.mark.clause("INTENT-4/8.4/emitted-on-unload")
def test_unloading_on_an_addressed_request_is_still_broadcast(bench):
    skill = define_all(bench)
    bench.bus.on("test.unload", lambda message: skill.shell.default_shutdown())

    trace = bench.emit("test.unload", source="admin", destination="skills")

    for message in trace.some("ovos.skill.deregister", skill_id=skill.id):
        assert not message.context.get("destination")


@pytest.mark.clause("INTENT-4/8.4/emitted-on-unload")
@pytest.mark.parametrize(
    "kind", ["skills.fallback.FallbackSkill", "skills.common_play.OVOSCommonPlaybackSkill"]
)
def test_a_class_with_its_own_shutdown_deregisters_too(bench, kind):
    base = pkgutil.resolve_name(f"ovos_workshop.{kind}")
    skill = skills.load(bench, type("Leaver", (base,), {"can_answer": lambda *_: False}), files={})

    bench.do(skill.default_shutdown).some("ovos.skill.deregister", skill_id=skill.skill_id)


@pytest.mark.clause("INTENT-4/8.6/skill-announces-itself")
def test_a_skill_announces_its_capabilities(bench):
    from ovos_workshop.skills.fallback import FallbackSkill

    class Catcher(FallbackSkill):
        def can_answer(self, *_):
            return False

    plain, catcher = DefiningSkill(bench, {}), skills.load(bench, Catcher, files={})

    bench.everything().some("ovos.skill.loaded", skill_id=plain.id, capabilities=[])
    bench.everything().some(
        "ovos.skill.loaded", skill_id=catcher.skill_id, capabilities=["fallback"]
    )
    talker = polled_skills.conversing(bench)
    bench.everything().some(
        "ovos.skill.loaded", skill_id=talker.skill_id, capabilities=["converse"]
    )


@pytest.mark.clause("INTENT-4/8.6/skill-announces-itself")
def test_a_skill_that_answers_questions_says_so(bench):
    skill_id = common_query.load_skill(bench).skill_id

    bench.everything().some("ovos.skill.loaded", skill_id=skill_id, capabilities=["common_query"])


@pytest.mark.clause("INTENT-4/9/handler-not-on-bus")
def test_the_handler_stays_in_the_skill(bench):
    skill = define_all(bench)

    payloads = [definition.data for definition in skill.definitions()]

    assert len(payloads) == 2
    assert "handle" not in json.dumps(payloads)
    bench.emit(f"{skill.id}:drink").some(skill.ran, handler="drink")


@pytest.mark.clause("INTENT-4/11.1/local-skills-register-as-default")
def test_a_local_skill_registers_under_default(bench):
    define_all(bench)

    for message in sent(bench, *REGISTRATIONS):
        assert message.context.get("session", {}).get("session_id", "default") == "default"


@pytest.mark.clause("INTENT-4/11.1/local-skills-register-as-default")
def test_a_local_skill_registers_under_default_during_a_satellites_turn(bench):
    for message in registered_in_a_handler(bench, session={"session_id": "attic"}):
        assert message.context.get("session", {}).get("session_id", "default") == "default"


@pytest.mark.clause("INTENT-4/12/retraction-paired-with-handler-release")
def test_withdrawing_deregisters_and_releases_the_handler(bench):
    skill = define_all(bench)
    bench.emit(f"{skill.id}:drink").some(skill.ran)

    trace = skill.withdraw("drink")

    trace.some("ovos.intent.deregister", skill_id=skill.id, intent_name="drink")
    bench.emit(f"{skill.id}:drink").none(skill.ran)


@pytest.mark.clause("INTENT-4/12/content-follows-grammar")
@pytest.mark.parametrize("name", ["hello-world", "parrot"])
def test_a_published_skill_sends_its_templates_as_speech_arrives(bench, name):
    polled_skills.published(bench, f"ovos-skill-{name}")

    samples = [sample for message in sent(bench, TEMPLATES) for sample in message.data["samples"]]

    has_capitals_or_punctuation = any(re.search(r"[A-Z',.?!]", sample) for sample in samples)
    assert not has_capitals_or_punctuation


@pytest.mark.clause("INTENT-4/12/content-follows-grammar")
def test_samples_expand_to_what_the_files_say(bench):
    define_all(bench)
    keyword, template, entity = (m.data for m in sent(bench, *REGISTRATIONS)[:3])

    def sentences(holder):
        return {sentence for sample in holder["samples"] for sentence in expand(sample)}

    assert sentences(keyword["required"][0]) == {"pour me", "serve me", "bring"}
    assert sentences(entity) == {"helen", "ana", "bea"}
    assert sentences(template) == {
        "how old is {who}",
        "tell me the age of {who}",
        "give me the age of {who}",
    }


@pytest.mark.clause("INTENT-4/12/skill-confirms-through-manifest")
def test_a_skill_asks_whether_its_intents_arrived(bench):
    define_all(bench)
    bench.elapse(60)

    trace = bench.everything()

    assert trace.all("ovos.intent.list") or trace.all("ovos.intent.describe")
