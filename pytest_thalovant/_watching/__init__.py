"""What observes a test: errors, coverage and the spec rules."""

from typing import Any

import pytest

#: A test's watch, with its skills and bus traffic; there until its teardown has been reported.
WATCH = pytest.StashKey[Any]()
