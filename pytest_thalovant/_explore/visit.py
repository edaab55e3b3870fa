"""One boot of the skill: does acts, and says what went wrong in each."""

from __future__ import annotations

import json
import re
import sysconfig
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any

import pytest

from pytest_thalovant._errors import LoggedError, MissingDialog, SkillError
from pytest_thalovant._explore import script as acts
from pytest_thalovant._explore.causes import FAULT, OwnCode, Place, Sighting
from pytest_thalovant._explore.conditions import ImportHangs, conditions
from pytest_thalovant._explore.guard import NETWORK, Refusal
from pytest_thalovant._explore.listener import BrokenDialog
from pytest_thalovant._explore.script import Act, Setup
from pytest_thalovant._options import Options
from pytest_thalovant._seeding import seeded
from pytest_thalovant._voice.boot import open_voice
from pytest_thalovant._voice.turn import Turn
from pytest_thalovant._voice.voice import Room
from pytest_thalovant._watching.watch import Watch
from pytest_thalovant.rig import captured, frames, wait_until

NEVER_ENDS, TALKS_ON, QUESTION_NEVER_ENDS = "never ends", "talks on", "question never ends"
NEVER_LOADS = "the skill never finishes loading or shutting down"
RESTLESS = "a subscriber that the skill's start-up calls does not return"
# The engines compile a skill's templates while it loads, which is slow for a large one.
_ENGINES_LOAD_TIMEOUT = 600
#: A turn that has gone so far is told to stop. One that goes on for so much more is endless.
_BUSY = {"sentences": 40, "skips": 100}
_ENDLESS = {"sentences": 500, "skips": 1400}
_SAME_MOMENT, _SECONDS_TO_OBEY, _WAYS_TO_LEAVE, _LOOKS_AT_A_HANG = 2, 3, 3, 4
_DIALOG = re.compile(r"the dialog '([^']+)'")
_FILE = re.compile(r'File "([^"\n]+)"')


@dataclass
class Venue:
    """What the visits of a run share."""

    options: Options
    skill_ids: Sequence[str]
    code: OwnCode
    seed: int
    #: Called before each voice closes.
    count: Callable[[Watch], None] = lambda watch: None
    #: How many times the project's own limit the engines have needed to load the skill.
    patience: int = 1


@dataclass
class Outcome:
    #: None if the act could not be done, or did not end.
    turn: Turn | None = None
    #: It was still going when the explorer had heard enough.
    busy: bool = False
    #: In how many seconds each event that it scheduled is due; negative if overdue.
    scheduled: list[int] = field(default_factory=list)
    #: The servers that it tried.
    dialled: set[str] = field(default_factory=set)
    options: list[str] = field(default_factory=list)
    troubled: bool = False
    #: What a device would have allowed, so that the rest of the handler was not tried.
    refused: Refusal | None = None

    @property
    def asking(self) -> bool:
        return bool(self.turn and self.turn.asking)

    @property
    def spoken(self) -> list[str]:
        return self.turn.spoken if self.turn else []

    @property
    def gist(self) -> str:
        """What two runs that should agree are compared by: not the wording."""
        messages = self.turn.messages if self.turn else ()
        speech = [message.data for message in messages if message.msg_type in captured.SPEECH]
        metas = [(data.get("meta") or {}, data.get("utterance")) for data in speech]
        said = [[m["dialog"], m.get("data")] if m.get("dialog") else text for m, text in metas]
        return json.dumps([self.turn and self.turn.intent, said], sort_keys=True, default=str)


class DoesNotLoad(Exception):
    def __init__(self, sighting: Sighting | None, why: str, refusals: list[Refusal]) -> None:
        super().__init__(why)
        #: None if it is not the skill's fault.
        self.sighting = sighting
        self.refusals = refusals
        kind = sighting.kind if sighting else ""
        self.hangs = why == RESTLESS or kind.startswith((NEVER_ENDS, ImportHangs.__name__))


class Visit:
    def __init__(self, cleanup: ExitStack, venue: Venue, setup: Setup, stop: str | None) -> None:
        self.setup = setup
        self.history: list[list[Act]] = []
        #: Each with all that had been done by then.
        self.sightings: list[tuple[Sighting, list[list[Act]]]] = []
        #: Something hangs or is gone, so that nothing more can be learnt here.
        self.spoiled = False
        self._venue, self._stop = venue, stop
        self._errors_read = self._refusals_at_start = 0
        self._unanswered: list[str] = []
        self._cpu_at_start = 0.0
        self._rooms: dict[tuple[int, str], int] = {}
        self._conditions = cleanup.enter_context(conditions(venue.options, setup.world, venue.seed))
        self.refusals = self._conditions.guard.refusals
        self._conditions.guard.outlast(venue.code.prefixes)
        self._power = ExitStack()
        self._boot()
        self.probe = self._conditions.attach(self.voice)
        cleanup.callback(self._close)
        self.dials_at_boot = bool(self._dialled(0, 0))
        self._read_errors()

    def _boot(self) -> None:
        venue, setup = self._venue, self.setup
        options = replace(venue.options, langs=[setup.lang], network=True)  # The guard refuses.
        options = replace(options, screen=setup.screen or options.screen)
        options = replace(options, host_zone=setup.host_zone or options.host_zone)
        options = replace(options, pipeline=setup.pipeline or options.pipeline)
        limit = max(options.load_timeout, options.timeout) * venue.patience
        options = replace(options, load_timeout=limit)
        try:
            with seeded(str(venue.seed)), self._conditions.ending_a_hung_import():
                self.voice = self._power.enter_context(open_voice(options, allow_errors=True))
        except SkillError as error:
            if not error.errors and self._is_only_restless(str(error)):
                raise DoesNotLoad(None, RESTLESS, self.refusals) from None
            hopeless = limit >= _ENGINES_LOAD_TIMEOUT
            if error.errors or hopeless or self._is_stuck_in_the_skill(str(error)):
                sighting, why = self._load_failure(error)
                raise DoesNotLoad(sighting, why, self.refusals) from None
            self.refusals.clear()
            venue.patience *= 4  # By steps, since a hang in the skill may lie beyond.
            self._boot()

    def _is_only_restless(self, stacks: str) -> bool:
        """It has loaded, and a subscriber waits on, as it may for the rest of a device."""
        threads = stacks.split("Thread ")[1:]
        own = [stack for stack in threads if self._venue.code.places(stack)]
        return bool(own) and all(stack.startswith("'bus'") for stack in threads)

    def _is_stuck_in_the_skill(self, stacks: str) -> bool:
        python = sysconfig.get_path("stdlib")
        for stack in stacks.split("Thread ")[1:]:
            files = _FILE.findall(stack)
            files = [f for f in files if "-packages" in f or not f.startswith(python)]
            if files and files[-1].startswith(tuple(self._venue.code.prefixes)):
                return True
        return False

    def _load_failure(self, error: SkillError) -> tuple[Sighting | None, str]:
        why = str(error).splitlines()[0]
        if refused := self._refused():
            return None, f"the skill does not load without this {refused.kind}: {refused.what}"
        if not error.errors:
            places = self._venue.code.places(str(error))
            return _stuck(NEVER_LOADS, places, str(error)) if places else None, why
        if self._dialled(0, 0) and _waits_for_the_network(error.errors[0]):
            return None, "the skill's runtime_requirements say that it needs the network to load"
        sighting = self._venue.code.sighting_of(error.errors[0], str(error))
        title = f"the skill does not load: {sighting.title}"
        return replace(sighting, severity=FAULT, title=title), why

    def _close(self) -> None:
        self._venue.count(self.probe.watch)
        # A test shows a fault of the shutdown best by a restart.
        self.begin()
        self.history[-1].append(acts.Restart())
        try:
            self._power.close()
        except SkillError as error:
            self.see(self._load_failure(error)[0])
        self._read_errors()
        self.probe.forget()

    def begin(self) -> None:
        """Begin a conversation, in rooms that the skill has never seen."""
        self.history.append([])
        self._refusals_at_start, self._unanswered = len(self.refusals), []

    def run(self, conversation: acts.Conversation) -> Outcome:
        self.begin()
        outcome = Outcome()
        for act in conversation:
            outcome = self.do(act)
        return outcome

    def do(self, act: Act) -> Outcome:
        outcome = Outcome()
        if self.spoiled:
            return outcome
        if isinstance(act, acts.Leave):
            return self._leave(act)
        self.history[-1].append(act)
        self._cpu_at_start, timers = time.process_time(), self.probe.timers()
        first_step, due, seen = self.probe.steps, self.probe.scheduled(), len(self.sightings)
        first_record = len(self.probe.records)
        marks = len(self.refusals), len(self._conditions.answered)
        try:
            if isinstance(act, acts.Interrupt):
                self._interrupt(act, first_step)
            else:
                with self.probe.at_most(**_BUSY) as cut:
                    outcome.turn = self._perform(act)
                outcome.busy = bool(cut)
        except SkillError as error:
            self.spoiled = True
            self.see(self._load_failure(error)[0])
        except AssertionError:
            # A turn timed out, or there was no question to stay silent at.
            self.probe.close_step()
            if isinstance(act, acts.Say):
                self._calm(act, first_step, outcome, _SECONDS_TO_OBEY)
            else:
                self._judge_the_end(first_step)
        records = self.probe.records[first_record:]
        self._unanswered += [record.frame.topic for record in records if record.unanswered]
        if outcome.busy:
            self._calm(act, first_step, outcome, self._venue.options.timeout)
        self._read_errors()
        if not self.spoiled:
            new = [t for t in self.probe.scheduled() if not _take_near(due, t)]
            outcome.scheduled = [round(moment - time.time()) for moment in new]
            outcome.scheduled += sorted(round(one.interval) for one in self.probe.timers() - timers)
        outcome.dialled = self._dialled(*marks)
        outcome.options = self.probe.options_offered(first_step) if outcome.asking else []
        outcome.refused = self._refused()
        outcome.troubled = len(self.sightings) > seen or outcome.refused is not None
        # The skill may not have come back.
        self.spoiled |= isinstance(act, acts.Restart) and outcome.troubled
        return outcome

    def _leave(self, act: acts.Leave) -> Outcome:
        before, asked = len(self.history[-1]), []
        for answer in act.answers * acts.TRIES_TO_LEAVE:
            outcome = self.do(acts.Say(answer, act.room) if answer else acts.Silence(act.room))
            if not (outcome.turn and outcome.asking):
                return outcome
            asked += outcome.turn.dialogs[-1:] or outcome.spoken[-1:]
        # A long form asks something else each time, and does end.
        repeats = len(asked) > acts.TRIES_TO_LEAVE and asked[-1] in asked[: acts.TRIES_TO_LEAVE]
        if repeats and len(act.answers) == _WAYS_TO_LEAVE:
            self.history[-1][before:] = [act]
            title = f"the question {asked[-1]!r} comes back after silence, cancel and stop"
            self.see(Sighting(FAULT, QUESTION_NEVER_ENDS, title, ending="assert not turn.asking"))
        self.spoiled = True
        return outcome

    def _perform(self, act: Act) -> Turn | None:
        voice = self.voice
        if isinstance(act, acts.Say):
            return self._room(act.room).say(act.text)
        if isinstance(act, acts.Silence):
            return self._room(act.room).stay_silent()
        if isinstance(act, acts.Wait) and act.jump:
            return voice.clock.set(voice.clock.now + timedelta(seconds=act.seconds))
        if isinstance(act, acts.Wait):
            return voice.clock.advance(seconds=act.seconds)
        if isinstance(act, acts.Change):
            return voice.change_settings(act.settings, act.skill_id)
        return voice.restart()

    def _room(self, label: str) -> Room:
        if label == acts.DEFAULT:
            return self.voice.room(label)
        number = self._rooms.setdefault((len(self.history), label), len(self._rooms))
        return self.voice.room(acts.room_name(number))

    def _calm(self, act: Act, first_step: int, outcome: Outcome, timeout: float) -> None:
        """Stop a turn that goes on. Whether one that talks obeys is for `Interrupt` to judge."""
        if self._stop:
            with suppress(AssertionError), self.probe.at_most(**_BUSY):
                self._room(getattr(act, "room", acts.DEFAULT)).say(self._stop)
            self.probe.close_step()
        talks = len(outcome.spoken) > acts.SENTENCES_AFTER_STOP
        with self.probe.at_most(**(_BUSY if talks else _ENDLESS)):
            self.probe.wait_for_handlers(first_step, timeout)
        if self._stop and not talks and isinstance(act, acts.Say):
            self._judge_the_end(first_step)
        # Its threads may go on for ever, into the next conversations.
        self.spoiled = True

    def _interrupt(self, act: acts.Interrupt, first_step: int) -> None:
        room, timeout = self._room(act.room), self._venue.options.timeout
        busy = room.start(act.text)
        busy.wait_spoken("")
        stopping = room.say(act.stop)
        stopped = set(stopping.stopped) & set(self._venue.skill_ids)
        heard = len(busy.spoken)
        limit = heard + (acts.SENTENCES_AFTER_STOP if stopped else _ENDLESS["sentences"])
        wait_until(lambda: busy.done or len(busy.spoken) > limit, timeout)
        later = busy.spoken[heard:]
        if busy.done:
            with self.probe.at_most(**_BUSY):
                later += self.voice.clock.advance(seconds=acts.SECONDS_AFTER_STOP).spoken
        if stopped and len(later) > acts.SENTENCES_AFTER_STOP:
            title = f"after {act.stop!r}, the skill says that it stopped, and talks on"
            place = self._place_of_stop(next(iter(stopped)))
            self.see(Sighting(FAULT, TALKS_ON, title, place, f"It then said {later[:3]}"))
        elif stopping.intent in ("stop", "global_stop"):
            self._judge_the_end(first_step)
        self.spoiled |= not busy.done or bool(later)

    def _place_of_stop(self, skill_id: str) -> Place:
        skill = self.voice.skill(skill_id)
        for name in ("stop_session", "stop"):
            if code := getattr(getattr(skill, name), "__code__", None):
                frame = f'File "{code.co_filename}", line {code.co_firstlineno}, in {name}'
                for place in self._venue.code.places(frame):
                    return place
        return Place()

    def _judge_the_end(self, first_step: int) -> None:
        self._let_a_slow_turn_end(first_step)
        if stuck := self.probe.handlers_at_work(first_step):
            self.spoiled = True
            stacks = frames.where(stuck)
            if (places := self._venue.code.places(stacks)) and not self._refused():
                self.see(_stuck(f"a turn never ends, in {places[0].function}", places, stacks))

    def _let_a_slow_turn_end(self, first_step: int) -> None:
        """On a busy machine, a handler that computes gets its time as CPU time."""
        looks, deadline = _LOOKS_AT_A_HANG, self._cpu_at_start + self._venue.options.timeout
        while looks and time.process_time() < deadline and self.probe.handlers_at_work(first_step):
            looks = _LOOKS_AT_A_HANG if self.probe.handlers_compute(first_step, 0.25) else looks - 1

    def _read_errors(self) -> None:
        watch = self.probe.watch
        watch.take()
        new = watch.caught[self._errors_read :]
        self._errors_read += len(new)
        # What OVOS logs beside an exception only repeats it.
        raised = [one for one in new if not isinstance(one.error, LoggedError)]
        for caught in raised or new:
            if isinstance(caught.error, pytest.exit.Exception):
                raise caught.error
            sighting = self._venue.code.sighting_of(caught.error, caught.text)
            if isinstance(caught.error, MissingDialog) and self._is_a_value(str(caught.error)):
                continue
            if isinstance(caught.error, MissingDialog | BrokenDialog):
                self.sightings.append((sighting, self._so_far()))
            elif not self._refused():
                self.see(sighting)

    def _is_a_value(self, complaint: str) -> bool:
        """`speak_dialog` says a name that has no file, and some give it a number or our word."""
        name = "".join(_DIALOG.findall(complaint)[:1])
        talk = (act for conversation in self.history[-1:] for act in conversation)
        said = re.findall(r"\w+", " ".join(getattr(act, "text", "") for act in talk).lower())
        is_a_value = name.lower() in said or bool(re.fullmatch(r"[\d.-]+", name))
        return is_a_value and not self._venue.code.knows_dialog(name)

    def see(self, sighting: Sighting | None) -> None:
        if sighting and sighting.severity == FAULT and self._unanswered:
            sighting = sighting.as_note(f"after nobody answered {self._unanswered[0]}")
        if sighting:
            self.sightings.append((sighting, self._so_far()))

    def _so_far(self) -> list[list[Act]]:
        return [list(conversation) for conversation in self.history if conversation]

    def _refused(self) -> Refusal | None:
        """What this conversation was refused and a device would not be. It excuses what follows."""
        refusals = self.refusals[self._refusals_at_start :]
        return next((one for one in refusals if one.kind != NETWORK), None)

    def _dialled(self, refusals: int, answers: int) -> set[str]:
        refused = {one.what for one in self.refusals[refusals:] if one.kind == NETWORK}
        return refused | set(self._conditions.answered[answers:])


@contextmanager
def visiting(venue: Venue, setup: Setup, stop: str | None) -> Iterator[Visit]:
    """Raises `DoesNotLoad`. `stop` is the language's word for it, if OVOS has one."""
    with ExitStack() as cleanup:
        yield Visit(cleanup, venue, setup, stop)


def _stuck(title: str, places: Sequence[Place], stacks: str) -> Sighting:
    # The line that it is at may differ from one look to the next.
    function = Place(places[0].file, 0, places[0].function)
    return Sighting(FAULT, f"{NEVER_ENDS} in {function.function}", title, function, stacks)


def _take_near(moments: list[float], moment: float) -> bool:
    near = [other for other in moments if abs(other - moment) < _SAME_MOMENT]
    if near:
        moments.remove(near[0])
    return bool(near)


def _waits_for_the_network(error: BaseException) -> bool:
    tb = error.__traceback__
    while tb:
        skill: Any = tb.tb_frame.f_locals.get("self")
        for base in type(skill).__mro__:
            if "runtime_requirements" in vars(base) and "ovos_workshop" not in base.__module__:
                needs = skill.runtime_requirements
                return bool(needs.network_before_load or needs.internet_before_load)
        tb = tb.tb_next
    return False
