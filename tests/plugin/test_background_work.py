"""Whatever a skill sets going is waited for, blamed when it fails, and ended with the test."""

import _thread
import asyncio
import multiprocessing
import os
import queue
import signal
import socket
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing.pool import ThreadPool

import pytest
from ovos_bus_client.message import Message
from ovos_utils import create_daemon
from ovos_utils.thread_utils import create_killable_daemon
from ovos_workshop.decorators import intent_handler
from ovos_workshop.skills import OVOSSkill

from pytest_thalovant import LoggedError, MissingDialog, SkillError


class Puppet(OVOSSkill):
    @intent_handler("do.intent")
    def do(self, message):
        self.act(message)


pytestmark = pytest.mark.ovos(skills={"puppet.test": Puppet}, pipeline=["padacioso"])


def doing(voice, act):
    voice.skill().act = act
    return voice.say("do the thing")


def crash(*args):
    raise KeyError("out of sight")


async def crash_later():
    crash()


def in_a_loop(start):
    async def main():
        kept.append(start(asyncio.get_running_loop()))
        await asyncio.sleep(0.05)

    kept = []
    asyncio.run(main())
    return kept


def through_a_pool():
    with ThreadPool(1) as pool:
        pool.apply_async(crash).wait()


def on_a_bare_thread():
    _thread.start_new_thread(crash, ())
    time.sleep(0.2)


class Fatal(BaseException):
    pass


def fatal():
    raise Fatal("out of sight")


FAILURES = {
    "thread": lambda: threading.Thread(target=crash).start(),
    "timer": lambda: threading.Timer(0.01, crash).start(),
    "create_daemon": lambda: create_daemon(crash),
    "killable daemon": lambda: create_killable_daemon(crash),
    "bare thread": on_a_bare_thread,
    "executor": lambda: ThreadPoolExecutor().submit(crash),
    "executor callback": lambda: ThreadPoolExecutor().submit(int).add_done_callback(crash),
    "thread pool": through_a_pool,
    "task": lambda: in_a_loop(lambda loop: loop.create_task(crash_later())),
    "loop callback": lambda: in_a_loop(lambda loop: loop.call_soon(crash)),
    "run_in_executor": lambda: in_a_loop(lambda loop: loop.run_in_executor(None, crash)),
    "BaseException": fatal,
    "BaseException on a thread": lambda: threading.Thread(target=fatal).start(),
    "exit": lambda: sys.exit("out of sight"),
    "exit on a thread": lambda: threading.Thread(target=sys.exit, args=["out of sight"]).start(),
}


@pytest.mark.parametrize("way", FAILURES)
def test_a_failure_in_the_background_fails_the_turn(voice, way):
    kept = []
    with pytest.raises(SkillError, match="out of sight"):
        doing(voice, lambda message: kept.append(FAILURES[way]()))


def test_a_call_that_fails_before_it_reaches_the_skill_fails_the_turn(voice):
    with pytest.raises(SkillError, match="missing 1 required"):
        doing(voice, lambda message: threading.Thread(target=lambda needed: None).start())
    voice.skill().bus.on("ping", lambda: None)
    with pytest.raises(SkillError, match="In a subscriber of ping"):
        voice.emit(Message("ping"))


def in_a_process(target, *args):
    process = multiprocessing.get_context("spawn").Process(target=target, args=args)
    process.start()
    process.join()
    return process


def test_a_process_that_fails_unseen_fails_the_turn(voice):
    with pytest.raises(SkillError, match="exited with 1"):
        doing(voice, lambda message: in_a_process(int, "no number"))


def test_a_pools_dead_worker_is_the_pools_business(voice):
    def act(message):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            voice.skill().speak(type(pool.submit(os._exit, 1).exception()).__name__)

    assert doing(voice, act).spoken == ["BrokenProcessPool"]


def test_what_a_skill_deals_with_is_no_error(voice):
    async def awaited():
        await asyncio.gather(crash_later(), asyncio.to_thread(crash), return_exceptions=True)

    def act(message):
        with ThreadPoolExecutor() as pool:
            pool.submit(crash).exception()
            try:
                pool.submit(crash).result()
            except KeyError:
                voice.skill().log.exception("it did not work")
            with pytest.raises(KeyError):
                list(pool.map(crash, range(3)))
        process = in_a_process(sys.exit, 3)
        assert process.exitcode == 3
        asyncio.run(awaited())
        threading.Thread(target=sys.exit).start()
        voice.skill().speak("sorry")

    assert doing(voice, act).spoken == ["sorry"]


@pytest.mark.ovos_allow_errors
@pytest.mark.parametrize(
    ("act", "kind", "text"),
    [
        (lambda skill: skill.settings.update(tags={"a"}), TypeError, "not JSON serializable"),
        (lambda skill: skill.speak(None), TypeError, "it spoke None"),
        (lambda skill: skill.enable_intent("nope"), LoggedError, "Could not enable nope"),
        (lambda skill: skill.register_intent_file("od.intent", print), LoggedError, "od.intent"),
        (lambda skill: skill.speak_dialog("café"), MissingDialog, "café"),
        (lambda skill: skill.speak_dialog("नमस्ते"), MissingDialog, "नमस्ते"),
    ],
)
def test_a_fault_that_ovos_only_logs_is_an_error(voice, act, kind, text):
    error = doing(voice, lambda message: act(voice.skill())).errors[0]
    assert isinstance(error, kind)
    assert text in str(error)


def test_a_sentence_in_a_script_without_spaces_is_no_missing_dialog(voice):
    assert doing(voice, lambda message: voice.skill().speak_dialog("你好吗")).spoken == ["你好吗"]


@pytest.mark.ovos_requires("ovos-core>=2")
def test_an_engine_that_raises_is_no_miss(voice, monkeypatch):
    monkeypatch.setattr("padacioso.opm.PadaciosoPipeline.match_high", lambda *args: 1 / 0)
    with pytest.raises(SkillError, match="ZeroDivisionError"):
        voice.say("something else")


@pytest.mark.ovos_allow_errors
@pytest.mark.ovos_requires("ovos-core>=3")
def test_a_dispatch_that_raises_is_no_match(voice, monkeypatch):
    target = "ovos_core.intent_services.dispatcher.IntentDispatcher.dispatch"
    monkeypatch.setattr(target, lambda *args: 1 / 0)
    turn = voice.say("do the thing")
    assert (turn.matched, type(turn.errors[0])) == (False, ZeroDivisionError)


class Staffed(Puppet):
    """Its workers are there before any turn."""

    def initialize(self):
        self.simple, self.flagged, self.open = queue.SimpleQueue(), [], True
        self.near, self.far = socket.socketpair()
        self.loop = asyncio.new_event_loop()
        self.letters = asyncio.Queue()
        self.tasks = [self.loop.create_task(one) for one in (self.consume(), self.tick())]
        for work in (self.take, self.poll, self.read, self.loop.run_forever):
            create_daemon(work)

    def answer(self, message):
        self.speak("done")

    def take(self):
        while message := self.simple.get():
            time.sleep(0.05)
            self.answer(message)

    def poll(self):
        while self.open:
            time.sleep(0.05)
            while self.flagged:
                self.answer(self.flagged.pop())

    def read(self):
        while text := self.far.recv(100_000):
            time.sleep(0.05)
            self.answer(Message.deserialize(text.decode()))

    async def later(self, message):
        await asyncio.sleep(0.05)
        await asyncio.sleep(0.05)
        self.answer(message)

    async def consume(self):
        while True:
            message = await self.letters.get()
            await self.later(message)

    async def tick(self):
        while True:
            await asyncio.sleep(1)

    async def end_tasks(self):
        # A pending task logs when it is collected, which breaks an `ast.parse` under way on 3.11.
        for task in self.tasks:
            task.cancel()
        await asyncio.wait(self.tasks)

    def shutdown(self):
        self.open = False
        self.simple.put(None)
        self.near.close()
        asyncio.run_coroutine_threadsafe(self.end_tasks(), self.loop).result(30)
        self.loop.call_soon_threadsafe(self.loop.stop)


HANDOVERS = {
    "SimpleQueue": lambda skill, message: skill.simple.put(message),
    "flag": lambda skill, message: skill.flagged.append(message),
    "socket": lambda skill, message: skill.near.send(message.serialize().encode()),
    "coroutine": lambda s, message: asyncio.run_coroutine_threadsafe(s.later(message), s.loop),
    "asyncio.Queue": lambda s, message: s.loop.call_soon_threadsafe(s.letters.put_nowait, message),
    "call_later": lambda s, m: s.loop.call_soon_threadsafe(s.loop.call_later, 0.1, s.answer, m),
}


@pytest.mark.ovos(skills=[Staffed])
@pytest.mark.parametrize("way", HANDOVERS)
def test_a_turn_waits_for_a_worker_that_was_already_there(voice, way):
    for _ in range(2):
        turn = doing(voice, lambda message: HANDOVERS[way](voice.skill(), message))
        assert turn.spoken == ["done"]


def test_speech_outside_a_rooms_turns_is_unheard_until_its_next(voice):
    skill, kitchen, cue = voice.skill(), voice.room("kitchen"), threading.Event()

    def later(message):
        cue.wait()
        skill.speak("late")

    skill.act = lambda message: create_daemon(later, args=[message])
    assert kitchen.say("do the thing").spoken == []
    assert doing(voice, lambda message: cue.set()).spoken == []
    assert (kitchen.unheard, voice.room("voice").unheard) == (["late"], [])
    skill.act = lambda message: skill.speak("now")
    assert (kitchen.say("do the thing").spoken, kitchen.unheard) == (["now"], [])


def test_an_earlier_turns_thread_is_heard_in_the_turn_that_it_speaks_in(voice):
    skill, jobs = voice.skill(), queue.SimpleQueue()

    def talk(message):
        while jobs.get():
            skill.speak("still here")

    doing(voice, lambda message: create_daemon(talk, args=[message]))
    assert doing(voice, lambda message: jobs.put(True)).spoken == ["still here"]
    assert voice.room("voice").unheard == []


@pytest.mark.parametrize("pause", [lambda: time.sleep(0.01), lambda: threading.Event().wait(0.01)])
def test_a_loop_that_swallows_everything_ends_with_the_test(boot, pause):
    rounds, stirred = [], threading.Event()

    class Stubborn(Puppet):
        def initialize(self):
            threading.Thread(target=self.go_on).start()

        def go_on(self):
            while True:
                try:
                    rounds.append(1)
                    stirred.set()
                    pause()
                except BaseException:
                    pass

    with boot(skills=[Stubborn], pipeline=["padacioso"]):
        assert stirred.wait(20)
    stirred.clear()
    assert not stirred.wait(0.2)


def for_ever():
    while True:
        time.sleep(0.05)


@pytest.mark.ovos(timeout=10)
@pytest.mark.parametrize("start", [create_killable_daemon, ThreadPoolExecutor().submit])
def test_endless_work_of_the_skills_own_does_not_hold_up_a_turn(voice, start):
    def act(message):
        start(for_ever)
        voice.skill().speak("started")

    assert doing(voice, act).spoken == ["started"]


def test_a_skills_process_ends_with_the_test(boot):
    process = multiprocessing.get_context("spawn").Process(target=signal.pause)
    with boot(skills=[Puppet], pipeline=["padacioso"]) as voice:
        doing(voice, lambda message: process.start())
        assert process.is_alive()
    assert not process.is_alive()


WITH_WORKERS = """
import queue, threading
from ovos_workshop.decorators import intent_handler
from ovos_workshop.skills import OVOSSkill

jobs = queue.SimpleQueue()

def serve(jobs):
    while True:
        jobs.get()()

threading.Thread(target=serve, args=[jobs]).start()
threading.Timer(3600, print).start()

class Skill(OVOSSkill):
    def initialize(self):
        threading.Thread(target=serve, args=[queue.SimpleQueue()]).start()

    @intent_handler("do.intent")
    def do(self, message):
        def answer(message=message):
            self.speak("served")
        jobs.put(answer)
"""


@pytest.mark.parametrize("first_line", ["", "import working"])
def test_a_modules_worker_lives_on_and_pytest_still_exits(pytester, run, first_line):
    pytester.makepyfile(working=WITH_WORKERS)
    pytester.makepyprojecttoml(
        '[project]\nname = "w"\n[project.entry-points."opm.skill"]\n"w.test" = "working:Skill"'
    )
    pytester.makepyfile(
        f"""
        {first_line}
        import time
        import pytest

        pytestmark = pytest.mark.ovos(pipeline=["padacioso"])

        @pytest.mark.parametrize("n", range(2))
        def test_served(voice, n):
            assert voice.say("do the thing").spoken == ["served"]

        def test_the_exit_status_is_kept():
            assert False
        """
    )
    result = run()
    result.assert_outcomes(passed=2, failed=1)
    assert result.ret == 1


def test_a_modules_process_pool_serves_every_test_and_pytest_still_exits(pytester, run):
    pytester.makepyfile(
        """
        import multiprocessing, signal
        from concurrent.futures import ProcessPoolExecutor
        import pytest
        from ovos_workshop.decorators import intent_handler
        from ovos_workshop.skills import OVOSSkill

        pool = ProcessPoolExecutor(3, multiprocessing.get_context("spawn"))

        class Skill(OVOSSkill):
            @intent_handler("do.intent")
            def do(self, message):
                pool.submit(signal.pause)
                self.speak(pool.submit(str, 7).result())

        @pytest.mark.ovos(skills=[Skill], pipeline=["padacioso"])
        @pytest.mark.parametrize("n", range(2))
        def test_served(voice, n):
            assert voice.say("do the thing").spoken == ["7"]
        """
    )
    run().assert_outcomes(passed=2)


def test_a_tests_own_patch_of_sleep_breaks_no_question_and_is_undone(pytester, run):
    pytester.makepyfile(
        """
        import time
        import pytest
        from ovos_workshop.decorators import intent_handler
        from ovos_workshop.skills import OVOSSkill

        class Asker(OVOSSkill):
            @intent_handler("do.intent")
            def do(self, message):
                self.speak(self.get_response("What now?"))

        pytestmark = pytest.mark.ovos(skills=[Asker], pipeline=["padacioso"])

        @pytest.fixture
        def hasty(monkeypatch):
            monkeypatch.setattr(time, "sleep", lambda seconds: None)

        def test_before(hasty, voice):
            assert voice.say("do the thing").asking
            assert voice.say("this").spoken == ["this"]

        def test_after(monkeypatch, voice):
            monkeypatch.setattr(time, "sleep", lambda seconds: None)
            assert voice.say("do the thing").asking

        def test_undone():
            assert time.sleep.__module__ == "time"
        """
    )
    run().assert_outcomes(passed=3)
