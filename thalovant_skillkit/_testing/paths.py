"""Moves what an already imported OVOS remembers of the user's home into the current XDG folders."""

from __future__ import annotations

import operator
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

# Computed when ovos_config.locations is imported, and copied by every `from ... import`.
_USER_FILES = ("USER_CONFIG", "ASSISTANT_CONFIG", "WEB_CONFIG_CACHE", "OLD_USER_CONFIG")
_USER_LAYERS = {
    "assistant": "ASSISTANT_CONFIG",
    "remote": "WEB_CONFIG_CACHE",
    "_old_user": "OLD_USER_CONFIG",
}
# json_database's classes have one of these folders as a default argument, computed at import.
_STORES = {
    "JsonStorageXDG": "XDG_CACHE_HOME",
    "EncryptedJsonStorageXDG": "XDG_DATA_HOME",
    "JsonDatabaseXDG": "XDG_DATA_HOME",
    "JsonConfigXDG": "XDG_CONFIG_HOME",
}
_searched: list[Any] = []
_found: list[Any] = []


@contextmanager
def following_xdg() -> Iterator[None]:
    """Make OVOS read and write as if it had been imported under the present XDG variables."""
    import json_database
    from ovos_config import Configuration, locations
    from ovos_config.models import LocalConf
    from ovos_utils.log import LOG

    folder = Path(locations.get_xdg_config_save_path())
    folder.mkdir(parents=True, exist_ok=True)
    before = {name: getattr(locations, name) for name in _USER_FILES if hasattr(locations, name)}
    after = {name: str(folder / Path(path).name) for name, path in before.items()}
    after["OLD_USER_CONFIG"] = str(folder / "old-home.conf")

    with ExitStack() as restore:

        def replace(owner: Any, name: str, value: Any) -> None:
            restore.enter_context(mock.patch.object(owner, name, value))

        _rebind(before, after)
        restore.callback(_rebind, after, before)
        replace(Configuration, "xdg_configs", [LocalConf(after["USER_CONFIG"])])
        for layer, constant in _USER_LAYERS.items():
            if hasattr(Configuration, layer):
                replace(Configuration, layer, LocalConf(after[constant]))
        if LOG.base_path != "stdout":
            replace(LOG, "base_path", os.path.join(os.environ["XDG_STATE_HOME"], folder.name))
            replace(LOG, "_loggers", {})
        for name, variable in _STORES.items():
            if store := getattr(json_database, name, None):
                constructor, private = store.__init__, Path(os.environ[variable])
                defaults = constructor.__defaults__
                restore.callback(setattr, constructor, "__defaults__", defaults)
                constructor.__defaults__ = tuple(
                    private if isinstance(value, Path) else value for value in defaults
                )
        yield


@contextmanager
def sparing_old_skill_data(root: Path) -> Iterator[None]:
    """Keep ovos-workshop from moving `~/.mycroft/skills/<id>` into a folder that gets deleted."""

    def expanduser(path: str) -> str:
        return str(root / path[2:]) if path.startswith("~/") else path

    with mock.patch("ovos_workshop.filesystem.expanduser", expanduser):
        yield


def _rebind(old: Mapping[str, str], new: Mapping[str, str]) -> None:
    names = old.keys() & new.keys()
    for module in _holders(tuple(sys.modules.values())):
        for name in names:
            if isinstance(value := module.__dict__.get(name), str) and value == old[name]:
                setattr(module, name, new[name])


def _holders(modules: tuple[Any, ...]) -> list[Any]:
    """Those with a copy of a path. They are looked for again when any module comes or goes."""
    if len(modules) != len(_searched) or not all(map(operator.is_, modules, _searched)):
        _searched[:] = modules
        # Exactly a module: touching a lazy one would load it.
        real = (module for module in modules if type(module) is type(sys))
        _found[:] = [module for module in real if not vars(module).keys().isdisjoint(_USER_FILES)]
    return _found
