"""The one writer of users' files: either all of them change, each one whole, or none does.

Every file is first written to a draft beside it, and the drafts are then renamed into place.
"""

from __future__ import annotations

import errno
import os
import re
import shutil
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

# The number is the writer's process id. Older releases left it out.
_DRAFT = re.compile(r"\.(?:(\d{1,9})-)?[0-9a-f]{32}(?:\.old)?\.tmp")
_STOP_SIGNALS = [s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_MAX_LINKS = 40
_one_writer = threading.RLock()


class WriteError(OSError):
    """Its text is one line, which names the file and says what became of it."""


def write_text(path: Path, text: str) -> None:
    write_texts({path: text})


def write_texts(files: Mapping[Path, str]) -> None:
    # Text from a skill or a stack may hold lone surrogates.
    write_all({path: text.encode(errors="backslashreplace") for path, text in files.items()})


def write_all(files: Mapping[Path, bytes]) -> None:
    """Write every file, or undo what was done and raise `WriteError`.

    A link is followed, and a file keeps its mode. A pipe, a device or `/dev/stdout` is written
    to as it is. Ctrl-C takes effect once the files are all old again, or all new.
    """
    changes = []
    for path, data in files.items():
        with _naming(path):
            if is_stream(path):
                _send(path, data)
            else:
                changes.append(_Change(path, data))
    with _one_writer, _signals_held() as stop_if_asked:
        for folder in {change.target.parent for change in changes}:
            clear_drafts(folder)
        try:
            for step in (_Change.prepare, _Change.apply):
                for change in changes:
                    with _naming(change.path):
                        stop_if_asked()
                        step(change)
        except BaseException as error:
            stuck = [str(change.path) for change in reversed(changes) if not change.undo()]
            if not isinstance(error, WriteError):
                raise
            state = f"could not undo {', '.join(stuck)}" if stuck else "nothing was written"
            raise WriteError(f"{error}; {state}") from error.__cause__
        for change in changes:
            change.remove_drafts()


def check_writable(path: Path) -> None:
    """Raise `WriteError` now, before long work, if `path` is plainly no place to write."""
    with _naming(path):
        if is_stream(path):
            return
        target = _Change(path, b"").target
        folder = next(parent for parent in target.parents if parent.exists())
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise OSError("it must be a file in a writable folder")


def is_stream(path: Path) -> bool:
    """Whether `path` stands for something that a rename would destroy."""
    is_special = os.path.exists(path) and not (path.is_file() or path.is_dir())
    return is_special or _descriptor(path) is not None


def is_abandoned_draft(name: str) -> bool:
    """Whether a writer that was killed left this file."""
    draft = _DRAFT.fullmatch(name)
    if not draft or draft[1] is None or int(draft[1]) == os.getpid():
        return bool(draft)
    if os.name == "posix":  # Elsewhere, signal 0 is no mere question.
        try:
            os.kill(int(draft[1]), 0)
        except OSError as error:
            return error.errno == errno.ESRCH
    return False


def clear_drafts(folder: Path) -> None:
    with _one_writer, suppress(OSError):
        for name in filter(is_abandoned_draft, os.listdir(folder)):
            (folder / name).unlink(missing_ok=True)


class _Change:
    def __init__(self, path: Path, data: bytes) -> None:
        self.path = path
        self.target = Path(os.path.realpath(path))
        with suppress(FileNotFoundError):
            self.target.stat()  # Raises for a loop of links, or a file among the folders.
            if self.target.is_dir():
                raise OSError("it must be a file in a writable folder")
            if not os.access(self.target, os.W_OK):
                raise OSError("it is read-only")
        self._data = data
        self._new = self.target.with_name(f".{os.getpid()}-{uuid4().hex}.tmp")
        self._old = self._new.with_suffix(".old.tmp")
        self._made_folders: list[Path] = []
        self._existed = self._applying = False

    def prepare(self) -> None:
        for folder in reversed([p for p in self.target.parents if not p.exists()]):
            self._made_folders.append(folder)
            folder.mkdir(exist_ok=True)
        self._existed = self.target.exists()
        with self._new.open("xb") as draft:
            if self._existed:
                self._inherit_access()
            draft.write(self._data)
            draft.flush()
            os.fsync(draft.fileno())  # Some file systems admit only now that they are full.
        if self._existed:
            try:
                os.link(self.target, self._old)
            except OSError:  # A file system with no hard links.
                shutil.copy2(self.target, self._old)

    def _inherit_access(self) -> None:
        status = self.target.stat()
        for owner in ((status.st_uid, -1), (-1, status.st_gid)) if os.name == "posix" else ():
            with suppress(OSError):
                os.chown(self._new, *owner)
        with suppress(PermissionError):  # A file system with no modes.
            shutil.copymode(self.target, self._new)

    def apply(self) -> None:
        self._applying = True
        os.replace(self._new, self.target)

    def undo(self) -> bool:
        try:
            if self._applying and not self._new.exists():
                if self._existed:
                    os.replace(self._old, self.target)
                else:
                    self.target.unlink(missing_ok=True)
        except OSError:
            return False
        self.remove_drafts()
        for folder in reversed(self._made_folders):
            with suppress(OSError):
                folder.rmdir()
        return True

    def remove_drafts(self) -> None:
        for draft in (self._new, self._old):
            with suppress(OSError):
                draft.unlink()


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # As under `| head`, which each command takes quietly.
    except OSError as error:
        raise WriteError(f"cannot write {path}: {error.strerror or error}") from error


def _descriptor(path: Path) -> int | None:
    """1 for `/dev/stdout`, even where the shell has sent that to a file."""
    for _ in range(_MAX_LINKS):
        if path.name.isdecimal() and os.path.realpath(path.parent) == os.path.realpath("/dev/fd"):
            return int(path.name)
        if not os.path.islink(path):
            break
        path = path.parent / path.readlink()
    return None


def _send(path: Path, data: bytes) -> None:
    sys.stdout.flush()
    descriptor = _descriptor(path)
    with open(path if descriptor is None else os.dup(descriptor), "wb") as stream:
        stream.write(data)


@contextmanager
def _signals_held() -> Iterator[Callable[[], None]]:
    """Put off Ctrl-C and its kin to the end. What is yielded raises once one has come."""
    held: list[int] = []

    def stop_if_asked() -> None:
        if held:
            raise InterruptedError("interrupted")

    is_main = threading.current_thread() is threading.main_thread()
    handlers = {
        number: signal.signal(number, lambda number, _: held.append(number))
        for number in _STOP_SIGNALS
        if is_main and signal.getsignal(number) not in (None, signal.SIG_IGN)
    }
    try:
        yield stop_if_asked
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if held:
            signal.raise_signal(held[0])
