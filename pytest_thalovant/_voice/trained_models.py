"""Trains padatious once for a set of intents, and reuses the model between tests and runs.

padatious's own cache is keyed by each intent's lines, but an intent is also trained against all
the others, so one that was not edited can still be stale. This one is keyed by everything.
"""

from __future__ import annotations

import functools
import itertools
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from pytest_thalovant import _notices
from pytest_thalovant._engine_cache import cache_in, digest
from pytest_thalovant._markers import installed_version
from pytest_thalovant.rig import real_monotonic, upstream

#: Fewer samples than this train in a moment: in this process, and in silence.
MANY_SAMPLES = 300
QUIET_SECONDS = 15.0
_CHANGES = ("add_intent", "add_entity", "remove_intent", "remove_entity")

_Change = tuple[str, str, list[Any], dict[str, Any]]


@contextmanager
def training_once(padatious: Any, folder: Path | None) -> Iterator[None]:
    """Hold back the registrations made in the scope, then train, or load, them all together."""
    if padatious is None:
        yield
        return
    upstream.train_in_the_foreground(padatious)
    # The engine that is split by domain has no such methods, and trains as it goes.
    flat = {lang: one for lang, one in padatious.containers.items() if hasattr(one, "add_intent")}
    changes: dict[str, list[_Change]] = {lang: [] for lang in flat}
    with ExitStack() as holding:
        for lang, container in flat.items():
            for method in _CHANGES:
                hold = functools.partial(_hold, changes[lang], method)
                holding.enter_context(upstream.diverting(container, method, hold))
        yield

    cache = cache_in(folder)
    keys = {lang: _key(changes[lang], padatious.config) for lang in flat if changes[lang]}
    with ExitStack() as training:
        # In one order, so that two workers never wait for each other.
        for key, lang in sorted({key: lang for lang, key in keys.items()}.items()):
            if cache.get(key) is None:
                say = f"waiting for another process to train padatious for {lang}"
                waiting = functools.partial(_progress, changes[lang], say)
                training.enter_context(cache.alone_with(key, waiting))
        untrained = []
        for lang, key in keys.items():
            with ExitStack() as loading:
                if (files := cache.get(key)) is None:
                    untrained.append(lang)
                else:
                    _unpack(files, flat[lang].cache_dir)
                    loading.enter_context(upstream.loading_models_once(key))
                for method, name, args, kwargs in changes[lang]:
                    getattr(flat[lang], method)(name, *args, **kwargs)
        with _training_aloud([change for lang in untrained for change in changes[lang]]):
            padatious.train()
        for lang in untrained:
            if not upstream.has_untrained(flat[lang]):
                cache.put(keys[lang], _packed(flat[lang].cache_dir))


def _hold(changes: list[_Change], method: str, name: str, *args: Any, **kwargs: Any) -> None:
    # The lines come out of a set, in an order that differs from run to run.
    change = (method, name, [sorted(args[0]), *args[1:]] if args else [], kwargs)
    # Every registration arrives under two topics.
    if change != next((old for old in reversed(changes) if old[1] == name), None):
        changes.append(change)


@functools.cache
def _versions() -> list[str | None]:
    return [installed_version(name) for name in ("ovos-padatious", "fann2", "numpy")]


def _key(changes: list[_Change], config: Any) -> str:
    by_name = sorted(changes, key=lambda change: change[1])
    parts = [digest(method, name, kwargs, *args) for method, name, args, kwargs in by_name]
    return digest(_versions(), upstream.padatious_code(), config, parts)


def _are_many(changes: list[_Change]) -> bool:
    return sum(len(args[0]) for _, _, args, _ in changes if args) >= MANY_SAMPLES


def _progress(changes: list[_Change], text: str) -> None:
    if _are_many(changes):
        _notices.say_now(text)


@contextmanager
def _training_aloud(changes: list[_Change]) -> Iterator[None]:
    total, done = sum(1 for _, _, args, _ in changes if args), itertools.count(1)
    _progress(changes, f"training padatious on {total} intents and entities; later runs reuse it")

    def tell(name: str) -> None:
        _progress(changes, f"trained {next(done)}/{total} {name}")

    with (
        upstream.on_each_trained(tell),
        upstream.training_side_by_side(tell) if _are_many(changes) else nullcontext(),
        _with_signs_of_life() if changes else nullcontext(),
    ):
        yield


@contextmanager
def _with_signs_of_life() -> Iterator[None]:
    """One large intent can take minutes."""
    over, began = threading.Event(), real_monotonic()

    def report() -> None:
        while not over.wait(QUIET_SECONDS):
            _notices.say_now(f"still training padatious, after {real_monotonic() - began:.0f} s")

    reporter = threading.Thread(target=report, name="training's progress", daemon=True)
    reporter.start()
    try:
        yield
    finally:
        over.set()
        reporter.join()


def _packed(folder: str) -> dict[str, str]:
    # The exact matcher's patterns are kept apart, and it works without this file.
    files = (file for file in Path(folder).iterdir() if file.name != "padaos-patterns.json")
    return {file.name: file.read_bytes().decode("latin-1") for file in files if file.is_file()}


def _unpack(files: dict[str, str], folder: str) -> None:
    """padatious reads and rewrites its folder when a skill registers more later."""
    for name, content in files.items():
        with open(os.path.join(folder, os.path.basename(name)), "wb", buffering=0) as file:
            file.write(content.encode("latin-1"))
