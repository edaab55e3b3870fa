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


def has_listener_outside_core(bus: Any, topic: str) -> bool:
    """Whether anything subscribes to `topic`, other than ovos-core's own manifest."""
    modules = (getattr(listener, "__module__", "") for listener in bus.ee.listeners(topic))
    return any(not module.startswith("ovos_core.") for module in modules)


def is_tiered(plugin_id: str) -> bool:
    """Whether an installed pipeline plugin's stages are `<id>-high`, `-medium` and `-low`."""
    from importlib import metadata

    return hasattr(metadata.entry_points(group="opm.pipeline")[plugin_id].load(), "match_high")
