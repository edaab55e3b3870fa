"""The throwaway surroundings of a worker."""

from __future__ import annotations

import os
import site
from pathlib import Path

from ..m2v_model import M2V_SETTING, cache_folder
from ..text_files import read_text
from . import loopback

# Each of these would let the user's machine change a verdict, or reach past loopback.
_DROPPED_PREFIXES = ("PYTEST_", "XDG_", "OVOS_", "MYCROFT_", "HF_", "DBUS_", "PULSE_")
_DROPPED = (
    "PYTHONOPTIMIZE",
    "PYTHONWARNINGS",
    "PYTHONINSPECT",
    "FORCE_COLOR",
    "PY_COLORS",
    "CI",
    "BUILD_NUMBER",
    "THALOVANT_CONFORMANCE_ENGINE",
    "THALOVANT_CONFORMANCE_TOPIC_MIRROR",
)
_FOLDERS = {
    "HOME": "home",
    "TMPDIR": "tmp",
    "XDG_CACHE_HOME": "home/.cache",
    "XDG_CONFIG_DIRS": "etc",
    "XDG_CONFIG_HOME": "home/.config",
    "XDG_DATA_DIRS": "share",
    "XDG_DATA_HOME": "home/.local/share",
    "XDG_RUNTIME_DIR": "run",
    "XDG_STATE_HOME": "home/.local/state",
}
# OVOS puts its named locks and its speech cache in /dev/shm, where they would outlive the run
# and be shared with a live assistant. With no such place to choose, it uses TMPDIR.
_WITHOUT_SHARED_MEMORY = """
try:
    from memory_tempfile import SUITABLE_PATHS
except ImportError:
    pass
else:
    SUITABLE_PATHS.clear()
"""


def environment(folder: Path) -> dict[str, str]:
    """Lay out a new home under `folder`, and return the environment that uses it."""
    env = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(_DROPPED_PREFIXES)
        and name not in _DROPPED
        and not name.upper().endswith("_PROXY")
    }
    for name, place in _FOLDERS.items():
        (folder / place).mkdir(mode=0o700, parents=True, exist_ok=True)
        env[name] = str(folder / place)
    if model := env.get(M2V_SETTING):
        env[M2V_SETTING] = os.path.abspath(os.path.expanduser(model))
    (folder / "site").mkdir()
    guard = read_text(Path(loopback.__file__))
    (folder / "site" / "sitecustomize.py").write_text(guard + _WITHOUT_SHARED_MEMORY, "utf-8")
    inherited = filter(None, env.get("PYTHONPATH", "").split(os.pathsep))
    return env | {
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "HF_HUB_OFFLINE": "1",
        # onnxruntime reports to its maker from native code, which the socket guard cannot see.
        "ORT_DISABLE_TELEMETRY": "1",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        # Upstream iterates over sets, and tox would pick another order for each run.
        "PYTHONHASHSEED": "0",
        "PYTHONPATH": os.pathsep.join([str(folder / "site"), *map(os.path.abspath, inherited)]),
        # Packages from `pip install --user` must survive the change of home.
        "PYTHONUSERBASE": site.getuserbase(),
        "PYTHONUTF8": "1",
        "THALOVANT_CONFORMANCE_CACHE": str(cache_folder()),
        "TRANSFORMERS_OFFLINE": "1",
    }
