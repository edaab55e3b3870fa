"""The layout of a `locale/` folder, as the development tools read it."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from thalovant_skillkit._runtime.files import folder_names as folder_names
from thalovant_skillkit._tools import sources
from thalovant_skillkit._tools.sources import SourceError

SOURCE_LOCALE = "en-US"
TEMPLATE_SUFFIXES = frozenset({".blacklist", ".dialog", ".entity", ".intent", ".required", ".voc"})
#: Files that hold text. Anything else among the locales, such as a sound, is not read.
TEXT_SUFFIXES = TEMPLATE_SUFFIXES | {
    *(".json", ".list", ".prompt", ".rx", ".ssml", ".table", ".template", ".value", ".word"),
    *(".csv", ".tsv", ".txt", ".yaml", ".yml"),
}

_TAG = re.compile(r"[A-Za-z]{2,3}(?:[-_][A-Za-z0-9]{1,8}){0,6}")
_BRACED = re.compile(r"\{\s*(\w+)(?:[.\[!][^{}:\n]*)?(?::([^{}\n]*))?\s*\}")
_ANGLED = re.compile(r"<(\w+)>")


def is_tag(tag: object) -> bool:
    return isinstance(tag, str) and _TAG.fullmatch(tag) is not None


def tag_key(tag: str) -> str:
    """The same string for `en-US`, `en-us` and `en_US`."""
    return tag.lower().replace("_", "-")


def primary(tag: str) -> str:
    return tag_key(tag).partition("-")[0]


def same_tag(tag: str, names: Iterable[str]) -> str | None:
    """The name that spells `tag`, preferring the exact spelling."""
    spellings = [name for name in names if tag_key(name) == tag_key(tag)]
    return tag if tag in spellings else next(iter(spellings), None)


def name_for(tag: str, names: Iterable[str]) -> str | None:
    """The name that stands for `tag`: a spelling of it, or else its bare language."""
    names = list(names)
    return same_tag(tag, names) or same_tag(primary(tag), names)


def read_supported(locale_dir: Path) -> dict[str, Any] | None:
    """The content of `supported.json`, with a valid `locales` list; None without the file."""
    path = locale_dir / "supported.json"
    if not path.is_file():
        return None
    data = sources.read_json(path)
    tags = data.get("locales") if isinstance(data, dict) else None
    if not (isinstance(tags, list) and tags and all(map(is_tag, tags))):
        reason = 'must list at least one language tag, as in {"locales": ["en-US", "fr-FR"]}'
        raise SourceError(path, "syntax", reason)
    return data


def placeholders(line: str, suffix: str) -> set[str]:
    """The `{name}` and `<name>` marks of a line, each in its plain spelling."""
    found = set()
    if "{" in line:
        for name, after_colon in _BRACED.findall(line):
            # `{number:n}` is the slot `n` in an intent; `{n:.1f}` is the value `n` elsewhere.
            name = after_colon if suffix == ".intent" and after_colon else name
            if not name.isdigit():  # A count in a regular expression.
                found.add("{" + name + "}")
    if "<" in line and suffix != ".ssml":
        found.update(f"<{name}>" for name in _ANGLED.findall(line))
    return found


def file_placeholders(text: str, suffix: str) -> dict[str, int]:
    """Each placeholder of a file, with the first line that has it."""
    found: dict[str, int] = {}
    if "{" in text or "<" in text:
        for number, line in sources.content_lines(text):
            for mark in sorted(placeholders(line, suffix)):
                found.setdefault(mark, number)
    return found
