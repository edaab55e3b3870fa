"""OVOS ends a question by raising in its thread, wherever that happens to be."""

import ctypes
import threading
from contextlib import suppress

from pytest_thalovant.rig import activity, work


def test_a_thread_that_is_killed_as_it_waits_for_the_rigs_lock_does_not_keep_it():
    lock, finished = threading.Lock(), threading.Event()

    def victim():
        with suppress(SystemExit):
            lock.release()
            work.announce()
        kept.append(work.changing._is_owned())
        if kept[0]:
            work.changing.release()
        finished.set()

    kept = []
    thread = threading.Thread(target=victim, daemon=True)
    lock.acquire()
    with work.changing:
        work.thread_start(thread)
        lock.acquire()
        while not activity.is_blocked(thread):
            finished.wait(activity.POLL)
        ctypes.pythonapi.PyThreadState_SetAsyncExc(
            ctypes.c_ulong(thread.ident), ctypes.py_object(SystemExit)
        )
    assert finished.wait(60)
    assert kept == [False]
