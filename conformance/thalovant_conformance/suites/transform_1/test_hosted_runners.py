"""Runners that a host builds, configures and connects itself."""

import importlib

import pytest

from thalovant_conformance.drivers.actors.stage import Claim
from thalovant_conformance.drivers.actors.transformer import (
    SHARED_RUNNERS,
    ScriptedTransformer,
    base_class,
    cancelling,
    entry_point_group,
)
from thalovant_conformance.drivers.calls import call
from thalovant_conformance.drivers.components import chains

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("Loading and ordering read no session."),
    pytest.mark.needs(SHARED_RUNNERS),
]

SHARED, CORES = "ovos_plugin_manager.transformer_services", "ovos_core.transformers"


def runner_class(module, kind):
    name = "TTS" if kind == "tts" else kind.title().replace("_", "")
    return getattr(importlib.import_module(module), f"{name}TransformersService")


def run(bench, runner, kind):
    from ovos_bus_client.session import Session

    arguments = {
        "audio": [b"x"],
        "utterance": [["x"]],
        "metadata": [{}],
        "intent": [Claim("skill.test", "go", {}).as_match(["x"], None)],
        "typed_slots": [["x"], frozenset(), Session("hall")],
    }
    return bench.do(lambda: call(runner.transform, *arguments.get(kind, ["x"])))


def producers(bench, *priorities):
    return [ScriptedTransformer(bench, "typed_slots", priority=n) for n in priorities]


def called(trace, among):
    return [member for member in among for _ in trace.all(member.asked)]


@clause("TRANSFORM-1/4/explicit-order-wins")
@pytest.mark.parametrize("chain", chains.IN_CORE, indirect=True)
def test_cores_runner_follows_the_list_that_it_is_handed(chain):
    low, high = chain.add(), chain.add()
    section = {low.id: {}, high.id: {}, "order": [high.id, low.id]}

    runner = call(runner_class(CORES, chain.kind), chain.bench.bus, section)

    assert chain.ran(run(chain.bench, runner, chain.kind)) == [high, low]


@clause("TRANSFORM-1/3.7/one-producer-runs")
def test_producer_is_chosen_by_the_list_that_the_runner_is_handed(bench):
    among = low, high = producers(bench, 10, 20)

    runner = call(runner_class(CORES, "typed_slots"), bench.bus, {"order": [high.id, low.id]})

    assert called(run(bench, runner, "typed_slots"), among) == [high]


@clause("TRANSFORM-1/3.7/one-producer-runs")
def test_producer_is_chosen_anew_after_a_reload(bench):
    among = low, high = producers(bench, 10, 20)
    runner = call(runner_class(CORES, "typed_slots"), bench.bus, {high.id: {}})
    assert called(run(bench, runner, "typed_slots"), among) == [high]

    runner.config[low.id] = {}
    call(runner.load_plugins)

    assert called(run(bench, runner, "typed_slots"), among) == [low]


@clause("TRANSFORM-1/4/ascending-priority")
def test_member_that_a_reload_adds_takes_its_place_by_priority(chain):
    members = low, middle, high = chain.add(), chain.add(), chain.add()
    runner = call(runner_class(SHARED, chain.kind), chain.bench.bus, {low.id: {}, high.id: {}})
    run(chain.bench, runner, chain.kind)

    runner.config[middle.id] = {}
    call(runner.load_plugins)

    assert chain.ran(run(chain.bench, runner, chain.kind)) == list(members)


def offer_configurable(bench, kind):
    """A member that takes its priority from its entry, and needs its bus to do its work."""
    base, name = base_class(kind), bench.fresh("configurable")

    class Configurable(base):
        def __init__(self, config=None):
            super().__init__(name, priority=(config or {}).get("priority", 50), config=config)

        def bind(self, bus=None):
            self.given_bus = bus

        def transform(self, artifact, *_, **__):
            self.given_bus.emit(bench.message("test.progress"))
            bench.note("@finished", {"id": name})
            return artifact if kind in ("metadata", "intent") else (artifact, {})

    bench.offer(entry_point_group(kind), name, Configurable)
    return name


def finished(trace):
    return [note.data["id"] for note in trace.all("@finished")]


@clause("TRANSFORM-1/4/ascending-priority")
def test_priority_that_a_member_takes_from_its_entry_counts(chain):
    first, second, third = (offer_configurable(chain.bench, chain.kind) for _ in range(3))
    section = {first: {"priority": 70}, second: {"priority": 30}, third: {"priority": 60}}

    runner = call(runner_class(SHARED, chain.kind), chain.bench.bus, section)

    assert finished(run(chain.bench, runner, chain.kind)) == [second, third, first]


@clause("TRANSFORM-1/1/every-transformer-runs")
def test_members_that_use_the_bus_run_once_the_host_has_connected(chain):
    names = [offer_configurable(chain.bench, chain.kind) for _ in range(2)]
    bus = chain.bench.bus
    runner = call(runner_class(SHARED, chain.kind), config={name: {} for name in names})

    call(runner.set_bus, bus)

    assert sorted(finished(run(chain.bench, runner, chain.kind))) == sorted(names)


@clause("TRANSFORM-1/1/every-transformer-runs")
def test_member_that_uses_the_bus_runs_in_its_own_service(chain):
    name = offer_configurable(chain.bench, chain.kind)
    chain.bench.configure({f"{chain.kind}_transformers": {name: {"active": True}}})

    assert finished(chain.run()) == [name]


@clause("TRANSFORM-1/3.7/one-producer-runs")
def test_producer_that_uses_the_bus_runs(core):
    name = offer_configurable(core, "typed_slots")
    core.configure({"typed_slots_transformers": {"order": [name]}})

    assert finished(core.say("five")) == [name]


@clause("TRANSFORM-1/1/last-output-goes-on")
def test_audio_members_output_wins_over_what_the_host_supplies(bench):
    output = {"by_default": "member", "by_caller": "member"}
    ScriptedTransformer(bench, "audio", adds=output)
    defaults = {"by_default": "host"}
    runner = call(runner_class(SHARED, "audio"), bench.bus, default_context=defaults)

    _, context = bench.result_of(lambda: call(runner.transform, b"x", {"by_caller": "host"}))

    assert {key: context.get(key) for key in output} == output


@clause("TRANSFORM-1/1/every-transformer-runs")
def test_cancellation_does_not_cut_the_next_run_short(chain):
    first, second = chain.add(adds=cancelling()), chain.add()
    chain.run()

    first.adds = {}

    assert chain.ran(chain.run()) == [first, second]
