"""The least that an author writes to make a real skill stoppable, session by session."""

from __future__ import annotations

import time
from collections.abc import Iterable, Mapping
from typing import Any

from ovos_bus_client.message import Message

from ..base import skills
from ..base.bench import Bench

#: Noted with `session_id` when ovos-workshop calls the skill's stop routine.
STOPPING = "@stopping"


def busy_skill(
    bench: Bench,
    *,
    sessions: Iterable[str] = (),
    takes: float = 0,
    files: Mapping[str, str] | None = None,
) -> Any:
    """A skill with an activity in each of `sessions`, which `takes` seconds to end."""
    from ovos_bus_client.session import SessionManager
    from ovos_workshop.skills import OVOSSkill

    busy = set(sessions or [bench.session_id])

    class BusySkill(OVOSSkill):
        def can_stop(self, message: Message) -> bool:
            return SessionManager.get(message).session_id in busy

        def stop_session(self, session: Any) -> bool:
            bench.note(STOPPING, {"session_id": session.session_id})
            time.sleep(takes)
            was_busy = session.session_id in busy
            busy.discard(session.session_id)
            return was_busy

    return skills.load(bench, BusySkill, files=files or {})
