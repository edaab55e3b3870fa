"""Whose entries count, where an orchestrator checks gates and fills slots itself."""

import pytest

from thalovant_conformance.drivers.components.intent_context import entry
from thalovant_conformance.drivers.dialects.outcomes import slots
from thalovant_conformance.suites.context_1.test_orchestrator_gates import (
    need_own,
    pytestmark,
    register,
)

__all__ = ["pytestmark", "register"]

#: Each way to declare the key `animal`, and the scope that it means.
DECLARATIONS = {
    "bare": ("animal", "private"),
    "private": ({"key": "animal", "scope": "private"}, "private"),
    "shared": ({"key": "animal", "scope": "shared"}, "shared"),
}
each_declaration = pytest.mark.parametrize(
    ("declared", "scope"), DECLARATIONS.values(), ids=DECLARATIONS
)


def keys_of(intent):
    return {"private": f"{intent.skill_id}:animal", "shared": "animal", "foreign": "b.test:animal"}


def dispatched_with(core, intent):
    """The scopes whose entry, alone in the context, lets the intent through."""
    return {
        scope
        for scope, key in keys_of(intent).items()
        if core.say("feed it", intent_context={key: entry()}).all(intent.topic)
    }


@each_declaration
def test_only_the_entry_of_the_declared_scope_opens_the_gate(core, register, declared, scope):
    need_own("gate_satisfied")
    feed = register(requires_context=[declared])

    assert dispatched_with(core, feed) == {scope}


@each_declaration
def test_only_the_entry_of_the_declared_scope_blocks(core, register, declared, scope):
    need_own("gate_satisfied")
    feed = register(excludes_context=[declared])

    assert dispatched_with(core, feed) == set(keys_of(feed)) - {scope}


@each_declaration
def test_entry_of_the_declared_scope_fills_the_slot(core, register, declared, scope):
    need_own("context_supplied_slots")
    feed = register(requires_context=[declared], slots=["animal"], required_slots=["animal"])
    keys = keys_of(feed)
    context = {keys["foreign"]: entry("horse"), keys[scope]: entry("zebra")}

    found = slots(core.say("feed it", intent_context=context).one(feed.topic))

    assert found.get("animal") == "zebra"
