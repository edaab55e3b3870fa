"""What a ledger may say of a cause beside its reason. No verdict depends on it."""

from __future__ import annotations

import re
from dataclasses import asdict, dataclass
from typing import Any

from .schema import Table

#: Most harmful first.
IMPACTS = {
    "user": "a user would notice",
    "author": "a skill author would notice",
    "letter": "only the letter of the spec",
}
KEYS = ("impact", "effect", "where", "model_labelled")
_PLACE = re.compile(r"\w[\w-]*(\.\w+|(/\w[\w.-]*)+)(::\w+(\.\w+)*)?")


@dataclass(frozen=True)
class Labels:
    impact: str = ""
    #: What the user or the author would notice.
    effect: str = ""
    #: Places in the component's source, the main one first: `package/file.py::Class.method`.
    where: tuple[str, ...] = ()
    model_labelled: bool = False

    def stored(self) -> dict[str, Any]:
        """The keys as a ledger's entry or a report holds them."""
        return {key: value for key, value in asdict(self).items() if value}


def heading_of(impact: str) -> str:
    return IMPACTS.get(impact, "impact not labelled").capitalize()


def read_labels(entry: Table, model_labelled: bool = False) -> Labels:
    """`model_labelled` is the ledger's word for the entries that do not say."""
    impact = entry.one_of("impact", tuple(IMPACTS)) if "impact" in entry.values else ""
    effect = " ".join(entry.get("effect", str, "").split())
    where = entry.names("where")
    for place in where:
        if not _PLACE.fullmatch(place):
            raise entry.refusal(
                f"`where`: write {place!r} as package/file.py::Class.method, with no line number"
            )
    by_model = entry.get("model_labelled", bool, model_labelled)
    return Labels(impact, effect, where, by_model and bool(impact or effect or where))
