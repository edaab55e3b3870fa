"""The private OVOS that one test gets."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pytest_thalovant.rig import upstream
from pytest_thalovant.rig.boot import OFFLINE_AND_SYNCHRONOUS
from pytest_thalovant.rig.upstream.state import fresh_ovos
from thalovant_skillkit import testing_ovos
from thalovant_skillkit._testing import paths


@contextmanager
def sandbox() -> Iterator[Path]:
    """Private XDG folders, the packaged configuration and no sessions. Yields the XDG root."""
    # Imported before the variables change, so that what they remember outlives the test.
    import ovos_workshop.skills  # noqa: F401

    with (
        fresh_ovos(OFFLINE_AND_SYNCHRONOUS),
        testing_ovos.isolated_xdg() as root,
        upstream.rereading_class_config(),
    ):
        yield root


@contextmanager
def user_layers() -> Iterator[None]:
    """After `fresh_ovos`: let configuration that the test writes to its XDG root be read back."""
    with paths.following_xdg(), upstream.rereading_class_config():
        yield
