"""The running core, behind the calls of the `core` fixture."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from ovos_bus_client.message import Message

from pytest_thalovant.rig import Frame

from ..drivers.base.trace import Trace
from ..drivers.components.sessions import FIELD_TYPES
from ..drivers.core import CONVERSE, FALLBACK, PADACIOSO, STOP, Core
from . import outbound, parts, reach
from .bench import Attachment, LiveBench
from .stack import NO_STAGE
from .stage import PlayedStage
from .survey import ENTRY, OLD_OWNERS, OWNERS, TRIAL, TRIAL_ANSWER

TOGGLES = ("ovos.intent.disable", "ovos.intent.enable")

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
        survey = self.attachment.survey
        if topic == "ovos.skills.fallback.register":
            return survey.has_old_fallbacks
        if topic in survey.answers:
            return True
        # Silence alone does not show that nothing listens: an answer in the other spelling does.
        if topic == OWNERS and OLD_OWNERS in survey.answers:
            return False
        return super().hears(topic)

    def emit(self, message: str | Message, data: Any = None, **context: Any) -> Trace:
        whole = self.message(message, data, **context) if isinstance(message, str) else message
        if whole.msg_type != TRIAL:
            return super().emit(whole)

        def ask() -> None:
            # Its polls take time, and no end marker closes it.
            with self.awaiting(TRIAL_ANSWER):
                self.send(whole)

        return self.do(ask)

    def send(self, message: Message) -> None:
        frame = Frame.of(message.msg_type, message.data, message.context)
        is_on_default = outbound.session_id_of(frame) == "default"
        if self._played:
            self._played.check(frame)
        if is_on_default and isinstance(carrier := frame.context.get("session"), dict):
            known = {*FIELD_TYPES, *_HISTORY, *(self.attachment.survey.default_session or ())}
            if carrier.keys() - known:
                reach.beyond("a core keeps an unknown field of its default session for good")
        if is_on_default and not _REGISTRY_TOPICS.fullmatch(frame.topic):
            self._take_default_session()
        elif frame.topic in TOGGLES and self.attachment.survey.default_session is not None:
            # An engine may keep what is disabled there.
            self._take_default_session()
        if frame.topic in (*outbound.UTTERANCES, TRIAL):
            message = self._fenced(frame, is_on_default)
        super().send(message)

    def _fenced(self, frame: Frame, is_on_default: bool) -> Message:
        """The message, in a session that reaches only the test's stages and skills."""
        given = frame.context.get("session") or {}
        if not isinstance(given, dict):
            return Message(frame.topic, frame.data, frame.context)  # `outbound` refuses it
        # A core takes an ill-formed list for none, and falls back on the deployment's.
        if not _are_names(given.get("blacklisted_skills") or []):
            reach.beyond("its session could not keep the stack's own skills out")
        stages = given.get("pipeline", self._default_pipeline())
        if not (stages and _are_names(stages)):
            reach.beyond("it sets the deployment's pipeline")
        names_lang = is_on_default or given.get("lang") or frame.data.get("lang")
        if not names_lang and self.attachment.survey.lang != "en-US":
            reach.beyond("it sets the deployment's language")
        is_chosen = "pipeline" in given or self._pipeline is not None
        self._require_stages(stages if is_chosen else self._provoked(stages, frame))
        if self._played:
            self._played.learn(frame)
        if is_on_default and "blacklisted_skills" not in given:
            return Message(frame.topic, frame.data, frame.context)
        session = self.residents.barred_from(given)
        if not is_on_default:
            session = {"pipeline": self._deployed(), **session}
        for added in session.keys() - given.keys():
            self.rough_fields[added] = f"it sends a session with no {added}"
        return Message(frame.topic, frame.data, {**frame.context, "session": session})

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

    def _provoked(self, stages: list[str], entry: Frame) -> list[str]:
        """Of the usual stages, those that this turn may give something to do."""
        sent, said = " ".join(self.bus.sent.copy()), str([entry.data, entry.context])
        idle = {
            STOP: "stop" not in said and "_handlers" not in said,
            CONVERSE: not sent and "_handlers" not in said and "response_mode" not in said,
            PADACIOSO: "register" not in sent and self._played is None,
            FALLBACK: "fallback" not in sent,
        }
        if self.attachment.judges_plugins:
            return stages
        return [stage for stage in stages if not idle.get(_TIER.sub("", stage))]

    def _require_stages(self, stages: list[str]) -> None:
        """A core passes over a stage that it lacks, which would look like one that declines."""
        for stage in stages:
            if stage.startswith(("ovos-", "palavreado")):
                parts.require_plugin(self.attachment.survey, _TIER.sub("", stage))

    def _stage_id(self, stage: str) -> str:
        return stage

    def _entry_topic(self) -> str:
        self.start()
        return ENTRY


def _are_names(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(name, str) and name for name in value)
