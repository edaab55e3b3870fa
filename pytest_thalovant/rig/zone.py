"""The process's time zone, which on a device is the configured one."""

from __future__ import annotations

import functools
import importlib.resources
import time
import zoneinfo
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pytest_thalovant._errors import SetupError
from pytest_thalovant._home import variables_set
from pytest_thalovant._wording import near_misses
from pytest_thalovant.rig import upstream
from pytest_thalovant.rig.upstream.state import merged, packaged_config


def tz_variable(config: Mapping[str, Any], host_zone: str | None = None) -> str:
    """TZ for a process of the device with this configuration."""
    __tracebackhide__ = True
    code: Any = merged({"location": packaged_config()["location"]}, config)
    for key in ("location", "timezone", "code"):
        code = code.get(key) if isinstance(code, Mapping) else None
    configured = _tz_of(code, "location.timezone.code in `config`")
    return configured if host_zone is None else _tz_of(host_zone, "host_zone")


@contextmanager
def process_zone(config: Mapping[str, Any], host_zone: str | None = None) -> Iterator[None]:
    __tracebackhide__ = True
    try:
        with variables_set({"TZ": tz_variable(config, host_zone)}), upstream.forgetting_the_zone():
            time.tzset()
            yield
    finally:
        time.tzset()


def _tz_of(name: Any, source: str) -> str:
    """The C library takes a name that it has no file for as UTC, and says nothing."""
    __tracebackhide__ = True
    if isinstance(name, str) and (value := _found(name, zoneinfo.TZPATH)):
        return value
    known = sorted(zoneinfo.available_timezones())
    hint = near_misses(str(name), known, noun="zones")
    if not known:
        hint = "This machine has no zone files: install tzdata."
    elif not hint.endswith("?"):
        hint = "Write one like 'Europe/London' or 'UTC'."
    raise SetupError(f"{source} is {name!r}, which is not a time zone. {hint}")


@functools.cache
def _found(name: str, system_folders: tuple[str, ...]) -> str | None:
    try:
        zoneinfo.ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return None
    if any(Path(folder, name).is_file() for folder in system_folders):
        return name
    return f":{importlib.resources.files('tzdata.zoneinfo') / name}"
