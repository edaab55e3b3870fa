"""Requests to enter or leave the lists that the deployment's policy bars, sent in mid-round."""

import pytest

from thalovant_conformance.drivers.base.topics import off_spec
from thalovant_conformance.drivers.components.sessions import active_ids
from thalovant_conformance.drivers.dialects.polls import listing, owners

pytestmark = [
    pytest.mark.clause("SESSION-2/2.6/async-events-do-not-alter-current-round"),
    pytest.mark.one_session("A request that is derived from the dispatch finds either kind."),
    pytest.mark.needs("session:converse_handlers", "module:ovos_core.intent_services.dispatcher"),
]

RUNNER, BYSTANDER, THIRD = "runner.test", "bystander.test", "third.test"
ACTIVATE = off_spec("intent.service.skills.activate")
DEACTIVATE = off_spec("intent.service.skills.deactivate")


def ranked(**priorities):
    table = {f"{name}.test": priority for name, priority in priorities.items()}
    return {"converse_activation": "priority", "converse_priorities": table}


POLICIES = {
    "whitelist": {"converse_activation": "whitelist", "converse_whitelist": [RUNNER, THIRD]},
    "just-below-the-usual-rank": ranked(bystander=49),
    "runner-just-above-it": ranked(runner=51),
    "both-ranked": ranked(runner=80, bystander=70),
    "no-activations": {"max_activations": 0},
    "none-for-this-skill": {"max_activations": 5, "skill_activations": {BYSTANDER: 0}},
}


def arrange(core, policy, topic, sender):
    """While the runner's handler is at work, `sender` makes a request about the bystander."""

    def request(dispatch):
        message = dispatch.forward(topic, {"skill_id": BYSTANDER})
        message.context["skill_id"] = sender
        core.send(message)

    core.configure({"skills": {"converse": policy}})
    core.stage(core.skill(skill_id=RUNNER).handles("go", request))


def assert_lists_stay(core, **session):
    trace = core.say("hello", **session)
    dispatch, done = trace.one(f"{RUNNER}:go"), trace.one("ovos.intent.handler.complete")
    assert active_ids(done.session) == active_ids(dispatch.session)
    assert owners(done) == owners(dispatch)


@pytest.mark.parametrize("policy", POLICIES)
def test_skill_that_a_policy_bars_does_not_join_the_round(core, policy):
    arrange(core, POLICIES[policy], ACTIVATE, BYSTANDER)

    assert_lists_stay(core)


@pytest.mark.parametrize("allowance", [1, 2])
def test_skill_that_has_spent_its_activations_does_not_join_the_round(core, allowance):
    arrange(core, {"max_activations": allowance}, ACTIVATE, BYSTANDER)
    own = {"skill_id": BYSTANDER}
    for _ in range(allowance + 1):
        core.emit(ACTIVATE, own, session={"session_id": "elsewhere"}, **own)

    assert_lists_stay(core)


def test_skill_is_not_brought_in_by_another_where_that_is_barred(core):
    arrange(core, {"cross_activation": False}, ACTIVATE, THIRD)

    assert_lists_stay(core)


def test_skill_is_not_put_out_by_another_where_that_is_barred(core):
    arrange(core, {"cross_activation": False, "cross_deactivation": False}, DEACTIVATE, THIRD)

    assert_lists_stay(core, **listing(BYSTANDER))
