"""Restarts, settings, absent services, the screen and the network."""

import socket
import threading
import time
import urllib.request
from pathlib import Path

import pytest
from ovos_bus_client.message import Message
from ovos_utils.gui import is_gui_connected
from ovos_workshop.decorators import intent_handler
from ovos_workshop.skills import OVOSSkill

from pytest_thalovant import MissingFile, SetupError, SkillError


class Puppet(OVOSSkill):
    @intent_handler("do.intent")
    def do(self, message):
        self.act(message)


pytestmark = pytest.mark.ovos(skills={"puppet.test": Puppet}, pipeline=["padacioso"])


def doing(voice, act):
    voice.skill().act = act
    return voice.say("do the thing")


class Forgetful(OVOSSkill):
    boots = 0
    notes = []  # noqa: RUF012

    def initialize(self):
        type(self).boots += 1
        self.bus.on("ping", lambda message: self.speak("pong"))
        if due := self.settings.get("due"):
            self.schedule_event(self.ring, max(due - time.time(), 1), name="bell")
        volume = self.bus.wait_for_response(Message("mycroft.volume.get"))
        self.speak(f"boot {self.boots} at {volume and volume.data['percent']}")

    @intent_handler("do.intent")
    def do(self, message):
        self.notes.append("kept in memory")
        self.settings["due"] = time.time() + 3600
        self.speak(self.get_response("question") or "no answer")

    def ring(self, message):
        self.speak_dialog("ring")

    def shutdown(self):
        self.speak("bye")


@pytest.mark.ovos(skills=[Forgetful], replies={"mycroft.volume.get": {"percent": 0.4}})
class TestRestart:
    def test_files_stay_and_memory_goes(self, voice):
        first, before = voice.skill(), voice.clock.now
        boots, notes = Forgetful.boots, Forgetful.notes.copy()
        voice.say("do the thing")
        voice.say("tea")
        assert voice.restart(minutes=5).spoken == ["bye", f"boot {boots} at 0.4"]
        assert voice.skill() is not first
        assert voice.skill().notes == notes
        assert 300 <= (voice.clock.now - before).total_seconds() < 600
        assert voice.clock.advance(minutes=45).dialogs == []
        assert voice.clock.advance(minutes=11).dialogs == ["ring"]

    def test_the_old_skill_is_gone_and_the_tests_subscribers_stay(self, voice):
        heard = []
        voice.bus.on("ping", heard.append)
        voice.restart()
        voice.restart()
        assert (voice.emit(Message("ping")).spoken, len(heard)) == (["pong"], 1)

    def test_an_open_question_is_lost(self, voice):
        room = voice.room("hall", site_id="ground floor")
        assert room.say("do the thing").asking
        voice.restart()
        assert not room.say("tea").matched
        assert room.session.site_id == "ground floor"
        assert room.say("do the thing").asking
        assert room.say("tea").spoken == ["tea"]

    def test_a_skill_that_cannot_start_again_fails(self, voice):
        voice.change_settings({"due": "soon"})
        with pytest.raises(SkillError, match="did not load: TypeError"):
            voice.restart()


def test_a_change_of_settings_keeps_the_others_and_calls_back(voice):
    skill = voice.skill()
    voice.change_settings({"cup": "tall"})
    skill.settings_change_callback = lambda: skill.speak("{cup} {tea}".format(**skill.settings))
    # ovos-workshop saves what it has read, and so is called back a second time, as on a device.
    assert voice.change_settings({"tea": "green"}).spoken[0] == "tall green"
    assert "green" in Path(skill.settings_path).read_text()


@pytest.mark.parametrize(
    ("call", "remedy"),
    [
        (lambda voice: voice.restart(minuts=5), r"restart\(minutes=5\)"),
        (lambda voice: voice.restart(minutes=-1), "backwards"),
        (lambda voice: voice.change_settings({"at": object()}), "JSON"),
        (lambda voice: voice.change_settings(["tea"]), "takes a dict"),
        (lambda voice: voice.change_settings({}, "puppet.tset"), "Did you mean 'puppet.test'"),
        (lambda voice: voice.room("hall").press("nope"), "register_handler"),
    ],
)
def test_wrong_arguments_name_the_remedy(voice, call, remedy):
    with pytest.raises(SetupError, match=remedy):
        call(voice)


@pytest.mark.parametrize(
    "options", [{"screen": "yes"}, {"network": 0}, {"replies": {"a": 1}}, {"load_timeout": 0}]
)
def test_wrong_options_are_refused(boot, options):
    with pytest.raises(SetupError, match=next(iter(options))):
        boot(**options)


def test_a_slow_load_names_the_option(boot):
    class Slow(Puppet):
        def initialize(self):
            threading.Event().wait()

    refused = pytest.raises(SkillError, match=r"(?s)timed out.*initialize.*ovos_load_timeout")
    with refused, boot(skills=[Slow], pipeline=["padacioso"], timeout=2, load_timeout=2):
        pass


def test_an_absent_service_is_named_and_costs_no_real_time(voice):
    skill, before = voice.skill(), voice.clock.now

    def act(message):
        for topic in ("mycroft.volume.get", "mycroft.skills.is_ready"):
            skill.speak(str(bool(skill.bus.wait_for_response(message.forward(topic), timeout=200))))

    turn = doing(voice, act)
    assert (turn.spoken, turn.unanswered) == (["False", "True"], ["mycroft.volume.get"])
    assert (voice.clock.now - before).total_seconds() >= 200


@pytest.mark.parametrize("way", ["sleep", "timer", "socket"])
def test_a_slow_answer_is_still_waited_for(voice, way):
    skill = voice.skill()

    def service(message):
        def answer():
            skill.bus.emit(message.response())

        if way == "timer":
            return threading.Timer(0.2, answer).start()
        if way == "sleep":
            time.sleep(0.2)
        else:
            near, far = socket.socketpair()
            near.settimeout(0.2)
            with near, far, pytest.raises(TimeoutError):
                near.recv(1)
        return answer()

    voice.bus.on("slow", service)
    ask = skill.bus.wait_for_response
    turn = doing(voice, lambda m: skill.speak(str(bool(ask(m.forward("slow"), timeout=20)))))
    assert (turn.spoken, turn.unanswered) == (["True"], [])


@pytest.mark.parametrize(
    "connected", [pytest.param(True, marks=pytest.mark.ovos(screen=True)), False]
)
def test_the_screens_status_is_answered(voice, connected):
    turn = doing(voice, lambda message: voice.skill().speak(str(is_gui_connected(voice.bus))))
    assert (turn.spoken, turn.unanswered) == ([str(connected)], [])


def test_a_press_reaches_the_pages_handler(voice):
    skill, room = voice.skill(), voice.room("hall")

    def chosen(message):
        skill.speak(message.data["tea"])
        skill.gui.release()

    skill.gui.register_handler("chosen", chosen)
    skill.act = lambda message: skill.gui.show_page("Menu")
    shown = room.say("do the thing").gui
    assert (shown.pages, shown.released) == (["Menu"], False)
    turn = room.press("chosen", {"tea": "green"})
    assert (turn.spoken, turn.gui.released) == (["green"], True)
    with pytest.raises(SetupError, match="Did you mean 'chosen'"):
        room.press("chosem")


@pytest.mark.ovos_allow_errors
@pytest.mark.parametrize(
    ("act", "missing"),
    [
        (lambda skill: skill.gui.show_page("Manu"), True),
        (lambda skill: skill.play_audio("/nowhere/ding.wav"), True),
        (lambda skill: skill.play_audio("snd/ding.wav", instant=True), True),
        (lambda skill: skill.gui.show_text("hello"), False),
        (lambda skill: skill.play_audio(__file__), False),
        (lambda skill: skill.play_audio("https://radio.invalid/ding.mp3"), False),
        (lambda skill: skill.acknowledge(), False),
    ],
)
def test_a_page_or_sound_needs_a_file(voice, act, missing):
    errors = doing(voice, lambda message: act(voice.skill())).errors
    assert list(map(type, errors)) == [MissingFile] * missing


def test_listening(voice):
    skill = voice.skill()
    assert not doing(voice, lambda message: skill.speak("done")).listening
    turn = doing(voice, lambda message: skill.speak("and then?", expect_response=True))
    assert (turn.listening, turn.asking) == (True, False)
    assert doing(voice, lambda message: skill.get_response("question")).listening


def test_a_turns_transcript(voice):
    skill = voice.skill()

    def act(message):
        skill.gui.show_page("Menu")
        skill.acknowledge()
        skill.bus.wait_for_response(message.forward("kettle.status"))
        skill.get_response("question")

    assert voice.say("nonsense").transcript == "> nonsense\n[no match]"
    assert doing(voice, act).transcript.splitlines() == [
        "> do the thing",
        "[puppet.test:do]",
        "[shows Menu]",
        "[plays acknowledge.mp3]",
        "[nobody answers kettle.status]",
        "< What is it?",
        "[waits for an answer]",
    ]


@pytest.fixture
def beyond_loopback(request, monkeypatch):
    """Our own server, under a name that is not loopback's. Nothing else can be looked up."""
    pytest.importorskip("pytest_httpserver")
    httpserver = request.getfixturevalue("httpserver")
    httpserver.expect_request("/").respond_with_data("sunny")
    look_up = socket.getaddrinfo

    def only_ours(host, *args, **kwargs):
        assert host in ("weather.test", "localhost", "127.0.0.1")
        return look_up("127.0.0.1", *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", only_ours)
    return httpserver.port


@pytest.mark.parametrize(
    "online", [pytest.param(False, marks=pytest.mark.ovos(network=False)), True]
)
def test_the_network(beyond_loopback, voice, online):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def act(message):
        for host in ("weather.test", "127.0.0.1"):
            try:
                voice.skill().speak(
                    opener.open(f"http://{host}:{beyond_loopback}/").read().decode()
                )
            except OSError:
                voice.skill().speak("offline")

    assert doing(voice, act).spoken == ["sunny" if online else "offline", "sunny"]
    assert voice.network.attempts == [f"weather.test:{beyond_loopback}"]


@pytest.mark.ovos(network=False)
def test_offline_refuses_an_address_before_it_is_dialled(voice):
    with socket.socket() as closed:
        pass
    # Were the guard to let it through, a closed socket could still send nothing.
    with pytest.raises(OSError, match="Network is unreachable"):
        closed.connect(("192.0.2.1", 80))
    assert voice.network.attempts == ["192.0.2.1:80"]


class TestComputedOptions:
    @pytest.fixture
    def ovos_options(self, tmp_path):
        return {"settings": {"folder": str(tmp_path), "tea": "black"}}

    @pytest.mark.ovos(settings={"tea": "green"})
    def test_they_lie_under_the_markers(self, voice, tmp_path):
        settings = voice.skill().settings
        assert (settings["folder"], settings["tea"]) == (str(tmp_path), "green")
