"""The private HOME and XDG folders of a process.

Their paths never change, so what a module computed at import stays right. Each test's changes to
their content are undone instead, except those that an import made.
"""

from __future__ import annotations

import functools
import os
import site
import stat
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

_XDG = {
    "XDG_CONFIG_HOME": ("config", ".config"),
    "XDG_DATA_HOME": ("data", ".local/share"),
    "XDG_CACHE_HOME": ("cache", ".cache"),
    "XDG_STATE_HOME": ("state", ".local/state"),
}
# Linked to the user's own, where those exist: models, installed code and certificates.
_SHARED = {
    "XDG_CACHE_HOME": "huggingface torch whisper vosk chroma clip",
    "XDG_DATA_HOME": "argos-translate ca-certificates nltk_data OpenVoiceOS/classifiers tts vosk",
    "HOME": (
        "nltk_data gensim-data stanza_resources .EasyOCR .flair .keras .local/bin .local/lib "
        ".pyenv .asdf .certs .pki .postgresql"
    ),
}
_AT_START = {name: os.environ.get(name) for name in ("HOME", *_XDG)}
_USERS_HOME = Path(os.path.expanduser("~"))

#: By path: the mode, and a file's bytes or a link's target.
_Content = dict[str, tuple[int, bytes]]


class Home:
    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="ovos-test-", ignore_cleanup_errors=True)
        self.base = Path(self._folder.name).resolve()
        #: Holds config, data, cache and state.
        self.xdg_root = self.base / "xdg"
        self._private = {name: self.xdg_root / short for name, (short, _) in _XDG.items()}
        self._private["HOME"] = self.base / "home"
        #: What the running test's end goes back to.
        self._lasting: _Content | None = None
        self._made_by_other_tests: set[str] = set()
        self._importing = False

        users = {name: users_folder(name) for name in _AT_START}
        for name, (_, usual) in _XDG.items():
            self._private[name].mkdir(parents=True)
            (self._private["HOME"] / usual).mkdir(parents=True)
            for shared in _SHARED.get(name, "").split():
                _link(self._private[name] / shared, users[name] / shared)
                _link(self._private["HOME"] / usual / shared, users["HOME"] / usual / shared)
        for shared in _SHARED["HOME"].split():
            _link(self._private["HOME"] / shared, users["HOME"] / shared)
        # These work before the folder exists, so that a first download is kept.
        self._reachable = {
            "HF_HOME": str(users["XDG_CACHE_HOME"] / "huggingface"),
            "TORCH_HOME": str(users["XDG_CACHE_HOME"] / "torch"),
            "PYTHONUSERBASE": site.getuserbase(),
        }

    @property
    def in_a_test(self) -> bool:
        return self._lasting is not None

    def variables(self) -> dict[str, str]:
        """What to add to the environment. A folder that the tests chose themselves stays."""
        private = {
            name: str(folder)
            for name, folder in self._private.items()
            if os.environ.get(name) == _AT_START[name]
        }
        return private | {n: v for n, v in self._reachable.items() if n not in os.environ}

    @contextmanager
    def for_a_test(self) -> Iterator[None]:
        self._lasting = _read(self.base)
        others = self._made_by_other_tests
        try:
            if others:
                _write(self.base, {p: e for p, e in self._lasting.items() if p not in others})
            with variables_set(self.variables()):
                yield
        finally:
            lasting, self._lasting = self._lasting, None
            _write(self.base, lasting)

    @contextmanager
    def for_an_import(self) -> Iterator[None]:
        """A module runs once, so what it makes must outlast the test that happened to import it."""
        if self._importing:
            yield
            return
        self._importing = True
        before = _read(self.base)
        try:
            with variables_set({} if self.in_a_test else self.variables()):
                yield
        finally:
            self._importing = False
            after = _read(self.base)
            for path in (path for path, entry in after.items() if before.get(path) != entry):
                for needed in after.keys() & {path, *map(str, Path(path).parents)}:
                    self._made_by_other_tests.discard(needed)
                    if self._lasting is not None:
                        self._lasting[needed] = after[needed]

    @contextmanager
    def for_another_test(self) -> Iterator[None]:
        """A test with none of our fixtures keeps its files, but those with one do not see them."""
        before = _read(self.base)
        try:
            yield
        finally:
            self._made_by_other_tests |= _read(self.base).keys() - before.keys()

    def remove(self) -> None:
        self._folder.cleanup()


def users_folder(variable: str) -> Path:
    """The real HOME or XDG folder, whatever a test has been given."""
    if chosen := _AT_START[variable]:
        return Path(chosen)
    return _USERS_HOME if variable == "HOME" else _USERS_HOME / _XDG[variable][1]


@functools.cache
def process_home() -> Home:
    return Home()


def existing_home() -> Home | None:
    return process_home() if process_home.cache_info().currsize else None


@contextmanager
def variables_set(values: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


def _link(link: Path, target: Path) -> None:
    if os.path.isdir(target):
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(target.absolute())


def _read(folder: Path | str, *, like: _Content | None = None) -> _Content:
    """Links are never followed. With `like`, only the files that it has are opened."""
    content: _Content = {}
    # A thread of the skill's may be deleting files.
    with suppress(FileNotFoundError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(FileNotFoundError, PermissionError):
                mode = entry.stat(follow_symlinks=False).st_mode
                content[entry.path] = (mode, b"")
                if stat.S_ISLNK(mode):
                    content[entry.path] = (mode, os.fsencode(os.readlink(entry.path)))
                elif stat.S_ISDIR(mode):
                    if like is not None and mode & stat.S_IRWXU != stat.S_IRWXU:
                        os.chmod(entry.path, mode | stat.S_IRWXU)
                        content[entry.path] = (mode | stat.S_IRWXU, b"")
                    content |= _read(entry.path, like=like)
                elif stat.S_ISREG(mode) and (like is None or entry.path in like):
                    content[entry.path] = (mode, Path(entry.path).read_bytes())
    return content


def _write(folder: Path, wanted: _Content) -> None:
    """In place, because a module may hold a log or a database open."""
    folder.mkdir(exist_ok=True)
    found = _read(folder, like=wanted)
    for path in sorted(found, reverse=True):
        kind = stat.S_IFMT(found[path][0])
        if (
            path not in wanted
            or kind != stat.S_IFMT(wanted[path][0])
            or (kind == stat.S_IFLNK and found[path] != wanted[path])
        ):
            with suppress(OSError):
                (os.rmdir if kind == stat.S_IFDIR else os.unlink)(path)
            del found[path]
    for path, (mode, data) in sorted(wanted.items()):
        if found.get(path) == (mode, data):
            continue
        if stat.S_ISLNK(mode):
            os.symlink(data, path)
        elif stat.S_ISDIR(mode):
            os.makedirs(path, exist_ok=True)
            os.chmod(path, mode | stat.S_IRWXU)
        elif stat.S_ISREG(mode):
            if path in found:
                os.chmod(path, mode | stat.S_IWUSR)
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            Path(path).write_bytes(data)
            os.chmod(path, mode)
