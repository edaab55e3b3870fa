"""The files that implement the specs, in a copy that shadows the installed packages."""

from __future__ import annotations

import hashlib
import importlib.util
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ...refusal import Refused

FILES = (
    "ovos_audio/playback.py",
    "ovos_audio/service.py",
    "ovos_audio/transformers.py",
    "ovos_bus_client/apis/scheduler.py",
    "ovos_bus_client/session.py",
    "ovos_bus_client/util/scheduled_events/*.py",
    "ovos_core/intent_services/*.py",
    "ovos_core/transformers.py",
    "ovos_dinkum_listener/service.py",
    "ovos_dinkum_listener/transformers.py",
    "ovos_dinkum_listener/voice_loop/voice_loop.py",
    "ovos_plugin_manager/transformer_services.py",
    "ovos_spec_tools/*.py",
)


class UpstreamCopy:
    """Whole packages under `root`, which goes on the path of every process of a trial."""

    def __init__(self, root: Path, patterns: Sequence[str] = FILES) -> None:
        self.root = root
        self._held: dict[str, str] = {}
        for package in {pattern.partition("/")[0] for pattern in patterns}:
            spec = importlib.util.find_spec(package) if package.isidentifier() else None
            if spec and spec.submodule_search_locations:
                shutil.copytree(next(iter(spec.submodule_search_locations)), root / package)
        found = {path for p in patterns if p[:1].isidentifier() for path in root.glob(p)}
        #: The text of each file, by its path from `root`.
        self.texts = {
            path.relative_to(root).as_posix(): importlib.util.decode_source(path.read_bytes())
            for path in sorted(found)
            if path.suffix == ".py" and path.resolve().is_relative_to(root.resolve())
        }
        if not self.texts:
            raise Refused(f"no installed package has a file that matches {', '.join(patterns)}")
        self.digest = hashlib.sha256(repr(self.texts).encode()).hexdigest()

    @contextmanager
    def holding(self, file: str, text: str) -> Iterator[None]:
        before = self._held.get(file, self.texts[file])
        self._write(file, text)
        try:
            yield
        finally:
            self._write(file, before)

    def _write(self, file: str, text: str) -> None:
        path, self._held[file] = self.root / file, text
        path.write_text(text, "utf-8")
        # Python would trust bytecode of the same size and second.
        Path(importlib.util.cache_from_source(str(path))).unlink(missing_ok=True)
