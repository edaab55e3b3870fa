"""A silent handler's write, on a session that arrived with removals in it."""

import pytest

from thalovant_conformance.drivers.components.intent_context import entries, entry, write

pytestmark = [
    pytest.mark.clause("CONTEXT-1/5.3/silent-handler-write-propagates"),
    pytest.mark.needs("session:intent_context"),
]


@pytest.mark.parametrize("key", ["topic", "gone"], ids=["another_key", "removed_key"])
@pytest.mark.parametrize("kept", [{}, {"kept": entry("y")}], ids=["alone", "with_an_entry"])
def test_write_reaches_the_end_marker_after_a_removal(core, handled_by, kept, key):
    handled_by(lambda _, dispatch: write(dispatch, {key: entry("x")}))

    end = core.say("go", intent_context={"gone": None, **kept, "lost": None}).end

    assert entries(end).get(key) == entry("x")
