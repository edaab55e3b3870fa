"""The runtime library that OpenVoiceOS skills are written with.

Importing it loads neither OVOS nor an HTTP client. The base classes are in `.skill`.
"""

from typing import TYPE_CHECKING, Any

from thalovant_skillkit.fallback import LOW_BAND, register_once, resolve_priority
from thalovant_skillkit.locale import DEFAULT_LANG, SkillResources
from thalovant_skillkit.message import (
    context_of,
    context_value,
    data_of,
    location,
    message_lang,
    session_of,
    standardize,
    utterance,
    utterances,
)
from thalovant_skillkit.text import fold, fold_spaces, fold_tight, fold_words, strip_accents
from thalovant_skillkit.version import __version__
from thalovant_skillkit.vocab import (
    available_langs,
    contains_term,
    first_match,
    is_wordless,
    matches_any,
    matching_rules,
    term_pattern,
)

if TYPE_CHECKING:
    from thalovant_skillkit.service import post_json, request_headers

__all__ = [
    "DEFAULT_LANG",
    "LOW_BAND",
    "SkillResources",
    "__version__",
    "available_langs",
    "contains_term",
    "context_of",
    "context_value",
    "data_of",
    "first_match",
    "fold",
    "fold_spaces",
    "fold_tight",
    "fold_words",
    "is_wordless",
    "location",
    "matches_any",
    "matching_rules",
    "message_lang",
    "post_json",
    "register_once",
    "request_headers",
    "resolve_priority",
    "session_of",
    "standardize",
    "strip_accents",
    "term_pattern",
    "utterance",
    "utterances",
]


def __getattr__(name: str) -> Any:
    if name in ("post_json", "request_headers"):
        from thalovant_skillkit import service

        return getattr(service, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
