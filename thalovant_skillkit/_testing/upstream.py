"""The testing helpers' patches of OVOS, its private names, and what differs between its versions.

Those that move the user's folders are in `paths`.
"""

from __future__ import annotations

import json
import traceback
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any
from unittest import mock

from thalovant_skillkit._testing.captured import session_id_of

_END_MARKER = "ovos.utterance.handled"


def start_scheduler(bus: Any, store: Path, *, autostart: bool = False) -> Any:
    """The installed scheduler service, keeping its schedules in the file `store`."""
    try:
        from ovos_bus_client.util.scheduled_events.service import ScheduledEventService
    except ModuleNotFoundError:
        from ovos_bus_client.util.scheduler import EventScheduler

        # Given a full path, it would move that file onto itself.
        scheduler = EventScheduler(bus, schedule_file=store.name, autostart=False)
        scheduler.schedule_file = str(store)
        scheduler.tick = scheduler.check_state
        scheduler.daemon = True
        if autostart:
            scheduler.start()
            scheduler._running.wait(10)
        return scheduler
    return ScheduledEventService(bus, store_path=str(store), autostart=autostart)


def stop_scheduler(scheduler: Any) -> None:
    if not hasattr(scheduler, "schedules") and scheduler.ident is None:
        # The older service joins its thread even when that was never started.
        scheduler.join = lambda timeout=None: None
    scheduler.shutdown()


def write_settings(skill_id: str, settings: Mapping[str, Any]) -> Path:
    """Save `settings` where a skill of that id reads them when it starts."""
    from ovos_config.locations import get_xdg_config_save_path

    path = Path(get_xdg_config_save_path(), "skills", skill_id, "settings.json")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(dict(settings)), encoding="utf-8")
    return path


def settings_kept_in(path: Path, skill_type: type) -> AbstractContextManager[Any]:
    """Overrule a skill that keeps its settings somewhere of its own choosing."""
    from ovos_workshop.skills.ovos import OVOSSkill

    # A factory has no such attribute, but the skill that it makes does.
    owner = skill_type if hasattr(skill_type, "settings_path") else OVOSSkill
    return mock.patch.object(owner, "settings_path", str(path))


def shut_down(skill: Any) -> None:
    """Run a skill's own `shutdown` and then the framework's, once each."""
    from ovos_workshop.skills.ovos import OVOSSkill

    try:
        # Before it had a finalizer, the framework called the skill's shutdown from its own.
        if hasattr(OVOSSkill, "__del__"):
            skill.shutdown()
    finally:
        skill.default_shutdown()
        disarm_finalizer(skill)


def disarm_pipelines(croft: Any) -> None:
    """Some pipeline plugins are skills underneath, finalizer and all."""
    plugins = getattr(getattr(croft, "intents", None), "pipeline_plugins", {})
    for plugin in plugins.values():
        if hasattr(plugin, "default_shutdown"):
            disarm_finalizer(plugin)


def disarm_finalizer(skill: Any) -> None:
    """An older framework shuts a skill down again when it is collected, in some later test."""
    if not hasattr(skill, "_shutdown_done"):
        skill.shutdown = skill.default_shutdown = lambda: None


def abandon_half_built(error: BaseException) -> None:
    """Disarm each skill whose start `error` broke off.

    Its finalizer would save its settings at some later time, in folders that are gone by then or
    are the user's own.
    """
    from ovos_workshop.skills.ovos import OVOSSkill

    for frame, _ in traceback.walk_tb(error.__traceback__):
        starting = frame.f_code.co_name in ("__init__", "_startup")
        if starting and isinstance(skill := frame.f_locals.get("self"), OVOSSkill):
            skill.shutdown = skill.default_shutdown = lambda: None
            if watcher := getattr(skill, "_settings_watchdog", None):
                skill._settings_watchdog = None
                watcher.shutdown()


def room_capture(session_id: str) -> type:
    """ovoscope's `CaptureSession`, ended only by the turn of this session."""
    from ovoscope import CaptureSession

    class RoomCapture(CaptureSession):
        def handle_end_of_test(self, msg: Any) -> None:
            sender = session_id_of(msg) or "default"
            # The bus stamps "default" on a message sent with no session, which is nobody's.
            if sender == session_id or (sender == "default" and msg.msg_type != _END_MARKER):
                super().handle_end_of_test(msg)

        def __del__(self) -> None:
            """Some ovoscope finalizers take the bus's lock, and deadlock inside an emit."""

    return RoomCapture
