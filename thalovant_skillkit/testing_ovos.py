"""Run a skill on real OVOS parts, in any test framework. Importing this module loads no OVOS.

The scopes here change the whole process: run tests side by side in processes, not threads.
"""

from __future__ import annotations

import gc
import importlib.metadata
import os
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from thalovant_skillkit._testing import frames, paths, upstream
from thalovant_skillkit._testing.captured import (
    CapturedAudio,
    CapturedTurn,
    latest_session,
    session_id_of,
)

__all__ = [
    "XDG_VARIABLES",
    "CapturedAudio",
    "CapturedTurn",
    "SkillHarness",
    "capture_turn",
    "deferred_capture_gc",
    "isolated_xdg",
    "managed_minicroft",
    "skill_harness",
]

XDG_VARIABLES = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME")

_DEADLOCKING_VERSIONS = {"ovoscope": "1.8.5a1", "pyee": "12.1.1"}


@contextmanager
def isolated_xdg(root: str | Path | None = None) -> Iterator[Path]:
    """Point the four XDG variables at `config`, `data`, `cache` and `state` under a root.

    Without `root`, a temporary one is made and deleted. An OVOS that is already imported is moved
    there too.
    """
    with ExitStack() as stack:
        if root is None:
            root = stack.enter_context(
                tempfile.TemporaryDirectory(prefix="ovos-test-", ignore_cleanup_errors=True)
            )
        root = Path(root).absolute()
        for variable in XDG_VARIABLES:
            folder = root / variable.split("_")[1].lower()
            folder.mkdir(parents=True, exist_ok=True)
            stack.callback(_set_variable, variable, os.environ.get(variable))
            _set_variable(variable, str(folder))
        if "ovos_config" in sys.modules:
            stack.enter_context(paths.following_xdg())
        if "ovos_workshop" in sys.modules:
            stack.enter_context(paths.sparing_old_skill_data(root))
        yield root


def _set_variable(name: str, value: str | None) -> None:
    if value is None:
        os.environ.pop(name, None)
    else:
        os.environ[name] = value


@dataclass
class SkillHarness:
    skill: Any
    bus: Any
    scheduler: Any | None


@contextmanager
def skill_harness(
    skill_type: type,
    *,
    skill_id: str,
    settings: dict | None = None,
    scheduler: bool = True,
    scheduler_autostart: bool = False,
    bus_options: dict | None = None,
    **skill_options: Any,
) -> Iterator[SkillHarness]:
    """One live skill on a dispatching FakeBus, with no core, in XDG folders of its own.

    Unless `scheduler_autostart`, the scheduler fires only when its `tick()` is called.
    `skill_options` go to the skill's constructor.
    """
    with ExitStack() as stack:
        root = stack.enter_context(isolated_xdg())
        from ovos_utils.fakebus import FakeBus

        settings_file = upstream.write_settings(skill_id, settings or {})
        stack.enter_context(upstream.settings_kept_in(settings_file, skill_type))
        bus = FakeBus(**(bus_options or {}))
        stack.callback(bus.close)
        service = None
        if scheduler:
            store = root / "schedule.json"
            service = upstream.start_scheduler(bus, store, autostart=scheduler_autostart)
            stack.callback(upstream.stop_scheduler, service)
        try:
            skill = skill_type(bus=bus, skill_id=skill_id, **skill_options)
        except BaseException as error:
            upstream.abandon_half_built(error)
            raise
        stack.callback(upstream.shut_down, skill)
        yield SkillHarness(skill, bus, service)


@contextmanager
def managed_minicroft(skill_ids: list[str] | str, **options: Any) -> Iterator[Any]:
    """ovoscope's `get_minicroft(skill_ids, **options)`, always stopped. It isolates nothing."""
    from ovoscope import get_minicroft

    croft = get_minicroft(skill_ids, **options)
    try:
        yield croft
    finally:
        croft.stop()
        upstream.disarm_pipelines(croft)


def capture_turn(
    croft: Any, source: Any, *, timeout: float = 30, **capture_options: Any
) -> CapturedTurn:
    """Send the message `source` and capture the bus until the turn of its session ends.

    `capture_options` go to ovoscope's `CaptureSession`. After `timeout` seconds, AssertionError
    is raised even if a handler is still running.
    """
    __tracebackhide__ = True
    session_id = session_id_of(source)
    capture = upstream.room_capture(session_id or "default")(croft, **capture_options)
    outcome: list[Any] = []

    def run() -> None:
        try:
            capture.capture(source, timeout=timeout)
            outcome.append(capture.done.is_set())
        except (Exception, frames.Abandoned) as error:
            outcome.append(error)

    # FakeBus runs handlers on the sending thread, where no deadline could reach them.
    sender = threading.Thread(target=run, name="capture_turn", daemon=True)
    older = set(threading.enumerate())
    try:
        sender.start()
        sender.join(timeout)
        ended = outcome[0] if outcome else False
        stuck = "" if ended else frames.where(t for t in threading.enumerate() if t not in older)
    finally:
        messages = list(capture.finish())
    if isinstance(ended, BaseException):
        raise ended
    if not ended:
        topics = ", ".join(message.msg_type for message in messages[-12:]) or "none"
        raise AssertionError(
            f"the turn of {source.msg_type} timed out after {timeout:g} s, waiting for "
            f"{' or '.join(capture.eof_msgs)}\nLast messages: {topics}\n{stuck}".rstrip()
        )
    return CapturedTurn(messages, latest_session(messages, session_id))


@contextmanager
def deferred_capture_gc() -> Iterator[None]:
    """Hold back garbage collection on ovoscope 1.8.5a1 with pyee 12.1.1; elsewhere do nothing.

    There a collected `CaptureSession` can deadlock the bus. `capture_turn` is safe without this;
    sessions made by hand or by `End2EndTest` are not. Enter it outside the MiniCroft's scope.
    """
    if any(_version(name) != version for name, version in _DEADLOCKING_VERSIONS.items()):
        yield
        return
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.collect()
        if was_enabled:
            gc.enable()


def _version(distribution: str) -> str | None:
    try:
        return importlib.metadata.version(distribution)
    except importlib.metadata.PackageNotFoundError:
        return None
