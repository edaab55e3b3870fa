"""Which members a chain has, however the deployer enables them and whatever else is installed."""

import importlib

import pytest

from thalovant_conformance.drivers.actors.stage import Claim
from thalovant_conformance.drivers.actors.transformer import (
    SHARED_RUNNERS,
    ScriptedTransformer,
    base_class,
    entry_point_group,
)
from thalovant_conformance.drivers.components.audio import FINISHED, AudioOutput, sounds
from thalovant_conformance.drivers.components.chains import IN_CORE

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("Loading reads no session.")

EVERY = clause("TRANSFORM-1/1/every-transformer-runs")


def offer_faulty(bench, kind, method):
    def fail(*_, **__):
        raise RuntimeError("broken")

    base, name = base_class(kind), bench.fresh("faulty")
    members = {"__init__": lambda plugin, config=None: base.__init__(plugin, name), method: fail}
    bench.offer(entry_point_group(kind), name, type("Faulty", (base,), members))
    bench.configure({f"{kind}_transformers": {name: {"active": True}}})


@EVERY
def test_members_run_among_plugins_that_are_off_or_fail_to_load(chain):
    members = [chain.add()]
    for options in ({"listed": False}, {"settings": {"active": False}}):
        ScriptedTransformer(chain.bench, chain.kind, **options)
        members.append(chain.add())
    for method in ("__init__", "bind"):
        offer_faulty(chain.bench, chain.kind, method)
        members.append(chain.add())

    assert chain.ran(chain.run()) == members


@EVERY
def test_member_with_settings_of_its_own_runs(chain):
    members = [chain.add(settings=entry) for entry in ({"level": 0}, {"active": True, "level": 1})]

    assert chain.ran(chain.run()) == members


@EVERY
@pytest.mark.needs(SHARED_RUNNERS)
@pytest.mark.parametrize("given", ["nothing", "configuration", "section"])
def test_plugin_managers_own_runner_runs_its_members(chain, given):
    """Servers and hubs build these runners themselves, from any of the three."""
    from ovos_config import Configuration

    members, kind = [chain.add(), chain.add()], chain.kind
    name = f"{'TTS' if kind == 'tts' else kind.title()}TransformersService"
    runner = getattr(importlib.import_module("ovos_plugin_manager.transformer_services"), name)
    bus = chain.bench.bus
    configs = {"configuration": Configuration(), "section": Configuration()[f"{kind}_transformers"]}
    artifacts = {
        "audio": [b"x"],
        "utterance": [["x"]],
        "metadata": [],
        "intent": [Claim("skill.test", "go", {}).as_match(["x"], None)],
    }

    trace = chain.bench.do(
        lambda: runner(bus, configs.get(given)).transform(*artifacts.get(kind, ["x"]))
    )

    assert chain.ran(trace) == members


@clause("TRANSFORM-1/4/explicit-order-wins")
@pytest.mark.needs(SHARED_RUNNERS)
def test_deployers_list_is_followed_past_an_id_that_is_not_installed(chain):
    low, high = chain.add(), chain.add()
    chain.set_order("absent", high, "absent-too", low)

    assert chain.ran(chain.run()) == [high, low]


@clause("TRANSFORMER-CHAINS/order/list-wins")
@pytest.mark.needs(SHARED_RUNNERS)
@pytest.mark.parametrize("chain", IN_CORE, indirect=True)
def test_deployers_list_is_followed_for_members_with_no_entry(chain):
    low, middle, high = chain.add(listed=False), chain.add(), chain.add(listed=False)
    chain.set_order(high, middle, low)

    assert chain.ran(chain.run()) == [high, middle, low]


@clause("AUDIO-1/3/speak-is-rendered-locally")
@pytest.mark.any_spelling("The plain speech judges the topic.")
@pytest.mark.parametrize("method", ["__init__", "bind"])
def test_speech_is_played_beside_plugins_that_fail_to_load(bench, method):
    audio = AudioOutput(bench)
    for kind in ("dialog", "tts"):
        offer_faulty(bench, kind, method)

    audio.speak("hello")

    assert sounds(audio.play_out(), FINISHED) == ["hello"]
