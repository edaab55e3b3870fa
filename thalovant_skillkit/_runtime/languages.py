"""Language tags: their standard spelling, and which locales can serve which speakers."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

DEFAULT_LANG = "en-US"

# OVOS's own threshold for "close enough to be understood".
_MAX_DISTANCE = 10


class _Variety(NamedTuple):
    language: str | None
    script: str | None


def standardize(lang: str | None) -> str:
    """Spell a tag the standard way (`en_us` is `en-US`). No tag at all is `en-US`."""
    if not isinstance(lang, str) or not lang.strip():
        return DEFAULT_LANG
    return _standard_spelling(lang.strip())


@lru_cache(maxsize=512)
def _standard_spelling(tag: str) -> str:
    import langcodes

    try:
        return langcodes.standardize_tag(tag)
    except ValueError:
        return tag.replace("_", "-")


@lru_cache(maxsize=512)
def _variety(tag: str) -> _Variety:
    """The language of a tag and the script it is written in, stated or implied."""
    import langcodes

    try:
        parsed = langcodes.Language.get(tag)
        return _Variety(parsed.language, parsed.maximize().script)
    except (ValueError, RuntimeError):
        return _Variety(None, None)


def _bare(tag: str) -> str:
    """The language's name with no region, and with the script only if that is unusual."""
    language, script = _variety(tag)
    return str(language) if script == _variety(str(language)).script else f"{language}-{script}"


def same_language(one: str, other: str) -> bool:
    """Whether OVOS would serve a speaker of `one` with the resources of `other`."""
    from ovos_spec_tools import lang_distance

    well_formed = _variety(one).language and _variety(other).language
    return bool(well_formed) and lang_distance(one, other) <= _MAX_DISTANCE


def compatible_locales(lang: str, names: Iterable[str], default: str) -> tuple[str, ...]:
    """The folder `names` that can serve a speaker of `lang`, best first."""
    from ovos_spec_tools import lang_distance

    wanted = standardize(lang)
    language, script = _variety(wanted)
    tags = {name: standardize(name) for name in names}
    if language is None:
        return tuple(name for name, tag in tags.items() if tag.lower() == wanted.lower())

    readable = {
        name: tag
        for name, tag in tags.items()
        if _variety(tag).language is not None and _variety(tag).script == script
    }
    usable = [name for name, tag in readable.items() if _variety(tag).language == language]
    if not usable:
        # A neighbouring language (Norwegian for Bokmål) stands in, but is never mixed in.
        usable = [name for name, tag in readable.items() if same_language(wanted, tag)]

    def preference(name: str) -> tuple[object, ...]:
        tag = tags[name]
        is_exact_or_parent = f"{wanted}-".startswith(f"{tag}-")
        return (
            -len(tag) if is_exact_or_parent else 0,
            name != lang,
            tag != standardize(default),
            # The region that the bare name means comes first, as `fr` means `fr-FR`.
            lang_distance(_bare(tag), tag) != 0,
            lang_distance(wanted, tag),
            name,
        )

    return tuple(sorted(usable, key=preference))
