"""A round whose first match is denied, so that the session it proposes must count for nothing."""

from __future__ import annotations

import time
from typing import Any

from ovos_bus_client.message import Message
from ovos_bus_client.session import Session

from ..base.trace import Trace
from ..core import Core


def after_denied_match(
    core: Core, stage: str, said: str, *, proposing: dict[str, Any], **session: Any
) -> Trace:
    """The turn in which `stage` is asked next. The denied match's session has `proposing`."""
    claim = core.skill().handles("denied")

    def answer(utterances: list[str], lang: str, message: Message) -> Any:
        match = claim.as_match(utterances, message)
        match.updated_session = Session.deserialize({**message.context["session"], **proposing})
        # Each of the library's methods that edit a session ends with this call.
        match.updated_session.touch()
        return match

    pipeline = [core.stage(answer), stage]
    return core.say(said, pipeline=pipeline, blacklisted_intents=[claim.topic], **session)


def stamped(*skill_ids: str) -> list[dict[str, Any]]:
    """A handler list to propose: the first was activated just now, each other a second earlier."""
    now = time.time()
    return [{"skill_id": name, "activated_at": now - age} for age, name in enumerate(skill_ids)]
