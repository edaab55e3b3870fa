"""Ctrl-C while a real service runs leaves nothing. Threads and ports end with their process."""

import json
import os
import select
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from thalovant_conformance import probes

pytestmark = pytest.mark.skipif(not hasattr(os, "pidfd_open"), reason="it needs /proc and pidfds")

# A suite file, the distribution and module of its service, and the servers that it starts.
SERVICES = {
    "audio": ("audio_1/test_playback.py", "ovos-audio", "ovos_audio.service", 0),
    "listener": ("audio_in_1/test_capture.py", "ovos-dinkum-listener", "ovos_dinkum_listener", 0),
    "gui": ("gui_1/test_namespaces.py", "ovos-gui", "ovos_gui.service", 0),
    "media": ("ocp_1/test_transport.py", "ovos-media", "ovos_media.player", 0),
    "persona": ("persona_1/test_handler.py", "ovos-persona", "ovos_persona", 0),
    "bus": ("msg_1/test_wire.py", "ovos-messagebus", "websocket", 1),
    "hub": ("bridge_1/test_routing.py", "hivemind-core", "hivemind_bus_client", 2),
}


def processes_under(folder):
    """A descriptor for each process whose temporary folder is inside `folder`."""
    found = []
    for environment in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            if os.fsencode(f"TMPDIR={folder}/") in environment.read_bytes():
                found.append(os.pidfd_open(int(environment.parent.name)))
    return found


def has_ended(process):
    with open(process, "rb"):
        return bool(select.select([process], [], [], 30)[0])


@pytest.mark.parametrize("service", SERVICES)
def test_nothing_is_left_after_ctrl_c(listener, tmp_path, service):
    suite, distribution, module, servers = SERVICES[service]
    if reason := probes.missing(distribution):
        pytest.skip(reason)
    home, scratch, report = tmp_path / "home", tmp_path / "scratch", tmp_path / "run.json"
    home.mkdir()
    scratch.mkdir()
    env = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")} | {
        "HOME": str(home),
        "TMPDIR": str(scratch),
        "HOLDING_PORT": str(listener.getsockname()[1]),
        "PYTHONPATH": str(Path(__file__).with_name("plugins")),
    }
    command = [sys.executable, "-m", "thalovant_conformance", "run", suite, "--json", report]

    with subprocess.Popen([*command, "--", "-p", "holding"], cwd=home, env=env) as runner:
        try:
            worker, _ = listener.accept()
            with worker.makefile() as lines:
                facts = json.loads(lines.readline())
            started = processes_under(scratch)
        finally:
            runner.send_signal(signal.SIGINT)

    with worker:
        assert module in facts["modules"]
        assert [has_ended(process) for process in started] == [True] * (1 + servers)
    assert (runner.returncode, json.loads(report.read_text())["complete"]) == (130, False)
    written = {path for path in facts["written"] if "__pycache__" not in path} - {os.devnull}
    inside = {path for path in written if Path(path).is_relative_to(scratch.resolve())}
    assert inside and written - inside == set()
    assert [*home.iterdir(), *scratch.iterdir()] == []
