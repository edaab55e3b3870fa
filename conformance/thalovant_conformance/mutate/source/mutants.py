"""What a mutant is, and seeded draws of them."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Mutant:
    #: `file:function:digest`. It outlasts edits to the file's other statements.
    id: str
    file: str
    #: The characters that `replacement` takes the place of.
    start: int
    end: int
    replacement: str
    #: The lines of its statement; of a compound one, the heading's.
    first_line: int
    last_line: int
    #: The lines of the body of the outermost function around it, or 0.
    body_start: int
    body_end: int
    #: False for what an import evaluates: a constant, or a parameter's default.
    is_in_body: bool

    @property
    def lines(self) -> range:
        return range(self.first_line, self.last_line + 1)

    @property
    def body(self) -> range:
        return range(self.body_start, self.body_end + 1) if self.body_start else range(0)

    @property
    def place(self) -> str:
        return self.id.rpartition(":")[0]

    @property
    def name(self) -> str:
        """Its function's, or the name that its statement assigns outside any function."""
        return self.place.rpartition(":")[2].rpartition(".")[2]

    def applied_to(self, text: str) -> str:
        return text[: self.start] + self.replacement + text[self.end :]


def draw(mutants: Iterable[Mutant], seed: int, count: int) -> list[Mutant]:
    """A uniform sample. A longer draw begins with the shorter one of the same seed."""
    return sorted(mutants, key=lambda m: hashlib.sha256(f"{seed} {m.id}".encode()).digest())[:count]
