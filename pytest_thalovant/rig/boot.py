"""Starts a real ovos-core intent service on a bus, and stops it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from typing import Any

from pytest_thalovant.rig import upstream
from pytest_thalovant.rig.following import following_threads
from pytest_thalovant.rig.plugins import PIPELINE_GROUP, installed, offering
from pytest_thalovant.rig.upstream.state import fresh_ovos, merged

OFFLINE_AND_SYNCHRONOUS = {
    "open_data": {"intent_urls": []},
    "intents": {
        "ovos-padatious-pipeline-plugin": {"instant_train": True},
        # ovos-core 1 reads these, and leaves padacioso out when padatious is installed.
        "padatious": {"instant_train": True},
        "disable_padacioso": False,
    },
}


class BootError(RuntimeError):
    """The stack did not start as asked."""


@dataclass(frozen=True)
class BootedCore:
    bus: Any
    #: ovos-core's IntentService.
    service: Any
    #: The live pipeline plugins, by plugin id.
    pipelines: Mapping[str, Any]


def in_process_bus() -> Any:
    from pytest_thalovant.rig.bus import RigBus

    return RigBus()


def client_bus() -> Any:
    from pytest_thalovant.rig.client import ClientBus

    return ClientBus()


@contextmanager
def bare_bus(
    *,
    config: Mapping[str, Any] | None = None,
    plugins: Mapping[str, Mapping[str, type]] | None = None,
    pipeline_plugins: Sequence[str] = (),
    bus: Callable[[], Any] = in_process_bus,
    only: Mapping[str, Collection[str]] | None = None,
) -> Iterator[Any]:
    """What `bus` makes, in a pristine OVOS process, with nothing on it. It is closed afterwards.

    `plugins` maps entry-point groups to classes by name, which OVOS then finds as if installed.
    `only` narrows groups to some of their installed names.
    """
    with (
        following_threads(),
        fresh_ovos(merged(OFFLINE_AND_SYNCHRONOUS, config or {})),
        offering(only={PIPELINE_GROUP: pipeline_plugins, **(only or {})}, extra=plugins),
        closing(bus()) as opened,
    ):
        yield opened


@contextmanager
def booted(
    pipeline: Sequence[str],
    *,
    also_load: Sequence[str] = (),
    config: Mapping[str, Any] | None = None,
    plugins: Mapping[str, Mapping[str, type]] | None = None,
    bus: Callable[[], Any] = in_process_bus,
    only: Mapping[str, Collection[str]] | None = None,
    settle: Callable[[], object] = lambda: None,
) -> Iterator[BootedCore]:
    """A core whose default pipeline is the stages in `pipeline`.

    Only their plugins and those of the stages in `also_load` are imported. Upstream just logs a
    plugin that fails to load; here that is a `BootError`. The core loads them on a message to
    itself: on a socket, `settle` must return once that has been handled.
    """
    wanted = [upstream.plugin_of_stage(stage) for stage in (*pipeline, *also_load)]
    stages = {"intents": {"pipeline": [upstream.stage_id(stage) for stage in pipeline]}}
    with ExitStack() as stack:
        opened = stack.enter_context(
            bare_bus(
                config=merged(stages, config or {}),
                plugins=plugins,
                pipeline_plugins=wanted,
                bus=bus,
                only=only,
            )
        )
        with upstream.noting_pipeline_errors() as errors:
            service = upstream.start_intent_service(opened, wanted)
            stack.callback(service.shutdown)
            settle()
        pipelines = upstream.loaded_pipelines(service)
        if missing := sorted(set(wanted) - set(pipelines)):
            causes = {name: errors.get(name) or _import_error(name) for name in missing}
            told = "; ".join(f"{name} ({_told(name, error)})" for name, error in causes.items())
            cause = next(filter(None, causes.values()), None)
            raise BootError(f"pipeline plugins did not load: {told}") from cause
        yield BootedCore(opened, service, pipelines)


def _import_error(plugin_id: str) -> Exception | None:
    """Upstream logs it once in a process, and after that drops the plugin in silence."""
    try:
        if point := installed(PIPELINE_GROUP).get(plugin_id):
            point.load()
    except Exception as error:
        return error
    return None


def _told(plugin_id: str, error: Exception | None) -> str:
    if error is not None:
        return f"{type(error).__name__}: {error}"
    return "the core left it out" if plugin_id in installed(PIPELINE_GROUP) else "not installed"
