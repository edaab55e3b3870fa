"""What the surroundings of a worker keep native code from doing."""

import subprocess
import sys

import pytest

from thalovant_conformance import probes
from thalovant_conformance.running import sandbox


@pytest.mark.skipif(not probes.holds("onnxruntime"), reason="onnxruntime is not installed")
def test_onnxruntime_starts_no_telemetry(tmp_path, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    env = sandbox.environment(tmp_path)

    subprocess.run([sys.executable, "-c", "import onnxruntime"], env=env, check=True)

    # Its uploader starts by storing an id for the device.
    assert [path for path in (tmp_path / "home").rglob("*") if path.is_file()] == []
