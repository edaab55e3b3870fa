import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.skillkit.services.scripts import STALL


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.path, self.headers, json.loads(body or "null")))
        script = self.server.script
        answer = script.pop(0) if len(script) > 1 else script[0]
        for piece in answer if isinstance(answer, list) else [answer]:
            if piece is STALL:
                self.server.finished.wait(60)
            elif callable(piece):
                piece()
            else:
                self.wfile.write(piece)

    do_GET = do_POST


@contextmanager
def scripted():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.finished = [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.handle_error = lambda *args: None  # clients hang up on purpose
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()

        def start(*script):
            server.script = list(script)
            return server

        yield start
        server.finished.set()
        server.shutdown()


@pytest.fixture
def serve(monkeypatch):
    """Start a server that sends the given raw replies in turn, and then the last one again."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with scripted() as start:
        yield start


@pytest.fixture
def serve_elsewhere(serve):
    with scripted() as start:
        yield start
