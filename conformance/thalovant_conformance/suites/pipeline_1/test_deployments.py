"""Rounds under a deployer's own default file, and under the intent service's own command."""

import threading
from importlib.metadata import entry_points

import pytest

from thalovant_conformance import patches, probes
from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer, cancelling
from thalovant_conformance.drivers.components.startup import StartingCore
from thalovant_conformance.drivers.dialects.outcomes import asked, unmatched
from thalovant_conformance.drivers.dialects.versions import PLUGGABLE_CORE
from thalovant_conformance.fixtures import driving

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("The deployment is the same for each id."),
    pytest.mark.in_process("it changes how the core is started"),
    pytest.mark.needs(PLUGGABLE_CORE),
]

END = "ovos.utterance.handled"
without_sounds = pytest.mark.parametrize("sounds", [None, {}], ids=["no-section", "empty"])


def use_defaults(core, **sections):
    core.start()
    core.cleanup.enter_context(patches.default_file_with(**sections))


@pytest.fixture
def starting(request):
    with driving(StartingCore, request) as core:
        yield core


@clause("PIPELINE-1/6.2/no-survivor-emits-unmatched")
@without_sounds
def test_miss_is_reported_where_no_sound_is_configured(core, sounds):
    core.use_pipeline(core.stage())
    use_defaults(core, sounds=sounds)

    unmatched(core.say("hello"))


@clause("PIPELINE-1/6.4/cancelled-sequence")
@without_sounds
def test_cancellation_is_reported_where_no_sound_is_configured(core, sounds):
    ScriptedTransformer(core, "utterance", adds=cancelling())
    use_defaults(core, sounds=sounds)

    core.say("hello").in_order("ovos.utterance.cancelled", END)


@clause("PIPELINE-1/7/dispatch-topic")
def test_match_is_dispatched_where_the_core_has_no_settings(starting):
    claim = starting.skill().handles("go")
    stage = starting.stage(claim)
    chains = ("utterance", "metadata", "intent", "typed_slots")
    sections = ["intents", "context", "session", *(f"{chain}_transformers" for chain in chains)]
    starting.hide("opm.transformer.text", "neon.plugin.text", "opm.transformer.typed_slots")
    use_defaults(starting, **dict.fromkeys(sections))
    starting.boot(loader=False)

    starting.say("hello", pipeline=[stage]).one(claim.topic)


@clause("PIPELINE-1/6.2/plugins-called-in-order")
@pytest.mark.parametrize("listed", [None, ["adapt_high", "other", "m-denied-high"]])
def test_plugins_beside_one_that_the_deployer_denies_are_asked(starting, listed):
    first, denied, last = (starting.stage(plugin_id=name) for name in ("a", "m-denied", "z"))
    pipeline = {"pipeline": listed} if listed else {}
    use_defaults(starting, intents={"blacklisted_pipelines": [denied.id], **pipeline})
    starting.boot(loader=False)

    assert asked(starting.say("hello", pipeline=[last, first])) == [last.id, first.id]


@clause("PIPELINE-1/11/lifecycle-runs-once")
def test_service_that_was_shut_down_leaves_the_utterance_to_its_successor(starting):
    stage = starting.stage()
    starting.boot()
    starting.release()

    starting.restart_intent_service()

    starting.say("hello").one(stage.asked)


@clause("PIPELINE-1/7/dispatch-topic")
def test_service_started_by_its_own_command_dispatches(starting):
    commands = entry_points(group="console_scripts", name="ovos-intent-service")
    if not commands:
        probes.guard("feature:intent-command", "ovos-core has no ovos-intent-service: upgrade it")
    claim = starting.skill().handles("go")
    starting.stage(claim)
    ended = threading.Event()
    bus = starting.start()
    starting.cleanup.enter_context(patches.intent_command_running_until(ended, bus))
    running = starting.begin(commands["ovos-intent-service"].load())
    starting.cleanup.callback(running.finish)
    starting.cleanup.callback(starting.do, ended.set)
    starting.elapse(1)

    starting.say("hello").one(claim.topic)
