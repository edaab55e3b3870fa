"""One walk down every path of a core with real skills, for the rules that hold on all traffic."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

from ovos_bus_client.message import Message

from ... import probes
from ..actors import transformer
from ..actors.skill import ScriptedSkill
from ..base.trace import Seen, Trace
from ..core import CONVERSE, FALLBACK, PADACIOSO, STOP, Core
from ..dialects.polls import listing
from . import common_query, polled_skills, scheduler
from .sessions import GIBBERISH, HELLO, on_the_bus

_CANCEL, _CHAT, _ODD = "forget about it", "tell me more", "flibber"
_ANSWERED, _REMINDED = "@skill.answered", "@skill.reminded"
_SCHEDULER = "module:ovos_bus_client.util.scheduled_events"
_NOT_ONE_ROUND = ("registration", "question", "scheduler", "unloading")


class Tour:
    """`context` is laid over each utterance's context, and `session` over its session.

    `without` names context keys that each utterance is to lack.
    A path whose component is not installed is left out.
    """

    def __init__(
        self,
        core: Core,
        *,
        context: Mapping[str, Any] | None = None,
        session: Mapping[str, Any] | None = None,
        without: Sequence[str] = (),
    ) -> None:
        #: What went over the bus on each path.
        self.legs: dict[str, Trace] = {}
        #: The paths that the stack did not follow to their end.
        self.missed: list[str] = []
        self._core, self._context, self._session = core, context, session or {}
        self._without = without
        self._arrange()
        self._walk()

    @property
    def traffic(self) -> Trace:
        return Trace(message for trace in self.legs.values() for message in trace)

    @property
    def rounds(self) -> dict[str, Trace]:
        """The legs that hold one utterance's round and nothing else."""
        return {name: trace for name, trace in self.legs.items() if name not in _NOT_ONE_ROUND}

    def never(self, what: str, breaks: Callable[[Seen], object], topic: str = "*") -> None:
        """No message on `topic` breaks the rule. A failure names every topic that does."""
        __tracebackhide__ = True
        self.traffic.some(topic)
        found = {
            (message.topic, leg)
            for leg, trace in self.legs.items()
            for message in trace
            if fnmatchcase(message.topic, topic) and breaks(message)
        }
        if found:
            topics = ", ".join(sorted({name for name, _ in found}))
            legs = ", ".join(sorted({leg for _, leg in found}))
            raise AssertionError(f"expected never {what}, saw {topics}\non the paths: {legs}")

    def each(self, topic: str, what: str, holds: Callable[[Seen], object]) -> None:
        """There is a message on `topic`, and each has `what`."""
        __tracebackhide__ = True
        self.never(f"{topic} without {what}", lambda message: not holds(message), topic)

    def _arrange(self) -> None:
        core = self._core
        self._has_contest = probes.holds(common_query.PLUGIN)
        if self._has_contest:
            common_query.Contest(core)
        else:
            core.when_started(lambda: core.timeline.freeze_wall_clock())
        core.use_pipeline(
            *(f"{STOP}-high", CONVERSE, f"{PADACIOSO}-high"),
            *[common_query.PLUGIN] * self._has_contest,
            *(f"{FALLBACK}-{tier}" for tier in ("high", "medium", "low")),
        )
        self._canceller = transformer.ScriptedTransformer(core, "utterance")
        skill = self.skill = ScriptedSkill(core, can_stop=True)

        def ask(message: Message) -> None:
            if skill.shell.get_response("which colour", num_retries=0):
                core.note(_ANSWERED)

        def remind(message: Message) -> None:
            skill.shell.schedule_event(lambda _: core.note(_REMINDED), 5, name="reminder")

        skill.handles("greet", lambda message: skill.shell.speak("hi"), samples=[HELLO])
        skill.handles("fail", RuntimeError("as scripted"), samples=["please break down"])
        skill.handles("ask", ask, samples=["ask me something"])
        skill.handles("remind", remind, samples=["set my reminder"])
        self._talker = polled_skills.conversing(core, _only(_CHAT))
        polled_skills.falling_back(core, _only(_ODD))
        if self._has_contest:
            common_query.load_skill(core)
        if probes.holds(_SCHEDULER):
            scheduler.ThreadedScheduler(core).start()

    def _walk(self) -> None:
        core, skill = self._core, self.skill
        self._leg("registration", core.everything(), "*register*")
        greeted = self._say(HELLO)
        greeted.some(skill.ran, intent="greet")
        self._leg("intent", greeted, skill.ran)
        self._leg("no match", self._say(GIBBERISH), "complete_intent_failure", "*.unmatched")
        self._leg("handler error", self._say("please break down"), "*.handler.error")
        self._canceller.adds = transformer.cancelling()
        self._leg("cancel", self._say(_CANCEL), "ovos.utterance.cancelled")
        self._canceller.adds = {}
        self._leg("fallback", self._say(_ODD), polled_skills.HANDLED)
        if self._has_contest:
            self._leg("common query", self._say(common_query.QUESTION), common_query.LOOKED_UP)
        self._leg("converse", self._say(_CHAT, **listing(self._talker)), polled_skills.HANDLED)
        asking = core.begin_saying(self._utterance("ask me something"))
        core.elapse(1)
        self._say("blue", **listing(skill), awaiting=skill)
        self._leg("question", asking.finish(), _ANSWERED)
        if probes.holds(_SCHEDULER):
            asked = self._say("set my reminder")
            self._leg("scheduler", Trace([*asked, *core.elapse(10)]), _REMINDED)
        self._leg("stop", self._say("stop", active=[skill]), f"{skill.id}[.:]stop")
        self._leg("global stop", self._say("stop everything"), "ovos.stop", "mycroft.stop")
        self._leg(
            "unloading", core.do(self._talker.default_shutdown), "detach_skill", "*.deregister"
        )

    def _leg(self, name: str, trace: Trace, *signs: str) -> None:
        self.legs[name] = on_the_bus(trace)
        if not any(fnmatchcase(message.topic, sign) for message in trace for sign in signs):
            self.missed.append(name)

    def _utterance(self, said: str, **fields: Any) -> Message:
        message = self._core.utterance(said, context=self._context, **{**self._session, **fields})
        for key in self._without:
            del message.context[key]
        return message

    def _say(self, said: str, **fields: Any) -> Trace:
        return self._core.say(self._utterance(said, **fields))


def _only(phrase: str) -> Callable[[Sequence[str], str], bool]:
    return lambda utterances, lang: phrase in utterances
