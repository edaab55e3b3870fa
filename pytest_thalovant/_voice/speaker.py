"""Stands in for the audio service: every sentence is over as soon as it has begun."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ovos_bus_client.message import Message
from ovos_bus_client.session import SessionManager

from pytest_thalovant._voice.turn_runner import TurnRunner
from pytest_thalovant.rig import captured, current_work, upstream


@contextmanager
def instant_speech(runner: TurnRunner) -> Iterator[None]:
    def speak(message: Message) -> None:
        for edge in ("start", "end"):
            runner.bus.inject(message.forward(f"recognizer_loop:audio_output_{edge}"))

    def wait_while_speaking(timeout: float = 15, session: Any = None) -> None:
        if current_work():
            # Once for the sentence, and once for its start and its end.
            runner.bus.catch_up()
            runner.bus.catch_up()
        (session or SessionManager.get()).is_speaking = False
        if current_work() in runner.claimed():
            time.sleep(runner.background_speech_seconds)

    for topic in captured.SPEECH:
        runner.bus.on(topic, speak)
    with upstream.waiting_for_speech_with(wait_while_speaking):
        yield
