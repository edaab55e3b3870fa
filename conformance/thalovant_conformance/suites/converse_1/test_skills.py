"""What ovos-workshop does for a skill that is polled, or that asks a question."""

import time

import pytest

from thalovant_conformance.drivers.actors.onlooker import listening_once
from thalovant_conformance.drivers.actors.skill import ScriptedSkill
from thalovant_conformance.drivers.components import polled_skills
from thalovant_conformance.drivers.components.intent_context import entries, entry
from thalovant_conformance.drivers.components.polled_skills import HANDLED
from thalovant_conformance.drivers.components.templates import intent_names
from thalovant_conformance.drivers.dialects import default_session
from thalovant_conformance.drivers.dialects.outcomes import speeches, traffic
from thalovant_conformance.drivers.dialects.polls import (
    claims,
    converse_pings,
    converse_pongs,
    first,
    heard,
    holders,
    listing,
    owners,
)

from ... import probes

clause = pytest.mark.clause

PATIENCE = 1
ROUTING = {"source": "core", "destination": "client", "utterance_id": "round-1"}


def ping(core, skill, said="yes", lang="en-US", topic=None, **session):
    topic = topic or heard(core, "ovos.converse.ping", f"{skill.skill_id}.converse.ping")
    session = core.session(**(session or listing(skill)), lang=lang)
    data = {"utterances": [said], "lang": lang}
    return core.emit(core.admit(core.message(topic, data, session=session, **ROUTING)))


def english_yes(utterances, lang):
    return (list(utterances), lang) == (["yes"], "en-US")


def need_broadcast(core):
    if heard(core, "ovos.converse.ping", "") == "":
        probes.guard("topic:ovos.converse.ping", "skills hear no broadcast: upgrade ovos-workshop")


@clause("CONVERSE-1/9.3/subscribes-to-ping")
def test_skill_hears_the_broadcast(core):
    skill = polled_skills.conversing(core)

    assert converse_pongs(ping(core, skill, topic="ovos.converse.ping"))


@clause("CONVERSE-1/9.3/subscribes-to-ping")
@pytest.mark.one_session("The skill subscribes alike for each id.")
@pytest.mark.in_process("two skills that share a connection")
def test_skill_hears_the_broadcast_after_another_skill_listened_for_it_once(core):
    skill = polled_skills.conversing(core)
    listening_once(core, "ovos.converse.ping")
    ping(core, skill, topic="ovos.converse.ping", session_id="elsewhere")

    assert converse_pongs(ping(core, skill, topic="ovos.converse.ping"))


@clause("CONVERSE-1/9.3/only-listed-skill-answers")
@pytest.mark.needs("session:converse_handlers")
def test_skill_answers_only_when_listed(core):
    skill = polled_skills.conversing(core)
    need_broadcast(core)

    listed = ping(core, skill, conversing=[skill])
    unlisted = ping(core, skill, conversing=["other.test"], active=[skill])

    assert (len(converse_pongs(listed)), len(converse_pongs(unlisted))) == (1, 0)


@clause("CONVERSE-1/9.3/only-listed-skill-answers")
@pytest.mark.needs("session:converse_handlers")
def test_skill_goes_by_the_list_of_this_ping_and_not_of_an_earlier_one(core):
    skill = polled_skills.conversing(core)
    need_broadcast(core)
    assert converse_pongs(ping(core, skill, conversing=[skill]))

    # A skill in a process of its own has only the ping to tell it of the change.
    session = core.session(conversing=["other.test"])
    trace = core.emit(
        "ovos.converse.ping", {"utterances": ["yes"], "lang": "en-US"}, session=session
    )

    trace.none("ovos.converse.pong")


@clause("CONVERSE-1/4.2/pong-is-a-reply")
def test_pong_is_a_reply(core):
    skill = polled_skills.conversing(core)

    pong = first(converse_pongs(ping(core, skill)), "a pong")

    assert (pong.context["source"], pong.context["destination"]) == ("client", "core")
    assert pong.context["utterance_id"] == "round-1"
    assert pong.session["session_id"] == core.session_id


@clause("CONVERSE-1/4.2/pong-is-a-reply")
def test_pong_has_the_session_of_this_ping_and_not_of_an_earlier_one(core):
    skill = polled_skills.conversing(core)
    topic = heard(core, "ovos.converse.ping", f"{skill.skill_id}.converse.ping")
    ping(core, skill, **listing(skill), site_id="hall")

    # A skill in a process of its own has only the ping to tell it of the change.
    session = core.session(**listing(skill), site_id="porch")
    trace = core.emit(topic, {"utterances": ["yes"], "lang": "en-US"}, session=session)

    assert first(converse_pongs(trace), "a pong").session["site_id"] == "porch"


@clause("CONVERSE-1/4.2/pong-payload")
@pytest.mark.parametrize("willing", [True, False], ids=["claims", "declines"])
def test_pong_has_the_id_and_a_boolean_result(core, willing):
    skill = polled_skills.conversing(core, lambda *_: willing)

    data = ping(core, skill).one("ovos.converse.pong").data

    assert data["skill_id"] == skill.skill_id
    assert data["result"] is willing
    assert "error_code" not in data or (isinstance(data["error_code"], str) and not willing)


@clause("CONVERSE-1/4.2/pong-payload", "CONVERSE-1/4.2/pong-is-a-reply")
@pytest.mark.one_session("It is about the skill's class.")
def test_skill_that_cannot_converse_declines_in_the_same_form(core):
    core.start()
    skill = core.skill()
    need_broadcast(core)

    pong = ping(core, skill.shell).one("ovos.converse.pong", skill_id=skill.id, result=False)

    assert (pong.context["destination"], pong.context["utterance_id"]) == ("core", "round-1")


@clause("CONVERSE-1/4.2/owner-decides-in-poll")
def test_pong_is_the_skills_decision_on_that_utterance(core):
    skill = polled_skills.conversing(core, english_yes)

    asked = [("yes", "en-US"), ("no", "en-US"), ("yes", "pt-PT")]
    pongs = [first(converse_pongs(ping(core, skill, *pair)), "a pong") for pair in asked]

    assert [claims(pong) for pong in pongs] == [True, False, False]


@clause("CONVERSE-1/4.2/owner-decides-in-poll")
@pytest.mark.one_session("It is about the skill's id.")
def test_skill_whose_id_begins_a_field_of_the_ping_judges_the_utterance(core):
    skill = polled_skills.conversing(core, english_yes, skill_id="utter")

    assert claims(first(converse_pongs(ping(core, skill)), "a pong"))


@clause("CONVERSE-1/4.2/no-user-facing-work-in-poll")
@pytest.mark.parametrize("said", ["yes", "no"])
def test_poll_gets_a_pong_and_nothing_else(core, said):
    skill = polled_skills.conversing(core, english_yes)

    trace = ping(core, skill, said)

    pong = first(converse_pongs(trace), "a pong")
    assert traffic(trace) == [pong.topic]
    assert (owners(pong), holders(pong)) == ([skill.skill_id], [])
    trace.none(HANDLED)


@clause("CONVERSE-1/4.2/no-user-facing-work-in-poll")
@pytest.mark.needs("session:intent_context")
def test_poll_leaves_the_intent_context_alone(core):
    skill = polled_skills.conversing(core, english_yes, lambda shell: shell.set_context("milk"))
    context = {"person": entry("Bob", turns_remaining=2)}

    for said in ("yes", "no"):
        trace = ping(core, skill, said, **listing(skill), intent_context=context)

        assert entries(first(converse_pongs(trace), "a pong")) == context


@clause("CONVERSE-1/4.4/owner-never-sends-timeout")
def test_skill_never_reports_a_timeout(core):
    def decide(utterances, lang):
        if "broken" in utterances:
            raise TimeoutError
        time.sleep(5 if "slow" in utterances else 0)
        return False

    skill = polled_skills.conversing(core, decide)

    for said in ("quick", "slow", "broken"):
        ping(core, skill, said)

    assert converse_pongs(core.everything())
    core.everything().none("*.converse.pong", error_code="timeout")


@clause("CONVERSE-1/4.3/claimer-handles-fully")
def test_claimer_does_its_work_on_the_dispatch(core):
    skill = polled_skills.conversing(core)
    assert claims(first(converse_pongs(ping(core, skill)), "a pong"))

    payload = {"lang": "en-US", "utterance": "yes", "slots": {}}
    trace = core.emit(f"{skill.skill_id}:converse", payload, session=core.session(**listing(skill)))

    trace.in_order(trace.one(HANDLED), first(speeches(trace), "speech"))


@clause("CONVERSE-1/4.3/claimer-works-after-poll")
def test_claimer_does_its_work_after_the_poll(core):
    skill = polled_skills.conversing(core)

    trace = core.say("hello", **listing(skill))

    asked, pong = first(converse_pings(trace), "a ping"), first(converse_pongs(trace), "a pong")
    trace.in_order(asked, pong, trace.one(HANDLED), first(speeches(trace), "speech"))
    trace.none("ovos.intent.unmatched", "complete_intent_failure")


@clause("CONVERSE-1/4.3/claimer-works-after-poll")
@pytest.mark.one_session("It is about the skill's id.")
def test_claimer_whose_id_begins_a_field_name_does_its_work(core):
    skill = polled_skills.conversing(core, skill_id="lang")

    trace = core.say("hello", **listing(skill))

    assert claims(first(converse_pongs(trace), "a pong"))
    trace.one(HANDLED)


@clause("CONVERSE-1/9.3/subscribes-to-converse")
def test_converse_dispatch_runs_the_handler(core):
    skill = polled_skills.conversing(core)
    payload = {"lang": "en-US", "utterance": "hello", "slots": {}}

    core.emit(f"{skill.skill_id}:converse", payload).one(HANDLED)


@clause("CONVERSE-1/9.3/reserved-names-not-registered")
@pytest.mark.one_session("no session is involved")
def test_conversing_skill_registers_no_reserved_name(core):
    skill = polled_skills.conversing(core, files={"en-US/feed.intent": "feed the zebra"})

    core.do(lambda: skill.register_intent_file("feed.intent", lambda message: None))

    assert intent_names(core.everything()) == {"feed"}


class Asker(ScriptedSkill):
    """Its handler asks with ovos-workshop's `get_response`, and notes each answer."""

    def __init__(self, bench, *prompts, depth=0, **options):
        bench.configure({"skills": {"get_response_timeout": PATIENCE}})
        super().__init__(bench)
        self._prompts = prompts
        self._options = {"num_retries": 0, "wait": False, **options}
        self.handles("ask", lambda message: self._ask(depth))

    def _ask(self, calls_to_go):
        if calls_to_go:
            self._ask(calls_to_go - 1)
            return
        for prompt in self._prompts:
            answer = self.shell.get_response(prompt, **self._options)
            self._bench.note("@answer", {"text": answer})

    def dispatched(self, session):
        """Left waiting for the first answer."""
        topic = f"{self.id}:ask"
        dispatch = self._bench.message(topic, {"lang": "en-US"}, session=session, **ROUTING)
        self._bench.start()
        default_session.store(dispatch)
        pending = self._bench.begin_emit(dispatch)
        self._bench.cleanup.callback(pending.finish)
        return pending


def question_of(core, **session):
    skill = Asker(core, "which colour")
    trace = skill.dispatched(core.session(**session)).so_far
    return skill, trace, first(speeches(trace), "the question")


@clause("CONVERSE-1/2.2/response-mode-shape")
def test_question_opens_a_window_as_long_as_the_wait(core):
    _, _, question = question_of(core)

    mode = question.session["response_mode"]
    assert isinstance(mode["skill_id"], str)
    assert mode["expires_at"] == pytest.approx(time.time() + PATIENCE, abs=0.5)


@clause("CONVERSE-1/2.2/response-mode-shape")
@pytest.mark.needs("session:response_mode")
def test_window_is_still_open_when_the_question_is_asked(core):
    _, _, question = question_of(core)

    is_open = question.session["response_mode"]["expires_at"] > time.time()
    assert is_open


@clause("CONVERSE-1/2.2/holder-names-itself")
def test_asker_names_itself(core):
    skill, _, question = question_of(core, **listing("other.test"))

    assert holders(question) == [skill.id]


@clause("CONVERSE-1/2.2/new-holder-overwrites")
def test_asker_replaces_the_previous_holder(core):
    skill, _, question = question_of(core, **listing("other.test"), awaiting="other.test")

    assert holders(question) == [skill.id]


@clause("CONVERSE-1/5.1/question-is-spoken")
def test_question_is_spoken(core):
    _, trace, _ = question_of(core)

    trace.one("ovos.utterance.speak", utterance="which colour")


@clause("CONVERSE-1/5.1/question-forwards-dispatch")
def test_question_is_a_forward_of_the_dispatch(core):
    skill, _, question = question_of(core)

    assert {key: question.context[key] for key in ROUTING} == ROUTING
    assert (question.session["session_id"], holders(question)) == (core.session_id, [skill.id])


@clause("CONVERSE-1/5.1/question-forwards-dispatch")
@pytest.mark.one_session("The routing is beside the session.")
def test_question_from_deep_inside_a_handler_is_a_forward_too(core):
    trace = Asker(core, "which colour", depth=12).dispatched(core.session()).so_far

    assert first(speeches(trace), "the question").context.get("utterance_id") == "round-1"


@clause("CONVERSE-1/5.1/question-sets-listen")
def test_question_asks_for_the_microphone(core):
    _, _, question = question_of(core)

    assert question.data["listen"] is True


@clause("CONVERSE-1/5.1/silent-entry-carries-session")
def test_wait_without_a_prompt_still_sends_the_session(core):
    skill = Asker(core, "")

    trace = skill.dispatched(core.session()).so_far

    sent = [m for m in trace.all("*") if "session" in m.context and m.topic[0] != "@"]
    assert [skill.id] in [holders(message) for message in sent]


@clause("CONVERSE-1/5.1/silent-entry-carries-session")
@pytest.mark.one_session("A message that has lost its session falls into `default`.")
def test_silent_wait_from_deep_inside_a_handler_sends_the_session_too(core):
    skill = Asker(core, "", depth=12)

    trace = skill.dispatched(core.session()).so_far.of_session(core.session_id)

    assert any(holders(m) == [skill.id] for m in trace.all("*") if m.topic[0] != "@")


@clause("CONVERSE-1/9.3/no-bus-event-for-response-mode")
def test_window_opens_and_closes_with_no_orchestrator(bench):
    skill = Asker(bench, "which colour")

    trace = skill.dispatched({"session_id": bench.session_id}).finish()

    assert holders(first(speeches(trace), "the question")) == [skill.id]
    assert holders(trace.one("mycroft.skill.handler.complete")) == []


@clause("CONVERSE-1/5.3/handler-cancels-by-removing-field")
def test_asker_that_gives_up_sends_a_session_without_the_window(core):
    skill = Asker(core, "which colour")

    trace = skill.dispatched(core.session(**listing(skill))).finish()

    question = first(speeches(trace), "the question")
    assert holders(question) == [skill.id]
    sent = [m for m in trace.after(question).all("*") if m.topic[0] != "@"]
    assert holders(first(sent[::-1], "a later message")) == []


@clause("CONVERSE-1/5.3/handler-cancels-by-removing-field")
@pytest.mark.needs("session:response_mode")
@pytest.mark.in_process("its skill shares the core's store of sessions")
def test_speech_lacks_a_window_that_the_handler_took_out_of_its_dispatch(core, dispatch):
    def cancel(message):
        del message.context["session"]["response_mode"]
        skill.shell.speak("never mind")

    skill = core.skill()

    trace = dispatch(skill.handles("cancel", cancel), **listing(skill), awaiting=skill)

    assert holders(first(speeches(trace), "speech")) == []


@clause("CONVERSE-1/5.2/handler-reopens-window")
def test_second_question_opens_a_second_window(core):
    skill = Asker(core, "which colour", "which size")
    pending = skill.dispatched(core.session(**listing(skill)))

    for number, answer in enumerate(("blue", "large")):
        question = first(speeches(pending.so_far)[number:], "a question")
        assert holders(question) == [skill.id]
        core.begin_saying(answer, session=question.raw_context["session"])
        pending.wait_for("@answer", text=answer)


@clause("CONVERSE-1/5.2/handler-reopens-window")
@pytest.mark.needs("session:response_mode")
def test_second_window_is_not_the_first_one_left_open(core):
    skill = Asker(core, "which colour", "which size")
    pending = skill.dispatched(core.session(**listing(skill)))
    earlier = first(speeches(pending.so_far), "a question")
    core.elapse(PATIENCE / 2)

    core.begin_saying("blue", session=earlier.raw_context["session"])
    pending.wait_for("@answer", text="blue")

    later = first(speeches(pending.so_far)[1:], "a second question")
    ends = [question.session["response_mode"]["expires_at"] for question in (earlier, later)]
    assert ends[0] < ends[1]


@clause("CONVERSE-1/5.2/handler-reopens-window")
@pytest.mark.needs("session:response_mode")
def test_asking_again_after_a_refused_answer_opens_a_new_window(core):
    skill = Asker(core, "which colour", validator=lambda _: False, on_fail=lambda _: "pardon")
    pending = skill.dispatched(core.session(**listing(skill)))
    question = first(speeches(pending.so_far), "a question")
    core.elapse(PATIENCE / 2)

    core.begin_saying("seven", session=question.raw_context["session"])
    core.elapse(PATIENCE / 2)

    again = first(speeches(pending.so_far)[1:], "a second question")
    ends = [asked.session["response_mode"]["expires_at"] for asked in (question, again)]
    gained = ends[1] - ends[0]
    assert gained > 0


@clause("CONVERSE-1/9.3/subscribes-to-response")
def test_response_dispatch_ends_the_wait(core):
    skill = Asker(core, "which colour")
    pending = skill.dispatched(core.session(**listing(skill)))

    payload = {"lang": "en-US", "utterance": "blue", "slots": {}}
    core.begin_emit(f"{skill.id}:response", payload)

    pending.finish().one("@answer", text="blue")
