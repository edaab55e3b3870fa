import os
import shutil
import signal
import subprocess

import pytest

from tests.browser import Browser

# Some OVOS plugins import onnxruntime, which would report to its maker.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# A shell starts a background job with Ctrl-C ignored, and the processes under test inherit that.
if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    """Headless, with no network."""
    found = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if not found:
        missing = pytest.fail if os.environ.get("THALOVANT_REQUIRE_TOOLS") == "1" else pytest.skip
        missing("chromium is not on PATH")
    home = tmp_path_factory.mktemp("chromium")
    command = [
        # Chromium reads descriptor 3 and writes descriptor 4.
        *("sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh"),
        *(found, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run"),
        *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
        *("--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe"),
        f"--user-data-dir={home / 'profile'}",
        *["--no-sandbox"] * (os.geteuid() == 0),
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, **pipes, env=os.environ | {"HOME": str(home)}) as process:
        try:
            yield process
        finally:
            process.terminate()


@pytest.fixture
def browser(chromium):
    """A new tab."""
    tab = Browser(chromium)
    yield tab
    tab.close()
