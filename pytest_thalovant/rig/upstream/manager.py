"""ovos-core's skill manager, without its thread, and with only the given skills installed."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

from thalovant_skillkit._testing.upstream import write_settings


@contextmanager
def skill_manager(
    bus: Any, classes: Mapping[str, Any], file_watcher: Callable[..., Any]
) -> Iterator[Any]:
    """`file_watcher` is called in place of the `FileWatcher` on the skills' settings."""
    from ovos_core import skill_manager as module

    with only_skills(classes), mock.patch.object(module, "FileWatcher", file_watcher):
        yield module.SkillManager(bus)


@contextmanager
def only_skills(classes: Mapping[str, Any]) -> Iterator[None]:
    from ovos_core import skill_manager as module

    with ExitStack() as patches:
        patches.enter_context(mock.patch.object(module, "find_skill_plugins", lambda: {**classes}))
        if hasattr(module.SkillManager, "_declared_skill_versions"):
            # It reads every installed distribution from disk, for each skill.
            versions = mock.patch.object(module.SkillManager, "_declared_skill_versions", dict)
            patches.enter_context(versions)
        yield


def edit_settings(skill_id: str, changes: Mapping[str, Any]) -> None:
    from ovos_config.locations import get_xdg_config_save_path

    path = Path(get_xdg_config_save_path(), "skills", skill_id, "settings.json")
    saved = json.loads(path.read_bytes()) if path.exists() else {}
    write_settings(skill_id, {**saved, **changes})


def load_skills(manager: Any) -> None:
    """In the rounds of a device that starts offline, if this core's do."""
    manager.status.set_alive()
    if getattr(manager, "_use_deferred_loading", True):
        manager.load_plugin_skills(network=False, internet=False)
        manager.load_plugin_skills(network=True, internet=False)
    manager.load_plugin_skills(network=True, internet=True)
    # It knows now, and so would not load again when a test says that the device is online.
    manager._network_event.set()
    manager._connected_event.set()
