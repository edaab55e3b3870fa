"""The running core, behind the calls of the `core` fixture."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from ovos_bus_client.message import Message

from pytest_thalovant.rig import Frame

from ..drivers.core import Core
from . import outbound, parts, reach
from .bench import Attachment, LiveBench
from .stack import NO_STAGE
from .stage import PlayedStage
from .survey import ENTRY

_TIER = re.compile(r"-(high|medium|low)$")
#: What the device's session holds of its last conversations.
_HISTORY = (
    *("active_handlers", "active_skills", "converse_handlers", "response_mode"),
    *("utterance_states", "intent_context", "context"),
)
#: These change no session, whichever they are sent on.
_REGISTRY_TOPICS = re.compile(
    r"ovos\.(intent|entity|skills?|fallback)\..+|padatious:.+|(register|detach)_\w+|mycroft\.skills\..+"
)


class LiveCore(LiveBench, Core):
    """What the test sets as the deployment's pipeline goes into each of its sessions."""

    def __init__(self, attachment: Attachment, name: str, folder: Path) -> None:
        super().__init__(attachment, name, folder)
        self._played: PlayedStage | None = None
        self._has_default_session = False

    @property
    def stack(self) -> Any:
        reach.beyond("it calls into the core or one of its plugins")

    def stage(self, answer: Any = None, **options: Any) -> Any:
        if options or self._played:
            reach.beyond("it gives the stack a scripted plugin")
        self._played = PlayedStage(self, answer)
        return self._played

    def admit(self, message: Any) -> Any:
        if self.session_id == "default":
            reach.beyond("it writes to the core's store of sessions")
        return message

    def hears(self, topic: str) -> bool:
        if topic == "ovos.skills.fallback.register":
            return self.attachment.survey.has_old_fallbacks
        return super().hears(topic)

    def send(self, message: Message) -> None:
        frame = Frame.of(message.msg_type, message.data, message.context)
        is_on_default = outbound.session_id_of(frame) == "default"
        if self._played:
            self._played.check(frame)
        if is_on_default and not _REGISTRY_TOPICS.fullmatch(frame.topic):
            self._take_default_session()
        if frame.topic in (*outbound.UTTERANCES, "intent.service.intent.get"):
            message = self._fenced(frame, is_on_default)
        super().send(message)

    def _fenced(self, frame: Frame, is_on_default: bool) -> Message:
        """The message, in a session that reaches only the test's stages and skills."""
        session = frame.context.get("session")
        if isinstance(session, dict):
            if not isinstance(session.get("blacklisted_skills"), list | None):
                reach.beyond("its session could not keep the stack's own skills out")
            if not is_on_default or "blacklisted_skills" in session:
                session = self.residents.barred_from(session)
            stages = session.get("pipeline", self._default_pipeline())
            if not (isinstance(stages, list) and stages):
                reach.beyond("it sets the deployment's pipeline")
            if not is_on_default:
                session = {"pipeline": self._deployed(), **session}
                for added in session.keys() - frame.context["session"].keys():
                    self.rough_fields[added] = f"it sends a session with no {added}"
            if not (is_on_default or session.get("lang") or self.attachment.survey.lang == "en-US"):
                reach.beyond("it sets the deployment's language")
            self._require_stages(stages)
        if self._played:
            self._played.learn(frame)
        context = {**frame.context, "session": session} if session else frame.context
        return Message(frame.topic, frame.data, context)

    def _take_default_session(self) -> None:
        """Make it what a core that had just started with the test's pipeline would hold."""
        if self._has_default_session:
            return
        if (found := self.attachment.survey.default_session) is None:
            reach.beyond("the stack's default session could not be put back")
        self.start()
        blank = {field: value for field, value in found.items() if field not in _HISTORY}
        blank |= {"lang": "en-US", "pipeline": self._deployed()}
        self.attachment.stack.set_default_session(self.residents.barred_from(blank), found=found)
        self._has_default_session = True

    def _deployed(self) -> list[str]:
        return list(dict.fromkeys(self._default_pipeline())) or [NO_STAGE]

    def _require_stages(self, stages: list[Any]) -> None:
        """A core passes over a stage that it lacks, which would look like one that declines."""
        for stage in stages:
            if isinstance(stage, str) and stage.startswith("ovos-"):
                plugin = _TIER.sub("", stage)
                if not parts.has_plugin(self.attachment.survey, plugin):
                    reach.lacks(f"no stage {plugin} answered on this bus")

    def _stage_id(self, stage: str) -> str:
        return stage

    def _entry_topic(self) -> str:
        self.start()
        return ENTRY
