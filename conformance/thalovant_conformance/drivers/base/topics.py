"""Keeps a misspelt topic from making `none` pass for ever."""

from __future__ import annotations

import functools
from fnmatch import fnmatchcase

from ...judging import catalogue

#: Observations by actors and doubles, and the tests' own topics.
_OWN_PREFIXES = ("@", "test.")
# A shape such as `<skill_id>.<name>` would vouch for every misspelling of these.
_UPSTREAM_PREFIXES = ("ovos.", "mycroft.", "gui.")
_ANY_DOTTED_TOPIC = "a.b"


class off_spec(str):
    """A topic that upstream uses and no catalogue defines."""


@functools.cache
def _is_catalogued(pattern: str) -> bool:
    return any(
        topic.matches(pattern) or fnmatchcase(topic.name, pattern)
        for topic in catalogue.load().topics()
        if not (topic.matches(_ANY_DOTTED_TOPIC) and pattern.startswith(_UPSTREAM_PREFIXES))
    )


def check(pattern: str) -> None:
    if isinstance(pattern, off_spec) or pattern.startswith(_OWN_PREFIXES):
        return
    if not _is_catalogued(pattern):
        raise ValueError(
            f"no catalogue has the topic {pattern!r}: correct it, add its shape, "
            "or wrap it in off_spec()"
        )
