"""The folder in which a draw keeps its mutants, its map and its verdicts, so that it can resume."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from ...refusal import Refused
from ...text_files import read_text, write_text
from .mutants import Mutant
from .operators import mutants_of
from .upstream_copy import UpstreamCopy


@dataclass(frozen=True)
class Verdict:
    mutant: str
    #: The test that turned red and the MUST that it failed, or "".
    killer: str
    clause: str
    #: How many tests reach it, and how many of those it was given.
    reaching: int
    given: int
    #: A digest of those, so that a survivor is tried again when they change.
    tests: str


class Journal:
    def __init__(self, folder: Path, copy: UpstreamCopy) -> None:
        # Another version of upstream has other lines.
        self._folder = folder / copy.digest[:12]
        try:
            (self._folder / "verdicts").mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise Refused(f"{folder}: {error.strerror}") from None
        self.map = self._folder / "map.json"
        self.mutants = self._population(copy)
        saved = (json.loads(read_text(p)) for p in (self._folder / "verdicts").glob("*.json"))
        self.verdicts = {each["mutant"]: Verdict(**each) for each in saved}

    def _population(self, copy: UpstreamCopy) -> list[Mutant]:
        path = self._folder / "mutants.json"
        if not path.exists():
            found = (m for file, text in copy.texts.items() for m in mutants_of(file, text))
            write_text(path, json.dumps([vars(mutant) for mutant in found]))
        return [Mutant(**each) for each in json.loads(read_text(path))]

    def record(self, verdict: Verdict) -> None:
        self.verdicts[verdict.mutant] = verdict
        name = verdict.mutant.replace("/", "+").replace(":", "+")
        write_text(self._folder / "verdicts" / f"{name}.json", json.dumps(asdict(verdict)))
