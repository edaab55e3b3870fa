"""What is still to be taken back. It is a file, so that it outlives a process that is killed."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import astuple
from pathlib import Path

from pytest_thalovant.rig import Frame


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path
        path.touch()

    def add(self, frames: Iterable[Frame]) -> None:
        if lines := "".join(f"{json.dumps(astuple(frame))}\n" for frame in frames):
            with self.path.open("a", encoding="utf-8") as file:
                file.write(lines)

    def pending(self) -> list[Frame]:
        """Each once, the latest first."""
        lines = self.path.read_text(encoding="utf-8").splitlines()
        return [Frame(*json.loads(line)) for line in reversed(dict.fromkeys(lines))]

    def clear(self) -> None:
        self.path.write_bytes(b"")
