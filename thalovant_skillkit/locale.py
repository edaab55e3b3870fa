"""A skill's translations: which locale serves a speaker, and what its files say."""

from __future__ import annotations

import re
import weakref
from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar, cast

from thalovant_skillkit._runtime import files, groups
from thalovant_skillkit._runtime.languages import DEFAULT_LANG, compatible_locales
from thalovant_skillkit._runtime.log import log_once
from thalovant_skillkit.ssml._dialog import fill_line
from thalovant_skillkit.text import fold, fold_words
from thalovant_skillkit.vocab import _TermIndex, is_wordless

__all__ = ["DEFAULT_LANG", "SkillResources"]

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Lines = tuple[str, ...]

_MAX_REFERENCE_DEPTH = 8
_PATTERN_SYNTAX = re.compile(r"[{}\[\]()|<>]")
# These names only say what kind of file is wanted, and OVOS finds such a file in any folder.
# Any other folder is the skill's own filing: `kids/jokes.list` is not `adults/jokes.list`.
_KIND_FOLDERS = frozenset(
    ("", ".", "dialog", "dialogs", "entities", "intent", "intents", "regex", "tables", "vocab")
)


def _with_suffix(name: str, suffix: str) -> str:
    return name if name.endswith(suffix) else name + suffix


def _literal_form(text: str, locale: str) -> str:
    words = fold_words(text)
    return words.replace(" ", "") if is_wordless(locale) else words


class SkillResources:
    """The files below one `locale/` folder, read once and kept in bounded caches.

    A file that is not UTF-8 raises a `ValueError` that names it.
    """

    def __init__(self, locale_dir: Path | str, default_lang: str = DEFAULT_LANG) -> None:
        self.root = Path(locale_dir)
        self.default_lang = default_lang
        self._make_caches()

    def __getstate__(self) -> dict[str, Any]:
        caches = {id(self._caches), *map(id, self._caches)}
        return {name: value for name, value in vars(self).items() if id(value) not in caches}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A copy needs caches of its own: the original's end with it.
        vars(self).update(state)
        self._make_caches()

    def _make_caches(self) -> None:
        self._caches: list[Any] = []
        self._folders = self._cached(self._list_folders, 1)
        self._index = self._cached(self._scan, 512)
        self._matching = self._cached(self._rank_locales, 512)
        self._path = self._cached(self._find, 4096)
        self._read = self._cached(self._read_lines, 4096)
        self._combined = self._cached(self._combine, 512)
        self._terms = self._cached(self._expand_vocabulary, 512)
        self._term_index = self._cached(self._index_vocabulary, 512)
        self._literals = self._cached(self._fold_literals, 1024)
        self._has_twin = self._cached(self._any_locale_has_twin, 1024)

    def _cached(self, method: _Function, size: int) -> _Function:
        # Held weakly, or this object and its caches would keep one another alive.
        reference: Any = weakref.WeakMethod(method)
        cache = lru_cache(maxsize=size)(lambda *args: reference()(*args))
        self._caches.append(cache)
        return cast(_Function, cache)

    def clear_cache(self) -> None:
        """Forget everything, so that files changed on disk are read again."""
        for cache in self._caches:
            cache.cache_clear()

    # Languages

    def available_langs(self) -> tuple[str, ...]:
        """The names of the locale folders, sorted."""
        return tuple(self._folders())

    def matching_langs(self, lang: str | None) -> tuple[str, ...]:
        """The locales that a speaker of `lang` can use, best first. There may be none."""
        wanted = lang if isinstance(lang, str) and lang.strip() else self.default_lang
        return self._matching(wanted, self.default_lang)

    def lang(self, lang: str | None) -> str:
        """The best locale for `lang`, or the default."""
        return (self.matching_langs(lang) or self.matching_langs(None) or (self.default_lang,))[0]

    def candidate_langs(self, lang: str | None) -> tuple[str, ...]:
        """`matching_langs`, then the default."""
        return tuple(dict.fromkeys((*self.matching_langs(lang), self.lang(None))))

    def _rank_locales(self, lang: str, default: str) -> tuple[str, ...]:
        return compatible_locales(lang, self._folders(), default)

    # Files

    def lines(
        self, lang: str | None, folder: str, filename: str, *, fallback: bool = False
    ) -> _Lines:
        """A file's lines in the best locale; with `fallback`, in the first that has any."""
        for locale in self.candidate_langs(lang) if fallback else (self.lang(lang),):
            if lines := self._read(locale, folder, filename):
                return lines
        return ()

    def combined_lines(
        self,
        lang: str | None,
        folder: str,
        filename: str,
        *,
        include_regions: bool = True,
        unique: bool = False,
    ) -> _Lines:
        """A file's lines in every candidate locale, one after another: for aliases and lists."""
        locales = self.candidate_langs(lang)
        if not include_regions:
            locales = tuple(dict.fromkeys((self.lang(lang), self.lang(None))))
        return self._combined(locales, folder, filename, unique)

    def _combine(self, locales: Iterable[str], folder: str, filename: str, unique: bool) -> _Lines:
        lines = [line for locale in locales for line in self._read(locale, folder, filename)]
        if not unique:
            return tuple(lines)
        first_spellings: dict[str, str] = {}
        for line in lines:
            first_spellings.setdefault(line.casefold(), line)
        return tuple(first_spellings.values())

    def _list_folders(self) -> dict[str, list[Path]]:
        return files.locale_folders(self.root)

    def _scan(self, locale: str) -> dict[str, Path]:
        return files.files_by_name(self._folders().get(locale, ()))

    def _find(self, locale: str, folder: str, filename: str) -> Path | None:
        exact = self.root / locale / folder / filename
        if exact.is_file():
            return exact
        return self._index(locale).get(filename) if folder in _KIND_FOLDERS else None

    def _read_lines(self, locale: str, folder: str, filename: str) -> _Lines:
        path = self._path(locale, folder, filename)
        if path is None:
            return ()
        text = files.decode(path, path.read_bytes())
        return tuple(line for _, line in files.numbered_lines(text))

    # Dialogs

    def dialog_lines(self, name: str, lang: str | None) -> _Lines:
        """The lines of `<name>.dialog` in the first candidate locale that has any."""
        return self.lines(lang, "dialog", _with_suffix(name, ".dialog"), fallback=True)

    def has_ssml(self, name: str) -> bool:
        """Whether the dialog has an SSML twin in any locale."""
        return self._has_twin(name.removesuffix(".dialog"))

    def _any_locale_has_twin(self, name: str) -> bool:
        return any(self._find(locale, "dialog", f"{name}.ssml") for locale in self._folders())

    def dialog_twins(self, name: str, lang: str | None) -> tuple[_Lines, _Lines | None]:
        """`dialog_lines`, and the SSML for each of them if that same locale has it."""
        name = name.removesuffix(".dialog")
        for locale in self.candidate_langs(lang):
            if lines := self._read(locale, "dialog", f"{name}.dialog"):
                return lines, self._twin(locale, name, lines)
        return (), None

    def _twin(self, locale: str, name: str, lines: _Lines) -> _Lines | None:
        path = self._path(locale, "dialog", f"{name}.ssml")
        if path is None:
            return None
        try:
            twin = self._read(locale, "dialog", f"{name}.ssml")
        except files.SourceError as error:
            log_once(path, f"{error}; the dialog is spoken without it")
            return None
        if len(twin) != len(lines):
            log_once(path, f"{path} is ignored: {len(twin)} lines for a dialog of {len(lines)}")
            return None
        return None if any(map(groups.has_groups, lines)) else twin

    def dialog(self, name: str, lang: str | None, data: dict | None = None) -> str:
        """The dialog's first wording, filled in; unfilled if a value is missing; else `name`."""
        lines, twin = self.dialog_twins(name, lang)
        if not lines:
            return name
        line = groups.one_sentence(lines[0], lambda options: options[0])
        try:
            return fill_line(line, twin[0] if twin else None, data)
        except (KeyError, IndexError):
            return line

    # Matching

    def vocab(self, voc_name: str, lang: str | None) -> _Lines:
        """The lines of `<voc_name>.voc` in the best locale, as written."""
        return self.lines(lang, "vocab", _with_suffix(voc_name, ".voc"))

    def voc_match(self, voc_name: str, utterance: str, lang: str | None = None) -> bool:
        """Whether the utterance contains a term of the vocabulary, in any candidate locale."""
        return bool(self.voc_term(voc_name, utterance, lang))

    def voc_term(self, voc_name: str, utterance: str, lang: str | None = None) -> str:
        """The longest folded term found, in the first locale that has one, or `""`."""
        return self._search(voc_name, utterance, lang)[1]

    def voc_match_lang(self, voc_name: str, utterance: str, lang: str | None = None) -> str:
        """The first candidate locale whose vocabulary is in the utterance, or `""`."""
        return self._search(voc_name, utterance, lang)[0]

    def _search(self, voc_name: str, utterance: str, lang: str | None) -> tuple[str, str]:
        text = " ".join(fold(utterance).split())
        for locale in self.candidate_langs(lang):
            if term := self._term_index(locale, voc_name).longest_in(text):
                return locale, term
        return "", ""

    def _index_vocabulary(self, locale: str, name: str) -> _TermIndex:
        return _TermIndex(map(fold, self._terms(locale, name, 0)), locale)

    def _expand_vocabulary(self, locale: str, name: str, depth: int) -> _Lines:
        def referenced(other: str) -> _Lines:
            terms = self._terms(locale, other, depth + 1) if depth < _MAX_REFERENCE_DEPTH else ()
            if not terms:
                raise groups.TemplateError(f"<{other}> is missing, empty or nested too deeply")
            return terms

        filename = _with_suffix(name, ".voc")
        terms: list[str] = []
        for line in self._read(locale, "vocab", filename):
            try:
                terms += groups.all_sentences(line, referenced)
            except groups.TemplateError as error:
                path = self._path(locale, "vocab", filename)
                log_once((path, line), f"{path}: the line {line[:60]!r} is skipped: {error}")
        return tuple(dict.fromkeys(terms))

    def matches_literal_intent(self, utterance: str, name: str, lang: str | None = None) -> bool:
        """Whether the whole utterance is a line of `<name>.intent` that has no pattern in it."""
        filename = _with_suffix(name, ".intent")
        return any(
            _literal_form(utterance, locale) in self._literals(locale, filename)
            for locale in self.matching_langs(lang) or (self.lang(None),)
        )

    def _fold_literals(self, locale: str, filename: str) -> frozenset[str]:
        lines = self._read(locale, "", filename) + self._read(locale, "intents", filename)
        literal = (line for line in lines if not _PATTERN_SYNTAX.search(line))
        return frozenset(_literal_form(line, locale) for line in literal) - {""}
