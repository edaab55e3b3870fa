"""Runs turns against a core that we started, which says itself when its work is at rest."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Collection
from typing import Any

from pytest_thalovant._device.parcels import unpack_error
from pytest_thalovant._device.remote import RemoteRunner
from pytest_thalovant._errors import DeviceError
from pytest_thalovant._options import Options
from pytest_thalovant._voice.routing import Match
from pytest_thalovant._voice.runner import Step
from pytest_thalovant._watching.watch import Watch
from pytest_thalovant.rig import PATIENCE, ProcessError, Work, announce, real_monotonic, wait_until
from pytest_thalovant.rig.labelled import TestersClient

_POLL = 0.05


class SpawnedRunner(RemoteRunner):
    gives = ("voice.match()", "room.stay_silent()", "turn.media", "voice.player")
    because = "with --ovos-device=processes the skills run in another process, in real time"

    def __init__(
        self,
        bus: TestersClient,
        stages: list[str],
        watch: Watch,
        options: Options,
        fault: Callable[[str | None], ProcessError | None],
    ) -> None:
        """`fault` gives the death of a process, or else the error for what it is given."""
        super().__init__(bus, stages, watch, options)
        #: Whether a `DeviceError` has been raised.
        self.broken = False
        self._fault = fault
        self._answers: dict[str, dict[str, Any]] = {}
        self._questions: list[tuple[Work, str]] = []
        bus.on_aside = self._on_answer

    def await_boot(self, token: str) -> None:
        __tracebackhide__ = True
        self.utterance_topic = self._await(token, PATIENCE + 2 * self.load_timeout)
        self.bus.settle = self.settle_own_emit

    def shut_down(self) -> None:
        __tracebackhide__ = True
        self.closed = True
        announce()
        if not self.broken:
            self._ask("shut_down", self.load_timeout)

    def prepare(self) -> None:
        __tracebackhide__ = True
        self._ask("prepare", self.timeout)

    def before_sending(self, step: Step) -> None:
        if step.in_background:
            self._ask("nothing", self.timeout)  # Every request says which turns were started.

    def questions(self) -> list[tuple[Work, str]]:
        return self._questions

    def give_up(self, room: str) -> None:
        self._ask("give_up", self.timeout, room=room)

    def come_to_rest(self, works: Collection[Work], timeout: float, **options: Any) -> bool:
        __tracebackhide__ = True
        deadline = real_monotonic() + timeout
        numbers = [*map(self.bus.labels.number, works)]
        # The test's stand-ins may answer what the core sent last.
        while (left := deadline - real_monotonic()) > 0:
            sent = self.bus.frames_sent
            if not self._ask("rest", left, works=numbers, timeout=left, **options):
                return False
            if not wait_until(lambda: not self.bus.is_handling, left):
                return False
            if sent == self.bus.frames_sent:
                return True
        return False

    def where_stuck(self, works: Collection[Work]) -> str:
        return self._ask("where_stuck", self.timeout, works=[*map(self.bus.labels.number, works)])

    def _ask(self, call: str, limit: float, /, **arguments: Any) -> Any:
        __tracebackhide__ = True
        token = uuid.uuid4().hex
        claimed = [*map(self.bus.labels.number, self.claimed())]
        request = {"call": call, "arguments": arguments, "token": token, "claimed": claimed}
        self.bus.send_aside(request)
        return self._await(token, limit + PATIENCE / 3)

    def _await(self, token: str, limit: float) -> Any:
        __tracebackhide__ = True
        wait_until(lambda: token in self._answers or self._fault(None), limit, _POLL)
        answer = self._answers.pop(token, None)
        if answer is None:
            self.broken = True
            raise DeviceError(str(self._fault(f"gave no answer in {limit:.0f} s")))
        if "raised" in answer:
            raise unpack_error(answer["raised"])
        return answer["result"]

    def _on_answer(self, answer: dict[str, Any]) -> None:
        if "answers" not in answer:
            return
        work = self.bus.labels.work
        if "result" in answer:
            for parcel, text in answer["errors"]:
                self.watch.add(unpack_error(parcel), text)
            self._questions = [(work(number), room) for number, room in answer["questions"]]
            self.matches = {work(number): Match(**one) for number, one in answer["matches"]}
            self.heard = {work(number): text for number, text in answer["heard"]}
            unanswered = {(work(number), topic) for number, topic in answer["unanswered"]}
            for record in self.records if unanswered else ():
                record.unanswered = (record.work, record.frame.topic) in unanswered
        self._answers[answer["answers"]] = answer
        announce()
