import time
from datetime import datetime, timedelta, timezone
from time import monotonic
from zoneinfo import ZoneInfo

import pytest
from ovos_bus_client.message import Message
from ovos_workshop.decorators import intent_handler
from ovos_workshop.skills import OVOSSkill

from pytest_thalovant.rig import bare_bus, virtual_clock

LISBON = ZoneInfo("Europe/Lisbon")


class Bell(OVOSSkill):
    def initialize(self):
        self.rang = []

    @intent_handler("do.intent")
    def do(self, message):
        self.act()

    def ring(self, message):
        self.rang.append(datetime.now(LISBON))
        self.speak_dialog("ring")

    def nag(self, message):
        for _ in range(3):
            self.speak_dialog("ring")
            time.sleep(600)


pytestmark = pytest.mark.ovos(
    skills=[Bell], config={"location": {"timezone": {"code": "Europe/Lisbon"}}}
)


@pytest.fixture
def bell(voice):
    return voice.skill()


def test_a_relative_schedule_fires_once_in_its_room(voice, bell):
    bell.act = lambda: bell.schedule_event(bell.ring, 3600)
    voice.room("kitchen").say("do the thing")
    assert voice.clock.advance(minutes=55).spoken == []
    fired = voice.clock.advance(minutes=5)
    assert fired.for_session("kitchen").dialogs == fired.dialogs == ["ring"]
    assert fired.for_session("office").dialogs == []
    assert voice.clock.advance(days=1).spoken == []


def test_a_repeating_schedule_fires_each_time_at_its_own_instant(voice, bell):
    voice.clock.set(datetime(2030, 1, 1, 8, 0))
    first = datetime(2030, 1, 1, 9, 0, tzinfo=LISBON)
    bell.act = lambda: bell.schedule_repeating_event(bell.ring, first, 3600, name="hourly")
    voice.say("do the thing")
    assert voice.clock.advance(hours=3, minutes=30).dialogs == ["ring"] * 3
    assert [f"{moment:%H:%M}" for moment in bell.rang] == ["09:00", "10:00", "11:00"]


def test_an_absolute_schedule_across_a_daylight_saving_change(voice, bell):
    voice.clock.set(datetime(2030, 3, 30, 22, 0))
    bell.act = lambda: bell.schedule_event(bell.ring, datetime(2030, 3, 31, 7, 0, tzinfo=LISBON))
    voice.say("do the thing")
    assert voice.clock.advance(hours=7, minutes=30).spoken == []
    assert voice.clock.advance(minutes=30).dialogs == ["ring"]
    assert f"{bell.rang[0]:%H:%M %Z}" == f"{voice.clock.now:%H:%M %Z}" == "07:00 WEST"


def test_setting_the_clock_fires_what_is_overdue_once(voice, bell):
    bell.act = lambda: bell.schedule_repeating_event(bell.ring, None, 3600, name="hourly")
    voice.say("do the thing")
    assert voice.clock.set(voice.clock.now + timedelta(days=2, minutes=30)).dialogs == ["ring"]
    assert voice.clock.set(voice.clock.now - timedelta(days=1)).dialogs == []


def test_a_scheduled_handler_sleeps_on_the_virtual_clock(voice, bell):
    bell.act = lambda: bell.schedule_event(bell.nag, 600)
    voice.say("do the thing")
    assert voice.clock.advance(minutes=15).dialogs == ["ring"]
    assert voice.clock.advance(hours=1).dialogs == ["ring", "ring"]


def test_every_clock_that_a_skill_reads_moves(voice):
    before = (time.time(), time.monotonic(), monotonic())
    voice.clock.advance(days=1)
    for then, now in zip(before, (time.time(), time.monotonic(), monotonic()), strict=True):
        assert round((now - then) / 3600) == 24
    with pytest.raises(ValueError, match="backwards"):
        voice.clock.advance(seconds=-1)


def test_the_clock_is_given_back(boot):
    before = (time.time(), time.monotonic())
    with boot(skills=Bell) as voice:
        voice.clock.advance(days=400)
    assert time.time() - before[0] < 86400
    assert time.monotonic() - before[1] < 86400


@pytest.mark.ovos_requires("ovos-bus-client>=2.11.29a1")
def test_the_rig_clock_needs_only_a_bus_and_keeps_local_time(tmp_path, isolated_xdg):
    from ovos_bus_client.util.scheduled_events import topics

    start = datetime(2030, 3, 30, 0, 0, tzinfo=timezone.utc)
    fired = []
    with bare_bus() as bus, virtual_clock(bus, tmp_path / "store.json", start=start) as clock:
        bus.on("s.wake", lambda message: fired.append(f"{clock.now:%d %H:%M:%S}"))
        record = {"id": "w", "event": "s.wake", "local": {"time": "07:00", "zone": "Europe/Lisbon"}}
        bus.emit(Message(topics.SCHEDULER_SCHEDULE, record, {"skill_id": "s"}))
        clock.advance(86400)
        clock.stop_scheduler()
        clock.start_scheduler()
        clock.advance(86400)
    assert fired == ["30 07:00:00", "31 06:00:00"]


def test_a_move_that_must_pass_the_limit_is_refused_early(voice, bell, monkeypatch):
    monkeypatch.setattr("pytest_thalovant.rig.time.clock._STOPS_BEFORE_FORECAST", 5)
    ticks = []
    bell.schedule_repeating_event(lambda message: ticks.append(1), None, 60, name="tick")
    voice.clock.advance(minutes=10.5)
    assert len(ticks) == 10
    with pytest.raises(ValueError, match="10,000"):
        voice.clock.advance(weeks=1)
    assert len(ticks) == 15
