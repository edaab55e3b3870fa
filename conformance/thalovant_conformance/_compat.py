"""Differences between OVOS versions, and every use of an upstream private name."""

from __future__ import annotations

from pathlib import Path
from typing import Any

#: The probe for a core that loads pipeline plugins; ovos-core 1 has its stages built in.
PLUGGABLE_CORE = "module:ovos_core.intent_services.service"


def move_resources(skill: Any, folder: Path) -> None:
    """Make a live skill read `folder`. It would not notice a file added to its old one."""
    skill.res_dir = str(folder)
    skill._lang_resources.clear()
