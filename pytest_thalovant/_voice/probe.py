"""What exploring needs of a voice beyond a test's calls: to hurry it, and to look inside."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any

from pytest_thalovant._voice.settling import LINGER
from pytest_thalovant._voice.turn import Turn, session_of
from pytest_thalovant._voice.vain_waits import skip_a_vain_wait
from pytest_thalovant._voice.voice import Voice
from pytest_thalovant.rig import Record, Work, activity, captured, frames, upstream

#: Seconds. A longer sleep is as good as no end, and is not skipped.
LONGEST_SKIP = 3600
_EXACT_SKIPS, _MOST_SKIPS = 200, 1500
_BACKGROUND_SPEECH_SECONDS = 2.0


class Probe:
    """From its making on, the skill's sleeps take no real time, and the clock fires its timers."""

    def __init__(self, voice: Voice) -> None:
        voice._runner.needs("voice.clock")
        assert voice._device
        self._device = voice._device
        self._runner = runner = voice._device.runner
        self.watch = runner.watch
        self.records = runner.records
        self._skips = self._steps_at_skips = 0
        runner.settler.hurry = self._hurry
        # So that "stop" arrives in time on a busy machine. It is skipped once that is said.
        runner.background_speech_seconds = _BACKGROUND_SPEECH_SECONDS
        for name in ("advance", "set"):
            setattr(voice.clock, name, self._firing_timers(getattr(voice.clock, name)))

    def _firing_timers(self, move: Callable[..., Turn]) -> Callable[..., Turn]:
        def moving(*args: Any, **kwargs: Any) -> Turn:
            __tracebackhide__ = True
            timers, before = self.timers(), time.time()
            turn = move(*args, **kwargs)
            passed = time.time() - before
            for timer in sorted(timers, key=lambda timer: timer.interval):
                if timer.interval <= passed and (pause := activity.pauses.get(timer)):
                    pause.cut_short()
                    timer.join(LINGER)
            self.watch.check()
            return turn

        return moving

    def _hurry(self, works: Collection[Work]) -> None:
        runner = self._runner
        if claimed := runner.claimed():
            last = runner.steps[-1]
            # A started turn waits for what the test says to it, and that for no started turn.
            if last.in_background or last.end is None or claimed.isdisjoint(works):
                return
        if self._steps_at_skips != self.steps:
            self._skips, self._steps_at_skips = 0, self.steps
        if self._skips < _MOST_SKIPS and (source := runner.settler.time):
            skipped = skip_a_vain_wait(works, self.watch, source, _is_short_enough)
            self._skips += skipped
            if skipped and self._skips > _EXACT_SKIPS:
                # So that a loop which polls quickly reaches its own deadline.
                source.skip(LONGEST_SKIP / (_MOST_SKIPS - _EXACT_SKIPS))

    @property
    def steps(self) -> int:
        return len(self._runner.steps)

    @contextmanager
    def at_most(self, *, sentences: int, skips: int) -> Iterator[list[bool]]:
        """End this thread's turns early if they go on for so long. The list then is not empty."""
        cut: list[bool] = []
        thread, read, spoken = threading.current_thread(), len(self.records), 0
        self._skips = 0

        def enough() -> bool:
            nonlocal read, spoken
            if threading.current_thread() is not thread:
                return False
            new = self.records[read:]
            read += len(new)
            spoken += sum(record.frame.topic in captured.SPEECH for record in new)
            cut[:] = [True] * (spoken >= sentences or self._skips >= skips or len(cut) > 0)
            return bool(cut)

        self._runner.has_seen_enough = enough
        try:
            yield cut
        finally:
            self._runner.has_seen_enough = lambda: False

    def handlers_at_work(self, since: int) -> list[threading.Thread]:
        """Those of the steps from `since` on that have neither returned nor asked something."""
        return [
            thread
            for work in self._works(since)
            for strand in work.strands()
            if (thread := strand.thread)
            and (strand.is_handler or upstream.is_killable(thread))
            and thread not in self._runner.naps.taking
        ]

    def handlers_compute(self, since: int, seconds: float) -> bool:
        """Wait so long for them. Whether one ran meanwhile, and is not asleep."""
        before = {thread: activity.cpu_seconds(thread) for thread in self.handlers_at_work(since)}
        self.wait_for_handlers(since, seconds)
        awake = (thread for thread in before if thread not in activity.pauses)
        return any(activity.cpu_seconds(thread) > before[thread] for thread in awake)

    def timers(self) -> set[threading.Timer]:
        """The skill's own, which have yet to fire."""
        timers = (one for one in list(self.watch.own_threads) if isinstance(one, threading.Timer))
        return {timer for timer in timers if timer.is_alive() and not timer.finished.is_set()}

    def wait_for_handlers(self, since: int, timeout: float) -> None:
        self._runner.come_to_rest(self._works(since), timeout, linger=0)

    def close_step(self) -> None:
        """After a turn that timed out."""
        if self._runner.steps and (step := self._runner.steps[-1]).end is None:
            self._runner.end(step)

    def _works(self, since: int) -> list[Work]:
        return [work for step in self._runner.steps[since:] for work in step.works]

    def misdirected(self, record: Record) -> tuple[str, str] | None:
        """The room whose words led to `record` and the one that it is for, if they differ."""
        for step in reversed(self._runner.steps[-20:]):
            if step.own_work is record.work and step.said and step.room:
                stops = self._runner.match_of(step).intent in ("stop", "global_stop")
                differs = not stops and session_of(record) != step.room
                return (step.room, session_of(record)) if differs else None
        return None

    def options_offered(self, since: int) -> list[str]:
        threads = (thread for work in self._works(since) for thread in work.threads())
        return [text for one in threads for text in upstream.options_offered(frames.frames_of(one))]

    def scheduled(self) -> list[float]:
        """The timestamps at which the scheduler has something due."""
        scheduler = self._device._clock.scheduler
        schedules = upstream.due_times(scheduler) if scheduler else ()
        return sorted(filter(None, (next(moments, None) for moments in schedules)))

    def forget(self) -> None:
        """After the shutdown: put the skill's modules back as they were, for the next voice."""
        self._device._as_imported.restore()


def _is_short_enough(pause: activity.Pause) -> bool:
    return (pause.seconds or 0) <= LONGEST_SKIP
