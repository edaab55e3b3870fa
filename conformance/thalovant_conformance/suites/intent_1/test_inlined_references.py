"""References that are written into a template, as a skill does before it registers one."""

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.calls import call


@pytest.mark.clause("INTENT-1/3.7/references-resolve-recursively")
def test_inlining_follows_a_reference_inside_a_vocabulary(library):
    if not hasattr(library.tools, "inline_keywords"):
        probes.guard("feature:inlining", "this ovos-spec-tools does not inline references")
    vocabularies = {"drink": ["water", "<hot> tea"], "hot": ["warm", "<very> hot"], "very": ["so"]}

    inlined = call(library.tools.inline_keywords, "pour <drink>", vocabularies)

    samples = ["pour so hot tea", "pour warm tea", "pour water"]
    assert sorted(call(library.expand, inlined)) == samples
