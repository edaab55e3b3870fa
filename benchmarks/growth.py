"""What ten times the turns, clock events and rooms cost under `voice`, in CPU time and memory.

python benchmarks/growth.py
"""

import gc
import time
import tracemalloc
import warnings
from collections.abc import Callable
from typing import Any

from ovos_workshop.skills import OVOSSkill

from pytest_thalovant._options import Options
from pytest_thalovant._voice.boot import open_voice

HELLO = "ovos-skill-hello-world.openvoiceos"


class Ticker(OVOSSkill):
    def initialize(self) -> None:
        self.schedule_repeating_event(lambda message: None, None, 60, name="tick")


def turns(voice: Any, count: int) -> None:
    for _ in range(count):
        assert voice.say("hello world").spoken


def rooms(voice: Any, count: int) -> None:
    for number in range(count):
        assert voice.room(f"room {number}").say("hello world").spoken


def events(voice: Any, count: int) -> None:
    voice.clock.advance(minutes=count)


def too_many_events(voice: Any, count: int) -> None:
    try:
        voice.clock.advance(minutes=count)
    except ValueError:
        return
    raise AssertionError("it was not refused")


def cost(action: Callable[[Any, int], None], count: int, *, memory: bool = False) -> float:
    """CPU seconds, or else the peak of bytes. Tracing memory would distort the time."""
    with open_voice(Options(skills=[HELLO, Ticker], pipeline=["padacioso"])) as voice:
        voice.say("hello world")
        gc.collect()
        if memory:
            tracemalloc.start()
        start = time.process_time()
        action(voice, count)
        spent = tracemalloc.get_traced_memory()[1] if memory else time.process_time() - start
        tracemalloc.stop()
        return spent


def main() -> None:
    warnings.simplefilter("ignore")
    for action, count in ((turns, 100), (events, 200), (rooms, 50)):
        few, many = cost(action, count), cost(action, count * 10)
        small, large = (cost(action, n, memory=True) for n in (count // 2, count * 5))
        print(
            f"{action.__name__}: {count} take {few:.2f} s of CPU, and ten times as many "
            f"{many / few:.1f} times that; memory grows {large / small:.1f} times"
        )
    print(f"20,000 events are refused after {cost(too_many_events, 20_000):.1f} s of CPU")


if __name__ == "__main__":
    main()
