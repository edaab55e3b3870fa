"""Plugins whose constructors take their settings in different ways."""

import pytest

from thalovant_conformance.drivers.actors.transformer import (
    SHARED_RUNNERS,
    base_class,
    entry_point_group,
)


@pytest.mark.clause("TRANSFORMER-CHAINS/enabling/listed-is-loaded")
@pytest.mark.one_session("Loading reads no session.")
@pytest.mark.needs(SHARED_RUNNERS)
def test_plugin_is_loaded_whatever_its_constructor_takes(core):
    base = base_class("metadata")

    def made(plugin, name):
        base.__init__(plugin, name)
        core.note("@made", {"name": name})

    constructors = {
        "nothing": lambda plugin: made(plugin, "nothing"),
        "a-name": lambda plugin, name="a-name": made(plugin, name),
        "its-settings": lambda plugin, config: made(plugin, "its-settings"),
    }
    for name, constructor in constructors.items():
        plugin = type("Transformer", (base,), {"__init__": constructor})
        core.offer(entry_point_group("metadata"), name, plugin)
        core.configure({"metadata_transformers": {name: {"active": True}}})

    assert {note.data["name"] for note in core.everything().all("@made")} == set(constructors)
