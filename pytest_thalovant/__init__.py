"""A pytest plugin for talking to OpenVoiceOS skills.

Tests need no import from here. These names are for annotations and `pytest.raises`.
`_early` imports this before pytest could rewrite it: PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pytest_thalovant._errors import (
        DeviceError,
        LoggedError,
        MissingDialog,
        MissingFile,
        ReportedError,
        SetupError,
        SkillError,
    )
    from pytest_thalovant._voice.answers import Answer
    from pytest_thalovant._voice.chains import Chains, Transformed
    from pytest_thalovant._voice.clock import Clock
    from pytest_thalovant._voice.media import Media, Track
    from pytest_thalovant._voice.network import Network
    from pytest_thalovant._voice.player import Player
    from pytest_thalovant._voice.routing import Match
    from pytest_thalovant._voice.screen import Gui
    from pytest_thalovant._voice.turn import Turn
    from pytest_thalovant._voice.voice import Room, RunningTurn, Voice

__all__ = [
    "Answer",
    "Chains",
    "Clock",
    "DeviceError",
    "Gui",
    "LoggedError",
    "Match",
    "Media",
    "MissingDialog",
    "MissingFile",
    "Network",
    "Player",
    "ReportedError",
    "Room",
    "RunningTurn",
    "SetupError",
    "SkillError",
    "Track",
    "Transformed",
    "Turn",
    "Voice",
]
_HOMES = (
    "_errors",
    *(
        f"_voice.{name}"
        for name in (
            "routing",
            "answers",
            "media",
            "network",
            "screen",
            "turn",
            "clock",
            "player",
            "voice",
            "chains",
        )
    ),
)


def __getattr__(name: str) -> Any:
    # Late, because most of them import OVOS and this package loads in every pytest run.
    for home in _HOMES if name in __all__ else ():
        module = importlib.import_module(f"{__name__}.{home}")
        if hasattr(module, name):
            return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
