"""What the audit checks: one row for each pytest item."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import langcodes

from thalovant_skillkit._tools.locale_tree import is_tag


@dataclass(frozen=True)
class Row:
    line: int
    #: The sentence, or the template, as it is written.
    text: str
    #: None if the file does not say.
    lang: str | None = None
    #: Bare. None means that no intent of the audited skill may take it.
    intent: str | None = None
    skill_id: str | None = None
    #: Slots that must be filled, each with its value if that is given.
    slots: Mapping[str, str | None] = field(default_factory=dict)
    needs_manual: bool = False
    #: With no `intent`: only a match of high confidence counts against it.
    high_only: bool = False
    #: The range that the confidence of a common-query answer must be in.
    confidence: tuple[float, float] | None = None
    #: Why the row cannot be read, or why OVOS refuses the template.
    fault: str | None = None
    #: Why a sound row, or a whole file, is left out.
    unread: str | None = None


def language(tag: object) -> str | None:
    """`en-US` for `en_us`; None for what is no language tag."""
    if not (isinstance(tag, str) and is_tag(tag.strip()) and langcodes.tag_is_valid(tag.strip())):
        return None
    return langcodes.standardize_tag(tag.strip())


def bare(intent: str) -> str:
    """`brew` for `tea.example:brew.intent`."""
    return intent.strip().rpartition(":")[2].removesuffix(".intent")
