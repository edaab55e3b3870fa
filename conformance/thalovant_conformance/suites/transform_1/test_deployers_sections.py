"""A chain under each place and form in which a deployer can set it up."""

import importlib

import pytest

from thalovant_conformance.drivers.actors.stage import Claim
from thalovant_conformance.drivers.actors.transformer import SHARED_RUNNERS, ScriptedTransformer
from thalovant_conformance.drivers.components import chains
from thalovant_conformance.drivers.components.listener import WAKE_WORD, Listener

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("Loading and ordering read no session."),
    pytest.mark.needs(SHARED_RUNNERS),
]

EVERY = clause("TRANSFORM-1/1/every-transformer-runs")
IN_ORDER = clause("TRANSFORM-1/4/explicit-order-wins")


@pytest.fixture
def audio_chain(bench):
    return chains.Chain(bench, "audio")


def nest(chain, section):
    """The listener's documentation puts the audio chain here. The top level is the newer place."""
    chain.bench.configure({"listener": {"audio_transformers": section}})


def run_own_runner(chain, config):
    """Servers and hubs build the plugin manager's runners from a configuration of their own."""
    kind = chain.kind
    name = f"{'TTS' if kind == 'tts' else kind.title()}TransformersService"
    runner = getattr(importlib.import_module("ovos_plugin_manager.transformer_services"), name)
    artifact = {
        "audio": b"x",
        "utterance": ["x"],
        "metadata": {},
        "intent": Claim("skill.test", "go", {}).as_match(["x"], None),
    }.get(kind, "x")
    return chain.ran(chain.bench.do(lambda: runner(config=config).transform(artifact)))


@EVERY
def test_members_under_the_listeners_section_run(audio_chain):
    members = [audio_chain.add(listed=False) for _ in range(2)]
    nested = {"audio_transformers": {member.id: {"active": True} for member in members}}

    assert run_own_runner(audio_chain, {"listener": nested}) == members


@EVERY
def test_members_of_both_sections_run(audio_chain):
    members = [audio_chain.add(listed=False), audio_chain.add(), audio_chain.add()]
    nest(audio_chain, {members[0].id: {"active": True}, members[2].id: {"active": True}})

    assert audio_chain.ran(audio_chain.run()) == members


@IN_ORDER
@pytest.mark.parametrize("listed_in", ["nested", "top"])
def test_list_in_either_section_orders_the_members_of_both(audio_chain, listed_in):
    low, high = audio_chain.add(listed=False), audio_chain.add()
    nest(audio_chain, {low.id: {"active": True}})
    if listed_in == "nested":
        nest(audio_chain, {"order": [high.id, low.id]})
    else:
        audio_chain.set_order(high, low)

    assert audio_chain.ran(audio_chain.run()) == [high, low]


@clause("TRANSFORM-1/4/explicit-order-wins", "TRANSFORM-1/4/unlisted-not-run")
def test_listener_follows_the_list_in_its_own_section(bench, audio_chain):
    listener = Listener(bench)
    low, _, high = audio_chain.add(), audio_chain.add(), audio_chain.add()
    nest(audio_chain, {"order": [high.id, low.id]})

    assert audio_chain.ran(listener.hear(WAKE_WORD)) == [high, low]


@IN_ORDER
@pytest.mark.parametrize("given", ["configuration", "section"])
def test_runner_follows_the_list_that_it_is_handed(chain, given):
    low, middle, high = chain.add(), chain.add(), chain.add()
    section = {member.id: {"active": True} for member in (low, middle, high)}
    section["order"] = [middle.id, high.id, low.id]
    whole = {"lang": "en-US", f"{chain.kind}_transformers": section}

    assert run_own_runner(chain, section if given == "section" else whole) == [middle, high, low]


@clause("TRANSFORM-1/4/ascending-priority")
def test_plugin_managers_own_runner_ascends_through_zero(chain):
    members = {priority: chain.add(priority=priority) for priority in (9, 1000, 0, -5, 10)}

    assert run_own_runner(chain, None) == [members[priority] for priority in sorted(members)]


@clause("TRANSFORM-1/4/unlisted-not-run")
def test_list_of_absent_ids_alone_runs_no_member(chain):
    chain.editor("a")
    chain.set_order("absent")

    assert chain.result(chain.run()) == "x"


@clause("TRANSFORM-1/7/exception-passes-input-on")
@pytest.mark.parametrize("hook", ["on_audio", "on_hotword", "on_speech", "on_speech_end"])
def test_member_behind_one_that_raises_while_it_listens_runs(bench, hook):
    listener = Listener(bench)
    broken, later = (ScriptedTransformer(bench, "audio", priority=step) for step in (1, 2))
    bench.start()

    def fail(chunk):
        raise RuntimeError("broken")

    setattr(broken.plugin, hook, fail)

    listener.hear("chatter", WAKE_WORD).one(later.asked)
