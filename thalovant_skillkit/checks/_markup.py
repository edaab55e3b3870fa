"""Speech markup: none in a dialog, and each `.ssml` twin saying what its dialog says."""

from __future__ import annotations

import re
from collections.abc import Iterator

from thalovant_skillkit._tools.findings import Finding
from thalovant_skillkit._tools.locale_tree import placeholders
from thalovant_skillkit._tools.templates import MAX_LENGTH
from thalovant_skillkit.checks._grammar import has_choices
from thalovant_skillkit.checks._subject import Resource, Subject
from thalovant_skillkit.ssml import looks_like_ssml, to_plain, validate
from thalovant_skillkit.text import fold_words

SSML_SUFFIX = ".ssml"

_SUB = re.compile(r"<sub\b[^<>]*>.*?</sub\s*>")
# Each <sub> may match in either form; past this many, all must match in the same form.
_MAX_MIXED_SUBS = 8


def speech_markup(subject: Subject) -> Iterator[Finding]:
    for language in subject.languages.values():
        dialogs = {dialog.path: dialog for dialog in language.having(".dialog")}
        twins = language.having(SSML_SUFFIX)
        yield from subject.unreadable([*dialogs.values(), *twins])
        for dialog in dialogs.values():
            for number, line in dialog.lines:
                if looks_like_ssml(line):
                    twin_name = dialog.stem.removesuffix(SSML_SUFFIX) + SSML_SUFFIX
                    message = f"a dialog holds plain words: move the SSML tags to {twin_name}"
                    yield subject.finding("ssml", dialog.path, number, message)
        for twin in twins:
            plain = dialogs.get(twin.path.removesuffix(SSML_SUFFIX) + ".dialog")
            if plain is None:
                message = f"has no {twin.stem}.dialog beside it: add one with the plain words"
                yield subject.finding("ssml", twin.path, 1, message)
            elif plain.text is not None and twin.text is not None:
                yield from _pair(subject, plain, twin)


def _pair(subject: Subject, plain: Resource, twin: Resource) -> Iterator[Finding]:
    for number, line in plain.lines:
        if has_choices(line):
            message = "a dialog with an SSML twin cannot use (a|b) or [optional]: write each line"
            yield subject.finding("ssml", plain.path, number, message)
    if len(plain.lines) != len(twin.lines):
        message = (
            f"has {len(twin.lines)} line(s) and {plain.name} has {len(plain.lines)}: "
            "write one for each, in the same order"
        )
        yield subject.finding("ssml", twin.path, 1, message)
        return
    for (_, words), (number, markup) in zip(plain.lines, twin.lines, strict=True):
        for fault in _line_faults(words, markup):
            yield subject.finding("ssml", twin.path, number, fault)


def _line_faults(words: str, markup: str) -> list[str]:
    if max(len(words), len(markup)) > MAX_LENGTH:
        return [f"the line is longer than {MAX_LENGTH:,} characters: split it"]
    if faults := validate(markup):
        return faults
    wanted = placeholders(words, SSML_SUFFIX)
    if placeholders(markup, SSML_SUFFIX) != wanted:
        marks = ", ".join(sorted(wanted)) or "none"
        return [f"its placeholders differ from the plain line's: use the same ({marks})"]
    if not has_choices(words) and _letters(words) not in map(_letters, _readings(markup)):
        return [f"its wording strays from the dialog's: make it read {words[:200]!r}"]
    return []


def _letters(text: str) -> str:
    # Spaces go too: a <break> adds one, also in scripts that are written without them.
    return fold_words(text.replace("\\n", " ")).replace(" ", "")


def _readings(markup: str) -> Iterator[str]:
    yield to_plain(markup)
    yield to_plain(markup, alias=False)
    subs = list(_SUB.finditer(markup))
    for chosen in range(1, 2 ** len(subs) - 1) if len(subs) <= _MAX_MIXED_SUBS else ():
        mixed = markup
        for index, sub in reversed(list(enumerate(subs))):
            if chosen >> index & 1:
                written = sub[0][sub[0].index(">") + 1 : sub[0].rindex("<")]
                mixed = mixed[: sub.start()] + written + mixed[sub.end() :]
        yield to_plain(mixed)
