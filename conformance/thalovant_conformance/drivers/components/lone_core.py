"""An ovos-core intent service with no pipeline plugins, as a process of its own."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..base.processes import Relay, running

_READY = "the intent service is ready"


@contextmanager
def lone_core(relay: Relay, folder: Path, config: Mapping[str, Any]) -> Iterator[None]:
    """Started again with the same `folder`, it finds whatever it stored."""
    # An empty pipeline would mean the shipped one, whose stages ovos-core 1 has built in.
    config = {**config, **relay.config, "intents": {"pipeline": ["converse"]}}
    with running([sys.executable, "-m", __name__], folder, config=config) as process:
        process.wait_until(lambda: _READY in process.log)
        yield


def _serve() -> None:
    from ovos_bus_client import MessageBusClient
    from ovos_config import Configuration

    from pytest_thalovant.rig import OFFLINE_AND_SYNCHRONOUS, booted, merged

    def connect() -> Any:
        bus = MessageBusClient()
        bus.run_in_thread()
        bus.connected_event.wait()
        return bus

    # The rig reads no file of the home, so it is handed what they say.
    config = merged(Configuration.load_all_configs(), OFFLINE_AND_SYNCHRONOUS)
    no_transformers = dict.fromkeys(("opm.transformer.text", "neon.plugin.text"), ())
    with booted((), config=config, only=no_transformers, bus=connect):
        print(_READY)
        threading.Event().wait()


if __name__ == "__main__":
    _serve()
