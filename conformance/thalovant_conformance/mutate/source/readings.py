"""What each mutant that was read does to the specs."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from ...text_files import read_text

PATH = Path(__file__).with_name("readings.tsv")
BREAKS_A_MUST = "must"
KINDS = (BREAKS_A_MUST, "equivalent", "outside")


class Reading(NamedTuple):
    kind: str
    #: The clause that it breaks, or why it breaks none.
    note: str


def load() -> dict[str, Reading]:
    rows = (line.split("\t") for line in read_text(PATH).splitlines() if not line.startswith("#"))
    return {mutant: Reading(kind, note) for mutant, kind, note in rows}
