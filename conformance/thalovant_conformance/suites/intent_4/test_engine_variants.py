"""The plugins that an engine's package installs beside its main one."""

import pytest

from pytest_thalovant.rig import PIPELINE_GROUP, installed
from thalovant_conformance import probes
from thalovant_conformance.drivers.components.engines import Engine, Row
from thalovant_conformance.drivers.dialects.registrations import SPEC, TEMPLATE

pytestmark = pytest.mark.one_session("A payload is read alike in every session.")


@pytest.mark.clause("INTENT-4/6.1/untyped-plugin-ignores-slot-types")
@pytest.mark.parametrize("variant", ["domain", "hierarchical"])
def test_linha_finas_variants_fill_a_typed_slot_as_a_plain_one(core, variant):
    plugin_id = f"ovos-linha-fina-{variant}-pipeline-plugin"
    if plugin_id not in installed(PIPELINE_GROUP):
        probes.guard(plugin_id, f"{plugin_id} is not installed", provider="linha-fina")
    engine = Engine(core, Row("linha-fina", plugin_id), [TEMPLATE], TEMPLATE)
    engine.dialect = SPEC
    # These classify within a skill, so the skill needs two intents.
    typed = engine.register("typed", samples=["please do wait {duration:span} longer"])
    plain = engine.register("plain", samples=["kindly go walk {length} further"])

    span = engine.matches(typed, "please do wait ages longer").data.get("span")
    length = engine.matches(plain, "kindly go walk ages further").data.get("length")

    assert span == length
