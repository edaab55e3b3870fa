"""Stream a wheel or a source archive into digests; nothing is extracted or held whole."""

from __future__ import annotations

import gzip
import hashlib
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, Any

MAX_MEMBERS = 50_000
MAX_UNPACKED_BYTES = 500_000_000

_CHUNK = 1 << 16
_MAX_HEADER_BYTES = 8_000_000
_MAX_TRAILER_CHUNKS = 256
_METADATA_NAMES = ("METADATA", "PKG-INFO", ".dist-info/entry_points.txt")


class Refused(ValueError):
    """An archive that was not read to its end."""


@dataclass
class Inventory:
    #: The SHA-256 of each regular file, by path.
    digests: dict[str, str] = field(default_factory=dict)
    #: The start of each metadata file, by path.
    metadata: dict[str, bytes] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Member:
    name: str
    size: int
    kind: str
    open: Callable[[], Any]


class _ShortReads:
    """A file that refuses big reads: zipfile and tarfile read whatever a header announces."""

    def __init__(self, file: Any) -> None:
        self._file = file

    def read(self, size: int = -1) -> bytes:
        if size > _MAX_HEADER_BYTES:
            raise Refused(f"has more than {_MAX_HEADER_BYTES // 10**6} MB of headers")
        return self._file.read(size)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)


def digest(stream: IO[bytes]) -> tuple[str, bytes]:
    """The SHA-256 of a stream, and its first chunk."""
    first = stream.read(_CHUNK)
    sha = hashlib.sha256(first)
    while chunk := stream.read(_CHUNK):
        sha.update(chunk)
    return sha.hexdigest(), first


def _check_size(members: int, size: int) -> None:
    if members > MAX_MEMBERS:
        raise Refused(f"has more than {MAX_MEMBERS:,} members")
    if size > MAX_UNPACKED_BYTES:
        raise Refused(f"unpacks to more than {MAX_UNPACKED_BYTES // 10**6} MB")


def _zip_members(path: Path) -> Iterator[_Member]:
    with path.open("rb") as file, zipfile.ZipFile(_ShortReads(file)) as archive:
        infos = archive.infolist()
        _check_size(len(infos), sum(info.file_size for info in infos))
        for info in infos:
            if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise Refused(f"compresses {info.filename!r} with something other than deflate")
            mode = stat.S_IFMT(info.external_attr >> 16)
            kind = "folder" if info.filename.endswith("/") else "file"
            if mode not in (0, stat.S_IFREG, stat.S_IFDIR):
                kind = "link" if mode == stat.S_IFLNK else "special file"
            yield _Member(info.orig_filename, info.file_size, kind, partial(archive.open, info))


def _tar_members(path: Path) -> Iterator[_Member]:
    with gzip.open(path) as file, tarfile.TarFile(fileobj=_ShortReads(file)) as archive:
        headers = 0
        for info in archive:
            headers += sum(len(key) + len(value) for key, value in info.pax_headers.items())
            headers += len(info.name) + len(info.linkname)
            if headers > _MAX_HEADER_BYTES:
                raise Refused(f"has more than {_MAX_HEADER_BYTES // 10**6} MB of headers")
            kind = "link" if info.issym() or info.islnk() else "special file"
            if info.isdir():
                kind = "folder"
            elif info.isreg() and not info.issparse():
                kind = "file"
            yield _Member(info.name, info.size, kind, partial(archive.extractfile, info))
        # gzip verifies its checksum only at the very end.
        if all(file.read(_CHUNK) for _ in range(_MAX_TRAILER_CHUNKS)):
            raise Refused("has data after the end of the archive")


def _is_safe(name: str) -> bool:
    parts = name.split("/")
    has_drive = parts[0][1:2] == ":"
    return not (has_drive or "\\" in name or "\0" in name or {"", ".", ".."} & set(parts))


def _inventory(members: Iterator[_Member]) -> Inventory:
    inventory = Inventory()
    seen = set()
    size = 0
    for count, member in enumerate(members, start=1):
        size += max(member.size, 0)
        _check_size(count, size)
        name = member.name.removesuffix("/")
        if not _is_safe(name):
            inventory.problems.append(f"{member.name!r} is an unsafe path")
        elif name in seen:
            inventory.problems.append(f"{name} is a duplicate member")
        elif member.kind == "file":
            with member.open() as stream:
                inventory.digests[name], start = digest(stream)
            if name.count("/") == 1 and name.endswith(_METADATA_NAMES):
                inventory.metadata[name] = start if len(inventory.metadata) < 10 else b""
        elif member.kind != "folder":
            inventory.problems.append(f"{name} is a {member.kind}, not a regular file")
        seen.add(name)
    return inventory


def read(path: Path, *, is_wheel: bool) -> Inventory:
    try:
        return _inventory(_zip_members(path) if is_wheel else _tar_members(path))
    except Refused:
        raise
    # zipfile raises RuntimeError for encryption; tarfile recurses on chained headers.
    except (
        OSError,
        EOFError,
        ValueError,
        RuntimeError,
        zlib.error,
        zipfile.BadZipFile,
        tarfile.TarError,
    ) as error:
        kind = "wheel" if is_wheel else ".tar.gz"
        reason = getattr(error, "strerror", None) or error
        raise Refused(f"cannot be read as a {kind}: {reason}") from error
