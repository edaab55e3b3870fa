import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer, cancelling
from thalovant_conformance.drivers.calls import call
from thalovant_conformance.drivers.components import chains

# An audio transformer's runner is handed no session.
with_session = pytest.mark.parametrize("chain", chains.WITH_SESSION, indirect=True)

PREFERENCES = [f"{kind}_transformers" for kind in chains.ALL]
DENYLISTS = [f"blacklisted_{field}" for field in PREFERENCES]


def need_session_lists(chain, member, trace):
    """`trace` is of a session that left `member` out. Other clauses blame a chain that runs it."""
    if member in chain.ran(trace):
        probes.guard("session-chains", f"the {chain.kind} chain ignores the session's lists")


@pytest.mark.clause("TRANSFORM-1/5/fields-propagate-unchanged")
def test_all_twelve_lists_travel_on(utterances):
    lists = {field: [f"{field}.z", f"{field}.a"] for field in PREFERENCES + DENYLISTS}

    trace = utterances.run(**lists)

    for message in (utterances.next_stage(trace), *trace.all("*:go"), trace.end):
        assert {field: message.session[field] for field in lists} == lists


@pytest.mark.clause("TRANSFORM-1/5/fields-propagate-unchanged")
@pytest.mark.needs("session:utterance_transformers")
def test_all_twelve_lists_come_back_on_every_path(tour):
    lists = {field: [f"{field}.z", f"{field}.a"] for field in PREFERENCES + DENYLISTS}

    tour(session=lists).each(
        "ovos.utterance.handled",
        "the twelve lists",
        lambda end: {field: end.session.get(field) for field in lists} == lists,
    )


@pytest.mark.clause("TRANSFORM-1/5/fields-propagate-unchanged")
@pytest.mark.needs("session:utterance_transformers")
def test_lists_that_come_with_a_cancelled_utterance_come_back(utterances):
    member = utterances.add(adds=cancelling())

    trace = utterances.run(blacklisted_dialog_transformers=["joker"])

    trace.one(member.asked)
    assert trace.end.session.get("blacklisted_dialog_transformers") == ["joker"]


@with_session
@pytest.mark.clause("TRANSFORM-1/5.1/session-chain-used")
def test_session_picks_members_and_their_order(chain):
    a, b, c = chain.add(), chain.add(), chain.add()

    assert chain.ran(chain.run(only=[c, a])) == [c, a]
    assert chain.ran(chain.run(session_id="other")) == [a, b, c]


@with_session
@pytest.mark.clause("TRANSFORM-1/5.1/absent-or-empty-uses-default")
def test_no_preference_is_the_deployers_chain(chain):
    members = [chain.add(), chain.add()]

    assert chain.ran(chain.run()) == members
    assert chain.ran(chain.run(only=[])) == members


@with_session
@pytest.mark.clause("TRANSFORM-1/5.1/instances-shared-across-sessions")
def test_sessions_share_one_instance(chain):
    a, b = chain.add(), chain.add()

    first = chain.run(only=[a])
    need_session_lists(chain, b, first)
    first.one(a.asked)
    chain.run(only=[b, a], session_id="other").one(a.asked)

    chain.bench.everything().one(a.loaded)


def serialized_session(bench):
    from ovos_bus_client.session import Session

    bench.start()
    carrier = call(Session("room").serialize)
    assert carrier["session_id"] == "room"
    return carrier


@pytest.mark.clause("TRANSFORM-1/5.1/omit-default-chain-fields")
@pytest.mark.needs("session:utterance_transformers")
@pytest.mark.one_session("No turn is taken.")
def test_session_without_preferences_sends_none(bench):
    assert sorted(serialized_session(bench).keys() & PREFERENCES) == []


@pytest.mark.clause("TRANSFORM-1/5.2/omit-empty-denylists")
@pytest.mark.needs("session:blacklisted_utterance_transformers")
@pytest.mark.one_session("No turn is taken.")
def test_session_without_denials_sends_none(bench):
    assert sorted(serialized_session(bench).keys() & DENYLISTS) == []


@with_session
@pytest.mark.clause("TRANSFORM-1/5.2/denied-not-invoked")
def test_denied_member_is_not_called_in_that_session(chain):
    a, b, c = chain.add(), chain.add(), chain.add()

    assert chain.ran(chain.run(denied=[b])) == [a, c]
    assert chain.ran(chain.run(session_id="other")) == [a, b, c]


@with_session
@pytest.mark.clause("TRANSFORM-1/5.2/denylist-beats-preference")
def test_denial_outweighs_a_request(chain):
    a, b = chain.add(), chain.add()

    assert chain.ran(chain.run(only=[a, b], denied=[a])) == [b]


@pytest.mark.clause("TRANSFORM-1/5.2/skip-is-silent")
def test_skipping_a_member_sends_nothing(utterances):
    member = utterances.add()
    plain = utterances.run(session_id="other")

    denied = utterances.run(denied=[member])

    plain.one(member.asked)
    need_session_lists(utterances, member, denied)
    assert sorted(m.topic for m in denied) == sorted(
        m.topic for m in plain if m.topic != member.asked
    )


@with_session
@pytest.mark.clause("TRANSFORM-1/5.2/unknown-denied-id-harmless")
def test_denying_an_unknown_id_changes_nothing(chain):
    member = chain.editor("a")
    need_session_lists(chain, member, chain.run(denied=[member], session_id="other"))

    assert chain.result(chain.run(denied=["nobody"])) == "x a"


@with_session
@pytest.mark.clause("TRANSFORM-1/5.3/unknown-requested-id-dropped")
def test_unknown_request_is_dropped_and_the_rest_run(chain):
    chain.editor("a")
    b = chain.editor("b")

    assert chain.result(chain.run(only=["nobody", b])) == "x b"


@pytest.mark.clause("TRANSFORM-1/5.3/chains-fixed-at-utterance-start")
def test_denial_made_on_the_way_counts_from_the_next_utterance(utterances):
    later = ScriptedTransformer(utterances.core, "metadata")
    denial = {"blacklisted_metadata_transformers": [later.id]}
    utterances.add(
        lambda said, context: (said, {**context, "session": context["session"] | denial})
    )

    first = utterances.run()
    second = utterances.run(session=dict(first.end.session))

    first.one(later.asked)
    utterances.next_stage(second)
    second.none(later.asked)


@with_session
@pytest.mark.clause("TRANSFORM-1/5.3/empty-chain-passes-through")
def test_chain_left_empty_changes_nothing(chain):
    a = chain.editor("a")

    assert chain.result(chain.run(only=["nobody"])) == "x"
    assert chain.result(chain.run(only=[a], denied=[a])) == "x"
