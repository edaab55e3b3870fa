"""What the runners of both kinds of device share: they are at the far end of a socket."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any, ClassVar

import pytest

from pytest_thalovant._errors import SkillError
from pytest_thalovant._options import Options
from pytest_thalovant._voice.runner import Runner, Step
from pytest_thalovant._watching.watch import Watch
from pytest_thalovant.rig import Work
from pytest_thalovant.rig.labelled import TestersClient


class RemoteRunner(Runner):
    #: What it can give, of all that a voice `needs`. Any other call skips its test.
    gives: ClassVar[Collection[str]] = ()
    #: Why it cannot give the rest.
    because: ClassVar[str]

    def __init__(self, bus: TestersClient, stages: list[str], watch: Watch, options: Options):
        super().__init__(bus, stages, watch, options)
        watch.recorders.append(bus.recorder)

    def needs(self, what: str) -> None:
        __tracebackhide__ = True
        if what not in self.gives:
            pytest.skip(f"the test needs {what}, and {self.because}")

    def provoke(self, step: Step, action: Callable[[], Any]) -> None:
        work = self.bus.latest_work = Work()
        self.include(step, work)
        step.own_work = step.own_work or work
        self.before_sending(step)
        action()

    def before_sending(self, step: Step) -> None:
        pass

    def settle_own_emit(self) -> None:
        __tracebackhide__ = True
        works = [self.bus.latest_work]
        if not self.come_to_rest(works, self.timeout, linger=0):
            text = f"a message that the test sent timed out after {self.timeout:g} s"
            raise SkillError(f"{text}\n{self.where_stuck(works)}")
