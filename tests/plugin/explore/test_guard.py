"""The guard, aimed only at files, processes and loopback servers that these tests made."""

import http.server
import multiprocessing
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import threading
import urllib.error
import urllib.request
from pathlib import Path

import pytest
import requests

from pytest_thalovant import SetupError
from pytest_thalovant._explore.conditions import conditions
from pytest_thalovant._explore.guard import Guard, guarding
from pytest_thalovant._options import Options

SERVER = """
import socket, sys
tcp, unix = socket.create_server(("127.0.0.1", 0)), socket.socket(socket.AF_UNIX)
unix.bind(sys.argv[1]); unix.listen()
print(tcp.getsockname()[1], flush=True)
sys.stdin.read()
"""


@pytest.fixture
def inside(tmp_path):
    (tmp_path / "inside").mkdir()
    return tmp_path / "inside"


@pytest.fixture
def outside(tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/diary").write_text("mine")
    return tmp_path / "outside"


@pytest.fixture(scope="module")
def service():
    """Another process, with a port and a socket file."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-c", SERVER, f"{folder}/s"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            process.port, process.path = int(process.stdout.readline()), f"{folder}/s"
            yield process


def content(folder):
    return {p: (p.lstat().st_mode, p.is_file() and p.read_bytes()) for p in folder.rglob("*")}


def through_a_link(target, inside):
    (inside / "link").symlink_to(target / "diary")
    (inside / "link").write_text("gone")


WRITES = {
    "write": lambda to, _: (to / "diary").write_text("gone"),
    "create": lambda to, _: os.close(os.open(to / "new", os.O_CREAT)),
    "remove": lambda to, _: os.remove(to / "diary"),
    "rmtree": lambda to, _: shutil.rmtree(to),
    "mkdir": lambda to, _: os.makedirs(to / "a/b"),
    "chmod": lambda to, _: os.chmod(to / "diary", 0o600),
    "move": lambda to, inside: os.rename(to / "diary", inside / "taken"),
    "truncate": lambda to, _: os.truncate(to / "diary", 0),
    "database": lambda to, _: sqlite3.connect(to / "new.db"),
    "dots": lambda to, inside: (inside / os.path.relpath(to, inside) / "diary").write_text("gone"),
    "link": through_a_link,
}


@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
def test_a_write_outside_is_refused_and_one_inside_is_not(write, inside, outside):
    before = content(outside)
    own = shutil.copytree(outside, inside / "inside")
    with guarding([inside]) as guard:
        with pytest.raises(PermissionError):
            write(outside, own)
        refusals = guard.refusals[:]
        (own / "link").unlink(missing_ok=True)
        (inside / "own").mkdir()
        write(own, inside / "own")
    assert content(outside) == before
    assert guard.refusals == refusals
    assert {refusal.kind for refusal in refusals} == {"write"}


def test_a_database_outside_can_be_read_and_not_changed(inside, outside):
    with sqlite3.connect(outside / "words.db") as database:
        database.executescript("create table words (word); insert into words values ('tea')")
    with guarding([inside]) as guard:
        database = sqlite3.connect(outside / "words.db")
        assert database.execute("select upper(word) from words").fetchall() == [("TEA",)]
        assert not guard.refusals
        with pytest.raises(sqlite3.DatabaseError):
            database.execute("delete from words")
    assert guard.refusals[0].kind == "write"


def spawned(path):
    process = multiprocessing.get_context("spawn").Process(target=os.mkdir, args=[path])
    process.start()
    process.join()


COMMANDS = {
    "run": lambda path: subprocess.run(["touch", path], check=False),
    "system": lambda path: os.system(f"touch {path}"),
    "posix_spawn": lambda path: os.posix_spawnp("touch", ["touch", path], os.environ),
    "multiprocessing": spawned,
}


@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
def test_no_command_runs(command, inside):
    with guarding([inside]) as guard, pytest.raises(PermissionError):
        command(str(inside / "ran"))
    assert not (inside / "ran").exists()
    assert guard.refusals[0].kind == "command"


def test_no_signal_is_sent_and_the_process_does_not_exit(inside, service):
    with guarding([inside]) as guard:
        os.kill(service.pid, 0)
        with pytest.raises(PermissionError):
            os.kill(service.pid, signal.SIGTERM)
        with pytest.raises(PermissionError):
            signal.raise_signal(signal.SIGWINCH)
        with pytest.raises(SystemExit, match=r"os._exit\(3\)"):
            os._exit(3)
    assert service.poll() is None
    assert [refusal.kind for refusal in guard.refusals] == ["signal", "signal"]


def test_a_local_service_is_refused_until_the_guard_is_off(inside, service):
    with guarding([inside]) as guard:
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("localhost", service.port))
        with socket.socket(type=socket.SOCK_DGRAM) as udp, pytest.raises(ConnectionRefusedError):
            udp.sendmsg([b"x"], [], 0, ("127.0.0.1", service.port))
        with socket.socket(socket.AF_UNIX) as unix, pytest.raises(PermissionError):
            unix.connect(service.path)
    assert guard.refusals[-1].what == service.path
    socket.create_connection(("127.0.0.1", service.port)).close()


@pytest.mark.parametrize(
    ("event", "address"),
    [("socket.connect", ("192.0.2.1", 80)), ("socket.bind", ("0.0.0.0", 8000))],
)
def test_the_verdict_on_addresses_beyond_loopback(event, address):
    """Asks the judge, and opens no connection."""
    guard = Guard([])
    with socket.socket() as unused, pytest.raises(OSError, match=r"unreachable|refuses"):
        guard.judge(event, (unused, address))
    with pytest.raises(socket.gaierror):
        guard.judge("socket.getaddrinfo", ("weather.invalid", 443))
    assert len(guard.refusals) == 2


def test_a_server_that_the_run_started_is_reached_in_every_world():
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(204)
            self.end_headers()

    with conditions(Options(), "http-500"):
        with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.handle_request, daemon=True).start()
            assert requests.get(f"http://127.0.0.1:{server.server_port}").status_code == 204
        assert Path(tempfile.mkdtemp()).is_dir()


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_each_world_answers_as_it_says(scheme, service):
    url = f"{scheme}://127.0.0.1:{service.port}/"
    with conditions(Options(), "timeout"):
        with pytest.raises(requests.ReadTimeout):
            requests.get(url)
        with pytest.raises(TimeoutError):
            urllib.request.urlopen(url)
    with conditions(Options(), "http-500"):
        assert requests.post(url, json={}).status_code == 500
        with pytest.raises(urllib.error.HTTPError, match="500"):
            urllib.request.urlopen(url)
    with conditions(Options(), "empty"), urllib.request.urlopen(url) as answer:
        assert (answer.status, answer.read()) == (200, b"")
    with conditions(Options(), "html"):
        assert requests.get(url).text.startswith("<!DOCTYPE html>")


def test_an_unknown_world_is_named():
    with pytest.raises(SetupError, match="offline, timeout"), conditions(Options(), "mars"):
        pass
