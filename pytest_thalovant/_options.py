"""What `voice` boots: the `ovos` markers of a test, merged over the ini file's defaults."""

from __future__ import annotations

import dataclasses
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pytest

from pytest_thalovant._engine_cache import folder_of
from pytest_thalovant._errors import SetupError
from pytest_thalovant._wording import near_misses
from pytest_thalovant.rig import merged

_MERGED_BY_KEY = ("settings", "config")


@dataclass(frozen=True)
class Options:
    #: None is the skill project in `root`.
    skills: Any = None
    langs: Sequence[str] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    config: Mapping[str, Any] = field(default_factory=dict)
    pipeline: Sequence[Any] | None = None
    transformers: Any = None
    #: The process's time zone. None is the configured one.
    host_zone: str | None = None
    #: Answers to topics, in place before the skills load.
    replies: Mapping[str, Any] = field(default_factory=dict)
    screen: bool = False
    network: bool = True
    #: Seconds that a turn may take.
    timeout: float = 30
    #: Seconds that a skill may take to load or to shut down, unless a turn may take longer.
    load_timeout: float = 30
    root: Path = Path()
    #: Where the engines' work is kept between tests and runs.
    model_cache: Path | None = None


_DERIVED = ("root", "model_cache")
_ARGUMENTS = [f.name for f in dataclasses.fields(Options) if f.name not in _DERIVED]


def options_of(node: pytest.Item | pytest.Collector, computed: Any = None) -> Options:
    """`computed` is the `ovos_options` fixture's value. It lies between ini file and markers."""
    __tracebackhide__ = True
    if not isinstance(computed, Mapping | None):
        raise SetupError(f"ovos_options gives a dict of the marker's arguments, not {computed!r}")
    layers = []
    for marker in node.iter_markers("ovos"):
        if marker.args:
            raise SetupError("the ovos marker takes keywords only: ovos(skills=[...], langs=[...])")
        layers.append(marker.kwargs)
    return options_from(node.config, computed or {}, *reversed(layers))


def options_from(config: pytest.Config, *layers: Mapping[str, Any]) -> Options:
    """The ini defaults with marker arguments laid over them, the last winning."""
    __tracebackhide__ = True
    values: dict[str, Any] = {}
    for layer in (ini_defaults(config), *layers):
        for name, value in layer.items():
            value = _checked(name, value)
            if name in _MERGED_BY_KEY:
                value = merged(values.get(name, {}), value)
            elif name == "replies":
                value = {**values.get(name, {}), **value}
            values[name] = value
    return Options(**values, root=config.rootpath, model_cache=folder_of(config))


def _checked(name: str, value: Any) -> Any:
    __tracebackhide__ = True
    if name not in _ARGUMENTS:
        hint = near_misses(name, _ARGUMENTS, noun="arguments")
        raise SetupError(f"the ovos marker has no argument {name!r}. {hint}")
    if name in _MERGED_BY_KEY and not isinstance(value, Mapping):
        raise SetupError(f"ovos({name}=...) takes a dict, not {value!r}")
    if name == "pipeline":
        value = value if isinstance(value, list | tuple) else [value]
        if not all(isinstance(one, str | type | os.PathLike) for one in value):
            raise SetupError(
                f"ovos(pipeline=...) takes a list of strings, classes and paths, not {value!r}"
            )
    if name == "langs":
        value = [value] if isinstance(value, str) else value
        if not (isinstance(value, list | tuple) and all(isinstance(one, str) for one in value)):
            raise SetupError(f"ovos({name}=...) takes a list of strings, not {value!r}")
    if name == "replies" and not (
        isinstance(value, Mapping)
        and all(isinstance(data, Mapping) or callable(data) for data in value.values())
    ):
        raise SetupError(f"ovos(replies=...) takes {{topic: a dict or a function}}, not {value!r}")
    if name in ("screen", "network") and not isinstance(value, bool):
        raise SetupError(f"ovos({name}=...) takes True or False, not {value!r}")
    if name.endswith("timeout") and not (isinstance(value, int | float) and value > 0):
        raise SetupError(f"ovos({name}=...) takes a positive number of seconds, not {value!r}")
    return value


def ini_defaults(config: pytest.Config) -> dict[str, Any]:
    __tracebackhide__ = True
    defaults: dict[str, Any] = {}
    for name in ("skills", "langs", "pipeline"):
        if words := [word.strip(",") for word in config.getini(f"ovos_{name}")]:
            defaults[name] = [part for word in words for part in word.split(",") if part]
    for name in ("settings", "config", "timeout", "load_timeout"):
        if text := str(config.getini(f"ovos_{name}")).strip():
            try:
                defaults[name] = json.loads(text)
            except ValueError as error:
                raise SetupError(f"{config.inipath}: ovos_{name} is not JSON: {error}") from None
    if zone := config.getini("ovos_host_zone"):
        defaults["host_zone"] = zone
    try:
        defaults["network"] = config.getini("ovos_network")
    except ValueError as error:
        raise SetupError(f"{config.inipath}: ovos_network is true or false: {error}") from None
    return defaults
