"""What the orchestrator makes of a Match: its form, its session, its lateness (section 4)."""

import time
from dataclasses import replace

import pytest

from pytest_thalovant.rig import packaged_config
from thalovant_conformance.drivers.components.matching import need_match_bound
from thalovant_conformance.drivers.dialects.outcomes import asked, traffic

clause = pytest.mark.clause
needs = pytest.mark.needs

COMMON_QUERY = "ovos-common-query-pipeline-plugin"
#: A session field that no policy restores, and a value that is not its default.
MARK = {"time_format": "full"}

DEFECTS = {
    "no-topic": lambda claim: {"match_type": ""},
    "no-intent": lambda claim: {"match_type": f"{claim.skill_id}:"},
    "colon-in-intent": lambda claim: {"match_type": f"{claim.topic}:more"},
    "no-skill": lambda claim: {"skill_id": None},
    "no-slots": lambda claim: {"match_data": None},
    "number-in-slots": lambda claim: {"match_data": {"count": 7}},
    "no-utterance": lambda claim: {"utterance": ""},
}


def defective(claim, defect):
    return lambda utterances, lang, message: replace(
        claim.as_match(utterances, message), **DEFECTS[defect](claim)
    )


def marked(message):
    return message.session.get("time_format") == "full"


def mark_in_place(utterances, lang, message):
    from ovos_bus_client.session import SessionManager

    SessionManager.get(message).time_format = "full"
    message.context["session"].update(MARK)


def after(seconds, answer, first=None):
    def slow(*question):
        if first:
            first(*question)
        time.sleep(seconds)
        return answer

    return slow


def complaints(trace):
    return [line.data["text"] for line in trace.all("@log")]


@clause("PIPELINE-1/4.1/malformed-match-is-a-decline")
@pytest.mark.parametrize("defect", DEFECTS)
def test_malformed_match_is_a_decline(core, claim, rival, defect):
    core.stage(defective(claim, defect)), core.stage(rival)

    trace = core.say("hello")

    trace.one(rival.topic)
    trace.none(claim.topic)


@clause("PIPELINE-1/4.1/malformed-match-not-repaired")
@pytest.mark.parametrize("defect", ["no-skill", "no-utterance"])
def test_malformed_match_is_not_repaired(core, claim, defect):
    stage = core.stage(defective(claim, defect))

    trace = core.say("hello")

    trace.one(stage.asked)
    for message in (*trace.all("ovos.intent.matched"), *trace.all(claim.topic)):
        field = "skill_id" if defect == "no-skill" else "utterance"
        assert not message.data.get(field), f"{message.topic} has a {field} that no Match gave"


@clause("PIPELINE-1/4.1/malformed-match-logged")
@pytest.mark.parametrize("defect", ["no-topic", "no-utterance"])
def test_malformed_match_is_logged(core, claim, defect):
    stage = core.stage(claim)
    usual = complaints(core.say("hello"))
    stage.answer = defective(claim, defect)

    assert set(complaints(core.say("hello"))) - set(usual)


@clause("PIPELINE-1/4.1/malformed-match-session-dropped")
@pytest.mark.parametrize("defect", ["no-topic", "no-slots", "no-utterance"])
def test_malformed_matchs_session_is_dropped(core, claim, defect):
    stage = core.stage(defective(replace(claim, session_edits=MARK), defect))

    trace = core.say("hello")

    trace.one(stage.asked)
    assert not any(marked(message) for message in trace if "session" in message.context)


@clause("PIPELINE-1/4.1/malformed-match-silent")
@pytest.mark.parametrize("defect", ["no-topic", "no-slots"])
def test_malformed_match_is_rejected_in_silence(core, claim, defect):
    stage = core.stage()
    declined = core.say("hello")
    stage.answer = defective(claim, defect)

    trace = core.say("hello")

    trace.one(stage.asked)
    assert set(traffic(trace)) <= set(traffic(declined))


@clause("PIPELINE-1/4.2/updated-session-adopted")
def test_updated_session_replaces_the_inbound_one(core, claim):
    core.stage(replace(claim, session_edits=MARK))

    trace = core.say("hello")

    assert all(map(marked, [trace.one(claim.topic), *trace.all("ovos.intent.handler.*")]))
    assert marked(trace.end)


@clause("PIPELINE-1/4.2/updated-session-adopted")
@needs("session:output_lang")
def test_field_that_the_updated_session_lacks_is_gone(core, claim):
    core.stage(replace(claim, session_edits={"output_lang": None}))

    trace = core.say("hello", output_lang="de-DE")

    assert "output_lang" not in {*trace.one(claim.topic).session, *trace.end.session}


@clause("PIPELINE-1/4.2/no-updated-session-keeps-inbound")
def test_inbound_session_goes_on_without_an_updated_one(core, claim):
    core.stage(claim)
    session = core.session(site_id="attic", system_unit="imperial", date_format="DMY", **MARK)

    dispatched = core.say("hello", session=session).one(claim.topic).session

    assert {field: dispatched[field] for field in session} == session


@clause(
    "PIPELINE-1/4.2/no-updated-session-keeps-inbound", "PIPELINE-1/7.1/dispatch-carries-session"
)
def test_unfamiliar_field_goes_on_without_an_updated_session(core, claim):
    core.stage(claim)

    assert core.say("hello", x_future="kept").one(claim.topic).session.get("x_future") == "kept"


@clause("PIPELINE-1/4.2/foreign-updated-session-ignored")
def test_updated_session_of_another_id_is_ignored(core, claim):
    stage = core.stage()

    for other in sorted({"elsewhere", "default"} - {core.session_id}):
        stage.answer = replace(claim, session_edits={"session_id": other, **MARK})
        trace = core.say("hello")

        for message in (trace.one(claim.topic), trace.end):
            assert message.session["session_id"] == core.session_id
            assert not marked(message)
    stage.answer = None
    assert not marked(core.say("hello", session_id="default").end)


@clause("PIPELINE-1/4.2/foreign-updated-session-logged")
def test_updated_session_of_another_id_is_logged(core, claim):
    core.stage(replace(claim, session_edits={"session_id": "elsewhere"}))

    assert any("elsewhere" in text for text in complaints(core.say("hello")))


@clause("PIPELINE-1/4.2/declined-mutations-discarded")
def test_declining_plugins_edits_are_lost(core):
    core.stage(mark_in_place)
    second = core.stage()

    trace = core.say("hello")

    assert not marked(trace.one(second.asked))
    assert not marked(trace.end)


@clause("PIPELINE-1/4.2/declined-mutations-discarded")
def test_declining_plugin_cannot_move_the_round_to_another_session(core, claim):
    def swap(utterances, lang, message):
        message.context["session"] = {"session_id": "elsewhere"}

    core.stage(swap), core.stage(claim)

    assert core.say("hello").one(claim.topic).session["session_id"] == core.session_id


@clause("PIPELINE-1/5.5/denylists-reimposed-on-updated-session")
@pytest.mark.parametrize(
    "field",
    [
        "blacklisted_skills",
        "blacklisted_intents",
        pytest.param("blacklisted_pipelines", marks=needs("session:blacklisted_pipelines")),
    ],
)
def test_plugin_cannot_loosen_a_denylist(core, claim, field):
    stage, denied = core.stage(), ["other:one" if "intents" in field else "other"]

    for edit in (["swapped"], []):
        stage.answer = replace(claim, session_edits={field: edit})
        trace = core.say("hello", **{field: denied})

        assert trace.one(claim.topic).session.get(field) == trace.end.session.get(field) == denied


@clause("PIPELINE-1/5.5/overrides-reimposed-on-updated-session")
@needs("session:utterance_transformers")
def test_plugin_cannot_replace_the_deployments_overrides(core, claim):
    chains = ("audio", "utterance", "metadata", "intent", "dialog", "tts")
    edits = {f"{chain}_transformers": ["swapped"] for chain in chains}
    edits |= {"pipeline": ["swapped"], "site_id": "swapped"}
    stage = core.stage(replace(claim, session_edits=edits))
    inbound = {field: ["chosen"] for field in edits} | {"pipeline": [stage.id], "site_id": "attic"}

    session = core.say("hello", **inbound).one(claim.topic).session

    assert {field: session.get(field) for field in inbound} == inbound


@clause("PIPELINE-1/4.4/match-call-bounded")
def test_deployer_can_limit_a_match_call(core, claim, rival):
    core.configure({"intents": {"match_timeout": 1}})
    slow, _ = core.stage(after(3, claim)), core.stage(rival)

    trace = core.say("hello")

    assert trace.one(rival.topic).at - trace.one(slow.asked).at == pytest.approx(1, abs=0.2)


@clause("PIPELINE-1/4.4/default-bound-ten-seconds")
def test_default_limit_is_ten_seconds(core, claim, rival):
    slow, _ = core.stage(after(11, claim)), core.stage(rival)

    trace = core.say("hello")

    assert trace.one(rival.topic).at - trace.one(slow.asked).at == pytest.approx(10, abs=0.5)


@clause("PIPELINE-1/4.4/bound-covers-collection-ceiling")
def test_shipped_limit_outlasts_common_querys_longest_wait(core, claim):
    need_match_bound()
    ceiling = packaged_config()["intents"][COMMON_QUERY]["max_response_wait"]
    stand_in = core.stage(after(ceiling, claim), plugin_id=COMMON_QUERY)

    core.say("hello", pipeline=[stand_in]).one(claim.topic)


class TestOverrun:
    """The first plugin claims, with a marked session, a second after its limit."""

    @pytest.fixture
    def slow(self, core, claim):
        need_match_bound()
        core.configure({"intents": {"match_timeout": 1}})
        return core.stage(after(2, replace(claim, session_edits=MARK)))

    @pytest.fixture
    def second(self, core, slow, rival):
        return core.stage(rival)

    def overrun(self, core):
        core.say("hello")
        core.elapse(3)
        return core.everything()

    @clause("PIPELINE-1/4.4/timeout-skips-plugin")
    def test_next_plugin_is_tried(self, core, second, rival):
        self.overrun(core).one(rival.topic)

    @clause("PIPELINE-1/4.4/timeout-logged")
    def test_it_is_logged(self, core, slow):
        assert any(slow.id in text and "time" in text for text in complaints(core.say("hello")))

    @clause("PIPELINE-1/4.4/timeout-discards-mutation")
    def test_edits_are_lost(self, core, slow, second, rival):
        slow.answer = after(2, None, first=mark_in_place)

        trace = self.overrun(core)

        assert not marked(trace.one(second.asked))
        assert not marked(trace.one(rival.topic))

    @clause("PIPELINE-1/4.4/timeout-silent")
    def test_it_is_silent(self, core, slow, second, rival):
        core.use_pipeline(slow, second)
        trace = core.say("hello")
        core.elapse(3)
        slow.answer = None

        trace.one(rival.topic)
        assert traffic(trace) == traffic(core.say("hello"))

    @clause("PIPELINE-1/4.4/late-match-not-dispatched")
    def test_late_match_is_not_dispatched(self, core, slow, claim):
        trace = self.overrun(core)

        trace.one(slow.asked)
        trace.none(claim.topic, "ovos.intent.matched")

    @clause("PIPELINE-1/4.4/late-session-not-committed")
    def test_late_session_is_not_committed(self, core, slow):
        assert not marked(self.overrun(core).end)
        slow.answer = None

        assert not marked(core.say_next("hello").one(slow.asked))

    @clause("PIPELINE-1/4.4/late-match-does-not-reopen-round")
    def test_round_stays_closed(self, core, slow, second):
        second.answer = None

        trace = self.overrun(core)

        assert asked(trace) == [slow.id, second.id]
        trace.one("ovos.utterance.handled")
