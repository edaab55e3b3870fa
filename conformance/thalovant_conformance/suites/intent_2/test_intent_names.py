"""The name under which a skill's handler takes the intent of a file."""

import pytest

from thalovant_conformance.drivers.actors.defining_skill import DefiningSkill

pytestmark = pytest.mark.needs("ovos-workshop")


@pytest.mark.clause("INTENT-2/4.1/base-name-is-intent-name")
@pytest.mark.in_process("a bus that adds no older spelling of a topic")
def test_handler_is_bound_to_the_base_name(bench):
    # The mirror would also deliver the dispatch under the file's whole name.
    bench.configure(mirror=False)
    names = ["a", "go", "intent", "stop_music", "play", "2nd"]
    skill = DefiningSkill(bench, {f"{name}.intent": "feed me" for name in names})
    for name in names:
        skill.template(name)

    ran = [[m.data["handler"] for m in bench.emit(f"{skill.id}:{n}").all(skill.ran)] for n in names]

    assert ran == [[name] for name in names]


@pytest.mark.clause("INTENT-2/4.1/base-name-is-intent-name")
@pytest.mark.parametrize("skill_id", ["player", "play.test", "play"])
def test_handler_is_bound_to_the_base_name_whatever_the_skills_id(bench, skill_id):
    skill = DefiningSkill(bench, {"go.intent": "feed me"}, skill_id)
    skill.template("go")

    assert len(bench.emit(f"{skill_id}:go").all(skill.ran)) == 1
