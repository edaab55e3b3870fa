"""How a worker comes to import the copy, and to be traced from its start."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ... import patches

COPY = "THALOVANT_MUTATE_COPY"
RECORDS = "THALOVANT_MUTATE_RECORDS"
SOCKET = "THALOVANT_MUTATE_SOCKET"


@contextmanager
def shadowed_by(copy: Path) -> Iterator[None]:
    """Workers, and the servers that they start, inherit the path."""
    path = os.pathsep.join(filter(None, [str(copy), os.environ.get("PYTHONPATH")]))
    with patches.environment({"PYTHONPATH": path, COPY: str(copy)}):
        yield


def traced_into(records: Path) -> dict[str, str]:
    return {RECORDS: str(records), "PYTEST_ADDOPTS": f"-p {__package__}.recording"}


class Swap(NamedTuple):
    """A mutated file, and the function in it that differs."""

    path: str
    body_start: int
