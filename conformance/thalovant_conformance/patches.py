"""Every patch of upstream or the standard library, and every use of an upstream private name.

A patch is a context, and is undone on leaving it. The loopback guard and the mixed-version guest
run in other environments, and own theirs.
"""

from __future__ import annotations

import asyncio
import os
import pickle
import pkgutil
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeAlias
from unittest import mock

from . import probes

Patch: TypeAlias = AbstractContextManager[Any]

_command_matchers: dict[str, Any] = {}
_fitted_networks: dict[bytes, bytes] = {}


def environment(values: Mapping[str, str], *, clear: bool = False) -> Patch:
    return mock.patch.dict(os.environ, values, clear=clear)


def reporting_group_leaders(report: Callable[[subprocess.Popen[Any]], None]) -> Patch:
    """Tell of each process that is started in a group of its own."""
    start = subprocess.Popen.__init__

    def __init__(process: subprocess.Popen[Any], *args: Any, **kwargs: Any) -> None:
        start(process, *args, **kwargs)
        if kwargs.get("start_new_session") or kwargs.get("process_group") == 0:
            report(process)

    return mock.patch.object(subprocess.Popen, "__init__", __init__)


@contextmanager
def package_manager_played_by(run: Callable[[list[str]], int]) -> Iterator[None]:
    """pip and uv never start: `run` gets the command, and gives the exit status of its stand-in."""
    start = subprocess.Popen.__init__

    def __init__(process: subprocess.Popen[Any], args: Any, *more: Any, **named: Any) -> None:
        words = args.split() if isinstance(args, str) else [str(word) for word in args]
        if {"pip", "pip3", "uv"} & {Path(word).name for word in words}:
            args, named = ["sh", "-c", f"exit {run(words)}"], {**named, "shell": False}
        start(process, args, *more, **named)

    # An installer that reaches them some other way finds no index.
    with (
        environment({"PIP_NO_INDEX": "1", "UV_OFFLINE": "1"}),
        mock.patch.object(subprocess.Popen, "__init__", __init__),
    ):
        yield


def fixture_definitions(item: Any) -> Any:
    return item._fixtureinfo.name2fixturedefs


def run_unlogged(item: Any) -> list[Any]:
    """A test's reports. With its own parent as the next item, wider fixtures stay up."""
    from _pytest.runner import runtestprotocol

    return runtestprotocol(item, log=False, nextitem=item.parent)


def tear_down(item: Any, following: Any) -> None:
    item.session._setupstate.teardown_exact(following)


def move_resources(skill: Any, folder: Path) -> None:
    """Make a live skill read `folder`. It would not notice a file added to its old one."""
    skill.res_dir = str(folder)
    skill._lang_resources.clear()


#: By engine: the value lists of the entities that a live plugin holds for a language.
ENTITY_STORES: dict[str, Any] = {
    "palavreado": lambda plugin, lang: plugin._vocab[lang].values(),
    "padacioso": lambda plugin, lang: plugin.containers[lang].entity_samples.values(),
    "nebulento": lambda plugin, lang: plugin.containers[lang].registered_entities.values(),
    "palavreado-hierarchical": lambda plugin, lang: plugin._vocab[lang].values(),
    "nebulento-hierarchical": lambda plugin, lang: [
        values
        for domain in plugin.containers[lang].domains.values()
        for values in domain.registered_entities.values()
    ],
    "padatious": lambda plugin, lang: plugin.containers[lang].padaos.entity_lines.values(),
    "m2v": lambda plugin, lang: [
        values for by_lang in plugin.entities.values() for values in by_lang.get(lang, {}).values()
    ],
}


def debug_logging() -> Patch:
    """A context in which OVOS, and the logger that a bench gave it, let every level through."""
    from ovos_utils.log import LOG

    logger = LOG._get_real_logger()
    logger.setLevel("DEBUG")
    # setLevel clears the cached answers of registered loggers only, and a bench's is not one.
    logger._cache.clear()
    return mock.patch.object(LOG, "level", "DEBUG")


def watching_built_in_stages(service: Any, watch: Any) -> Patch:
    """ovos-core 1 takes no pipeline plugin: call `watch` as one would be, ahead of its stages."""
    built_in = service.get_pipeline

    def get_pipeline(*args: Any, **named: Any) -> list[Any]:
        return [("watch", watch), *built_in(*args, **named)]

    return mock.patch.object(service, "get_pipeline", get_pipeline)


def padacioso_matching_in_turn() -> Patch:
    """padacioso 1 forks a pool for each sentence, and gives a tie to the first worker to end."""
    if not probes.installed().get("padacioso", "").startswith("1."):
        return nullcontext()
    futures = SimpleNamespace(ProcessPoolExecutor=lambda max_workers: _AtOnce(), as_completed=iter)
    return mock.patch("padacioso.concurrent", SimpleNamespace(futures=futures))


class _AtOnce(Executor):
    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(fn(*args, **kwargs))
        return future


def fitting_networks_once() -> Patch:
    """linha-fina fits a seeded network for each intent, and most tests have the same samples."""
    from sklearn.neural_network import MLPClassifier

    fit = MLPClassifier.fit

    def fit_once(network: Any, *data: Any) -> Any:
        key = pickle.dumps((vars(network), data))
        if network.random_state is None or key not in _fitted_networks:
            _fitted_networks[key] = pickle.dumps(vars(fit(network, *data)))
        vars(network).update(pickle.loads(_fitted_networks[key]))
        return network

    return mock.patch.object(MLPClassifier, "fit", fit_once)


def end_inference_threads(plugin: Any) -> None:
    """The persona and OCP plugins never shut their padatious containers' thread pools down."""
    for container in plugin.intent_matchers.values():
        manager: Any = getattr(container, "intents", None)
        if pool := getattr(manager, "_executor", None):
            pool.shutdown()
            # A new pool has no thread until it is used, and lets a shared container serve again.
            manager._executor = ThreadPoolExecutor(thread_name_prefix="padatious-inference")


def without_config_watcher(callbacks: list[Callable[[], None]] | None = None) -> Patch:
    """A context in which a service starts no file watcher, whose threads would outlive it.

    What it would have had called on a change goes into `callbacks`.
    """
    from ovos_config import Configuration

    def keep(callback: Callable[[], None] | None = None) -> None:
        if callback and callbacks is not None:
            callbacks.append(callback)

    return mock.patch.object(Configuration, "set_config_watcher", staticmethod(keep))


def media_timed_by(clock: Callable[[], float]) -> Patch:
    """ovos-media treats a track's first second apart, which a busy machine would use up."""
    return mock.patch("ovos_media.media_backends.base.time", SimpleNamespace(monotonic=clock))


def dbus_sending_on_its_loop() -> Patch:
    """ovos-media signals from its player's thread, which now and then jams the connection."""
    from dbus_next.aio import MessageBus

    send = MessageBus.send
    loops: dict[Any, asyncio.AbstractEventLoop] = {}

    def send_safely(connection: Any, message: Any) -> Any:
        try:
            loops[connection] = asyncio.get_running_loop()
        except RuntimeError:
            if connection in loops:
                return loops[connection].call_soon_threadsafe(send, connection, message)
        return send(connection, message)

    return mock.patch.object(MessageBus, "send", send_safely)


def launcher_running_until(ended: threading.Event) -> Patch:
    """A skill's launcher waits for Ctrl-C, and sets a language and zone that would outlive it."""
    return mock.patch.multiple(
        "ovos_workshop.skill_launcher", wait_for_exit_signal=ended.wait, setup_locale=lambda: None
    )


@contextmanager
def intent_command_running_until(ended: threading.Event, bus: Any) -> Iterator[None]:
    """ovos-intent-service would dial a bus of its own, open a log file and wait for Ctrl-C."""
    with (
        mock.patch("ovos_bus_client.MessageBusClient", lambda *_, **__: bus),
        mock.patch("ovos_utils.log.init_service_logger"),
        mock.patch("ovos_utils.wait_for_exit_signal", ended.wait),
    ):
        yield


def default_file_with(**sections: Any) -> Patch:
    """As if OVOS_DEFAULT_CONFIG named a file with these sections changed. None leaves one out."""
    from ovos_config import Configuration
    from ovos_config.models import LocalConf

    changed = {**Configuration.default, **sections}
    default = LocalConf(None)
    default.update({key: value for key, value in changed.items() if value is not None})
    default.path = Configuration.default.path
    default.reload = lambda: None
    return mock.patch.object(Configuration, "default", default)


def without_keyword_registration(plugin_class: str) -> Patch:
    """A context in which a plugin announces no vocabulary, which takes old stacks seconds."""
    from ovos_workshop.skills.ovos import OVOSSkill

    load, plugin = OVOSSkill.load_vocab_files, pkgutil.resolve_name(plugin_class)

    def load_unless_plugin(skill: Any, *args: Any, **named: Any) -> None:
        if not isinstance(skill, plugin):
            load(skill, *args, **named)

    return mock.patch.object(OVOSSkill, "load_vocab_files", load_unless_plugin)


def sharing_persona_commands() -> Patch:
    """The plugin's commands never change, and building their matcher is most of its start."""
    from ovos_persona import PersonaService
    from padacioso import IntentContainer

    build = PersonaService.load_intent_files

    def build_once(plugin: Any) -> None:
        if not _command_matchers:
            # Upstream's own alternative to padatious, whose training can outlast a test's limit.
            with mock.patch.multiple(
                "ovos_persona", IS_PADATIOUS=False, IntentContainer=IntentContainer
            ):
                build(plugin)
            _command_matchers.update(plugin.intent_matchers)
        plugin.intent_matchers = dict(_command_matchers)

    return mock.patch.object(PersonaService, "load_intent_files", build_once)


@contextmanager
def audio_played_by(play: Callable[..., Any], folder: Path) -> Iterator[None]:
    """ovos-audio with no loudspeaker, and no cache or queue of another test."""
    from ovos_audio import playback, service
    from ovos_plugin_manager.templates.tts import TTS, TTSContext
    from ovos_plugin_manager.utils import tts_cache

    with (
        mock.patch.object(playback, "play_audio", play),
        mock.patch.object(service, "play_audio", play),
        mock.patch.multiple(TTS, queue=None, playback=None),
        mock.patch.object(TTSContext, "_caches", {}),
        mock.patch.object(tts_cache, "get_tmp_cache_dir", lambda name: str(folder / name)),
        without_config_watcher(),
    ):
        yield


def audio_connecting_to(bus: Any) -> Patch:
    """ovos-audio, when it is handed no bus, gets `bus` and opens no socket."""
    return mock.patch("ovos_audio.service.MessageBusClient", lambda: bus)


def sounds_launched_by(launch: Callable[..., Any]) -> Patch:
    """ovos-utils' `play_audio` hands its command line to `launch`, and starts no process."""
    return mock.patch("ovos_utils.sound.subprocess", SimpleNamespace(Popen=launch))


def streamed_audio_piped_to(player: Callable[..., Any]) -> Patch:
    """Streaming speech engines start `player` in the place of a process."""
    stand_in = SimpleNamespace(Popen=player, PIPE=subprocess.PIPE)
    return mock.patch("ovos_plugin_manager.templates.tts.subprocess", stand_in)


@contextmanager
def gui_on(bus: Any, listen: Callable[..., None]) -> Iterator[None]:
    """ovos-gui on `bus`. Its Qt transport has no way to stop, so `listen` stands for opening it."""
    with (
        without_config_watcher(),
        mock.patch("ovos_gui.service.MessageBusClient", lambda: bus),
        mock.patch.object(socket.socket, "listen", listen),
        ExitStack() as qt,
    ):
        if probes.holds("module:ovos_gui.bus"):
            qt.enter_context(mock.patch("ovos_gui.bus.Application.listen", listen))
            qt.enter_context(mock.patch("ovos_gui.bus.ioloop"))
            qt.enter_context(mock.patch("ovos_gui.bus.parse_command_line"))
        yield


@contextmanager
def command_line_on(bus: Any, argv: Sequence[str]) -> Iterator[None]:
    """ovos-bus-client's commands read `argv`, and send on `bus`, which they cannot close."""
    connection = mock.Mock(emit=bus.emit, connected_event=bus.connected_event)
    with (
        mock.patch("ovos_bus_client.scripts.MessageBusClient", return_value=connection),
        mock.patch.object(sys, "argv", list(argv)),
    ):
        yield
