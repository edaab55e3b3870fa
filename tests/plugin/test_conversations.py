import threading
import time
from pathlib import Path

import pytest
from ovos_bus_client.message import Message
from ovos_workshop import decorators
from ovos_workshop.decorators import intent_handler
from ovos_workshop.intents import IntentBuilder
from ovos_workshop.skills import OVOSSkill

from pytest_thalovant import SetupError

TEA = Path(__file__).parents[2] / "examples/tea-skill"


class Puppet(OVOSSkill):
    """Does whatever the test hands it."""

    @intent_handler("do.intent")
    def do(self, message):
        self.act(message)

    @intent_handler("status.intent")
    def report(self, message):
        self.speak_dialog("done")

    @intent_handler(IntentBuilder("Paint").require("paint").require("colour"))
    def paint(self, message):
        self.painted = message.data["colour"]


pytestmark = pytest.mark.ovos(skills=[Puppet])


@pytest.fixture
def skill(voice):
    return voice.skill()


def test_a_keyword_intent_has_its_keywords_as_slots(voice, skill):
    turn = voice.say("paint it red")
    assert (turn.skill_id, turn.intent) == ("puppet.test", "Paint")
    assert turn.slots == {"paint": "paint", "colour": "red"}
    assert skill.painted == "red"


def test_match_runs_no_handler(voice, skill):
    match = voice.match("paint it blue")
    assert (match.matched, match.intent, match.slots["colour"]) == (True, "Paint", "blue")
    assert not hasattr(skill, "painted")
    assert not voice.match("purple monkey dishwasher").matched


def test_selection(voice, skill):
    skill.act = lambda message: skill.speak(skill.ask_selection(["soup", "salad"], "question"))
    asked = voice.say("do the thing")
    assert (asked.dialogs, asked.asking) == (["question"], True)
    assert "salad" in asked.spoken[0]
    answered = voice.say("salad")
    assert (answered.intent, answered.spoken) == ("get_response", ["salad"])


def test_reprompts_come_a_step_at_a_time(voice, skill):
    def act(message):
        answer = skill.get_response("question", validator=lambda a: a == "right", on_fail="again")
        skill.speak(f"got {answer}")

    skill.act = act
    voice.say("do the thing")
    for _ in range(2):
        turn = voice.say("wrong")
        assert (turn.spoken, turn.asking) == (["Try again."], True)
    assert voice.say("right").spoken == ["got right"]
    assert voice.say("how is it going").intent == "status"


def test_silence_ends_only_that_rooms_question(voice, skill):
    skill.act = lambda message: skill.speak(f"got {skill.get_response('question')}")
    kitchen, office = voice.room("kitchen"), voice.room("office")
    kitchen.say("do the thing")
    office.say("do the thing")

    turn = kitchen.stay_silent()
    assert (turn.spoken, turn.asking) == (["got None"], False)
    assert kitchen.say("how is it going").intent == "status"
    assert office.say("soup").spoken == ["got soup"]
    with pytest.raises(AssertionError, match="no skill is asking"):
        kitchen.stay_silent()


def test_an_aborted_question_ends(voice, skill):
    skill.act = lambda message: skill.speak(f"got {skill.get_response('question')}")
    kitchen = voice.room("kitchen")
    kitchen.say("do the thing")
    abort = Message("mycroft.skills.abort_question", {}, {"session": kitchen.session.serialize()})
    turn = voice.emit(abort)
    assert (turn.spoken, turn.asking) == (["got None"], False)


def test_a_question_runs_out_on_the_virtual_clock(voice, skill):
    skill.act = lambda message: skill.speak(f"got {skill.get_response('question', num_retries=1)}")
    voice.say("do the thing")
    turn = voice.clock.advance(minutes=1)
    assert (turn.spoken, turn.asking) == (["got None"], False)


def test_a_started_turn_can_be_answered(voice, skill):
    skill.act = lambda message: skill.speak(f"got {skill.get_response('question')}")
    kitchen = voice.room("kitchen")
    running = kitchen.start("do the thing")
    running.wait_spoken("what is it")
    assert kitchen.start("soup").wait().spoken == ["got soup"]
    assert running.wait().asking
    with pytest.raises(AssertionError, match=r"ended without 'never'; it spoke \['What is it\?'\]"):
        running.wait_spoken("never")


def test_a_slow_room_does_not_end_or_fill_another(voice, skill):
    release = threading.Event()

    def act(message):
        skill.speak("begun")
        release.wait()
        skill.speak("slow")

    skill.act = act
    slow = voice.room("kitchen").start("do the thing")
    slow.wait_spoken("begun")
    assert voice.room("office").say("how is it going").spoken == ["Done."]
    assert not slow.done
    release.set()
    assert slow.wait().spoken == ["begun", "slow"]


def test_speech_shortly_after_the_end_marker_belongs_to_its_turn(voice, skill):
    def later(message):
        skill.speak("late")

    skill.act = lambda message: threading.Timer(0.3, later, [message]).start()
    assert voice.say("do the thing").spoken == ["late"]
    assert voice.say("how is it going").spoken == ["Done."]


def test_a_skills_endless_thread_does_not_hold_up_the_turn(voice, skill):
    def poll():
        while True:
            time.sleep(0.01)

    def act(message):
        threading.Thread(target=poll).start()
        skill.speak("polling")

    skill.act = act
    assert voice.say("do the thing").spoken == ["polling"]


def test_speech_that_lost_its_session_is_not_the_rooms(voice, skill):
    skill.act = lambda message: skill.bus.emit(Message("speak", {"utterance": "lost"}))
    assert voice.say("do the thing").spoken == []


@pytest.mark.ovos_requires("ovos-workshop>=9")
def test_both_spellings_of_a_topic_read_the_same(voice, skill):
    def act(message):
        skill.bus.emit(message.forward("speak", {"utterance": "old", "utterance_ssml": "<s/>"}))
        skill.speak("new")
        skill.bus.emit(message.forward("mycroft.audio.speech.stop"))

    skill.act = act
    turn = voice.say("do the thing")
    assert (turn.spoken, turn.spoken_ssml) == (["old", "new"], ["<s/>", None])
    for topic in ("speak", "ovos.utterance.speak"):
        assert [message.data["utterance"] for message in turn.of_type(topic)] == ["old", "new"]
    assert len(turn.audio_stops) == 1


@pytest.mark.ovos(config={"system_unit": "imperial"}, settings={"a": 1, "b": 1})
class TestOptions:
    @pytest.mark.ovos(settings={"b": 2})
    def test_markers_merge_and_the_nearest_wins(self, skill):
        assert (skill.settings["a"], skill.settings["b"]) == (1, 2)

    def test_configuration_and_session_fields(self, voice, skill):
        skill.act = lambda message: skill.speak(skill.system_unit)
        assert voice.say("do the thing").spoken == ["imperial"]
        lab = voice.room("lab", system_unit="metric")
        assert lab.say("do the thing").spoken == lab.say("do the thing").spoken == ["metric"]


@pytest.mark.ovos(skills=[Puppet, TEA], settings={"tea-skill.example": {"favourite": "mint"}})
def test_settings_by_skill_id(voice):
    assert voice.skill("tea-skill.example").settings["favourite"] == "mint"
    assert "favourite" not in voice.skill("puppet.test").settings
    with pytest.raises(SetupError, match=r"Known skills: puppet\.test, tea-skill\.example"):
        voice.skill()


@pytest.mark.ovos(langs=["fr-FR", "en-US"])
def test_the_first_language_is_the_default(voice):
    assert voice.say("comment ça va").spoken == ["Fait."]
    assert voice.say("how is it going", lang="en-US").spoken == ["Done."]
    assert voice.match("how is it going", "en-US").intent == "status"


@pytest.mark.ovos(pipeline=["padacioso"])
@pytest.mark.ovos_requires("ovos-core>=2")
def test_another_engine_still_takes_answers(voice, skill):
    skill.act = lambda message: skill.speak(skill.get_response("question"))
    assert voice.say("do the thing").stage == "padacioso-high"
    assert voice.say("soup").spoken == ["soup"]
    assert not voice.say("paint it red").matched


@pytest.mark.ovos(pipeline=["ovos-adapt-pipeline-plugin-high"])
def test_stage_ids_are_the_whole_pipeline(voice):
    assert voice.match("paint red").stage == "adapt-high"
    assert not voice.match("how is it going").matched
    assert not voice.say("stop").matched


def test_stop_with_nothing_running_is_global(voice):
    turn = voice.say("stop")
    assert (turn.intent, turn.skill_id, turn.stopped) == ("global_stop", None, [])


def test_a_stand_in_can_compute_its_answer(voice, skill):
    def act(message):
        answer = skill.bus.wait_for_response(message.forward("double", {"n": 21}), "doubled")
        skill.speak(str(answer.data["n"]))

    skill.act = act
    voice.reply_to("double", {"n": 0}, reply_topic="doubled")
    voice.reply_to("double", lambda request: {"n": request.data["n"] * 2}, reply_topic="doubled")
    assert voice.say("do the thing").spoken == ["42"]


@pytest.mark.ovos_requires("ovos-core>=2")
def test_common_query(boot):
    class Oracle(OVOSSkill):
        @decorators.common_query(callback=lambda *args: None)
        def answer(self, phrase, lang):
            return "Lisbon", 0.9

    with boot(skills=Oracle) as voice:
        turn = voice.say("what is the capital of portugal")
    assert (turn.skill_id, turn.intent, turn.spoken) == ("oracle.test", "common_query", ["Lisbon"])
