"""Holds a conformance worker after its first test's body, while the services still run.

It tells the server on $HOLDING_PORT which modules are loaded and which paths were written.
"""

import json
import os
import socket
import sys

import pytest

WRITTEN = set()


def note_writes(event, arguments):
    opens_to_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if (opens_to_write or event == "os.mkdir") and not isinstance(arguments[0], int):
        WRITTEN.add(os.path.realpath(os.fsdecode(arguments[0])))


sys.addaudithook(note_writes)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    finally:
        facts = {"modules": list(sys.modules), "written": list(WRITTEN)}
        with socket.create_connection(("127.0.0.1", int(os.environ["HOLDING_PORT"]))) as server:
            server.sendall(json.dumps(facts).encode() + b"\n")
            server.recv(1)
