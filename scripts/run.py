"""Run tox environments on a machine that has only Python.

    python scripts/run.py alpha
    python scripts/run.py tests -- -k voice

tox and uv go into .tox/.tools on first use. With no argument, it lists the environments.
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TOOLS = ROOT / ".tox" / ".tools"
REQUIREMENTS = ["tox>=4.30", "tox-uv>=1.29"]


def main(arguments: list[str]) -> int:
    programs = TOOLS / "bin"
    if not (programs / "tox").exists():
        venv.create(TOOLS, with_pip=True, clear=True)
        subprocess.run([programs / "pip", "install", "--quiet", *REQUIREMENTS], check=True)
    if not arguments:
        arguments = ["list"]
    else:
        arguments = ["run", "-m" if arguments[0] == "matrix" else "-e", *arguments]
    environment = {**os.environ, "PATH": f"{programs}{os.pathsep}{os.environ.get('PATH', '')}"}
    return subprocess.run([programs / "tox", *arguments], cwd=ROOT, env=environment).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
