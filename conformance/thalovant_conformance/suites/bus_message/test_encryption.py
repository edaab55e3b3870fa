import json
import sys

import pytest
from ovos_bus_client.message import decrypt_from_dict, encrypt_as_dict

from thalovant_conformance.drivers.base.processes import running
from thalovant_conformance.drivers.calls import call, refused, seen

clause = pytest.mark.clause
needs_cipher = pytest.mark.needs("pycryptodomex")

KEY = "0123456789abcdef"
TEXT = "olá, secret 🙂"


@clause("BUS-MESSAGE/encryption/round-trip")
@needs_cipher
def test_text_is_sealed_with_aes_gcm_and_comes_back():
    from Cryptodome.Cipher import AES

    sealed = json.loads(json.dumps(call(encrypt_as_dict, KEY, TEXT)))

    nonce, ciphertext, tag = (bytes.fromhex(sealed[key]) for key in ("nonce", "ciphertext", "tag"))
    cipher = AES.new(KEY.encode(), AES.MODE_GCM, nonce=nonce)
    assert cipher.decrypt_and_verify(ciphertext, tag).decode() == TEXT
    assert call(decrypt_from_dict, KEY, sealed) == TEXT


@clause("BUS-MESSAGE/encryption/nonce")
@needs_cipher
def test_nonce_is_the_given_one_or_new():
    assert call(encrypt_as_dict, KEY, TEXT, b"twelve bytes")["nonce"] == b"twelve bytes".hex()
    assert call(encrypt_as_dict, KEY, TEXT)["nonce"] != call(encrypt_as_dict, KEY, TEXT)["nonce"]


@clause("BUS-MESSAGE/encryption/authenticated")
@needs_cipher
def test_wrong_key_and_altered_text_are_refused():
    sealed = encrypt_as_dict(KEY, TEXT)
    ciphertext = bytearray.fromhex(sealed["ciphertext"])
    ciphertext[0] ^= 1

    refused(decrypt_from_dict, KEY[::-1], sealed)
    refused(decrypt_from_dict, KEY, {**sealed, "ciphertext": ciphertext.hex()})
    assert call(decrypt_from_dict, KEY, sealed) == TEXT


# Some releases read the key once, on import, so only a new process shows what it does.
ECHO = """
import threading
from ovos_bus_client import Message, MessageBusClient

def echo(message):
    bus.emit(Message("test.echo", message.data))

print("serialised:", Message("a.b").serialize())
bus = MessageBusClient()
bus.on("test.secret", echo)
bus.run_in_thread()
bus.connected_event.wait()
print("listening")
threading.Event().wait()
"""


@pytest.fixture(scope="module")
def keyed_client(relay, tmp_path_factory):
    """A process with the key in its configuration."""
    key = {"secret_key": KEY, "allow_unencrypted": True}
    config = {"websocket": {**relay.config["websocket"], **key}}
    folder = tmp_path_factory.mktemp("keyed")
    with running([sys.executable, "-c", ECHO], folder, config=config) as process:
        process.wait_until(lambda: "listening" in process.log)
        yield process


@clause("BUS-MESSAGE/serialisation/never-encrypts")
@needs_cipher
def test_serialisation_is_plain_whatever_the_key(keyed_client):
    text = keyed_client.log.partition("serialised:")[2].splitlines()[0]

    assert seen(json.loads(text)) == {"type": "a.b", "data": {}, "context": {}}


@clause("BUS-MESSAGE/encryption/client-encrypts-at-the-edge")
@needs_cipher
@pytest.mark.usefixtures("keyed_client")
def test_client_opens_what_comes_and_seals_what_goes(wire):
    secret = json.dumps({"type": "test.secret", "data": {"text": TEXT}, "context": {}})

    trace = wire.exchange(encrypt_as_dict(KEY, secret), until="@garbage")

    trace.none("test.echo")
    sealed = [json.loads(frame.data["text"]) for frame in trace.some("@garbage")]
    opened = [json.loads(decrypt_from_dict(KEY, frame)) for frame in sealed]
    assert [frame["data"] for frame in opened if frame["type"] == "test.echo"] == [{"text": TEXT}]
