"""OVOS's log, and what else reports an exception that nobody catches."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any
from unittest import mock


@contextmanager
def logging_to(logger: logging.Logger) -> Iterator[None]:
    """Send OVOS's log to `logger`. Older releases also inspect the whole stack for every line."""
    from ovos_utils.log import LOG

    with (
        mock.patch.object(LOG, "_get_real_logger", lambda: logger),
        mock.patch.object(LOG, "create_logger", lambda *args, **kwargs: logger),
    ):
        yield


def always_logging_problems() -> AbstractContextManager[Any]:
    """Let warnings and errors reach the logger whatever OVOS's own log level is."""
    from ovos_utils.log import LOG

    def is_enabled_for(level: int) -> bool:
        return level >= logging.WARNING or logging.getLogger("OVOS").isEnabledFor(level)

    # Older releases leave the level to the logger.
    has_gate = hasattr(LOG, "is_enabled_for")
    return mock.patch.object(LOG, "is_enabled_for", is_enabled_for) if has_gate else ExitStack()


def catching_thread_deaths(
    claim: Callable[[threading.ExceptHookArgs], bool],
) -> AbstractContextManager[Any]:
    outer = threading.excepthook
    return mock.patch.object(threading, "excepthook", lambda args: claim(args) or outer(args))
