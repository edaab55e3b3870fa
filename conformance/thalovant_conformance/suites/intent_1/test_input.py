import re

import pytest

from thalovant_conformance.drivers.components import shipped_transformers


@pytest.mark.clause("INTENT-1/2/engine-input-is-normalized")
def test_engine_is_given_normalized_text(core):
    shipped_transformers.enable(core, "normalizer")
    stage = core.stage()

    given = core.say("Hello,  World: (now)!").one(stage.asked).data["utterances"]

    assert given
    assert [text for text in given if not re.fullmatch("[a-z0-9]+( [a-z0-9]+)*", text)] == []
