"""Catches the errors that OVOS and the standard library swallow.

OVOS reports a handler's exception to its log and at most as text on the bus. It logs from inside
the `except` block, though, where the exception and its traceback can still be had.
"""

from __future__ import annotations

import inspect
import logging
import re
import sys
import threading
import traceback
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from pytest_thalovant import _warnings
from pytest_thalovant._errors import LoggedError, MissingDialog
from pytest_thalovant._watching.files import missing_files
from pytest_thalovant._watching.watch import Watch
from pytest_thalovant.rig import (
    Party,
    Record,
    captured,
    current_work,
    following_threads,
    frames,
    record_hooks,
    thread_start_hooks,
    upstream,
)

_LOG = logging.getLogger("OVOS")
# Scripts that are written without spaces, where a whole sentence looks like one word.
_UNSPACED = re.compile("CJK|HIRAGANA|KATAKANA|THAI|LAO|KHMER|MYANMAR|TIBETAN")


def _looks_like_a_name(text: object) -> bool:
    """`get_response` and `speak_dialog` are also given whole sentences, which have no file."""
    if not isinstance(text, str) or not text or text[-1] in "./-":
        return False
    if not all(unicodedata.category(letter)[0] in "LMN" or letter in "_./-" for letter in text):
        return False
    return "_" in text or not any(_UNSPACED.match(unicodedata.name(one, "")) for one in text)


class _Catcher:
    def __init__(self, watch: Watch) -> None:
        self.watch = watch

    def handled_exception(self, *, logged_as_error: bool = False) -> bool:
        """Look at the exception that is being handled. Whether it was taken as an error."""
        watch, error = self.watch, sys.exc_info()[1]
        if error is None or error.__traceback__ is None:
            return False
        catcher = error.__traceback__.tb_frame
        # What a skill catches is its own business.
        if watch.is_watched(catcher) or _in_a_finalizer(catcher):
            return False
        of_ovos = frames.party_of(catcher) in Party.FRAMEWORK | Party.PLUGIN
        by_the_core = logged_as_error or frames.module_of(catcher).startswith("ovos_core.")
        if taken := (
            upstream.calls_handlers(catcher)
            or (of_ovos and watch.passes_watched_code(error))
            or (by_the_core and self._is_the_tests_doing())
        ):
            watch.add(error)
        return taken

    def logged_error(self, record: logging.LogRecord) -> None:
        stack = (frame for frame, _ in traceback.walk_stack(inspect.currentframe()))
        logger = next(frame for frame in stack if not _is_logging(frame))
        package = frames.module_of(logger).partition(".")[0]
        by_ovos = (
            frames.party_of(logger) in Party.FRAMEWORK or package in self.watch.engine_packages
        )
        if not by_ovos or not self._is_the_tests_doing() or self.watch.is_watched(logger):
            return
        text = record.getMessage()
        if upstream.is_routine(logger, text) or _in_a_finalizer(logger):
            return
        if not self.handled_exception(logged_as_error=True):
            self._blame(LoggedError(f"{frames.module_of(logger)} logged an error: {text}"))

    def thread_died(self, args: threading.ExceptHookArgs) -> bool:
        watch, error = self.watch, args.exc_value
        if error is None:
            return False
        killable = upstream.is_killable(args.thread)
        if isinstance(error, SystemExit) and (killable or not error.code):
            return True  # How OVOS kills a thread, and how one ends itself.
        own = args.thread in watch.own_threads or watch.passes_watched_code(error)
        if taken := bool(killable or own or self._is_the_tests_doing()):
            watch.add(error)
        return taken

    def unraisable(self, args: Any) -> bool:
        error = args.exc_value
        # A finalizer may belong to an earlier test; a bare `_thread` reports its death here too.
        if taken := bool(error and "thread" in (args.err_msg or "")):
            self.watch.add(error)
        return taken

    def rendered(self, dialog: upstream.Rendered) -> None:
        if not dialog.found:
            self.missing_dialog(dialog.name)

    def missing_dialog(self, key: object) -> None:
        if _looks_like_a_name(key):
            stack = (frame for frame, _ in traceback.walk_stack(inspect.currentframe()))
            lang = upstream.lang_being_spoken(stack) or "<language>"
            self._blame(
                MissingDialog(
                    f"the skill spoke the dialog {key!r}, which has no file: add "
                    f"locale/{lang}/{key}.dialog, or correct the name"
                )
            )

    def sent(self, record: Record) -> None:
        if not self.watch.whole_device or record.injected:
            return
        topic, data = record.frame.topic, record.frame.data
        thread = threading.current_thread()
        if topic in captured.SPEECH and not isinstance(sentence := data.get("utterance"), str):
            self._blame(TypeError(f"it spoke {sentence!r}, and the audio service needs text"))
        elif topic.endswith("query.response") and not data.get("answer"):
            record.withheld = upstream.withheld_answer(frames.frames_of(thread))
        for error in missing_files(record.frame):
            if self.watch.runs_watched_code(thread):
                self._blame(error)

    def _is_the_tests_doing(self) -> bool:
        return self.watch.whole_device and current_work() is not None

    def _blame(self, error: Exception) -> None:
        """For a fault that nothing raised: show the skill's lines that led to it."""
        stack = list(traceback.walk_stack(inspect.currentframe()))[::-1]
        own = [(frame, line) for frame, line in stack if self.watch.is_watched(frame)]
        where = "".join(traceback.StackSummary.extract(own[-2:]).format())
        self.watch.add(error, f"{error}\n{where}".rstrip())


def _in_a_finalizer(frame: FrameType) -> bool:
    """It belongs to an earlier test."""
    return any(outer.f_code.co_name == "__del__" for outer, _ in traceback.walk_stack(frame))


def _is_logging(frame: FrameType) -> bool:
    return frames.module_of(frame) in ("logging", "ovos_utils.log", __name__)


class _Log(logging.Logger):
    """Stands in for OVOS's loggers, and passes their records on to pytest's log capture."""

    def __init__(self, catcher: _Catcher) -> None:
        super().__init__("OVOS")
        self.parent = _LOG
        self._catcher = catcher
        self.addFilter(_warnings.is_worth_logging)

    def isEnabledFor(self, level: int) -> bool:
        if level >= logging.WARNING:
            self._catcher.handled_exception()
            caller = sys._getframe(2)
            if not self._catcher.watch.is_watched(caller):
                self._catcher.missing_dialog(upstream.dialog_without_renderer(caller))
        return level >= logging.ERROR or _LOG.isEnabledFor(level)

    def handle(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.ERROR:
            self._catcher.logged_error(record)
        if _LOG.isEnabledFor(record.levelno):
            super().handle(record)


class _LibraryHandler(logging.Handler):
    """For SkillKit, and for asyncio's and the futures' failed callbacks."""

    def __init__(self, catcher: _Catcher) -> None:
        super().__init__(logging.WARNING)
        self._catcher = catcher

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        if record.name.startswith("thalovant_skillkit"):
            self._catcher.handled_exception()
        elif error and "callback" in record.getMessage():
            self._catcher.watch.add(error)


def _abandon_half_built_skills(watch: Watch) -> None:
    for caught in watch.caught:
        upstream.abandon_half_built(caught.error)


@contextmanager
def watching(*, allow_errors: bool = False) -> Iterator[Watch]:
    """A watch over everything that runs in the scope. The caller does the last `check`."""
    watch = Watch(allow_errors=allow_errors)
    catcher = _Catcher(watch)

    with watch.cleanup as stack:
        stack.callback(_abandon_half_built_skills, watch)
        stack.enter_context(following_threads())
        stack.enter_context(upstream.logging_to(_Log(catcher)))
        stack.enter_context(upstream.always_logging_problems())
        stack.enter_context(upstream.following_dialogs(catcher.rendered))
        stack.enter_context(upstream.catching_thread_deaths(catcher.thread_died))
        stack.enter_context(upstream.catching_unraisables(catcher.unraisable))
        watch.unseen_failures = stack.enter_context(upstream.following_futures())
        thread_start_hooks.append(watch.note_thread_start)
        stack.callback(thread_start_hooks.remove, watch.note_thread_start)
        record_hooks.append(catcher.sent)
        stack.callback(record_hooks.remove, catcher.sent)
        handler = _LibraryHandler(catcher)
        for name in ("thalovant_skillkit", "asyncio", "concurrent.futures"):
            logging.getLogger(name).addHandler(handler)
            stack.callback(logging.getLogger(name).removeHandler, handler)
        stack.callback(watch.end_leftover_threads)
        yield watch
