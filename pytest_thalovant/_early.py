"""Imported by `pytest_thalovant.pth` in a process that is pytest, before any plugin loads.

pytest applies `-W error` while it imports plugins, in no set order, and ovoscope's imports all of
OVOS, which warns. No hook of ours is sure to run before that.
"""

import sys


class _BeforeOvos:
    """A finder that finds nothing, and only sees that an import of OVOS begins."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name.startswith("ovos_") and "pytest" in sys.modules and not self._plugin_has_loaded():
            from pytest_thalovant import _warnings

            _warnings.hide()

    def _plugin_has_loaded(self) -> bool:
        return "pytest_thalovant.plugin" in sys.modules


sys.meta_path.insert(0, _BeforeOvos())
