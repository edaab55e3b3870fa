"""The skill classes of these tests share the resources in `locale/`, beside their files."""

import functools
import shutil
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture
def boot(request):
    """`with boot(skills=..., **marker_arguments) as voice`, to see a boot or a shutdown fail."""
    from pytest_thalovant._options import options_from
    from pytest_thalovant._voice.boot import open_voice

    return lambda **arguments: open_voice(options_from(request.config, arguments))


@pytest.fixture
def tea_checkout(tmp_path):
    """A copy of the example skill that a test may edit."""
    litter = shutil.ignore_patterns("__pycache__", ".*")
    return shutil.copytree(HERE.parents[1] / "examples/tea-skill", tmp_path / "tea", ignore=litter)


@pytest.fixture
def run(pytester, monkeypatch):
    """Runs pytest in a process of its own, in a throwaway home, with the shared resources."""
    for name in ("CONFIG", "DATA", "CACHE", "STATE"):
        monkeypatch.delenv(f"XDG_{name}_HOME", raising=False)
    monkeypatch.setenv("COLUMNS", "200")
    shutil.copytree(HERE / "locale", pytester.path / "locale")
    return functools.partial(pytester.runpytest_subprocess, "-p", "no:randomly", timeout=240)
