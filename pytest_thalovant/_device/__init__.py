"""`--ovos-device`: the option, and what the whole run shares. It imports nothing of OVOS."""

from __future__ import annotations

import importlib.util
import sys
from contextlib import ExitStack
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import pytest

if TYPE_CHECKING:
    from pytest_thalovant._device.modes import Device

PROCESSES = "processes"
_DEVICE = pytest.StashKey["Device"]()
_CONNECT_TIMEOUT = 10
_FORMS = f"--ovos-device takes `{PROCESSES}`, or a bus such as ws://127.0.0.1:8181/core"


def add_options(parser: pytest.Parser) -> None:
    parser.getgroup("ovos").addoption(
        "--ovos-device",
        metavar="DEVICE",
        help=f"let `voice` talk to real ovos-messagebus and ovos-core `{PROCESSES}`, or to the "
        "running device at ws://HOST:PORT/core",
    )


def configure(config: pytest.Config) -> None:
    """Refuse a device that cannot be used once, before any test and any worker."""
    wanted = config.getoption("ovos_device")
    if wanted is None or hasattr(config, "workerinput") or config.getoption("help"):
        return
    if wanted == PROCESSES:
        for module in ("ovos_core", "ovos_messagebus"):
            if importlib.util.find_spec(module) is None:
                package = module.replace("_", "-")
                raise pytest.UsageError(f"--ovos-device={PROCESSES} needs {package}: install it")
        return
    _require_url(wanted)
    if config.getoption("collectonly"):
        return
    if config.getoption("numprocesses", None) not in (None, 0, 1):
        raise pytest.UsageError("a running device holds one conversation at a time: leave out -n")
    # Not in the header, which -q hides.
    print(f"The device at {wanted} will really speak and act.", file=sys.stderr, flush=True)
    _require_answer(wanted)


def device_of(config: pytest.Config) -> Device | None:
    """None is OVOS in pytest's own process."""
    wanted = config.getoption("ovos_device", None)
    if wanted is not None and _DEVICE not in config.stash:
        from pytest_thalovant._device.modes import Processes, RunningDevice

        cleanup = ExitStack()
        config.add_cleanup(cleanup.close)
        device = Processes(cleanup) if wanted == PROCESSES else RunningDevice(wanted)
        config.stash[_DEVICE] = device
    return config.stash.get(_DEVICE, None)


def _require_url(text: str) -> None:
    try:
        parts = urlsplit(text)
        whole = parts.scheme in ("ws", "wss") and parts.hostname and parts.port and parts.path
    except ValueError:
        whole = False
    if not whole:
        raise pytest.UsageError(f"{_FORMS}, not {text!r}")


def _require_answer(url: str) -> None:
    import websocket

    try:
        websocket.create_connection(url, timeout=_CONNECT_TIMEOUT).close()
    except (OSError, websocket.WebSocketException) as error:
        reason = str(error).partition(" -+-+- ")[0]
        raise pytest.UsageError(
            f"cannot reach the device at {url}: {reason}. Is its ovos-messagebus running, and "
            "listening on that address?"
        ) from None
