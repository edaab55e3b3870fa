"""Trains padatious's intents side by side. Each network is seeded by its own data."""

from __future__ import annotations

import os
import pickle
import select
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from subprocess import DEVNULL, PIPE, Popen
from typing import Any
from unittest import mock

from pytest_thalovant.rig.upstream import process

__all__ = ["training_side_by_side"]

# Each holds all of a skill's samples as a matrix.
_MOST_TRAINERS = 4
_TRAINER = """
import os, pickle, sys
done, jobs = os.dup(1), sys.stdin.buffer
os.dup2(2, 1)
folder, data = pickle.load(jobs)
while jobs.peek(1):
    one = pickle.load(jobs)
    one.train(data)
    one.save(folder)
    os.write(done, b".")
"""


@contextmanager
def training_side_by_side(on_trained: Callable[[str], object]) -> Iterator[None]:
    """What another process does not finish is trained as usual, and so reports its error."""
    from ovos_padatious import training_manager as upstream

    count = min(len(os.sched_getaffinity(0)), _MOST_TRAINERS) if sys.platform == "linux" else 1
    # The older networks are C structures, and start from the clock.
    if count == 1 or "ovos_padatious.fann" not in sys.modules or process.is_guarded():
        yield
        return
    train_all, train_one = upstream.TrainingManager.train, upstream._train_and_save

    def train(manager: Any, *args: Any, **kwargs: Any) -> None:
        done = set()
        for name in _trained_elsewhere(manager, count):
            done.add(name)
            on_trained(name)

        def unless_done(one: Any, **options: Any) -> None:
            if one.name not in done:
                train_one(one, **options)

        with mock.patch.object(upstream, "_train_and_save", unless_done):
            train_all(manager, *args, **kwargs)

    with mock.patch.object(upstream.TrainingManager, "train", train):
        yield


def _trained_elsewhere(manager: Any, count: int) -> Iterator[str]:
    if len(manager.objects_to_train) < count:
        return
    data = manager.train_data.copy()
    # Samples are kept in the order in which they are first read, and that order shapes a network.
    sizes = {}
    for one in manager.objects_to_train:
        with suppress(KeyError):
            sizes[one] = len(list(data.my_sents(one.name)))
            list(data.all_sents())
    waiting = deque(sorted(sizes, key=sizes.__getitem__, reverse=True))
    with ExitStack() as cleanup, suppress(Exception):
        busy: dict[Any, tuple[Any, str]] = {}

        def hand_out(trainer: Any) -> None:
            if waiting:
                busy[trainer.stdout] = trainer, waiting[0].name
                _send(trainer, waiting.popleft())

        for trainer in [_started(cleanup) for _ in range(count)]:
            _send(trainer, (manager.cache, data))
            hand_out(trainer)
        while busy:
            for answers in select.select(list(busy), [], [])[0]:
                trainer, name = busy.pop(answers)
                if answers.read(1):
                    yield name
                    hand_out(trainer)


def _started(cleanup: ExitStack) -> Popen[bytes]:
    path = os.pathsep.join(map(str, sys.path))
    trainer = Popen(
        [sys.executable, "-c", _TRAINER],
        bufsize=0,
        stdin=PIPE,
        stdout=PIPE,
        stderr=DEVNULL,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": path},
    )
    cleanup.enter_context(trainer)
    cleanup.callback(trainer.kill)
    return trainer


def _send(trainer: Any, value: object) -> None:
    with open(trainer.stdin.fileno(), "wb", closefd=False) as pipe:
        pickle.dump(value, pipe)
