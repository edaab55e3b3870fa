"""A real skill in ovos-workshop's launcher, as it runs apart from the core."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from typing import Any

from ... import patches, probes
from ..base.bench import Bench
from ..base.skills import write_files
from .startup import SKILL_GROUPS

#: The readiness announcement of an OVOS deployment. No spec names one.
READY = "mycroft.ready"


def launch(bench: Bench, skill_class: type, files: Mapping[str, str]) -> None:
    """Start it beside a core that says it is up, and end it with the test.

    `files` are its resources, by path under `locale/`.
    """
    probes.need("ovos-workshop")
    from ovos_workshop.skill_launcher import SkillContainer

    skill_id, folder = f"{bench.fresh('skill')}.test", bench.folder / "launched"
    write_files(folder / "locale", files)

    def bind(skill: Any, bus: Any) -> None:
        """The launcher passes no folder. A constructor of our own would deepen the call stack."""
        patches.move_resources(skill, folder)
        super(launched, skill).bind(bus)

    launched: Any = type("Launched", (skill_class,), {"bind": bind})
    for group in SKILL_GROUPS:
        bench.offer(group, skill_id, launched)
    bench.on("mycroft.skills.is_ready", lambda asked: bench.send(asked.response({"status": True})))
    bench.start()
    ended = threading.Event()
    bench.cleanup.enter_context(patches.launcher_running_until(ended))
    running = bench.begin(SkillContainer(skill_id, bus=bench.bus).run)
    bench.cleanup.callback(running.finish)
    bench.cleanup.callback(bench.do, ended.set)
    bench.elapse(5)
