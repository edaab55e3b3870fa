"""What the fixtures raise."""

from __future__ import annotations

from collections.abc import Sequence


class SetupError(Exception):
    """A test asked for a skill, language, engine or option that is not there."""

    __module__ = "pytest_thalovant"


class SkillError(Exception):
    """A skill raised. Not an AssertionError, so that no tracked gap can excuse it."""

    __module__ = "pytest_thalovant"

    def __init__(self, text: str, errors: Sequence[BaseException] = ()) -> None:
        super().__init__(text)
        #: The skill's own exceptions.
        self.errors = list(errors)


class MissingDialog(LookupError):
    """A skill spoke a dialog that has no file, so the user would hear its name."""

    __module__ = "pytest_thalovant"


def near_misses(wanted: str, known: Sequence[str], *, noun: str) -> str:
    """A sentence that offers the nearest of `known`, or else lists them."""
    import difflib

    near = [name for name in known if wanted and wanted.lower() in name.lower()]
    near = near or difflib.get_close_matches(wanted, known, n=2, cutoff=0.75)
    if near:
        return f"Did you mean {' or '.join(map(repr, near[:3]))}?"
    return f"Known {noun}: {', '.join(sorted(known)) or 'none'}."
