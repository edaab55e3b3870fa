"""ovos-bus-client's command-line client, on a bench's bus."""

from __future__ import annotations

from ... import patches
from ..base.bench import Bench
from ..base.trace import Trace


def say_to(bench: Bench, *arguments: str) -> Trace:
    """Run `ovos-say-to`."""
    from ovos_bus_client import scripts

    with patches.command_line_on(bench.bus, ["ovos-say-to", *arguments]):
        return bench.do(scripts.ovos_say_to)
