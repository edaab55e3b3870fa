"""Each call that a kind of skill needs, on a skill from PyPI. HTTP payloads are model-written."""

import json
import re
import sys
import types
from datetime import datetime, timedelta

import pytest

from pytest_thalovant import SkillError

responses = pytest.importorskip("responses")
pytestmark = pytest.mark.ovos(network=False, pipeline=["padacioso", "adapt"])

ALERTS = "ovos-skill-alerts.openvoiceos"
MOON = "ovos-skill-moon-game.openvoiceos"
NEWS = "ovos-skill-news.openvoiceos"
VOLUME = "ovos-skill-volume.openvoiceos"
WEATHER = "ovos-skill-weather.openvoiceos"
WIKIPEDIA = "ovos-skill-wikipedia.openvoiceos"


@pytest.fixture
def http():
    with responses.RequestsMock(assert_all_requests_are_fired=False) as stubs:
        yield stubs


@pytest.mark.ovos_requires("ovos-skill-alerts==0.12.53a1")
@pytest.mark.ovos(skills=[ALERTS], timeout=600)
@pytest.mark.timeout(900)
class TestAlerts:
    def test_a_timer_rings_after_a_restart(self, voice):
        voice.room("kitchen").say("set a timer for 10 minutes")
        assert voice.restart(minutes=5).spoken == []
        assert voice.clock.advance(minutes=4).spoken == []
        assert voice.clock.advance(minutes=1).dialogs[0] == "expired_timer"

    @pytest.mark.ovos(screen=True)
    def test_a_tap_cancels_a_timer(self, voice):
        room = voice.room("default")
        gui = room.say("set a timer for 10 minutes").gui
        assert gui.pages == ["Timer"]
        [timer] = gui.values["activeTimers"]["timers"]
        turn = room.press("ovos.alerts.cancel_timer", {"timer": timer})
        assert turn.dialogs == ["confirm_dismiss_alert"]
        assert voice.clock.advance(minutes=11).spoken == []


@pytest.mark.ovos_requires("ovos-skill-news==0.4.10a4")
@pytest.mark.filterwarnings("ignore::DeprecationWarning:ovos_skill_news")
class TestNews:
    @pytest.fixture
    def _its_version_module(self, monkeypatch):
        """Our way round its fault. No device has this module."""
        monkeypatch.setitem(sys.modules, "version", types.SimpleNamespace(VERSION_MAJOR=0))
        yield
        sys.modules.pop("ovos_skill_news", None)

    def test_it_does_not_import(self, boot):
        missing = "No module named 'version'"
        with pytest.raises(SkillError, match=missing), boot(skills=[NEWS], network=False):
            pass

    @pytest.mark.ovos(skills=[NEWS])
    def test_a_search(self, _its_version_module, voice):
        turn = voice.say("play the news")
        assert (turn.skill_id, voice.player.state) == (NEWS, "playing")
        assert turn.media.started == turn.media.results[0] == voice.player.track
        assert "NPR" in [result.title for result in turn.media.results]
        voice.say("pause")
        assert voice.player.state == "paused"
        voice.say("resume")
        voice.player.finish()
        assert (voice.player.state, voice.network.attempts) == ("stopped", [])

    @pytest.mark.ovos(skills=[NEWS])
    def test_its_own_intent_sends_what_the_bus_cannot_carry(self, _its_version_module, voice):
        with pytest.raises(SkillError, match="PluginStream is not JSON serializable"):
            voice.say("I want to hear the latest news")


@pytest.mark.ovos_requires("ovos-skill-moon-game==0.0.2")
@pytest.mark.ovos(skills=[MOON])
class TestMoonGame:
    def test_it_takes_its_start_for_a_second_one(self, voice):
        with pytest.raises(SkillError, match=r"'already\.started', which has no file"):
            voice.say("play moon game")

    @pytest.mark.ovos_allow_errors
    def test_a_game(self, voice, monkeypatch):
        # Our way round that fault: ovos-workshop marks a game as playing before it starts it.
        monkeypatch.setattr(type(voice.skill()), "is_playing", False)
        turn = voice.say("play moon game")
        monkeypatch.undo()
        assert (turn.skill_id, turn.media.started.title) == (MOON, "moon game")
        assert (turn.dialogs[-1], turn.listening) == ("present_id", True)
        move = voice.say("yes")
        assert (move.dialogs[0], turn.errors, move.errors) == ("guard_yes", [], [])

        stop = voice.say("stop")
        assert (stop.dialogs, voice.player.state) == (["stop.game"], "stopped")
        assert {str(error).split()[-1] for error in stop.errors} == {"self.can_stop."}


@pytest.mark.ovos_requires("ovos-skill-wikipedia==0.18.6a1")
@pytest.mark.ovos(skills=[WIKIPEDIA])
class TestWikipedia:
    @pytest.mark.parametrize(
        ("question", "why_lost"),
        [
            ("what is oolong tea", None),
            ("what is wuyi rock", "ovos-workshop drops a confidence below 0.5"),
        ],
    )
    def test_its_answer(self, voice, http, question, why_lost):
        summary = "Oolong tea is what you get when tea is partly oxidised."
        api = r"https://en\.wikipedia\.org/"
        hits = {"search": [{"pageid": 7, "title": "oolong tea"}]}
        http.get(re.compile(f"{api}.*list=search"), json={"query": hits})
        pages = {"pages": {"7": {"title": "oolong tea", "extract": summary}}}
        http.get(re.compile(f"{api}.*pageids=7"), json={"query": pages})
        http.get(re.compile(f"{api}.*/summary/"), json={"type": "standard", "extract": summary})

        turn = voice.say(question)
        [answer] = turn.answers
        assert (answer.skill_id, answer.text, answer.why_lost) == (WIKIPEDIA, summary, why_lost)
        assert turn.spoken == ([] if why_lost else [summary])

    def test_offline_it_is_asked_and_has_no_answer(self, voice):
        [answer] = voice.say("what is oolong").answers
        assert (answer.skill_id, answer.why_lost) == (WIKIPEDIA, "it had no answer")
        assert set(voice.network.attempts) == {"en.wikipedia.org:443"}


def forecast(request):
    """Two clear days, in the unit that was asked for."""
    degrees = {"celsius": 20, "fahrenheit": 68}[request.params["temperature_unit"]]
    start = datetime.now().replace(hour=0, minute=0, second=0, microsecond=0)

    def series(step, count):
        times = [(start + step * n).isoformat(timespec="minutes") for n in range(count)]
        values = {"temperature_2m": degrees, "weathercode": 0, "shortwave_radiation": 100}
        return {"time": times} | {name: [value] * count for name, value in values.items()}

    report = {
        "timezone": request.params["timezone"],
        "current_weather": {"time": datetime.now().isoformat(timespec="minutes")},
        "hourly": series(timedelta(hours=1), 48),
        "daily": series(timedelta(days=1), 2),
        "hourly_units": {},
        "daily_units": {},
    }
    return 200, {}, json.dumps(report)


@pytest.mark.ovos_requires("ovos-skill-weather==1.5.5a1")
@pytest.mark.ovos(skills=[WEATHER], settings={"units": "metric"})
class TestWeather:
    def test_a_change_of_units(self, voice, http):
        http.add_callback("GET", "https://api.open-meteo.com/v1/forecast", forecast)
        assert "20" in voice.say("what is the temperature").spoken[0]
        voice.change_settings({"units": "imperial"})
        assert "68" in voice.say("what is the temperature").spoken[0]
        assert voice.network.attempts == []

    def test_offline(self, voice):
        assert voice.say("what is the temperature").dialogs == ["cant_get_forecast"]
        assert set(voice.network.attempts) == {"api.open-meteo.com:443"}


@pytest.mark.ovos_requires("ovos-skill-volume==0.12.2a1")
@pytest.mark.ovos(skills=[VOLUME])
class TestVolume:
    @pytest.mark.ovos(replies={"mycroft.volume.get": {"percent": 0.4}})
    def test_with_a_mixer(self, voice):
        turn = voice.say("what is the volume")
        assert (turn.unanswered, turn.listening) == ([], False)
        assert "40" in turn.spoken[0]
        assert voice.say("volume change").listening

    @pytest.mark.ovos_allow_errors
    def test_with_no_mixer(self, voice):
        turn = voice.say("what is the volume")
        assert turn.unanswered == ["mycroft.volume.get"]
        assert turn.dialogs == ["error_get_volume"]
        assert [type(error) for error in turn.errors] == [TimeoutError]
