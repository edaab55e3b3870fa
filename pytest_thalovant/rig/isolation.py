"""The private OVOS that one test gets."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from pytest_thalovant._home import Home, process_home
from pytest_thalovant.rig import upstream
from pytest_thalovant.rig.boot import OFFLINE_AND_SYNCHRONOUS
from pytest_thalovant.rig.upstream.state import fresh_ovos
from thalovant_skillkit import testing_ovos
from thalovant_skillkit._testing import paths

_names = itertools.count(1)


@contextmanager
def sandbox(*, new_name: bool = False) -> Iterator[Path]:
    """A private HOME and XDG folders, the packaged configuration and no sessions.

    Yields the XDG root; with `new_name`, by a path that no other test gets.
    """
    # Imported before the variables change, so that what they remember outlives the test.
    import ovos_workshop.skills  # noqa: F401

    with (
        fresh_ovos(OFFLINE_AND_SYNCHRONOUS),
        _private_home(new_name) as xdg_root,
        testing_ovos.isolated_xdg(xdg_root) as root,
        upstream.rereading_class_config(),
    ):
        yield root


@contextmanager
def _private_home(new_name: bool) -> Iterator[Path]:
    with ExitStack() as cleanup:
        home = process_home()
        if home.in_a_test:
            # A second device beside the first must not share its files.
            home = Home()
            cleanup.callback(home.remove)
        cleanup.enter_context(home.for_a_test())
        root = home.xdg_root
        if new_name:
            root = home.base / f"xdg-{next(_names)}"
            root.symlink_to(home.xdg_root)
        yield root


@contextmanager
def user_layers() -> Iterator[None]:
    """After `fresh_ovos`: let configuration that the test writes to its XDG root be read back."""
    with paths.following_xdg(), upstream.rereading_class_config():
        yield
