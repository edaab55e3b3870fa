"""In a worker: collects and imports once, then forks a process for each trial.

The other end is `server`. A fork takes one mutant, then runs tests as they are asked for.
"""

from __future__ import annotations

import contextlib
import functools
import gc
import importlib
import os
import signal
import traceback
from collections.abc import Generator, Iterator, Sequence
from dataclasses import asdict
from multiprocessing.connection import Client, Connection
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any, cast

import pytest

from pytest_thalovant.rig import upstream

from ... import patches, probes
from ...judging.verdict import Result
from ...running.plugin import Reporter
from .worker_setup import COPY, SOCKET, Swap


@pytest.hookimpl(wrapper=True)
def pytest_runtestloop(session: pytest.Session) -> Generator[None, bool, bool]:
    items = {item.nodeid: item for item in session.items}
    session.items.clear()
    yield
    (reporter,) = (p for p in session.config.pluginmanager.get_plugins() if isinstance(p, Reporter))
    # To the runner this is one test with no time limit, after which no worker takes over.
    stand_in = Result(next(iter(items), ""), [], "skipped")
    reporter.emit("stopped")
    reporter.emit("started", id=stand_in.id, limit=0)
    with Client(os.environ[SOCKET]) as line, contextlib.suppress(EOFError, ConnectionError):
        modules = line.recv()
        line.send((_warm_up(modules) if modules else {}, bool(session.testsfailed)))
        functions = _functions_of_copy()
        os.register_at_fork(after_in_child=functools.partial(_renew, _file_locks()))
        # Or each fork would copy every page at its first collection.
        gc.freeze()
        while True:
            swap = line.recv()
            if (child := os.fork()) == 0:
                _be_a_trial(line, reporter, session, items, functions, swap)
            os.waitpid(child, 0)
            line.send(None)
    reporter.emit("finished", result=asdict(stand_in))
    return True


def _warm_up(modules: Sequence[str]) -> dict[str, list[int]]:
    """Do what each fork would otherwise repeat. Gives the lines that have run, by path."""
    from .recording import tracer

    for name in modules:
        # Some were made by a test, or by another module.
        with contextlib.suppress(Exception):
            if "__main__" not in name:
                importlib.import_module(name)
    probes.installed()
    if "ovos_plugin_manager" in modules:
        from ovos_plugin_manager.utils import PluginTypes

        for group in PluginTypes:
            upstream.scan_plugin_group(group.value)
    tracer.stop()
    data = tracer.get_data()
    return {path: data.lines(path) or [] for path in data.measured_files()}


def _functions_of_copy() -> list[FunctionType]:
    functions = (each for each in gc.get_objects() if type(each) is FunctionType)
    return [f for f in functions if f.__code__.co_filename.startswith(os.environ[COPY])]


def _file_locks() -> list[Any]:
    return [each for each in gc.get_objects() if type(each).__name__ in ("ComboLock", "NamedLock")]


def _renew(locks: Sequence[Any]) -> None:
    """filelock refuses a lock that another process made, and ovos-config makes one at import."""
    for lock in locks:
        lock.plock = type(lock.plock)(lock.path)


def _be_a_trial(
    line: Connection,
    reporter: Reporter,
    session: pytest.Session,
    items: dict[str, pytest.Item],
    functions: Sequence[FunctionType],
    swap: Swap | None,
) -> None:
    try:
        reporter.events = os.open(os.devnull, os.O_WRONLY)
        line.send((os.getpid(), swap is None or _swapped(swap, functions)))
        for name, cpu_limit in iter(line.recv, None):
            if name not in items:
                line.send(Result(name, []))
                continue
            # Its signal ends the process, wherever it spins.
            signal.setitimer(signal.ITIMER_PROF, cpu_limit)
            # With the session as the next item, only the widest fixtures stay up.
            reporter._run(items[name], cast(pytest.Item, session))
            line.send(reporter.result)
        for item in list(items.values())[:1]:
            patches.tear_down(item, None)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)


def _swapped(swap: Swap, functions: Sequence[FunctionType]) -> bool:
    """Give one function the code that an import of the mutated file would have given it."""
    module = compile(Path(swap.path).read_bytes(), swap.path, "exec", dont_inherit=True)
    new = max(
        (c for c in _nested(module) if c.co_name[0] != "<" and c.co_firstlineno < swap.body_start),
        key=lambda code: code.co_firstlineno,
    )
    place = (swap.path, new.co_name, new.co_firstlineno)
    old = [f for f in functions if _place(f.__code__) == place]
    if not old or any(f.__code__.co_freevars != new.co_freevars for f in old):
        return False
    for function in old:
        function.__code__ = new
    return True


def _place(code: CodeType) -> tuple[str, str, int]:
    return code.co_filename, code.co_name, code.co_firstlineno


def _nested(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested(constant)
