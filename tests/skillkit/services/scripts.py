"""Raw replies for the scripted server, and a knowledge request to send it."""

import json

from thalovant_skillkit import knowledge

CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
STALL = object()


def reply(body, status=200, headers=""):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    return f"HTTP/1.0 {status} X\r\n{headers}Content-Length: {len(body)}\r\n\r\n".encode() + body


def ask(server, **changes):
    arguments = {
        "service_url": server.url + "//",
        "prompt": "why",
        "lang": "en-US",
        "mode": "facts",
        "max_sources": 0,
        "augmentation": "auto",
        "age_policy_setting": None,
        "headers": {"X-Test": "1"},
        "timeout": 30,
    }
    return changes.pop("using", knowledge.knowledge_reply)(**arguments | changes)
