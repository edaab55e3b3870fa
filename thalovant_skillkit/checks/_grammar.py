"""Template lines, each read the way ovos-workshop reads its kind of file."""

from __future__ import annotations

import logging
import re
from collections.abc import Callable, Iterator
from functools import partial
from string import Formatter

from thalovant_skillkit._tools.findings import Finding
from thalovant_skillkit._tools.templates import (
    Grammar,
    TemplateError,
    TemplateTooLarge,
    parse,
    refuse_if_long,
)
from thalovant_skillkit.checks._subject import Language, Resource, Subject
from thalovant_skillkit.ssml import looks_like_ssml

# Up to here ovos-spec-tools lists a line's sentences; past it the line is judged by its structure.
_LISTED_COMBINATIONS = 64
# ovos-workshop drops an intent line whose <name> stands for more phrases than this.
_MAX_INLINED = 100
# ovos-workshop brings this vocabulary to every skill.
_BUILT_IN = {"cancel": ["cancel"]}
_SKIPPED = "OVOS skips this line"

_SPECIAL = re.compile(r"[()\[\]{}<>|]")
_REFERENCE = re.compile(r"<([a-z][a-z0-9_]*)>")
_DOUBLE_BRACES = re.compile(r"(?<!\{)\{\{+([^{}]*)\}\}+")
_FORMAT_SPEC = re.compile(r"(.?[<>=^])?[-+ ]?z?#?\d*[,_]?(\.\d+)?[a-zA-Z%]?|.*[%{].*")


def _verify(line: str, grammar: Grammar) -> None:
    """Raise `TemplateError` unless OVOS can expand `line`."""
    from ovos_spec_tools import MalformedTemplate, expand

    template = grammar.parse(line)
    if template.fault:
        raise TemplateError(template.fault)
    template.refuse_if_huge()
    if template.steps <= _LISTED_COMBINATIONS and "<" not in line:
        # ovos-spec-tools logs harmless forms, such as `(word)`, with no file name.
        logger = logging.getLogger("ovos_spec_tools.expansion")
        was_disabled, logger.disabled = logger.disabled, True
        try:
            expand(line)
        except MalformedTemplate as error:
            raise TemplateError(str(error)) from error
        finally:
            logger.disabled = was_disabled


def _bad_lines(
    subject: Subject, resource: Resource, verify: Callable[[str], None], rule: str, effect: str
) -> Iterator[Finding]:
    for number, line in resource.lines:
        try:
            refuse_if_long(line)
            if _SPECIAL.search(line):
                verify(line)
        except TemplateTooLarge as error:
            message = f"this line is too large; {error}"
            yield subject.finding("limit", resource.path, number, message)
        except TemplateError as error:
            yield subject.finding(rule, resource.path, number, f"{effect}; {error}")


def _vocabularies(language: Language) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for resource in language.having(".voc"):
        if resource.lines:
            found.setdefault(resource.stem.lower(), [line.lower() for _, line in resource.lines])
    return _BUILT_IN | found


def intent_templates(subject: Subject) -> Iterator[Finding]:
    for language in subject.languages.values():
        yield from subject.unreadable(language.having(".intent", ".voc"))
        verify = partial(_verify_intent, grammar=Grammar(_vocabularies(language)))
        for resource in language.having(".intent"):
            yield from _bad_lines(subject, resource, verify, "intent-template", _SKIPPED)


def _verify_intent(line: str, grammar: Grammar) -> None:
    _verify(line, grammar)
    for name in _REFERENCE.findall(line):
        phrases = grammar.parse(f"<{name}>")
        if phrases.count > _MAX_INLINED:
            raise TemplateError(
                f"<{name}> stands for {phrases.count:,} phrases and OVOS inlines {_MAX_INLINED}: "
                "use a {slot} with an .entity file"
            )


def vocab_templates(subject: Subject) -> Iterator[Finding]:
    for language in subject.languages.values():
        grammar = Grammar(_vocabularies(language))
        for resource in language.having(".voc", ".entity", ".blacklist", ".required"):
            effect = "this can stop the skill loading" if resource.suffix == ".voc" else _SKIPPED
            verify = partial(_verify_vocab, suffix=resource.suffix, grammar=grammar)
            yield from _bad_lines(subject, resource, verify, "vocab-template", effect)


def _verify_vocab(line: str, suffix: str, grammar: Grammar) -> None:
    if suffix == ".entity":
        _verify(_REFERENCE.sub("word", line), grammar)
        return
    line = line.lower()
    if suffix == ".voc":
        if pipe_outside_group(line):
            raise TemplateError(
                "a | stands outside any group: write (a|b), or two lines; "
                "a table of aliases belongs in tables/<name>.table"
            )
        _verify(line, grammar)
        if reference := _REFERENCE.search(line):
            raise TemplateError(f"OVOS does not resolve {reference[0]} here: write its words")
    elif re.search(r"[(|\[<]", line):  # OVOS takes any other line of these files literally.
        _verify(line, grammar)


def pipe_outside_group(line: str) -> bool:
    """Whether `line` has a `|` that is in neither `(...)` nor `[...]`."""
    depth = 0
    for mark in re.findall(r"[()\[\]|]", line):
        if mark != "|":
            depth = depth + 1 if mark in "([" else max(depth - 1, 0)
        elif depth == 0:
            return True
    return False


def dialog_templates(subject: Subject) -> Iterator[Finding]:
    effect = "OVOS raises when it picks this line"
    for language in subject.languages.values():
        for resource in language.having(".dialog"):
            yield from _bad_lines(subject, resource, _verify_dialog, "dialog-template", effect)


def _verify_dialog(line: str) -> None:
    if looks_like_ssml(line):
        return  # Markup in a dialog has a rule of its own.
    filled = filled_dialog(line)
    if "<" in filled or ">" in filled:
        raise TemplateError("a dialog cannot hold < or >: write the words")
    if _SPECIAL.search(filled):
        _verify(filled, Grammar())


def filled_dialog(line: str) -> str:
    """A dialog line with a word for each value: OVOS formats first, and expands after."""
    refuse_if_long(line)
    pieces = []
    try:
        fields = list(Formatter().parse(_DOUBLE_BRACES.sub(lambda m: f"{{{m[1].strip()}}}", line)))
    except ValueError as error:
        raise TemplateError("a brace has no partner: write {name}") from error
    for literal, name, spec, conversion in fields:
        pieces.append(literal)
        if name is None:
            continue
        if not name or name[0].isdigit() or name != name.strip():
            raise TemplateError(f"{{{name}}} names no value: write {{name}}, with no spaces")
        if conversion not in (None, "r", "s", "a") or not _FORMAT_SPEC.fullmatch(spec or ""):
            raise TemplateError(f"Python cannot apply the format after {name!r}: write {{name}}")
        pieces.append("value")
    return "".join(pieces)


def has_choices(line: str) -> bool:
    """Whether OVOS would pick among wordings of a dialog line."""
    try:
        return parse(re.sub("[<>]", " ", filled_dialog(line))).count > 1
    except TemplateError:
        return False
