"""Putting the listener to sleep, and waking it."""

import pytest

from thalovant_conformance.drivers.components.listener import STAND_UP_WORD, TRANSCRIBED, WAKE_WORD
from thalovant_conformance.drivers.dialects.spellings import signals

SLEEP = "ovos.listener.sleep"
WAKE = "ovos.listener.wake"
AWOKEN = "ovos.listener.awoken"
ROUTE = {"source": "controller", "destination": "audio"}


def command_after_wake_word(listener):
    return listener.hear(WAKE_WORD)


def command_after_request(listener, **session):
    listener.ask("ovos.mic.listen", **session)
    return listener.hear()


@pytest.mark.clause("AUDIO-IN-1/6.3/sleep-suspends-capture")
@pytest.mark.parametrize(
    "command", [command_after_wake_word, command_after_request], ids=["wake-word", "request"]
)
def test_nothing_is_captured_while_asleep(bench, listener, command):
    command(listener).one(TRANSCRIBED)

    bench.emit(SLEEP, session={"session_id": "default"})

    command(listener).none(TRANSCRIBED)


@pytest.mark.clause("AUDIO-IN-1/6.3/sleep-is-acknowledged")
def test_sleep_is_acknowledged_to_the_controller(bench, listener):
    response = bench.emit(SLEEP, **ROUTE).one("ovos.listener.sleep.response")

    assert response.data == {}
    assert response.context["destination"] == "controller"
    listener.hear(WAKE_WORD).none(TRANSCRIBED)


@pytest.mark.clause("AUDIO-IN-1/6.3/repeated-sleep-is-acknowledged")
def test_second_sleep_request_is_acknowledged_too(bench, listener):
    bench.emit(SLEEP, **ROUTE)

    again = bench.emit(SLEEP, **ROUTE)

    assert again.one("ovos.listener.sleep.response").data == {}
    again.none(AWOKEN)
    listener.hear(WAKE_WORD).none(TRANSCRIBED)


@pytest.mark.clause("AUDIO-IN-1/6.3/sleep-is-device-wide")
def test_any_session_puts_the_device_to_sleep_and_wakes_it(listener):
    listener.ask(SLEEP, session_id="kitchen")
    command_after_wake_word(listener).none(TRANSCRIBED)

    listener.ask(WAKE, session_id="garden")

    command_after_wake_word(listener).one(TRANSCRIBED)


@pytest.mark.clause("AUDIO-IN-1/6.3/sleep-query-is-answered")
def test_sleep_query_is_answered(bench, listener):
    def asleep():
        trace = bench.emit("ovos.listener.sleep.query", **ROUTE)
        answer = trace.one("ovos.listener.sleep.query.response")
        assert answer.context["destination"] == "controller"
        return answer.data["asleep"]

    assert asleep() is False
    listener.ask(SLEEP)
    assert asleep() is True
    listener.ask(WAKE)
    assert asleep() is False


@pytest.mark.clause("AUDIO-IN-1/6.4/wake-resumes-capture")
def test_wake_request_resumes_capture(bench, listener):
    listener.ask(SLEEP)

    bench.emit(WAKE)

    listener.hear(WAKE_WORD).one(TRANSCRIBED)


@pytest.mark.clause("AUDIO-IN-1/6.4/wake-while-awake-is-silent")
def test_waking_an_awake_listener_does_nothing(listener):
    trace = listener.ask(WAKE)

    assert [message.topic for message in trace if not message.topic.startswith("@")] == []
    listener.hear(WAKE_WORD).one(TRANSCRIBED)


@pytest.mark.clause("AUDIO-IN-1/6.4/awoken-on-leaving-sleep")
@pytest.mark.parametrize("by", ["request", "voice"])
def test_leaving_sleep_is_announced(bench, listener, by):
    listener.hear(WAKE_WORD)
    listener.ask(SLEEP)
    assert not signals(bench.everything(), AWOKEN)

    trace = listener.ask(WAKE) if by == "request" else listener.hear(WAKE_WORD, STAND_UP_WORD)

    assert trace.one(AWOKEN).data == {}


@pytest.mark.clause("AUDIO-IN-1/6.4/awoken-on-leaving-sleep")
def test_listen_request_ends_no_sleep_unannounced(bench, listener):
    listener.ask(SLEEP)
    command_after_request(listener)

    is_awake = bool(command_after_wake_word(listener).all(TRANSCRIBED))

    assert len(signals(bench.everything(), AWOKEN)) == int(is_awake)
    listener.ask(WAKE)
    command_after_wake_word(listener).one(TRANSCRIBED)


@pytest.mark.clause("AUDIO-IN-1/6.3/sleep-is-device-wide")
def test_nothing_is_captured_for_another_session_while_asleep(listener):
    command_after_request(listener, session_id="garden").one(TRANSCRIBED)

    listener.ask(SLEEP, session_id="kitchen")

    command_after_request(listener, session_id="garden").none(TRANSCRIBED)
