"""Trains padatious once for a set of intents, and reuses the model between tests and runs.

padatious's own cache is keyed by each intent's lines, but an intent is also trained against all
the others, so one that was not edited can still be stale. This one is keyed by everything.
"""

from __future__ import annotations

import functools
import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from pytest_thalovant._markers import installed_version
from pytest_thalovant.rig import upstream

#: Models kept, one for each language of each set of intents; the least recently used go first.
MAX_MODELS = 200
_CHANGES = ("add_intent", "add_entity", "remove_intent", "remove_entity")

_Change = tuple[str, str, list[Any], dict[str, Any]]


@contextmanager
def training_once(padatious: Any, cache: Path | None) -> Iterator[None]:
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

    untrained = {}
    for lang, container in flat.items():
        entry = cache / _key(changes[lang], padatious.config) if cache and changes[lang] else None
        if entry and not _fetch(entry, container.cache_dir):
            untrained[entry] = container.cache_dir
        for method, name, args, kwargs in changes[lang]:
            getattr(container, method)(name, *args, **kwargs)
    padatious.train()
    for entry, folder in untrained.items():
        _publish(folder, entry)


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
    content = json.dumps([_versions(), config, by_name], sort_keys=True, default=repr)
    return hashlib.sha256(content.encode()).hexdigest()[:32]


def _fetch(entry: Path, folder: str) -> bool:
    """Copy, because padatious rewrites its folder when a skill registers more later."""
    try:
        for name in os.listdir(entry):
            shutil.copyfile(entry / name, os.path.join(folder, name))
        os.utime(entry)
    except OSError:
        return False
    return True


def _publish(folder: str, entry: Path) -> None:
    # Another worker may publish the same model first, or prune; a cache that fails only costs time.
    with suppress(OSError), tempfile.TemporaryDirectory(dir=entry.parent, prefix=".") as draft:
        os.rename(shutil.copytree(folder, Path(draft, "model"), copy_function=shutil.copy), entry)
        os.utime(entry)
        models = sorted(entry.parent.glob("[!.]*"), key=os.path.getmtime)
        for old in models[:-MAX_MODELS]:
            shutil.rmtree(old)
