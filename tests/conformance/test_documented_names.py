"""What the manual has named keeps importing from where the manual put it."""

import importlib
import sys

import pytest


@pytest.mark.parametrize(
    ("module", "names"),
    [
        ("cli", "main"),
        ("probes", "guard"),
        ("drivers.calls", "call refused seen"),
        ("drivers.topics", "off_spec"),
        ("drivers.processes", "running"),
        ("drivers.audio", "AudioOutput"),
        ("drivers.bridge", "Bridge"),
        ("drivers.common_query", "PLUGIN"),
        ("drivers.engines", "TABLE"),
        ("drivers.gui", "GuiService"),
        ("drivers.listener", "Listener"),
        ("drivers.media", "Player"),
        ("drivers.personas", "Personas"),
        ("drivers.recognition", "Recognizer"),
        ("drivers.scheduler", "Scheduler"),
    ],
)
def test_a_documented_name_imports_and_is_no_copy(isolated_xdg, module, names):
    imported = importlib.import_module(f"thalovant_conformance.{module}")

    assert set(names.split()) <= set(vars(imported))
    assert imported is sys.modules[imported.__name__]
    assert imported.__file__.endswith(imported.__name__.replace(".", "/") + ".py")
