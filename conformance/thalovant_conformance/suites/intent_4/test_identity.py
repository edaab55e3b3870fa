"""Messages that do not say, or say ambiguously, whom they are about."""

from functools import partial

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.base import skills
from thalovant_conformance.drivers.base.trace import LOG
from thalovant_conformance.drivers.components.asking import SESSIONS
from thalovant_conformance.drivers.dialects.registrations import (
    ENTITY,
    TEMPLATE,
    TOPICS,
    Intent,
    of_phrase,
)

pytestmark = pytest.mark.one_session("Each message names the session that it is about.")

clause = pytest.mark.clause

ZEBRA, HATCH = "feed my zebra", "open the cargo hatch"
IDENTITY = ("skill_id", "intent_name", "lang")
DEREGISTER_SKILL, ENABLE = "ovos.skill.deregister", "ovos.intent.enable"
REMOVALS = [
    (topic, field)
    for topic in ("ovos.intent.deregister", "ovos.intent.disable")
    for field in IDENTITY[:2]
] + [(DEREGISTER_SKILL, "skill_id")]


def without(field, data):
    return {key: value for key, value in data.items() if key != field}


def incomplete(intent, method):
    """Each kind of intent message, less each field that it needs: (topic, field, data)."""
    registration = intent.identity(lang="en-US", **of_phrase(method, HATCH))
    for field in IDENTITY:
        yield TOPICS[method], field, without(field, registration)
    for topic, field in [*REMOVALS, (ENABLE, "skill_id"), (ENABLE, "intent_name")]:
        whole = {} if topic == DEREGISTER_SKILL else intent.identity(lang="en-US")
        yield topic, field, without(field, whole)


def assert_each_is_warned_of(messages, send):
    unnamed = [
        f"{topic} without {field}"
        for topic, field, data in messages
        if not any(
            field in line.data["text"] for line in send(topic, data).all(LOG, level="WARNING")
        )
    ]
    assert not unnamed, f"no warning names the field for {', '.join(unnamed)}"


@pytest.fixture
def unmirrored(core):
    """On the older topics that the mirror would add, the context does name the skill."""
    core.configure(mirror=False)


@pytest.fixture
def consumer(unmirrored, engine):
    if not engine.listens_to(TOPICS[engine.method]):
        probes.guard("registrations", f"{engine.name} takes no {TOPICS[engine.method]}")
    return engine


@clause("INTENT-4/3.2/plugin-ignores-missing-identity")
@pytest.mark.parametrize("field", IDENTITY)
def test_plugin_does_not_complete_a_registration(consumer, field):
    control = consumer.teach(ZEBRA, "control")
    intent = Intent(consumer.skill_id, "go")
    whole = intent.identity(lang="en-US", **of_phrase(consumer.method, HATCH))

    consumer.send(TOPICS[consumer.method], without(field, whole))

    consumer.matches(control, ZEBRA)
    guesses = (None, control.topic, "decoy.test:decoy")
    assert getattr(consumer.ask(HATCH), "match_type", None) in guesses


@clause("INTENT-4/3.2/plugin-ignores-missing-identity")
def test_plugin_does_not_complete_a_removal(consumer):
    intent = consumer.teach(ZEBRA)

    for topic, field in REMOVALS:
        whole = {} if topic == DEREGISTER_SKILL else intent.identity(lang="en-US")
        consumer.send(topic, without(field, whole))

        assert consumer.say(ZEBRA).all(intent.topic), f"{topic} without {field} was acted on"


@clause("INTENT-4/3.2/plugin-ignores-missing-identity")
def test_plugin_does_not_complete_an_enabling(consumer):
    intent = consumer.teach(ZEBRA)
    consumer.matches(intent, ZEBRA)
    consumer.send("ovos.intent.disable", intent.identity(lang="en-US"))
    if consumer.say(ZEBRA).all(intent.topic):
        probes.guard("disabling", f"{consumer.name} does not disable an intent")

    for field in IDENTITY[:2]:
        consumer.send(ENABLE, without(field, intent.identity(lang="en-US")))

        consumer.misses(intent, ZEBRA)


@clause("INTENT-4/3.2/plugin-ignores-missing-identity")
def test_plugin_does_not_complete_an_entity_message(consumer):
    if not consumer.listens_to(ENTITY):
        probes.guard("entities", f"{consumer.name} takes no {ENTITY}")
    consumer.entity("city", ["oslo"])
    city = {"skill_id": consumer.skill_id, "entity_name": "city", "lang": "en-US"}

    for field in ("skill_id", "entity_name"):
        consumer.send(ENTITY, without(field, {**city, "samples": ["lima"]}))
        consumer.send("ovos.entity.deregister", without(field, city))

        assert consumer.entity_values() == {"oslo"}, f"an entity without {field} was acted on"


@clause("INTENT-4/3.2/plugin-warns-of-missing-identity")
def test_plugin_names_the_missing_field(consumer):
    # The manifest's own warning would pass for the plugin's.
    if manifest := getattr(consumer.core.stack.service, "intent_manifest", None):
        manifest.shutdown()

    messages = incomplete(Intent(consumer.skill_id, "go"), consumer.method)

    assert_each_is_warned_of(messages, consumer.send)


@clause("INTENT-4/3.2/manifest-ignores-missing-identity")
@pytest.mark.parametrize("session", SESSIONS)
@pytest.mark.parametrize("enabled", [True, False], ids=["enabled", "disabled"])
def test_manifest_does_not_complete_a_message(unmirrored, manifest, enabled, session):
    intent = Intent("a.test", "go")
    manifest.register(intent, under=session)
    if not enabled:
        manifest.send("ovos.intent.disable", intent.identity(), session)

    def state():
        return manifest.listed(session_id=session), manifest.definitions(intent, session_id=session)

    before = state()
    assert before[0]

    for topic, field, data in incomplete(intent, TEMPLATE):
        manifest.send(topic, data, session, skill_id=intent.skill_id, lang="en-US")

        assert state() == before, f"{topic} without {field} was acted on"


@clause("INTENT-4/3.2/manifest-warns-of-missing-identity")
def test_manifest_names_the_missing_field(unmirrored, manifest):
    messages = incomplete(Intent("a.test", "go"), TEMPLATE)

    assert_each_is_warned_of(messages, partial(manifest.send, skill_id="a.test"))


@clause("INTENT-4/7.2/reject-entity-without-lang")
def test_entity_without_a_language_is_refused(engine):
    if not engine.listens_to(ENTITY):
        probes.guard("entities", f"{engine.name} takes no {ENTITY}")
    engine.entity("city", ["oslo"])
    entity = {"skill_id": engine.skill_id, "entity_name": "town", "samples": ["lima"]}

    trace = engine.send(ENTITY, entity)

    assert engine.entity_values() == {"oslo"}
    trace.logged("lang")


@clause("INTENT-4/8.4/no-cross-skill-deregistration-when-mirrored")
@pytest.mark.parametrize("session", SESSIONS)
def test_skill_unloaded_for_another_is_its_own_source(bench, session):
    from ovos_workshop.skills import OVOSSkill

    bench.configure(mirror=True)
    skill = skills.load(bench, type("Unwanted", (OVOSSkill,), {}), files={})
    bench.bus.on("test.unload", lambda message: skill.default_shutdown())

    trace = bench.emit("test.unload", skill_id="admin.test", session={"session_id": session})

    sent = trace.all(DEREGISTER_SKILL) + trace.all("detach_skill")
    assert sent
    for message in sent:
        assert message.context.get("skill_id") in (None, message.data["skill_id"])
