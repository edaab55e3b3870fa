"""The calls that plugins get when a skill asks which intent an utterance would match."""

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.dialects.outcomes import asked
from thalovant_conformance.drivers.dialects.polls import heard

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("A trial of `default` runs on the store, not on its carrier.")

REQUEST = "intent.service.intent.get"


def trial(core, data=None, **fields):
    core.start()
    if not heard(core, REQUEST, ""):
        probes.guard(f"topic:{REQUEST}", "this core offers no trial match")
    question = {"utterance": "hello", **(data or {})}
    return core.emit(REQUEST, question, session=core.session(**fields))


@clause("PIPELINE-1/4/lang-never-empty")
def test_trial_gives_each_plugin_a_language(core):
    stages = [core.stage(), core.stage()]
    core.use_pipeline(*stages)

    for data in ({}, {"lang": ""}, {"lang": "en-US"}):
        trace = trial(core, data)

        assert all(trace.one(stage.asked).data["lang"] for stage in stages), data


@clause("PIPELINE-1/6.2/never-match-on-empty-list")
def test_trial_gives_the_plugin_a_candidate(core):
    stage = core.stage()
    core.use_pipeline(stage)

    assert trial(core).one(stage.asked).data["utterances"]


@clause("PIPELINE-1/5.2/denied-plugin-not-invoked")
@pytest.mark.needs("session:blacklisted_pipelines")
def test_trial_calls_no_denied_plugin(core):
    denied, allowed = core.stage(), core.stage()
    core.use_pipeline(denied, allowed)

    assert asked(trial(core, blacklisted_pipelines=[denied])) == [allowed.id]


@clause("PIPELINE-1/5.5/effective-pipeline-only-narrows")
def test_trial_keeps_to_the_sessions_list_around_the_entries_that_it_leaves_out(core):
    names = ("unlisted", "last", "middle", "first")
    core.use_pipeline(*(core.stage(plugin_id=name) for name in names))

    for excluded in ([], ["middle"], ["absent", "middle"]):
        trace = trial(core, {"exclude_pipeline": excluded}, pipeline=["first", "middle", "last"])

        assert [name for name in asked(trace) if name != "middle"] == ["first", "last"], excluded
