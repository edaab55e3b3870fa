"""References that are written into a template, as a skill does before it registers one."""

import contextlib
import inspect

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.base.skills import load
from thalovant_conformance.drivers.calls import call


@pytest.mark.clause("INTENT-1/3.7/references-resolve-recursively")
def test_inlining_follows_a_reference_inside_a_vocabulary(library):
    if not hasattr(library.tools, "inline_keywords"):
        probes.guard("feature:inlining", "this ovos-spec-tools does not inline references")
    vocabularies = {"drink": ["water", "<hot> tea"], "hot": ["warm", "<very> hot"], "very": ["so"]}

    inlined = call(library.tools.inline_keywords, "pour <drink>", vocabularies)

    samples = ["pour so hot tea", "pour warm tea", "pour water"]
    assert sorted(call(library.expand, inlined)) == samples


def sent_with(bench, template, member):
    """What a skill registers for the template, if its inline vocabulary `v` has this member."""
    from ovos_workshop.skills import OVOSSkill

    skill = load(bench, OVOSSkill)
    register = getattr(skill.intent_service, "register_template", None)
    if not register or "vocabs" not in inspect.signature(register).parameters:
        probes.guard("feature:inline-vocabularies", "this ovos-workshop takes no inline vocabulary")

    def sent(name, member):
        def attempt():
            with contextlib.suppress(ValueError):
                register(f"{skill.skill_id}:{name}", [template], "en-US", vocabs={"v": [member]})

        messages = bench.do(attempt).all("ovos.intent.register.template")
        return [sample for message in messages for sample in message.data["samples"]]

    assert sent("sound", "to")
    return sent("probe", member)


@pytest.mark.clause("INTENT-1/3.6/reject-cyclic-vocabulary")
@pytest.mark.one_session("No turn is taken.")
def test_template_with_a_cyclic_inline_vocabulary_is_not_registered(bench):
    assert sent_with(bench, "go <v>", "a <v>") == []


@pytest.mark.clause("INTENT-1/3.6/reject-bare-pipe")
@pytest.mark.one_session("No turn is taken.")
def test_bare_pipe_in_an_inline_vocabulary_is_not_registered(bench):
    assert sent_with(bench, "go <v>", "up|down") == []


@pytest.mark.clause("INTENT-1/3.6/reject-empty-group")
@pytest.mark.one_session("No turn is taken.")
def test_empty_group_in_an_inline_vocabulary_is_not_registered(bench):
    assert sent_with(bench, "go <v>", "far () away") == []


@pytest.mark.clause("INTENT-1/3.6/adjacency-judged-per-sample")
@pytest.mark.one_session("No turn is taken.")
def test_slots_parted_by_a_reference_that_can_vanish_are_not_registered(bench):
    assert sent_with(bench, "go {a} <v> {b}", "[to]") == []
