"""The real common query plugin in a real core, real skills, and readers for both dialects."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from pytest_thalovant.rig import packaged_config

from ... import patches, probes
from ..actors.contestant import OLD_REQUEST, OLD_RESPONSE, PING, REQUEST, RESPONSE, Contestant
from ..base import skills
from ..base.bench import Bench, Pending
from ..base.trace import Seen, Trace
from ..calls import call
from ..core import Core
from ..dialects import versions
from . import matching

PLUGIN = "ovos-common-query-pipeline-plugin"
QUESTION = "what is the capital of france"
BAFFLING = "what is the capital of atlantis"
#: The spec's defaults, in seconds.
POLL_CEILING, COLLECTION_CEILING = 0.5, 5
#: Noted when a real skill looks for an answer, and when the reranker is consulted.
LOOKED_UP, RERANKED = "@skill.looked_up", "@reranker.asked"

_RERANKER = "scripted-reranker"


class Contest:
    """Make it before the core starts. The plugin is the whole pipeline, and has no reranker."""

    def __init__(self, core: Core) -> None:
        probes.need(PLUGIN)
        self.core = core
        # The shipped reranker downloads a model.
        self.configure(reranker=_RERANKER)
        core.hide(*versions.OLD_SOLVER_GROUPS)
        core.use_pipeline(PLUGIN)
        core.cleanup.enter_context(
            patches.without_keyword_registration("ovos_commonqa.opm.CommonQAService")
        )
        core.when_started(lambda: core.timeline.freeze_wall_clock())

    def configure(self, **settings: Any) -> None:
        # Settings under the other key would hide the shipped ones, or be hidden by them.
        key = PLUGIN if PLUGIN in packaged_config()["intents"] else "common_query"
        self.core.configure({"intents": {key: settings}})

    def limit_collection(self) -> None:
        """Set the ceiling to `COLLECTION_CEILING`."""
        self.configure(max_response_wait=COLLECTION_CEILING)

    def contestant(self, *args: Any, **options: Any) -> Contestant:
        return Contestant(self.core, *args, **options)

    def rerank_by(self, score: Callable[[str], float]) -> None:
        def rerank(_: Any, query: str, options: list[str], lang: Any = None) -> list[Any]:
            self.core.note(RERANKED, {"options": sorted(options), "lang": lang})
            return sorted(((score(option), option) for option in options), reverse=True)

        methods = {"__init__": lambda _, config=None: None, "rerank": rerank}
        self.core.offer("opm.solver.multiple_choice", _RERANKER, type("Reranker", (), methods))

    def offer(self, said: str | Sequence[str] = QUESTION, **options: Any) -> matching.Match | None:
        """Call `match`, as one lifecycle with its own utterance id."""
        context = {"utterance_id": self.core.fresh("utterance")}
        return matching.offer(self.core, PLUGIN, said, context=context, **options)

    def winner(self, said: str | Sequence[str] = QUESTION, **options: Any) -> Any:
        """The winning text, or None."""
        __tracebackhide__ = True
        return answer_of(self.offer(said, **options))

    def timed(self) -> tuple[Any, float]:
        """The winning text, and the seconds for which `match` blocked."""
        timeline = self.core.timeline
        began = timeline.now
        pending = self.begin(self.core.fresh("utterance"))
        timeline.run_until(lambda: pending.work.returned, 100)
        took = timeline.now - began
        return self.winner_of(pending), took

    def begin(self, utterance_id: str | None, **fields: Any) -> Pending:
        """Leave a call of `match` under way."""
        context = {"utterance_id": utterance_id} if utterance_id else {}
        message = self.core.admit(self.core.utterance(QUESTION, context=context, **fields))
        match = matching.matcher(self.core, PLUGIN)
        return self.core.begin(lambda: match([QUESTION], "en-US", message))

    def winner_of(self, pending: Pending) -> Any:
        __tracebackhide__ = True

        def match() -> matching.Match | None:
            pending.finish()
            return pending.work.result and matching.Match.of(pending.work.result)

        return answer_of(call(match))

    def need_early_start(self) -> None:
        """Skip unless the plugin starts its contest on the entry message, which is optional."""
        if not openings(self.core.say(QUESTION, pipeline=["ovos-converse-pipeline-plugin"])):
            probes.guard("feature:early-start", f"{PLUGIN} does not start contests early")


def answer_of(match: Any) -> Any:
    __tracebackhide__ = True
    if match is None:
        return None
    if not isinstance(match, matching.Match):
        raise AssertionError(f"expected a match or None, saw {match!r}")
    return match.slots.get("answer")


def polls(trace: Trace) -> list[Seen]:
    """The pings about an utterance. An old plugin pings only once, for its roster."""
    return [ping for ping in trace.all(PING) if "utterance" in ping.data]


def requests(trace: Trace) -> list[Seen]:
    return trace.all(REQUEST) or trace.all(OLD_REQUEST)


def openings(trace: Trace) -> list[Seen]:
    """The first broadcast of each contest."""
    return polls(trace) or trace.all(OLD_REQUEST)


def question_in(message: Seen) -> Any:
    return message.data["phrase" if message.topic == OLD_REQUEST else "utterance"]


def load_skill(
    bench: Bench, answer: str = "Paris", conf: float = 0.8, skill_id: str | None = None
) -> Any:
    """A real skill that can answer `QUESTION` and nothing else, and raises on `BAFFLING`."""
    from ovos_workshop.decorators import common_query
    from ovos_workshop.skills import OVOSSkill

    def look_up(skill: Any, phrase: str, lang: str) -> tuple[str, float] | None:
        bench.note(LOOKED_UP, {"phrase": phrase})
        if phrase == BAFFLING:
            raise ConnectionError("as scripted")
        return (answer, conf) if phrase == QUESTION else None

    atlas = type("Atlas", (OVOSSkill,), {"look_up": common_query()(look_up)})
    return skills.load(bench, atlas, skill_id=skill_id, files={})


def request(bench: Bench, skill_id: str, question: str = QUESTION, **context: Any) -> Trace:
    """Ask a real skill for its answer, on whichever topic it listens to."""
    data = {"utterance": question, "skill_id": skill_id}
    if bench.bus.ee.listeners(REQUEST):
        return bench.emit(REQUEST, data, **context)
    return bench.emit(OLD_REQUEST, {**data, "phrase": question}, **context)


def response(trace: Trace) -> Seen:
    """A skill's one final response. An old skill first says that it is searching."""
    __tracebackhide__ = True
    old = [message for message in trace.all(OLD_RESPONSE) if not message.data.get("searching")]
    found = trace.all(RESPONSE) or old
    if len(found) != 1:
        raise AssertionError(f"expected one response, saw {found or 'none'}")
    return found[0]
