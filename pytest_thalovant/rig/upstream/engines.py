"""The scheduler service, padatious and the message models."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from types import SimpleNamespace
from typing import Any
from unittest import mock


def next_due(scheduler: Any) -> float | None:
    """When the scheduler's earliest schedule is due, as a timestamp."""
    if not hasattr(scheduler, "schedules"):
        events = list(scheduler.events.values())
        return min((entry[0] for entries in events for entry in entries), default=None)
    now, moments = scheduler.now(), []
    for schedule in scheduler.all_schedules():
        schedule.retime(now)
        if upcoming := schedule.next_after(schedule.cursor):
            moments.append(upcoming.timestamp())
    return min(moments, default=None)


def train_in_the_foreground(padatious: Any) -> None:
    """Newer releases hand some training to a thread that first waits two seconds."""
    if hasattr(padatious, "_spawn_background_trainer"):
        padatious._spawn_background_trainer = padatious._train_sync


def stop_training(padatious: Any) -> None:
    """Before skills shut down: each one that leaves would have the rest trained again."""
    if padatious is not None:
        padatious.train = lambda message=None: None


def shut_down_once(plugins: Iterable[Any]) -> None:
    """OCP and the older common query are skills underneath. On ovos-workshop 3 their two shutdown
    methods call each other without end; on 7 a finalizer calls both again, in some later test."""

    def once(plugin: Any, name: str) -> None:
        setattr(plugin, name, lambda: None)
        getattr(type(plugin), name)(plugin)

    for plugin in plugins:
        for name in ("shutdown", "default_shutdown") if hasattr(plugin, "default_shutdown") else ():
            setattr(plugin, name, functools.partial(once, plugin, name))


def diverting(owner: Any, method: str, to: Callable[..., Any]) -> AbstractContextManager[Any]:
    """For a public method of a live engine."""
    return mock.patch.object(owner, method, to)


def due_messages(scheduler: Any) -> list[Any]:
    """Tick, and give what the scheduler would have sent."""
    fired: list[Any] = []
    with mock.patch.object(scheduler, "bus", SimpleNamespace(emit=fired.append)):
        scheduler.tick()
    return fired


def message_model() -> Any:
    from pydantic import BaseModel

    # The package has hundreds of models, and a run needs the validators of a few.
    with mock.patch.dict(BaseModel.model_config, defer_build=True):
        from ovos_pydantic_models.message import OpenVoiceOSMessage
    return OpenVoiceOSMessage
