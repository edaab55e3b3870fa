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


class MissingFile(LookupError):
    """A skill showed a page or played a sound that has no file."""

    __module__ = "pytest_thalovant"


class LoggedError(Exception):
    """OVOS logged an error because of something that a skill did."""

    __module__ = "pytest_thalovant"


class ReportedError(Exception):
    """A running device said on its bus that a skill failed."""

    __module__ = "pytest_thalovant"


class DeviceError(Exception):
    """The device of `--ovos-device` cannot be reached, or one of its processes died."""

    __module__ = "pytest_thalovant"
