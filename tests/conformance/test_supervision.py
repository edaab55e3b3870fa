"""Crashes, hangs and Ctrl-C cost one test at most, and leave nothing behind."""

import json
import os
import signal
import subprocess
import sys

import pytest


def start_service(listener, **options):
    """Source that starts a lasting process, and waits until it has connected."""
    port = listener.getsockname()[1]
    service = f"import socket; s = socket.create_connection(('127.0.0.1', {port})); print(flush=1)"
    command = [sys.executable, "-c", service + "; s.recv(1)"]
    return f"subprocess.Popen({command!r}, stdout=subprocess.PIPE, **{options!r}).stdout.readline()"


def assert_ended(connection):
    with connection:
        connection.settimeout(60)
        assert connection.recv(1) == b""


def test_crashes_and_hangs_are_errors_and_the_rest_still_runs(project, listener):
    project.suite(f"""
        STUCK = []

        @clause("A-1/1/alfa")
        def test_crash():
            {start_service(listener, start_new_session=True)}
            os.kill(os.getpid(), signal.SIGKILL)

        @clause("A-1/1/bravo")
        @pytest.mark.timeout(1)
        def test_hang_that_no_signal_breaks():
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM])
            signal.signal(signal.SIGALRM, signal.SIG_IGN)
            threading.Event().wait()

        @clause("A-1/1/charlie")
        @pytest.mark.timeout(0.5)
        def test_hang():
            STUCK.append(True)
            threading.Event().wait()

        @clause("A-1/1/delta")
        def test_gets_a_fresh_process():
            assert not STUCK

        @clause("A-1/1/echo")
        @pytest.mark.timeout(0.5)
        def test_swallowed_timeout():
            try:
                threading.Event().wait()
            except BaseException:
                assert False

        @clause("A-1/1/foxtrot")
        def test_leaves_a_thread_and_a_process():
            threading.Thread(target=threading.Event().wait).start()
            {start_service(listener)}
    """)
    errors = ["alfa", "bravo", "charlie", "echo"]

    done = project.run("--gaps", project.ledger(*errors))

    assert done.statuses == dict.fromkeys(errors, "error") | {"delta": "green", "foxtrot": "green"}
    assert (done.code, done.report["complete"], done.report["problems"]) == (1, True, [])
    assert "signal 9" in done.report["clauses"]["A-1/1/alfa"]["reason"]
    assert "hung" in done.report["clauses"]["A-1/1/bravo"]["reason"]
    assert_ended(listener.accept()[0])
    assert_ended(listener.accept()[0])


def test_a_boot_that_keeps_crashing_is_given_up(project, tmp_path):
    project.suite(f"""
        @pytest.fixture(scope="module")
        def boot():
            with open({str(tmp_path / "boots")!r}, "a") as boots: boots.write("x")
            os._exit(0)

        @clause("A-1/1/alfa")
        @pytest.mark.parametrize("n", range(9))
        def test_it(boot, n): pass
    """)
    project.suite('@clause("B-1/1/one")\ndef test_it(): pass', "b_1/test_b.py")

    done = project.run("-n", "2")

    assert (done.statuses, done.report["complete"]) == ({"alfa": "error", "one": "green"}, True)
    assert (tmp_path / "boots").read_text() == "xx"


def test_a_test_whose_body_never_runs_is_not_retried_for_ever(project):
    project.suite('@clause("A-1/1/alfa")\ndef test_it(): pass')

    done = project.run("--", "--setup-only")

    assert (done.code, done.statuses) == (1, {"alfa": "not-run"})


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_ending_the_runner_ends_all_that_it_started(project, listener, tmp_path, ending):
    project.suite(f"""
        @clause("A-1/1/alfa")
        def test_first(): pass

        @clause("A-1/1/bravo")
        def test_waits():
            {start_service(listener)}
            threading.Event().wait()
    """)
    report, scratch = tmp_path / "run.json", tmp_path / "scratch"
    scratch.mkdir()
    command = [sys.executable, "-m", "thalovant_conformance", "run", "--root", project.root]
    env = os.environ | {"TMPDIR": str(scratch)}

    with subprocess.Popen([*command, "--json", report], env=env) as runner:
        try:
            service, _ = listener.accept()
        finally:
            runner.send_signal(ending)

    assert_ended(service)
    if ending != signal.SIGKILL:
        written = json.loads(report.read_text())
        statuses = [written["clauses"][f"A-1/1/{slug}"]["status"] for slug in ("alfa", "bravo")]
        assert (runner.returncode, written["complete"]) == (130, False)
        assert statuses == ["green", "not-run"]
        assert not list(scratch.iterdir())
