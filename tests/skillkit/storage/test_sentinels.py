"""Every option of `redis_url` reaches the master, with sentinels as without."""

import subprocess
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from tests.skillkit.storage.servers import OLD, Redis, require
from thalovant_skillkit.storage import redis_url_options


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    """A master, an open sentinel and a locked one. All three demand a certificate over TLS."""
    pem = tmp_path_factory.mktemp("tls") / "hub.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=hub -addext"
    names = "subjectAltName=IP:127.0.0.1"
    command = [require("openssl", "redis"), *request.split(), names, "-keyout", "-"]
    pem.write_bytes(subprocess.run(command, check=True, capture_output=True).stdout)
    with ExitStack() as stack:

        def start(*lines, **options):
            return stack.enter_context(Redis(*lines, tls=pem, **options).running())

        master = start('save ""', "user u on >s3cret/@ ~* &* +@all")
        watch = (
            f"sentinel monitor mymaster 127.0.0.1 {master.tls_port} 1",
            f"sentinel monitor plain 127.0.0.1 {master.port} 1",
            # Both stay up in the sentinel's eyes, though it speaks TLS to each.
            "sentinel down-after-milliseconds plain 600000",
        )
        yield SimpleNamespace(
            master=master,
            open=start(*watch, sentinel=True),
            locked=start(*watch, "requirepass 0wn", sentinel=True, password="0wn"),
            trust=f"ssl_ca_certs={pem}&ssl_certfile={pem}",
        )


def url(hub, options=""):
    return f"rediss://u:s3cret%2F%40@127.0.0.1:{hub.master.tls_port}/3?{hub.trust}&{options}"


@pytest.mark.parametrize(
    "option",
    [
        "db=3",
        "decode_responses=True",
        "protocol=3",
        "socket_timeout=9&socket_connect_timeout=9&socket_keepalive=yes",
        "health_check_interval=1&retry_on_timeout=true&max_connections=2",
        "ssl_cert_reqs=required&ssl_check_hostname=true",
    ],
)
@pytest.mark.parametrize("through_sentinel", [False, True])
def test_options_reach_the_master(open_store, hub, option, through_sentinel, caplog):
    name = f"kit{through_sentinel}{len(option)}"
    found = open_store(
        redis_url=url(hub, f"client_name={name}&{option}"),
        redis_sentinel_urls=f"127.0.0.1:{hub.open.tls_port}" if through_sentinel else None,
    )
    found.save(OLD)
    assert (found.load(), caplog.text) == (OLD, "")
    (client,) = (each for each in hub.master.client.client_list() if each["name"] == name)
    expected = ("u", "3", f"127.0.0.1:{hub.master.tls_port}")
    assert (client["user"], client["db"], client["laddr"]) == expected


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1:{open.port}",
        "redis://127.0.0.1:{open.port}",
        "rediss://127.0.0.1:{open.tls_port}/0",
        ":0wn@127.0.0.1:{locked.tls_port}",
        "redis://default:0wn@127.0.0.1:{locked.port}",
        "rediss://:wrong@127.0.0.1:{locked.tls_port}, rediss://127.0.0.1:{open.tls_port}",
    ],
)
def test_each_sentinel_has_its_own_login_and_transport(open_store, hub, address):
    # A plain port leaves a TLS greeting unanswered until the timeout.
    settings = url(hub, "socket_timeout=1&socket_connect_timeout=1")
    found = open_store(redis_url=settings, redis_sentinel_urls=address.format(**vars(hub)))
    found.save(OLD)
    assert found.load() == OLD


@pytest.mark.parametrize(
    ("address", "service"),
    [("127.0.0.1:{open.port}", "plain"), (":0wn@127.0.0.1:{locked.port}", "mymaster")],
    ids=["master", "sentinel"],
)
def test_a_password_never_goes_to_a_plain_port(open_store, hub, address, service, caplog):
    found = open_store(
        redis_url=url(hub, "socket_timeout=0.3&socket_connect_timeout=0.3"),
        redis_sentinel_urls=address.format(**vars(hub)),
        redis_sentinel_service_name=service,
    )
    found.save(OLD)
    assert found.load() is None
    assert "Redis is off" in caplog.text
    assert "s3cret" not in caplog.text and "0wn" not in caplog.text


def test_a_master_that_cannot_prove_itself_is_refused(open_store, hub):
    found = open_store(
        redis_url=url(hub).replace("ssl_ca_certs", "ssl_keyfile"),
        redis_sentinel_urls=f"redis://127.0.0.1:{hub.open.port}",
    )
    found.save(OLD)
    assert found.load() is None


def test_the_options_for_a_master_found_elsewhere_include_tls():
    assert redis_url_options("rediss://:p@h") == {"ssl": True, "password": "p"}
