import gc
import os
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import pytest
from ovos_bus_client.message import Message
from ovos_bus_client.session import Session
from ovos_utils.fakebus import FakeBus
from ovos_workshop.skills import OVOSSkill

from thalovant_skillkit import testing_ovos
from thalovant_skillkit._testing import upstream
from thalovant_skillkit.testing_ovos import XDG_VARIABLES, CapturedTurn

HANDLED = "ovos.utterance.handled"


def message(topic, room=None, **data):
    return Message(topic, data, {"session": Session(room).serialize()} if room else {})


def test_importing_loads_no_ovos_and_no_pytest():
    code = (
        "import sys, thalovant_skillkit.testing_ovos;"
        "print([m for m in sys.modules if m.startswith(('ovos', 'pytest'))])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_isolated_xdg_restores_and_deletes(monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", "before")
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    with pytest.raises(KeyError), testing_ovos.isolated_xdg() as root:
        assert len({os.environ[name] for name in XDG_VARIABLES}) == 4
        assert all(os.environ[name].startswith(str(root)) for name in XDG_VARIABLES)
        raise KeyError
    assert (os.environ["XDG_CONFIG_HOME"], os.environ.get("XDG_DATA_HOME")) == ("before", None)
    assert not root.exists()


def test_a_given_root_is_read_and_kept(tmp_path):
    from ovos_config import Configuration, locations

    before = locations.USER_CONFIG
    (file := tmp_path / "config/mycroft/mycroft.conf").parent.mkdir(parents=True)
    file.write_text('{"from_the_root": 1}')
    with testing_ovos.isolated_xdg(str(tmp_path)) as root:
        assert (root, Configuration()["from_the_root"]) == (tmp_path, 1)
    assert file.exists()
    assert (locations.USER_CONFIG, Configuration().get("from_the_root")) == (before, None)


class Timed(OVOSSkill):
    def __init__(self, *args, events=None, **kwargs):
        self.seen = events
        super().__init__(*args, **kwargs)

    def shutdown(self):
        self.seen.append("shutdown")


def test_skill_harness_gives_settings_options_and_a_scheduler_to_tick():
    events, inherited = [], Timed.settings_path
    with testing_ovos.skill_harness(
        Timed, skill_id="timed.test", settings={"a": 1}, events=events
    ) as harness:
        assert harness.skill.settings["a"] == 1
        assert not harness.scheduler.is_alive()
        harness.bus.on("timed.test:due", lambda message: events.append("fired"))
        request = {"event": "timed.test:due", "time": time.time() - 1, "data": {}}
        context = {"skill_id": "timed.test"}
        harness.bus.emit(Message("mycroft.scheduler.schedule_event", request, context))
        assert events == []
        harness.scheduler.tick()
    del harness
    gc.collect()
    assert events == ["fired", "shutdown"]
    assert Timed.settings_path is inherited


@pytest.mark.parametrize("options", [{"scheduler": False}, {"scheduler_autostart": True}])
def test_skill_harness_scheduler_options(options):
    with testing_ovos.skill_harness(Timed, skill_id="t.test", events=[], **options) as harness:
        assert "a" not in harness.skill.settings
        running = harness.scheduler is not None and harness.scheduler.is_alive()
        assert running == ("scheduler_autostart" in options)
    assert harness.scheduler is None or not harness.scheduler.is_alive()


def test_managed_minicroft_is_lenient_and_always_stops(isolated_xdg, monkeypatch):
    stopped = []
    croft = SimpleNamespace(stop=lambda: stopped.append(True))
    monkeypatch.setattr("ovoscope.get_minicroft", lambda ids, lang: (ids, lang) and croft)
    with pytest.raises(KeyError), testing_ovos.managed_minicroft("no.such", lang="en-US") as got:
        assert got is croft
        raise KeyError
    assert stopped == [True]


@pytest.fixture
def croft(isolated_xdg):
    """All that a capture needs of a MiniCroft is its bus."""
    return SimpleNamespace(bus=FakeBus())


def test_another_rooms_end_marker_does_not_end_a_capture(croft):
    def handle(source):
        for reply in (
            message("speak", "office", utterance="theirs"),
            message(HANDLED, "office"),
            message(HANDLED),
            source.forward("speak", {"utterance": "ours"}),
            source.forward(HANDLED),
            source.forward("speak", {"utterance": "too late"}),
        ):
            croft.bus.emit(reply)

    croft.bus.on("go", handle)
    turn = testing_ovos.capture_turn(croft, message("go", "kitchen"))
    assert turn.spoken == ["theirs", "ours"]
    assert turn.for_session("kitchen").spoken == ["ours"]
    assert turn.session.session_id == "kitchen"
    assert not croft.bus.ee.listeners("message")


def test_options_go_upstream_and_a_sessionless_source_has_no_session(croft):
    croft.bus.on("go", lambda source: croft.bus.emit(Message("gone")))
    turn = testing_ovos.capture_turn(croft, message("go"), eof_msgs=["gone"])
    assert ([m.msg_type for m in turn.messages], turn.session) == (["go", "gone"], None)


def test_the_timeout_bounds_a_stuck_handler(croft):
    release = threading.Event()

    def never_returns(source):
        release.wait()

    croft.bus.on("go", never_returns)
    with pytest.raises(AssertionError, match=r"(?s)timed out after 1 s.*in never_returns"):
        testing_ovos.capture_turn(croft, message("go"), timeout=1)
    release.set()


def test_a_turn_with_no_end_marker_times_out(croft):
    with pytest.raises(AssertionError, match=f"waiting for {HANDLED}"):
        testing_ovos.capture_turn(croft, message("go"), timeout=0.05)


def test_a_capture_collected_inside_an_emit_takes_no_lock(croft):
    capture = upstream.room_capture("default")(croft)
    finalizer = threading.Thread(target=capture.__del__, daemon=True)
    with croft.bus.ee._lock:
        finalizer.start()
        finalizer.join(10)
        assert not finalizer.is_alive()


def test_the_current_topic_hides_the_legacy_one():
    legacy = message("speak", utterance="old")
    current = message("ovos.utterance.speak", utterance="new", utterance_ssml="<speak/>")
    assert CapturedTurn([legacy], None).spoken_ssml == [None]
    both = CapturedTurn([legacy, current], None)
    assert (both.spoken, both.spoken_ssml) == (["new"], ["<speak/>"])


def test_audio_is_decoded_in_order():
    stop = message("mycroft.audio.speech.stop")
    turn = CapturedTurn(
        [
            message("mycroft.audio.play_sound", uri="ding.wav"),
            message("mycroft.audio.queue", uri="mirrored.wav"),
            message("ovos.audio.queue", binary_data="00ff", audio_ext="mp3"),
            stop,
        ],
        None,
    )
    sounds = [(sound.uri, sound.binary, sound.extension) for sound in turn.audio]
    assert sounds == [("ding.wav", None, None), (None, b"\x00\xff", "mp3")]
    assert turn.audio_stops == [stop]


@pytest.mark.parametrize(
    "data",
    [{}, {"uri": "a", "binary_data": "00"}, {"uri": ""}, {"binary_data": ""}, {"binary_data": "z"}],
)
def test_malformed_audio(data):
    with pytest.raises(AssertionError, match=r"ovos\.audio\.queue"):
        _ = CapturedTurn([message("ovos.audio.queue", **data)], None).audio


@pytest.mark.parametrize("extension", [{}, *({"audio_ext": value} for value in ("", " ", 3, None))])
def test_binary_audio_needs_its_extension(extension):
    with pytest.raises(AssertionError, match="audio_ext"):
        _ = CapturedTurn([message("ovos.audio.queue", binary_data="00", **extension)], None).audio


def test_for_session_needs_an_explicit_id():
    turn = CapturedTurn([message("speak", utterance="no session")], None)
    assert turn.for_session("default").messages == []
    with pytest.raises(ValueError, match="session id"):
        turn.for_session(" ")


@pytest.mark.parametrize(("ovoscope", "deferred"), [("1.8.5a1", True), ("1.12.0a3", False)])
def test_collection_is_deferred_on_the_one_bad_pair(monkeypatch, ovoscope, deferred):
    monkeypatch.setattr("importlib.metadata.version", {"ovoscope": ovoscope, "pyee": "12.1.1"}.get)
    with testing_ovos.deferred_capture_gc():
        assert gc.isenabled() != deferred
    assert gc.isenabled()
