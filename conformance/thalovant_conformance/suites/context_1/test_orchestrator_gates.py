"""An orchestrator that checks gates itself, behind a plugin that knows nothing of them."""

import inspect

import pytest

from pytest_thalovant.rig import upstream
from thalovant_conformance import probes
from thalovant_conformance.drivers.components.intent_context import entry
from thalovant_conformance.drivers.dialects.outcomes import slots
from thalovant_conformance.drivers.dialects.registrations import TEMPLATE, TOPICS, Intent

pytestmark = [
    pytest.mark.clause("CONTEXT-1/4.2/inbound-context-used-as-given"),
    pytest.mark.one_session("each utterance has its own entries, which `default` would merge"),
    pytest.mark.needs("session:intent_context", "module:ovos_core.intent_services.manifest"),
]


def need_own(feature):
    """Gates and filling are the engines' duty. The source tells if the orchestrator joins in."""
    if feature not in inspect.getsource(inspect.getmodule(upstream.intent_service_class())):
        probes.guard(f"feature:{feature}", "this orchestrator leaves that to the engines")


@pytest.fixture
def register(core):
    """Registers the intent that a stage always claims, behind others that declare nothing."""
    claim = core.skill().handles("feed")
    core.use_pipeline(core.stage(claim))
    feed = Intent(claim.skill_id, claim.intent)

    def send(intent, lang, under="default", **fields):
        payload = intent.identity(lang=lang, samples=["feed {animal} with {food}"], **fields)
        session = {"session_id": under}
        core.emit(TOPICS[TEMPLATE], payload, skill_id=intent.skill_id, session=session)

    def arrange(**fields):
        send(Intent("other.test", feed.name), "en-US")
        send(Intent(feed.skill_id, "other"), "en-US")
        send(feed, "de-DE")
        send(feed, "en-US", under="elsewhere")
        send(feed, "en-US", **fields)
        return feed

    return arrange


@pytest.mark.parametrize("under", ["default", "own"])
def test_every_gate_is_judged_on_the_context_that_came(core, register, under):
    need_own("gate_satisfied")
    requires, excludes = ["hungry", "awake"], ["fed", "ill"]
    scope = core.session_id if under == "own" else under
    feed = register(under=scope, requires_context=requires, excludes_context=excludes)

    def is_dispatched(keys):
        context = {f"{feed.skill_id}:{key}": entry() for key in keys}
        return bool(core.say("feed it", intent_context=context).all(feed.topic))

    tried = [[], ["hungry"], ["awake"], requires, [*requires, "fed"], [*requires, "ill"]]
    assert list(filter(is_dispatched, tried)) == [requires]


@pytest.mark.parametrize("under", ["default", "own"])
def test_every_slot_is_filled_from_the_context_that_came(core, register, under):
    need_own("context_supplied_slots")
    names = ["animal", "food"]
    scope = core.session_id if under == "own" else under
    feed = register(under=scope, requires_context=names, slots=names, required_slots=names)

    for values in (("zebra", "hay"), ("horse", "oats")):
        context = {f"{feed.skill_id}:{n}": entry(v) for n, v in zip(names, values, strict=True)}
        found = slots(core.say("feed it", intent_context=context).one(feed.topic))
        assert tuple(found.get(name) for name in names) == values
