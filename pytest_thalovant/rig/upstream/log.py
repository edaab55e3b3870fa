"""OVOS's log."""

from __future__ import annotations

import glob
import logging
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from types import FrameType
from typing import Any
from unittest import mock

#: The functions that log an error though the skill did nothing wrong, and the device goes on.
_ROUTINE_ERRORS = {
    # An optional part is not installed, or this machine has no such hardware.
    "_find_player",
    "_get_selection_engine",
    "_get_yesno_engine",
    "_validate_matching_strategy",
    "find_plugins",
    "get_pipeline_matcher",
    "play_audio",
    # A question whose answer may be "none", which the skill then deals with.
    "_locate",
    "check_captive_portal",
    "find_resource",
    "get_external_ip",
    "get_ip",
    # It is reported as a missing dialog.
    "speak_dialog",
}
_ROUTINE_TEXTS = ("Timed out waiting for", "utterance exceeds max size")
_MISSING_FILE = re.compile(r'Unable to find "(.+)"')


def is_routine(logger: FrameType, text: str) -> bool:
    if (missing := _MISSING_FILE.fullmatch(text)) and (skill := logger.f_locals.get("self")):
        # Another language has it, so it is not translated yet, rather than misspelt.
        stem = glob.escape(Path(missing[1]).name.removesuffix(".entity").removesuffix(".intent"))
        found = Path(skill.res_dir).rglob(f"{stem}.*")
        return any(path.suffix in (".entity", ".intent") for path in found)
    return logger.f_code.co_name in _ROUTINE_ERRORS or text.startswith(_ROUTINE_TEXTS)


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
