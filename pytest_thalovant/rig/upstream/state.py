"""Pristine OVOS process state: configuration layers and the session registry."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest import mock

from pytest_thalovant.rig.upstream.shortcuts import copy_of_data

# Every layer but the packaged default belongs to the machine or the user. Not all exist in every
# ovos-config release.
_MACHINE_LAYERS = ("distribution", "system", "assistant", "remote", "_old_user")
_RUNTIME_LAYER = "_Configuration__patch"


def merged(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """A deep copy of `base` with `overrides` laid over it. An empty mapping clears a section."""
    result: dict[str, Any] = copy_of_data(dict(base))
    for key, value in overrides.items():
        if value and isinstance(value, Mapping) and isinstance(result.get(key), Mapping):
            result[key] = merged(result[key], value)
        else:
            result[key] = copy_of_data(value)
    return result


@functools.cache
def packaged_config() -> Mapping[str, Any]:
    """The defaults that the installed ovos-config ships, whatever has been edited since."""
    from ovos_config import Configuration
    from ovos_config.models import LocalConf

    return dict(LocalConf(Configuration.default.path))


@contextmanager
def fresh_ovos(config: Mapping[str, Any] | None = None) -> Iterator[None]:
    """Give OVOS its packaged defaults plus `config`, and no sessions; put everything back after."""
    from ovos_bus_client.session import Session, SessionManager
    from ovos_config import Configuration, locale
    from ovos_config.models import LocalConf

    # In the default layer, because a merge cannot clear a section and a reload keeps it there.
    default = LocalConf(None)
    default.update(merged(packaged_config(), config or {}))
    default.path = Configuration.default.path
    default.reload = lambda: None

    with ExitStack() as restore:

        def replace(owner: Any, name: str, value: Any) -> None:
            restore.enter_context(mock.patch.object(owner, name, value))

        for name in _MACHINE_LAYERS:
            if hasattr(Configuration, name):
                layer = LocalConf(None)
                layer.path = getattr(Configuration, name).path
                layer.reload = lambda: None
                replace(Configuration, name, layer)
        replace(Configuration, "default", default)
        replace(Configuration, "xdg_configs", [])
        replace(Configuration, _RUNTIME_LAYER, LocalConf(None))
        replace(Configuration, "bus", None)
        replace(Configuration, "_callbacks", [])
        # ovos-config 1 and 2 keep the first default language that they read.
        if hasattr(locale, "_lang"):
            replace(locale, "_lang", None)

        session = Session("default")
        replace(SessionManager, "default_session", session)
        replace(SessionManager, "sessions", {"default": session})
        replace(SessionManager, "bus", None)
        if hasattr(SessionManager, "_extras"):
            replace(SessionManager, "_extras", {})
        yield
