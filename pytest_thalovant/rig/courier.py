"""Delivers on other threads, as a real client does, yet in the same order every time.

A real client starts each subscriber whenever its pool gets to it. Here the next one starts once
everything else has ended or is blocked, which is one of the orders that a device can give.
"""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from pytest_thalovant.rig import activity, endings, work
from pytest_thalovant.rig.work import Strand, Work, running_strands
from thalovant_skillkit._testing.frames import Abandoned, no_collection

# CPU seconds after which code that never pauses is taken to be spinning until a subscriber runs.
_LONGEST_SPIN = 1.0
_LONGEST_GIVING_WAY = 5.0
_IDLE_POLL = 0.05


class _Job(NamedTuple):
    action: Callable[[], Any]
    strand: Strand
    #: It must not run on this thread.
    sender: threading.Thread | None


class Courier:
    def __init__(self) -> None:
        #: Whether a thread may be waiting in a loop. Others are waited for however long they run.
        self.may_spin: Callable[[threading.Thread], bool] = lambda thread: False
        #: Called, under `wait_until`, when nothing runs and nothing is queued. It may post.
        self.when_quiet: Callable[[], None] = lambda: None
        #: What was last posted for.
        self.latest_work = Work()
        self._frames: deque[_Job] = deque()
        self._calls: deque[_Job] = deque()
        self._idle = 0
        self._mail = work.signal()
        self._closed = False

    def post(
        self, action: Callable[[], Any], owner: Work, *, sender: threading.Thread | None = None
    ) -> None:
        """With a `sender` it is a subscriber's call, which goes before frames not yet opened."""
        with work.changing:
            if self._closed:
                return
            self.latest_work = owner
            job = _Job(action, owner.adopt(is_handler=True), sender)
            if not self.has_mail:
                self._mail.notify_all()
            (self._calls if sender else self._frames).append(job)
            self._staff()

    def give_way(self) -> None:
        """A thread that a handler started or woke sends after it, so that the two do not race."""
        me = work.current_strand()
        if me is None or me.is_handler or not work.current_work():
            return

        def is_ahead(other: Strand) -> bool:
            return (other.is_handler or other.since < me.since) and not self._is_spinning(other)

        def is_my_turn() -> bool:
            return not any(is_ahead(other) for other in running_strands() if other is not me)

        work.wait_until(is_my_turn, _LONGEST_GIVING_WAY, activity.POLL)

    def is_quiet(self) -> bool:
        """Whether nothing runs and nothing is queued. Poll it, under `wait_until`."""
        if not self.is_at_work():
            self.when_quiet()
            return not self.has_mail
        return False

    def is_at_work(self) -> bool:
        return self.has_mail or not self._is_clear()

    @property
    def has_mail(self) -> bool:
        return bool(self._calls or self._frames)

    def drop_mail(self) -> None:
        with work.changing:
            for queue in (self._calls, self._frames):
                while queue:
                    queue.pop().strand.finish()

    def close(self) -> None:
        self._closed = True
        self.drop_mail()
        with work.changing:
            self._mail.notify_all()

    def _is_clear(self) -> bool:
        return all(map(self._is_spinning, running_strands()))

    def _is_spinning(self, strand: Strand) -> bool:
        if strand.thread is None:
            return False
        cpu = activity.cpu_seconds(strand.thread)
        strand.cpu_mark = strand.cpu_mark or cpu
        return cpu - strand.cpu_mark > _LONGEST_SPIN and self.may_spin(strand.thread)

    def _staff(self) -> None:
        # Two, since the sender of the next call may be one of them.
        while self._idle < 2:
            self._idle += 1
            worker = threading.Thread(target=self._serve, name="bus", daemon=True)
            # The lock is held, and a finalizer on the new thread might want it.
            with work.plumbing(), no_collection():
                work.thread_start(worker)

    def _take(self) -> _Job | None:
        """Block until it is this thread's turn. None once closed."""
        with work.changing:
            if job := self._next():
                return job
            work.pausing.notify_all()
            while not self._closed:
                if self.has_mail:
                    work.pausing.wait(activity.POLL)
                elif not self._mail.wait(_IDLE_POLL):
                    self.is_quiet()
                if job := self._next():
                    return job
        return None

    def _next(self) -> _Job | None:
        me, queue = threading.current_thread(), self._calls or self._frames
        if not queue or queue[0].sender is me or not self._is_clear():
            return None
        job = queue.popleft()
        job.strand.thread = me
        job.strand.wake()
        self._idle -= 1
        if self.has_mail:
            self._staff()
        return job

    def _serve(self) -> None:
        while job := self._take():
            try:
                job.strand.run(job.action)
            except Abandoned:
                return
            finally:
                with work.changing:
                    self._idle += not endings.is_abandoned(threading.current_thread())
                    # Waking those who wait for quiet, after each job, costs more than most jobs.
                    job.strand.finish(hushed=True)
            if endings.is_abandoned(threading.current_thread()):
                return
