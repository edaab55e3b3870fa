"""Imported by `pytest_thalovant.pth` in a process that is pytest, before any plugin loads.

pytest applies `-W error` while it imports plugins, in no set order, and ovoscope's imports all of
OVOS, which warns. No hook of ours is sure to run before that.
"""

import sys


class _BeforeOvos:
    """A finder that finds nothing, and only sees that an import of OVOS begins."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name.startswith("ovos_") and "pytest" in sys.modules:
            from pytest_thalovant import _warnings

            _warnings.hide()


def withdraw() -> None:
    """For the plugin, once it has loaded."""
    sys.meta_path[:] = [one for one in sys.meta_path if not isinstance(one, _BeforeOvos)]


sys.meta_path.insert(0, _BeforeOvos())
