"""Refreshing data in the background, away from the reply."""

from __future__ import annotations

import threading
from collections.abc import Callable

from thalovant_skillkit._runtime.arguments import seconds
from thalovant_skillkit._runtime.log import LOG

__all__ = ["PeriodicWorker"]


class PeriodicWorker:
    """Calls `callback(stop_event)` at once, then `interval` seconds after each pass ends."""

    def __init__(
        self, callback: Callable[[threading.Event], object], *, interval: float, name: str
    ) -> None:
        self._callback = callback
        self._interval = seconds("interval", interval)
        self._name = name
        self._thread: threading.Thread | None = None
        self._stop_event = threading.Event()
        self._lock = threading.Lock()

    @property
    def running(self) -> bool:
        """Whether the thread is alive, which it can still be after `stop`."""
        return self._thread is not None and self._thread.is_alive()

    def start(self) -> bool:
        """Start the thread. Returns `False` if the previous one is still alive."""
        with self._lock:
            if self.running:
                return False
            self._stop_event = threading.Event()
            self._thread = threading.Thread(
                target=self._run, args=(self._stop_event,), name=self._name, daemon=True
            )
            self._thread.start()
            return True

    def stop(self, *, timeout: float = 1.0) -> bool:
        """Ask the thread to end, wait up to `timeout` seconds, and say whether it has."""
        seconds("timeout", timeout, allow_zero=True)
        with self._lock:
            self._stop_event.set()
            thread = self._thread
        if thread is None:
            return True
        if thread is not threading.current_thread():
            thread.join(timeout)
        return not thread.is_alive()

    def _run(self, stop_event: threading.Event) -> None:
        while not stop_event.is_set():
            try:
                self._callback(stop_event)
            except Exception:
                LOG.exception("%s failed, and runs again in %g s", self._name, self._interval)
            stop_event.wait(self._interval)
