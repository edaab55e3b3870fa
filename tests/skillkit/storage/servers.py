"""Real servers, each started on a free loopback port."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import pytest

OLD, NEW = [{"alarm": "été 7:00"}], [{"alarm": "été 7:00"}, {"alarm": "8:00"}]


def require(program, driver):
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    path = shutil.which(program, path=os.pathsep.join([os.environ["PATH"], *map(str, debian)]))
    if not path or not find_spec(driver):
        give_up = pytest.fail if os.environ.get("THALOVANT_REQUIRE_TOOLS") == "1" else pytest.skip
        give_up(f"needs the program {program} and the package {driver}")
    return path


def until(condition, what):
    """Servers give no signal when they are ready, so ask until they are."""
    deadline, last_error = time.monotonic() + 90, None
    while time.monotonic() < deadline:
        try:
            if condition():
                return
        except Exception as error:
            last_error = error
        time.sleep(0.02)
    pytest.fail(f"gave up waiting for {what}: {last_error!r}")


class Server:
    stop_signal = signal.SIGKILL

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="skillkit-"))
        self.options, self.process = {}, None
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def start(self):
        self.process = subprocess.Popen(
            self.command, cwd=self.folder, stdout=subprocess.DEVNULL, **self.options
        )
        until(self.answers, self.command[0])

    def stop(self):
        if self.process:
            self.process.send_signal(self.stop_signal)
            self.process.wait(60)

    @contextmanager
    def running(self):
        try:
            self.start()
            yield self
        finally:
            self.stop()
            shutil.rmtree(self.folder, ignore_errors=True)

    @contextmanager
    def down(self):
        self.stop()
        try:
            yield
        finally:
            self.start()


class Redis(Server):
    def __init__(self, *lines, sentinel=False, password=None, tls=None):
        program = require("redis-server", "redis")
        import redis

        super().__init__()
        config = self.folder / "redis.conf"
        if tls:
            with socket.create_server(("127.0.0.1", 0)) as free:
                self.tls_port = free.getsockname()[1]
            lines += (f"tls-port {self.tls_port}", "tls-replication yes")
            lines += (f"tls-cert-file {tls}", f"tls-key-file {tls}", f"tls-ca-cert-file {tls}")
        config.write_text("\n".join([f"port {self.port}", "bind 127.0.0.1", *lines, ""]))
        self.command = [program, str(config), *(["--sentinel"] if sentinel else [])]
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url, password=password, decode_responses=True)

    def answers(self):
        socket.create_connection(("127.0.0.1", self.port)).close()
        return self.client.ping()


class Postgres(Server):
    stop_signal = signal.SIGINT

    def __init__(self):
        initdb = Path(require("initdb", "psycopg")).resolve()
        super().__init__()
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            user = pwd.getpwnam("nobody")
            os.chown(self.folder, user.pw_uid, user.pw_gid)
            self.options = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
        subprocess.run(
            [initdb, "-D", "data", "-U", "kit", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"],
            cwd=self.folder,
            check=True,
            stdout=subprocess.DEVNULL,
            **self.options,
        )
        self.command = [str(initdb.with_name("postgres")), "-D", "data", "-F", "-k", ""]
        self.command += ["-h", "127.0.0.1", "-p", str(self.port)]
        self.url = f"postgresql://kit@127.0.0.1:{self.port}/postgres"

    def connect(self):
        import psycopg

        return psycopg.connect(self.url, autocommit=True)

    def sql(self, statement, *parameters):
        with self.connect() as connection:
            cursor = connection.execute(statement, parameters or None)
            return cursor.fetchall() if cursor.description else None

    def answers(self):
        return self.sql("SELECT 1")

    def records(self, store):
        rows = self.sql("SELECT value FROM thalovant_skill_state WHERE key = %s", store.key)
        return rows[0][0] if rows else None
