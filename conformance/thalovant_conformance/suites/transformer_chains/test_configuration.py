import pytest

from thalovant_conformance.drivers.actors.transformer import cancelling

no_session = pytest.mark.one_session("Loading and ordering read no session.")
with_context = pytest.mark.parametrize("chain", ["utterance", "metadata"], indirect=True)


@pytest.mark.clause("TRANSFORMER-CHAINS/order/ascending-priority")
@no_session
def test_priorities_ascend_around_the_default(chain):
    for mark, priority in (("late", 51), ("default", None), ("early", 49)):
        chain.editor(mark, priority=priority)

    assert chain.result(chain.run()) == "x early default late"


@pytest.mark.clause("TRANSFORMER-CHAINS/order/list-wins")
@no_session
def test_order_list_overrides_priorities(chain):
    a, b, c = map(chain.editor, "abc")
    chain.set_order(b, c, a)

    assert chain.result(chain.run()) == "x b c a"


@pytest.mark.clause("TRANSFORMER-CHAINS/order/unlisted-not-run")
@no_session
def test_order_list_leaves_out_an_enabled_plugin(chain):
    chain.editor("a")
    chain.set_order(chain.editor("b"))

    assert chain.result(chain.run()) == "x b"


@pytest.mark.clause("TRANSFORMER-CHAINS/enabling/listed-is-loaded")
@no_session
def test_entry_enables_a_plugin(chain):
    members = [chain.add(settings={"active": True}), chain.add(settings={})]

    assert chain.ran(chain.run()) == members


@pytest.mark.clause("TRANSFORMER-CHAINS/enabling/inactive-is-not-loaded")
@no_session
def test_inactive_plugin_is_not_loaded(chain):
    inactive, active = chain.add(settings={"active": False}), chain.add()

    chain.run().one(active.asked)

    chain.core.everything().none(inactive.loaded, inactive.asked)


@pytest.mark.clause("TRANSFORMER-CHAINS/enabling/inactive-is-not-loaded")
@no_session
def test_order_list_does_not_revive_an_inactive_plugin(chain):
    inactive, active = chain.add(settings={"active": False}), chain.add()
    chain.set_order(inactive, active)

    chain.run().one(active.asked)

    chain.core.everything().none(inactive.loaded, inactive.asked)


@pytest.mark.clause("TRANSFORMER-CHAINS/enabling/unlisted-is-not-loaded")
@no_session
def test_plugin_without_an_entry_is_not_loaded(chain):
    unlisted, listed = chain.add(listed=False), chain.add()

    chain.run().one(listed.asked)

    chain.core.everything().none(unlisted.loaded, unlisted.asked)


@with_context
@pytest.mark.clause("TRANSFORMER-CHAINS/cancellation/stops-chain")
def test_canceller_is_the_last_to_run(chain):
    canceller, _ = chain.add(adds=cancelling()), chain.add()

    assert chain.ran(chain.run()) == [canceller]


@with_context
@pytest.mark.clause("TRANSFORMER-CHAINS/cancellation/ends-lifecycle")
def test_cancelled_utterance_ends_unmatched_by_any_stage(chain):
    chain.add(adds=cancelling())

    trace = chain.run()

    trace.in_order(trace.one("ovos.utterance.cancelled"), trace.end)
    trace.none("@stage*.asked", "complete_intent_failure")
