"""Talks to a skill in one language, breadth first, following what each turn opens."""

from __future__ import annotations

import functools
import heapq
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum

from pytest_thalovant._explore import script as acts
from pytest_thalovant._explore.causes import NOTE, Sighting
from pytest_thalovant._explore.conditions import BAD_ANSWERS, OFFLINE
from pytest_thalovant._explore.findings import Findings
from pytest_thalovant._explore.guard import NETWORK
from pytest_thalovant._explore.openings import MEDIA, Openings, Topic, as_transcribed
from pytest_thalovant._explore.script import Act, Say, Setup, Wait
from pytest_thalovant._explore.visit import (
    NEVER_ENDS,
    QUESTION_NEVER_ENDS,
    DoesNotLoad,
    Outcome,
    Visit,
)
from pytest_thalovant._explore.words import NONSENSE, Words
from pytest_thalovant._report import Conversation
from pytest_thalovant._report.conversation import conversation_of
from pytest_thalovant._voice.turn import Turn

# Each turn reads the whole history of its voice.
_CONVERSATIONS_IN_A_VISIT = 150
_DEEPEST_QUESTION, _MOST_FIRINGS, _LONGEST_WALK = 4, 3, 30
_MOST_CHATS = 40
_LATER = (60, 3600, 24 * 3600)
_CONVERSING = {"converse", "on_game_command"}
_OPENS_INTENTS = ("add_context", "set_context", "enable_intent", "intent.enable", "register")
_BOOKKEEPING = (
    "ovos.utterance.",
    "ovos.intent.",
    "ovos.converse.",
    "ovos.session.",
    "mycroft.skill.handler.",
    "recognizer_loop:utterance",
    "skill.converse.",
    "intent.service.",
)


class Round(IntEnum):
    EACH_INTENT = 0
    FOLLOW_UPS = 1
    WORDINGS = 2
    VALUES = 3
    LIFE = 4


@dataclass
class Leads:
    """What the conversations showed, for the runs that compare."""

    #: For each topic, the first conversation that reached it.
    reached: dict[tuple[str, str], list[Act]] = field(default_factory=dict)
    #: Those that schedule speech, with the wait for it.
    reminders: list[tuple[list[Act], Wait]] = field(default_factory=list)
    #: Those after which the skill listens to the room, with something that it then takes.
    open_ended: list[tuple[list[Act], str]] = field(default_factory=list)
    vocabulary: list[str] = field(default_factory=list)


Task = Callable[[Visit], object]


class Explorer:
    def __init__(
        self,
        setup: Setup,
        words: Words,
        openings: Openings,
        findings: Findings,
        may_go_on: Callable[[Round], bool],
    ) -> None:
        self.leads = Leads()
        self.topics: dict[tuple[str, str], Topic] = {}
        self.conversations = 0
        self.not_tried: list[str] = []
        self.chats: list[tuple[str, Conversation]] = []
        self.loaded = self.out_of_time = self.hangs_at_load = False
        self._setup = setup
        self._words, self._openings, self._findings = words, openings, findings
        self._may_go_on = may_go_on
        self._queue: list[tuple[Round, int, int, Task]] = []
        self._order = itertools.count()
        self._done: set[object] = set()
        self._hanging: set[tuple[str, str]] = set()
        self._spoiling: set[tuple[str, str]] = set()
        self._responsive: set[tuple[str, str]] = set()
        self._takers: dict[tuple[str, str], str] = {}
        self._online: dict[object, list[Act]] = {}
        self._dials_at_boot = self._converses = False

    def explore(self) -> None:
        self._later(Round.EACH_INTENT, self._plan)
        self._work(self._setup)
        self._list_what_is_left()
        if self._online or self._dials_at_boot:
            for world in BAD_ANSWERS:
                self.repeat(replace(self._setup, world=world), list(self._online.values()))

    def repeat(self, setup: Setup, conversations: Sequence[list[Act]]) -> None:
        for conversation in conversations or [[]]:
            self._later(Round.LIFE, functools.partial(self._retell, conversation))
        self._work(setup)

    def _work(self, setup: Setup) -> None:
        try:
            while self._has_work():
                with self._findings.visit(setup) as visit:
                    self.loaded = True
                    while self._has_work() and not visit.spoiled:
                        heapq.heappop(self._queue)[-1](visit)
                        if len(visit.history) > _CONVERSATIONS_IN_A_VISIT:
                            break
                self._findings.confirm()
                if setup.world != OFFLINE:
                    self.not_tried += [
                        f"bad answers from {one.what}: it is not asked through urllib, requests "
                        "or httpx"
                        for one in set(visit.refusals)
                        if one.kind == NETWORK
                    ]
        except DoesNotLoad as failure:
            where = "" if setup.world == OFFLINE else f" with the world {setup.world!r}"
            self.hangs_at_load |= not self.loaded and failure.hangs
            why = "the skill did not load" if failure.sighting else failure
            self.not_tried.append(f"{'the rest' if self.loaded else 'anything'}{where}: {why}")
        self._queue.clear()

    def _has_work(self) -> bool:
        if self._queue and not self._may_go_on(self._queue[0][0]):
            self.out_of_time = True
            return False
        return bool(self._queue)

    def _later(self, round_: Round, task: Task, place: int = 0) -> None:
        """Within a round, every topic's first `place` comes before any topic's second."""
        heapq.heappush(self._queue, (round_, place, next(self._order), task))

    def _is_new(self, *what: object) -> bool:
        new = what not in self._done
        self._done.add(what)
        return new

    def _plan(self, visit: Visit) -> None:
        records, stop = visit.probe.records, self._words.stop
        self._dials_at_boot = visit.dials_at_boot
        self._converses = any(map(_converses, visit.probe.watch.skills.values()))
        topics = self._openings.topics(records)
        self.topics = {topic.key: topic for topic in topics}
        self.leads.vocabulary = self._openings.vocabulary(topics)
        for name in self._openings.untranslated(records):
            title = f"the intent {name} has no sentences"
            self._findings.add(Sighting(NOTE, "untranslated", title), self._setup, None)
        if stop:
            for room in (acts.HERE, acts.DEFAULT):
                self._later(Round.EACH_INTENT, functools.partial(self._retell, [Say(stop, room)]))
        else:
            self.not_tried.append('"stop": OVOS has no word for it in this language')
        for topic in (topic for topic in topics if topic.plain):
            first = topic.plain[0]
            self._open(Round.EACH_INTENT, topic, [Say(first)])
            if not topic.closed:
                others = [Say(text) for text in (*topic.plain[1:], as_transcribed(first))]
                for place, say in enumerate([*others, Say(first, acts.DEFAULT)]):
                    self._open(Round.WORDINGS, topic, [say], place)
                for place, text in enumerate(topic.odd):
                    self._open(Round.VALUES, topic, [Say(text)], place)
        for place, example in enumerate(self._openings.examples()):
            self._open(Round.WORDINGS, Topic("", repr(example), []), [Say(example)], place)
        self._later(Round.LIFE, self._live_on)

    def _open(self, round_: Round, topic: Topic, conversation: list[Act], place: int = 0) -> None:
        self._later(round_, functools.partial(self._talk, topic, conversation), place)

    def _talk(self, topic: Topic, conversation: list[Act], visit: Visit) -> None:
        if topic.key in self._hanging:
            return
        first_step, seen = visit.probe.steps, len(visit.sightings)
        self.conversations += 1
        outcome = visit.run(conversation)
        if (turn := outcome.turn) and topic.key not in self.topics:
            topic = next((one for one in self.topics.values() if one.is_reached_by(turn)), topic)
        self._follow(topic, visit, outcome)
        if any(one.kind.startswith(NEVER_ENDS) for one, _ in visit.sightings[seen:]):
            self._hanging.add(topic.key)
            self.leads.reached.pop(topic.key, None)
            self.not_tried.append(f"more of {topic.name}: it hangs")
        self._leave(visit, outcome)
        if visit.spoiled:
            self._spoiling.add(topic.key)
        if any(one.kind == QUESTION_NEVER_ENDS for one, _ in visit.sightings[seen:]):
            self._hanging.add(topic.key)
            self.not_tried.append(f"more of {topic.name}: its question never ends")
        wanted = self._findings.with_chats and len(self.chats) < _MOST_CHATS
        if wanted and topic.key in self.leads.reached and self._is_new("chat", topic.key):
            chat = conversation_of(visit.voice, since=first_step, bus=False)
            self.chats.append((topic.name, chat))

    def _follow(self, topic: Topic, visit: Visit, outcome: Outcome) -> None:
        turn, so_far = outcome.turn, list(visit.history[-1])
        if turn is None:
            return
        for one in self.topics.values():
            if one.is_reached_by(turn):
                self.leads.reached.setdefault(one.key, so_far)
                if outcome.troubled or outcome.dialled or _responds(turn, one):
                    self._responsive.add(one.key)
        if turn.intent not in (None, "fallback") and not topic.is_reached_by(turn):
            self._takers.setdefault(topic.key, ":".join(filter(None, (turn.skill_id, turn.intent))))
        if refused := outcome.refused:
            self.not_tried.append(f"the rest of {topic.name}: the guard refused its {refused.kind}")
        if outcome.dialled:
            self._online.setdefault((topic.key, *sorted(outcome.dialled)), so_far)
        last, stop = so_far[-1], self._words.stop
        talks = len(turn.spoken) > acts.SENTENCES_AFTER_STOP and not outcome.asking
        talks |= bool(turn.spoken) and any(seconds < 10 for seconds in outcome.scheduled)
        untried = talks and self._is_new("stop", topic.key, outcome.busy)
        if untried and stop and isinstance(last, Say):
            interrupted = [*so_far[:-1], acts.Interrupt(last.text, stop, last.room)]
            self._later(Round.FOLLOW_UPS, functools.partial(self._retell, interrupted))
        if visit.spoiled:
            return
        if outcome.asking:
            self._answer(topic, so_far, outcome)
            return
        if outcome.scheduled:
            self._fire(topic, visit, outcome)
        opened = [m for m in turn.messages if any(word in m.msg_type for word in _OPENS_INTENTS)]
        if (opened or _has_context(turn)) and self._is_new("walk", topic.key, *turn.dialogs):
            self._later(Round.FOLLOW_UPS, functools.partial(self._walk, so_far))
        # A search that finds something is another matter than one that does not.
        plays = [True] * bool(topic.name == MEDIA and turn.media.started)
        if topic.key in self.leads.reached and self._is_new("afterwards", topic.key, *plays):
            self._afterwards(topic, so_far, visit)

    def _answer(self, topic: Topic, so_far: list[Act], outcome: Outcome) -> None:
        assert outcome.turn
        question = outcome.turn.dialogs[-1:] or [str(len(so_far))]
        if len(so_far) > _DEEPEST_QUESTION or not self._is_new("question", topic.key, *question):
            return
        words, room = self._words, getattr(so_far[-1], "room", acts.HERE)
        if not words.yes_and_no and self._is_new("yes"):
            self.not_tried.append("yes and no: OVOS has no words for them in this language")
        usual = [*words.yes_and_no, *outcome.options[:1], NONSENSE, words.cancel, words.stop]
        answers: list[Act] = [acts.Silence(room), *(Say(text, room) for text in usual if text)]
        for place, answer in enumerate(answers):
            self._open(Round.FOLLOW_UPS, topic, [*so_far, answer], len(so_far) * 10 + place)
        odd = [*outcome.options[1:][-1:], *words.numbers[:4], *words.times]
        for place, text in enumerate(odd):
            self._open(Round.VALUES, topic, [*so_far, Say(text, room)], place)
        if len(so_far) == 1 and room == acts.HERE:
            self.leads.open_ended.append((so_far, (words.yes_and_no or [NONSENSE])[0]))

    def _leave(self, visit: Visit, outcome: Outcome) -> None:
        """End an open question as a user would try to."""
        if not outcome.asking or visit.spoiled:
            return
        room = getattr(visit.history[-1][-1], "room", acts.DEFAULT)
        words = [word for word in (self._words.cancel, self._words.stop) if word]
        visit.do(acts.Leave((None, *words), room))

    def _fire(self, topic: Topic, visit: Visit, outcome: Outcome) -> None:
        opening = list(visit.history[-1])
        for firing in range(_MOST_FIRINGS):
            if not outcome.scheduled:
                return
            others = len(visit.probe.scheduled()) > len(outcome.scheduled)
            wait = Wait(max(min(outcome.scheduled), 0) + 2, jump=others)
            outcome = visit.do(wait)
            if outcome.dialled:
                self._online.setdefault((topic.key, "later"), list(visit.history[-1]))
            if outcome.spoken and not firing and self._is_new("reminder", topic.key):
                self.leads.reminders.append((opening, wait))
            self._leave(visit, outcome)

    def _afterwards(self, topic: Topic, so_far: list[Act], visit: Visit) -> None:
        """What a user might say next, in the same room."""
        room, stop = getattr(so_far[-1], "room", acts.HERE), self._words.stop
        follow_ups = []
        if self._converses:
            outcome = visit.do(Say(NONSENSE, room))
            if outcome.turn and outcome.turn.intent == "converse":
                self.leads.open_ended.append((so_far, NONSENSE))
                follow_ups = self.leads.vocabulary
            elif self._is_new("vocabulary"):
                follow_ups = self.leads.vocabulary
            self._leave(visit, outcome)
        for place, text in enumerate(follow_ups):
            self._open(Round.WORDINGS, topic, [*so_far, Say(text, room)], place)
        if topic.name == MEDIA:
            for name in ("pause", "resume", "next", "prev"):
                if sentence := self._words.to_the_player(name):
                    self._leave(visit, visit.do(Say(sentence, room)))
        if stop:
            self._leave(visit, visit.do(Say(stop, room)))

    def _walk(self, opening: list[Act], visit: Visit) -> None:
        """On through the intents that a context or a layer has opened."""
        shut = any(t.closed and t.key not in self.leads.reached for t in self._topics_now(visit))
        if not shut and not self._is_new("walked"):
            return
        self.conversations += 1
        outcome = visit.run(opening)
        room = getattr(opening[-1], "room", acts.HERE)
        for _ in range(_LONGEST_WALK):
            self._leave(visit, outcome)
            for topic in self._topics_now(visit):
                if topic.key in self.leads.reached or "disabled" in topic.closed or not topic.plain:
                    continue
                outcome = visit.do(Say(topic.plain[0], room))
                if outcome.turn and topic.is_reached_by(outcome.turn):
                    self._is_new("afterwards", topic.key)  # "stop" would close the way on.
                    self._follow(topic, visit, outcome)
                    break
                if outcome.turn and not outcome.turn.matched and not outcome.troubled:
                    visit.history[-1].pop()
                self._leave(visit, outcome)
            else:
                return
        self._leave(visit, outcome)

    def _topics_now(self, visit: Visit) -> list[Topic]:
        topics = self._openings.topics(visit.probe.records)
        self.topics |= {topic.key: topic for topic in topics}
        return topics

    def _retell(self, conversation: list[Act], visit: Visit) -> None:
        self.conversations += 1
        self._leave(visit, visit.run(conversation))

    def _live_on(self, visit: Visit) -> None:
        """Time passes, the device restarts with what the skill has saved, and it is used again."""
        for key, conversation in self.leads.reached.items():
            told = any(one[: len(conversation)] == conversation for one in visit.history)
            if not (told or key in self._spoiling):
                self._retell(conversation, visit)  # What an earlier visit saved is gone.
        for seconds in _LATER if visit.probe.scheduled() else ():
            self._retell([Wait(seconds, jump=True)], visit)
        self._retell([acts.Restart()], visit)
        for conversation in self.leads.reached.values():
            self._later(Round.LIFE, functools.partial(self._retell, conversation))

    def _list_what_is_left(self) -> None:
        for key, topic in self.topics.items():
            if key in self.leads.reached and key not in self._responsive:
                title = f"{topic.name} matches, and nothing is said, shown or sent"
                sighting = Sighting(NOTE, "no response", title, ending="assert turn.spoken")
                self._findings.add(sighting, self._setup, [self.leads.reached[key]])
            elif key not in self.leads.reached and key not in self._hanging:
                why = "none of its sentences reached it" if topic.plain else "it has no sentences"
                why += f"; {self._takers[key]} took one" if key in self._takers else ""
                why = "the budget ran out" if self.out_of_time else why
                self.not_tried.append(f"{topic.name}: {topic.closed or why}")


def _converses(skill: object) -> bool:
    defining = (base for base in type(skill).__mro__ if _CONVERSING & vars(base).keys())
    own = any(not base.__module__.startswith("ovos_workshop.") for base in defining)
    return own or any(getattr(skill, "converse_matchers", {}).values())


def _has_context(turn: Turn) -> bool:
    return bool(getattr(turn.session, "intent_context", None))


def _responds(turn: Turn, topic: Topic) -> bool:
    """A fallback, a question or a search may rightly have nothing to say."""
    if turn.intent != topic.name or topic.name == "fallback":
        return True
    own = (f"{topic.skill_id}:", f"{topic.skill_id}.", *_BOOKKEEPING)
    return bool(turn.spoken) or any(
        not message.msg_type.startswith(own) and not message.msg_type.endswith((".ping", ".pong"))
        for message in turn.messages
    )
