"""The throwaway surroundings of a worker."""

from __future__ import annotations

import os
from pathlib import Path

from ..m2v_model import M2V_SETTING, cache_folder
from ..text_files import read_text
from . import loopback

# Each of these would let the user's machine change a verdict, or reach past loopback.
_DROPPED_PREFIXES = ("PYTEST_", "HF_")
_DROPPED = (
    "PYTHONOPTIMIZE",
    "PYTHONWARNINGS",
    "PYTHONINSPECT",
    "FORCE_COLOR",
    "PY_COLORS",
    "CI",
    "BUILD_NUMBER",
    "THALOVANT_CONFORMANCE_ENGINE",
    "THALOVANT_CONFORMANCE_ENGINE_SETTINGS",
    "THALOVANT_CONFORMANCE_TOPIC_MIRROR",
    loopback.PEER_SETTING,
)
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
#: Names a file, to which every Python process of a run adds the paths that it opens or imports.
OPENED_SETTING = "THALOVANT_CONFORMANCE_OPENED"
_NOTING_OPENED = f"""
import os, sys
def _note_opened(event, args, seen=set(), notes=open(os.environ["{OPENED_SETTING}"], "ab", 0)):
    if event == "open" and not isinstance(args[0], int) and args[0] not in seen:
        seen.add(args[0])
        notes.write(os.fsencode(args[0]) + b"\\n")
sys.addaudithook(_note_opened)
"""


def environment(folder: Path) -> dict[str, str]:
    """Lay out a new home under `folder`, and return the environment that uses it."""
    dropped = {
        name
        for name in os.environ
        if name.startswith(_DROPPED_PREFIXES) or name in _DROPPED or name.upper().endswith("_PROXY")
    }
    # The rig imports pytest, which the commands that only read files do without.
    from pytest_thalovant.rig import home_environment

    env = home_environment(folder, without=dropped)
    if model := env.get(M2V_SETTING):
        env[M2V_SETTING] = os.path.abspath(os.path.expanduser(model))
    (folder / "site").mkdir()
    guard = read_text(Path(loopback.__file__))
    source = guard + _NOTING_OPENED * (OPENED_SETTING in env) + _WITHOUT_SHARED_MEMORY
    (folder / "site" / "sitecustomize.py").write_text(source, "utf-8")
    inherited = filter(None, env.get("PYTHONPATH", "").split(os.pathsep))
    return env | {
        # The engines' matrices are tiny, and more threads would only spin.
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        # Upstream iterates over sets, and tox would pick another order for each run.
        "PYTHONHASHSEED": "0",
        "PYTHONPATH": os.pathsep.join([str(folder / "site"), *map(os.path.abspath, inherited)]),
        "PYTHONUTF8": "1",
        "THALOVANT_CONFORMANCE_CACHE": str(cache_folder()),
    }
