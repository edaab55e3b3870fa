"""The scheduler service, padatious and the message models."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from types import SimpleNamespace
from typing import Any
from unittest import mock


def due_times(scheduler: Any) -> list[Iterator[float]]:
    """For each of the scheduler's schedules, the timestamps at which it will be due."""
    if not hasattr(scheduler, "schedules"):
        entries = [entry for entries in list(scheduler.events.values()) for entry in entries]
        return [itertools.count(due, every) if every else iter([due]) for due, every, *_ in entries]

    def occurrences(schedule: Any) -> Iterator[float]:
        schedule.retime(scheduler.now())
        moment = schedule.cursor
        while moment := schedule.next_after(moment):
            yield moment.timestamp()

    return list(map(occurrences, scheduler.all_schedules()))


def train_in_the_foreground(padatious: Any) -> None:
    """Newer releases hand some training to a thread that first waits two seconds."""
    if hasattr(padatious, "_spawn_background_trainer"):
        padatious._spawn_background_trainer = padatious._train_sync


def has_untrained(container: Any) -> bool:
    """padatious logs a training that failed, and keeps the intent for the next."""
    return bool(container.intents.objects_to_train or container.entities.objects_to_train)


def stop_training(padatious: Any) -> None:
    """Before skills shut down: each one that leaves would have the rest trained again."""
    if padatious is not None:
        padatious.train = lambda message=None: None


def stop_forgetting(adapt: Any) -> None:
    """Before skills shut down: it would search its words for those of each one that leaves."""
    for engine in getattr(adapt, "engines", {}).values():
        engine.drop_entity = lambda *args, **kwargs: False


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
