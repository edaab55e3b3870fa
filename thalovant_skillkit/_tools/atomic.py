"""Write several files so that either all change or none does."""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from uuid import uuid4


def write_all(files: Mapping[Path, bytes]) -> None:
    """Write every file, or undo what was done and raise."""
    with ExitStack() as cleanup, ExitStack() as undo:
        staged = []
        for path, data in files.items():
            for folder in reversed([parent for parent in path.parents if not parent.exists()]):
                folder.mkdir()
                undo.callback(folder.rmdir)
            new = path.with_name(f".{uuid4().hex}.tmp")
            undo.callback(new.unlink, missing_ok=True)
            new.write_bytes(data)
            old = None
            if path.exists():
                old = new.with_suffix(".old.tmp")
                cleanup.callback(old.unlink, missing_ok=True)
                shutil.copy2(path, old)
                shutil.copymode(path, new)
            staged.append((path, new, old))
        for path, new, old in staged:
            os.replace(new, path)
            if old:
                undo.callback(os.replace, old, path)
            else:
                undo.callback(path.unlink)
        undo.pop_all()
