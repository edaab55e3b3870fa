"""The sentences that a skill's `.intent` files claim, and the corpus files that record them."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ovos_spec_tools import MalformedTemplate

from thalovant_skillkit._tools import locale_tree, sources
from thalovant_skillkit._tools.sources import SourceError
from thalovant_skillkit._tools.templates import Grammar, Template, TemplateError

__all__ = [
    "CORPUS_VERSION",
    "EXPANSIONS_PER_LINE",
    "SLOT_WORD",
    "IntentLine",
    "MalformedTemplate",
    "clean",
    "corpus_lines",
    "expand",
    "intent_files",
    "intent_lines",
    "load_corpus",
    "locale_langs",
    "sentence_key",
    "valid_lang",
    "vocabularies",
]

CORPUS_VERSION = 1
EXPANSIONS_PER_LINE = 4096
SLOT_WORD = "something"

_MAX_SENTENCES = 250_000
_MAX_CORPUS_BYTES = 200_000_000
_SLOT = re.compile(r"\{\{[^{}]*\}\}|\{[^{}]*\}")
_CORPUS_FIELDS = {"skill": str, "intent": str, "file": str, "line": int, "raw": str, "text": str}


@dataclass(frozen=True)
class IntentLine:
    """One sentence (`text`) of the template `raw`, with the place where it is written."""

    skill: str
    intent: str
    lang: str
    file: str
    line: int
    raw: str
    text: str


def expand(line: str, vocabularies: Mapping[str, Sequence[str]] | None = None) -> list[str]:
    """The sentences of a template, slots kept as `{name}`; none for a line that OVOS skips.

    Past `EXPANSIONS_PER_LINE` the result is a sample, the same on every call.
    """
    template = _usable(Grammar(vocabularies), line)
    return template.sample(EXPANSIONS_PER_LINE) if template else []


def _usable(grammar: Grammar, line: str) -> Template | None:
    try:
        template = grammar.parse(line)
    except TemplateError:
        return None
    return None if template.fault else template


def clean(text: str) -> str:
    """A sentence as the corpus stores it: slots filled, single-spaced, lower-case."""
    return " ".join(_SLOT.sub(SLOT_WORD, text).split()).lower()


def _files(locale_dir: Path, lang: str, suffix: str) -> list[Path]:
    name = locale_tree.name_for(lang, locale_tree.folder_names(Path(locale_dir)))
    if name is None:
        return []
    folder = Path(locale_dir, name)
    return [folder / file for file in sources.walk(folder) if file.endswith(suffix)]


def _lines(path: Path) -> list[tuple[int, str]]:
    # OVOS gets nothing from an unreadable file either; `check` names it.
    return sources.content_lines(sources.text_or_empty(path))


def vocabularies(locale_dir: Path, lang: str) -> dict[str, list[str]]:
    """The lines of each `.voc` of a language, by the lower-case name that `<name>` uses."""
    found: dict[str, list[str]] = {}
    for path in _files(locale_dir, lang, ".voc"):
        if lines := [line for _, line in _lines(path)]:
            found.setdefault(path.stem.lower(), lines)
    return found


def intent_files(locale_dir: Path, lang: str) -> list[Path]:
    """Every `.intent` file of a language, at any depth."""
    return _files(locale_dir, lang, ".intent")


def intent_lines(skill_root: Path, locale_dir: Path, lang: str, skill: str) -> list[IntentLine]:
    """Every sentence that the skill claims in a language; ValueError past 250,000 of them."""
    return _read(skill_root, locale_dir, lang, skill)[0]


def _read(
    skill_root: Path, locale_dir: Path, lang: str, skill: str
) -> tuple[list[IntentLine], list[str]]:
    """The sentences, and the `file:line` of each template that gave only a sample."""
    grammar = Grammar(vocabularies(locale_dir, lang))
    templates = []
    total = 0
    for path in intent_files(locale_dir, lang):
        for number, raw in _lines(path):
            if template := _usable(grammar, raw):
                templates.append((path, number, raw, template))
                total += min(template.count, EXPANSIONS_PER_LINE)
            if total > _MAX_SENTENCES:
                reason = f"{lang} has more than {_MAX_SENTENCES:,} sentences"
                raise SourceError(path, "size", f"{reason}: use fewer optional parts", number)
    lines, sampled = [], []
    for path, number, raw, template in templates:
        file = Path(os.path.relpath(path, skill_root)).as_posix()
        texts = dict.fromkeys(map(clean, template.sample(EXPANSIONS_PER_LINE)))
        lines += [IntentLine(skill, path.stem, lang, file, number, raw, text) for text in texts]
        if template.count > EXPANSIONS_PER_LINE:
            sampled.append(f"{file}:{number}")
    return lines, sampled


def valid_lang(tag: object) -> bool:
    """Whether `tag` has the form of a language tag, and so is safe as a file name."""
    return locale_tree.is_tag(tag)


def locale_langs(locale_dir: Path) -> list[str]:
    """The languages in `supported.json`; the folders if it is absent or unusable."""
    listed = None
    with suppress(SourceError):
        data = sources.read_json(Path(locale_dir, "supported.json"))
        listed = data.get("locales") if isinstance(data, dict) else data
    tags = list(filter(valid_lang, listed)) if isinstance(listed, list) else []
    folders = filter(valid_lang, locale_tree.folder_names(Path(locale_dir)))
    return list(dict.fromkeys(tags or folders))


def sentence_key(lang: str, text: str) -> str:
    """The key of a sentence in a model's `index.json`."""
    return hashlib.sha256(f"{lang}\n{text}".encode()).hexdigest()


def load_corpus(path: Path) -> dict:
    """Read one corpus file; raise ValueError, naming the file, if it is not one."""
    path = Path(path)
    corpus = sources.read_json(path, _MAX_CORPUS_BYTES)
    if fault := _corpus_fault(corpus):
        raise SourceError(path, "syntax", f"not a fleet corpus: {fault}")
    return corpus


def _corpus_fault(corpus: Any) -> str | None:
    if not isinstance(corpus, dict):
        return 'write an object with "version", "lang" and "lines"'
    if corpus.get("version") != CORPUS_VERSION:
        return f'"version" must be {CORPUS_VERSION}, not {corpus.get("version")!r}'
    if not valid_lang(corpus.get("lang")):
        return '"lang" must be a language tag'
    if not isinstance(corpus.get("lines"), list):
        return '"lines" must be a list'
    for number, entry in enumerate(corpus["lines"], start=1):
        for key, kind in _CORPUS_FIELDS.items():
            if not isinstance(entry, dict) or not isinstance(entry.get(key), kind):
                return f'entry {number} of "lines" needs "{key}" ({kind.__name__})'
    return None


def corpus_lines(corpus: dict) -> list[IntentLine]:
    """The entries of a loaded corpus. Keys that this version does not know are left out."""
    return [
        IntentLine(lang=corpus["lang"], **{key: entry[key] for key in _CORPUS_FIELDS})
        for entry in corpus["lines"]
    ]
