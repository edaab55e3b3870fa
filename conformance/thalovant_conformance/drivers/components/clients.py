"""ovos-bus-client's command-line client, on a bench's bus."""

from __future__ import annotations

import sys
from unittest import mock

from ..base.bench import Bench
from ..base.trace import Trace


def say_to(bench: Bench, *arguments: str) -> Trace:
    """Run `ovos-say-to`."""
    from ovos_bus_client import scripts

    connection = mock.Mock(emit=bench.bus.emit, connected_event=bench.bus.connected_event)
    with (
        mock.patch.object(scripts, "MessageBusClient", return_value=connection),
        mock.patch.object(sys, "argv", ["ovos-say-to", *arguments]),
    ):
        return bench.do(scripts.ovos_say_to)
