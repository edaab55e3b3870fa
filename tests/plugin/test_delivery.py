"""The bus delivers as a device's does, and the skill manager is there."""

import json
import threading
import time
from pathlib import Path

import pytest
from ovos_bus_client.client import MessageBusClient
from ovos_bus_client.message import Message
from ovos_utils import classproperty
from ovos_utils.process_utils import RuntimeRequirements
from ovos_workshop.decorators import fallback_handler, intent_handler
from ovos_workshop.skills import OVOSSkill
from ovos_workshop.skills.fallback import FallbackSkill

from pytest_thalovant import SetupError, SkillError
from pytest_thalovant.rig import activity


class Puppet(OVOSSkill):
    @intent_handler("do.intent")
    def do(self, message):
        self.act(message)


pytestmark = pytest.mark.ovos(skills={"puppet.test": Puppet}, pipeline=["padacioso"])


def doing(voice, act):
    voice.skill().act = act
    return voice.say("do the thing")


def test_emit_returns_before_subscribers_run_on_other_threads(voice):
    seen = []
    voice.bus.on("ping", lambda message: seen.append(threading.current_thread()))

    def act(message):
        voice.skill().bus.emit(message.forward("ping"))
        sum(range(300_000))
        seen.append(threading.current_thread())
        seen.append("returned")

    doing(voice, act)
    sender, returned, subscriber = seen
    assert returned == "returned"
    assert subscriber is not sender


def test_a_subscriber_gets_the_lock_that_its_sender_held(voice):
    skill, lock = voice.skill(), threading.Lock()

    def subscriber(message):
        with lock:
            skill.speak("mine now")

    def act(message):
        with lock:
            skill.bus.emit(message.forward("ping"))

    skill.add_event("ping", subscriber)
    assert doing(voice, act).spoken == ["mine now"]


@pytest.mark.parametrize("way", ["lock", "spin"])
def test_a_sender_that_waits_where_python_cannot_see_is_answered(voice, way):
    skill, lock = voice.skill(), threading.Lock()
    lock.acquire()
    skill.add_event("ping", lambda message: lock.release())

    def act(message):
        skill.bus.emit(message.forward("ping"))
        while not lock.acquire(blocking=way == "lock"):
            pass
        skill.speak("released")

    assert doing(voice, act).spoken == ["released"]


def test_a_handlers_thread_does_not_race_it(voice):
    def act(message):
        say = voice.skill().speak
        threading.Thread(target=lambda message=message: say("second")).start()
        compute(0.1, time.process_time)
        say("first")

    assert doing(voice, act).spoken == ["first", "second"]


class Slow(FallbackSkill):
    def can_answer(self, message):
        self.dawdle()
        return True

    @fallback_handler(priority=50)
    def answer(self, message):
        self.speak("in time")
        return True


def starve(monkeypatch):
    """As a busy machine would: the thread runs for a second, and is given no CPU time."""
    spent = time.process_time()
    monkeypatch.setattr(time, "process_time", lambda: spent)
    monkeypatch.setattr(activity, "cpu_seconds", lambda thread: 1e-9 * time.monotonic())
    compute(1)


def compute(seconds, clock=time.perf_counter):
    end = clock() + seconds
    while clock() < end:
        pass


@pytest.mark.ovos_requires("ovos-workshop>=7")
@pytest.mark.ovos(skills={"slow.test": Slow})
class TestPolls:
    def test_a_busy_machine_makes_no_skill_late(self, voice, monkeypatch):
        voice.skill().dawdle = lambda: starve(monkeypatch)
        assert voice.say("anything at all").spoken == ["in time"]

    def test_a_skill_that_computes_too_long_is_late(self, voice):
        voice.skill().dawdle = lambda: compute(0.8, time.process_time)
        assert voice.say("anything at all").spoken == []


def test_the_bus_is_the_real_client(voice):
    skill = voice.skill()
    skill.add_event("poll", lambda message: skill.bus.emit(message.reply("poll.nay")))
    skill.bus.on_collect("census", lambda message: skill.bus.emit(message.success({"n": 4})))

    def act(message):
        either = skill.bus.wait_for_response(message.forward("poll"), ["poll.aye", "poll.nay"])
        (answer,) = skill.bus.collect_responses(message.forward("census"), min_timeout=0.05)
        skill.speak(f"{either.msg_type} {answer.data['n']}")

    assert isinstance(skill.bus, MessageBusClient)
    assert doing(voice, act).spoken == ["poll.nay 4"]


def test_a_tests_own_emit_settles_before_it_returns(voice):
    skill, heard = voice.skill(), []
    skill.add_event("first", lambda message: skill.bus.emit(message.forward("second")))
    skill.add_event("second", heard.append)
    voice.bus.emit(Message("first"))
    assert len(heard) == 1


def test_the_same_turn_gives_the_same_messages_in_the_same_order(voice):
    skill = voice.skill()
    for name in "abc":
        skill.add_event("fan", lambda message, name=name: skill.speak(name))

    def act(message):
        for _ in range(3):
            skill.bus.emit(message.forward("fan"))
            skill.speak("sent")

    doing(voice, act)
    turns = [doing(voice, act) for _ in range(20)]
    assert turns[0].spoken == ["sent"] * 3 + list("abc") * 3
    assert len({tuple(message.msg_type for message in turn.messages) for turn in turns}) == 1


def test_waiting_for_speech_lets_its_subscribers_run(voice):
    skill, heard = voice.skill(), []
    skill.add_event("recognizer_loop:audio_output_end", heard.append)

    def act(message):
        skill.speak("first", wait=True)
        skill.speak(f"{len(heard)} over")

    assert doing(voice, act).spoken == ["first", "1 over"]


def test_the_skill_manager_answers(voice):
    def answer(topic, reply):
        return voice.emit(Message(topic)).of_type(reply)[0].data

    assert answer("mycroft.skills.is_ready", "mycroft.skills.is_ready.response")["status"]
    listed = answer("skillmanager.list", "mycroft.skills.list")
    assert listed == {"puppet.test": {"active": True, "id": "puppet.test"}}


def test_a_skill_that_is_activated_again_is_a_new_one(voice):
    first = voice.skill()
    voice.emit(Message("skillmanager.deactivate", {"skill": "puppet.test"}))
    assert not voice.say("do the thing").matched
    voice.emit(Message("skillmanager.activate", {"skill": "puppet.test"}))
    assert voice.skill() is not first
    assert doing(voice, lambda message: voice.skill().speak("back")).spoken == ["back"]


class Listener(OVOSSkill):
    def initialize(self):
        self.heard = []
        for topic in ("mycroft.skills.loaded", "mycroft.skills.initialized", "mycroft.ready"):
            self.add_event(topic, lambda message: self.heard.append(message.msg_type))


@pytest.mark.ovos(skills=[Listener])
def test_a_skill_hears_the_device_start(voice):
    topics = ["mycroft.skills.loaded", "mycroft.skills.initialized", "mycroft.ready"]
    assert voice.skill().heard == topics


def test_an_edit_of_the_settings_file_reaches_the_skill(voice):
    skill, changed = voice.skill(), threading.Event()
    skill.settings_change_callback = changed.set
    Path(skill.settings_path).write_text(json.dumps({**skill.settings, "colour": "teal"}))
    assert changed.wait(20)
    assert skill.settings["colour"] == "teal"


def test_a_skills_own_save_calls_it_back_within_the_turn(voice):
    skill, calls = voice.skill(), []
    skill.settings_change_callback = lambda: calls.append(skill.settings["count"])
    for count in range(3):
        doing(voice, lambda message, count=count: skill.settings.update(count=count))
        assert calls == list(range(count + 1))


class OnTheInstance(Puppet):
    @property
    def runtime_requirements(self):
        return RuntimeRequirements()


class OnTheClass(Puppet):
    @classproperty
    def runtime_requirements(self):
        return RuntimeRequirements(internet_before_load=True)


def test_requirements_that_the_core_cannot_read_fail_where_they_end_it(boot):
    deferred = {"skills": {"use_deferred_loading": True}}
    with boot(skills=[OnTheClass], pipeline=["padacioso"], config=deferred) as voice:
        assert voice.match("do the thing").matched
    refused = pytest.raises(SkillError, match=r"runtime_requirements.*@classproperty")
    with refused, boot(skills=[OnTheInstance], pipeline=["padacioso"], config=deferred):
        pass


def test_a_blacklisted_skill_says_so(boot):
    config = {"skills": {"blacklisted_skills": ["puppet.test"]}}
    refused = pytest.raises(SetupError, match="blacklisted_skills")
    with refused, boot(skills=[Puppet], pipeline=["padacioso"], config=config):
        pass
