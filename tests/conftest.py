import os
import shutil

import pytest

# Some OVOS plugins import onnxruntime, which would report to its maker.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"


@pytest.fixture
def chromium(tmp_path):
    """The start of a command that runs it headless, with no network."""
    found = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if not found:
        missing = pytest.fail if os.environ.get("THALOVANT_REQUIRE_TOOLS") == "1" else pytest.skip
        missing("chromium is not on PATH")
    return [
        *(found, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run"),
        *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
        *("--host-resolver-rules=MAP * ~NOTFOUND", "--allow-file-access-from-files"),
        f"--user-data-dir={tmp_path / 'profile'}",
        *["--no-sandbox"] * (os.geteuid() == 0),
    ]
