"""`bisect`, with a real uv and an index of tiny wheels on loopback."""

import io
import json
import site
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from packaging.requirements import Requirement

from thalovant_conformance.bisection import command
from thalovant_conformance.bisection.bench import Bench, Outcome
from thalovant_conformance.judging.verdict import Result
from thalovant_skillkit._trial import kit

CLAUSE = "A-1/1/alfa"
SUITE = """
@pytest.fixture
def toy():
    import ovos_toy
    return ovos_toy

@clause("A-1/1/alfa")
def test_answers(toy):
    assert toy.ANSWER == "pong"
"""


class Index(ThreadingHTTPServer):
    """Releases are uploaded an hour apart, in the order in which they are published."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files, self.listed, self.asked = {}, {}, []
        self.has_dates = True

    def publish(self, release, *requires, files=None):
        name, version = release.split()
        stem = f"{name.replace('-', '_')}-{version}"
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        metadata += "".join(f"Requires-Dist: {one}\n" for one in requires)
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as wheel:
            for path, text in (files or {}).items():
                wheel.writestr(path, text)
            wheel.writestr(f"{stem}.dist-info/METADATA", metadata)
            wheel.writestr(f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
            wheel.writestr(f"{stem}.dist-info/RECORD", "")
        path = f"/{stem}-py3-none-any.whl"
        day, hour = divmod(len(self.files) // 2, 24)
        self.files |= {path: packed.getvalue(), f"{path}.metadata": metadata.encode()}
        entry = {"filename": path[1:], "url": path, "hashes": {}, "core-metadata": True}
        uploaded = f"2020-01-{day + 1:02}T{hour:02}:00:00.5Z"
        self.listed.setdefault(name, []).append((entry, uploaded))
        return uploaded.replace(".5", "")

    def listing(self, name):
        files = [
            entry | ({"upload-time": uploaded} if self.has_dates else {})
            for entry, uploaded in self.listed[name]
        ]
        return json.dumps({"meta": {"api-version": "1.1"}, "name": name, "files": files}).encode()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        index, name = self.server, self.path.strip("/")
        index.asked.append(name)
        body = index.listing(name) if name in index.listed else index.files.get(self.path)
        self.send_response(200 if body else 404)
        self.send_header("Content-Type", "application/vnd.pypi.simple.v1+json")
        self.send_header("Content-Length", len(body or b""))
        self.send_header("Cache-Control", "max-age=600")
        self.end_headers()
        self.wfile.write(body or b"")

    def log_message(self, *_):
        pass


@pytest.fixture
def index(monkeypatch, tmp_path):
    """It has empty stand-ins for what the runner needs, which a step borrows from these tests."""
    with Index() as server:
        for name in ("UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("UV_DEFAULT_INDEX", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("UV_NO_CONFIG", "1")
        monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "uv"))
        borrowed = {"borrowed.pth": "\n".join(site.getsitepackages())}
        for need in map(Requirement, kit.requirements(["conformance"])):
            if (name := need.name.lower()) not in server.listed and name != "ovos-core":
                server.publish(f"{name} 9000", files=borrowed if name == "pytest" else None)
        server.publish("ovos-core 0.1")
        server.publish(f"{kit.NAME} 99")
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        yield server
        server.shutdown()
        thread.join()


@pytest.fixture
def bisect(project, index, monkeypatch):
    """Given `outcome`, which says how the test ends on some versions, no step is installed."""
    project.suite(SUITE)
    # Beside ovos-core, what `--good NAME==VERSION` would bring along.
    monkeypatch.setattr(command.ends, "_components", lambda: ("ovos-core", "ovos-lib"))

    def bisect(good, bad, outcome=None, *more):
        def run(_, pins):
            bisect.tried.append(pins)
            found = outcome(pins.get("ovos-core"), pins.get("ovos-lib"))
            tests = found if isinstance(found, dict) else {"test": found}
            return Outcome({n: Result(n, [], o, message=f"it {o}") for n, o in tests.items()})

        if outcome:
            monkeypatch.setattr(Bench, "run", run)
        return project.cli("bisect", "alfa", "--good", good, "--bad", bad, *more)

    bisect.tried = []
    return bisect


def failing(condition):
    return "failed" if condition else "passed"


def test_it_installs_each_step_skips_one_that_cannot_boot_and_never_fetches_our_name(
    index, bisect, tmp_path
):
    for number, source in enumerate(["ANSWER = 'pong'", "import not_there", "ANSWER = None"], 1):
        index.publish(f"ovos-toy {number}", kit.NAME, files={"ovos_toy.py": source})

    done = bisect("ovos-toy==1", "ovos-toy==3", None, "--save", tmp_path / "found")

    assert done.code == 1, done.err
    assert f"One of these releases of ovos-toy broke {CLAUSE}:\n  2, 3\n" in done.out
    assert "assert toy.ANSWER" in done.out
    assert "ovos-toy 2: skipped: " in done.err and "not_there" in done.err
    assert "ovos-toy==3\n" in (tmp_path / "found/bad.txt").read_text()
    assert not [name for name in index.asked if "skillkit" in name]


def test_each_step_is_of_one_date_and_a_dependency_can_be_at_fault(index, bisect):
    for number in range(1, 10):
        index.publish(f"ovos-lib {number}.0a1")
        index.publish(f"ovos-core {number}.0a1", "ovos-lib")

    def outcome(core, lib):
        return failing(lib >= "4") if int(lib[0]) - int(core[0]) in (0, 1) else "error"

    done = bisect("ovos-core==1.0a1", "ovos-core==8.0a1", outcome)

    assert (done.code, done.out.splitlines()[0]) == (0, f"ovos-lib 4.0a1 broke {CLAUSE}.")
    assert "skipped" not in done.err
    assert len(bisect.tried) <= 2 + 4 + 2


def test_a_release_that_lifts_a_cap_is_not_blamed_for_what_it_lets_in(index, bisect):
    for number in range(1, 6):
        index.publish(f"ovos-lib {number}")
    index.publish("ovos-core 1", "ovos-lib<2")
    index.publish("ovos-core 2", "ovos-lib")

    done = bisect("ovos-core==1", "ovos-core==2", lambda core, lib: failing(lib >= "3"))

    assert (done.code, done.out.splitlines()[0]) == (0, f"ovos-lib 3 broke {CLAUSE}.")


def test_two_releases_that_only_boot_together_are_both_named(index, bisect):
    for number in (1, 2):
        index.publish(f"ovos-lib {number}")
        index.publish(f"ovos-core {number}", f"ovos-lib=={number}")

    done = bisect(
        "ovos-core==1",
        "ovos-core==2",
        lambda core, lib: failing(core == "2") if core == lib else "error",
    )

    assert done.code == 1
    assert "No single release is named" in done.out
    assert "  ovos-core: 1 -> 2\n  ovos-lib: 1 -> 2\n" in done.out


@pytest.fixture
def cores(index):
    index.publish("ovos-lib 1")
    return [index.publish(f"ovos-core {number}") for number in range(1, 7)]


def test_skipped_steps_leave_a_range(cores, bisect, project):
    def outcome(core, _):
        return {"3": "error", "4": "skipped"}.get(core, failing(core > "2"))

    done = bisect(report_of(project, "1"), report_of(project, "6"), outcome)

    assert done.code == 1
    assert f"One of these releases of ovos-core broke {CLAUSE}:\n  3, 4, 5\n" in done.out
    assert "skipped" in done.out


def test_a_component_that_is_too_new_or_does_not_fit_is_left_out(index, bisect, monkeypatch):
    index.publish("ovos-lib 1")
    index.publish("ovos-misfit 1", "ovos-core<1")
    for release in ("ovos-core 1", "ovos-late 1", "ovos-core 2"):
        index.publish(release)
    names = ("ovos-core", "ovos-late", "ovos-lib", "ovos-misfit")
    monkeypatch.setattr(command.ends, "_components", lambda: names)

    bisect("ovos-core==1", "ovos-core==2", lambda *_: "passed")

    assert [[name for name in names if name in pins] for pins in bisect.tried] == [
        ["ovos-core", "ovos-lib"],
        ["ovos-core", "ovos-late", "ovos-lib"],
    ]


def test_a_newer_good_end_finds_the_fix_and_any_form_of_stack_will_do(cores, bisect, project):
    wanted = project.root / "old stack.txt"
    wanted.write_bytes("\ufeff# Mine\r\nOVOS_Core==1\r\n".encode())

    done = bisect("2020-02-01", wanted, lambda core, _: failing(core < "4"))

    assert (done.code, done.out.splitlines()[0]) == (0, f"ovos-core 4 fixed {CLAUSE}.")


def report_of(project, core, **more):
    run = json.loads(project.report({}).read_text())
    run["stack"]["packages"] = {"ovos-core": core, kit.NAME: "99", **more}
    return project.write(f"{core}.json", json.dumps(run))


def test_between_two_reports_an_added_package_can_be_at_fault(cores, bisect, project, index):
    good, bad = report_of(project, "1"), report_of(project, "3", ovos_lib="1")

    done = bisect(good, bad, lambda _, lib: failing(lib))

    assert (done.code, done.out.splitlines()[0]) == (0, f"Adding ovos-lib 1 broke {CLAUSE}.")
    assert kit.NAME not in {*index.asked, *bisect.tried[0]}


def test_a_test_that_fails_at_both_ends_is_named_and_not_followed(cores, bisect, project):
    def outcome(core, _):
        return {"always": "failed", "later": failing(core >= "2")}

    done = bisect(report_of(project, "1"), report_of(project, "3"), outcome)

    assert done.out.splitlines()[:2] == [
        f"ovos-core 2 broke {CLAUSE}.",
        f"It was uploaded at {cores[1]}. The release before it is 1.",
    ]
    assert done.out.endswith("were not followed:\n  always\n")


def test_a_verdict_that_does_not_repeat_names_no_release(cores, bisect, project):
    outcomes = iter(["passed", "failed", "passed", "passed"])

    done = bisect(report_of(project, "1"), report_of(project, "2"), lambda *_: next(outcomes))

    assert (done.code, done.out) == (
        1,
        f"No release is named: {CLAUSE} gave two verdicts on the same packages.\n",
    )


@pytest.mark.parametrize(
    ("good", "bad", "message"),
    [
        ("failed", "failed", "the clause fails on --good: it failed"),
        ("error", "failed", "--good cannot be judged: it error"),
        ("passed", "passed", "the clause does not fail on --bad"),
        ("passed", "skipped", "--bad cannot be judged: it skipped"),
        ({"a": "passed", "b": "skipped"}, {"a": "passed", "b": "failed"}, "no test flips"),
    ],
)
def test_both_ends_are_checked_first(cores, bisect, project, good, bad, message):
    ends = report_of(project, "1"), report_of(project, "6")

    done = bisect(*ends, lambda core, _: good if core == "1" else bad)

    assert (done.code, done.out) == (2, "")
    assert message in done.err
    assert len(bisect.tried) <= 2


@pytest.mark.parametrize(
    ("good", "message"),
    [
        ("alpah", "the nearest is 'alpha'"),
        ("mine.txt", "mine.txt: no such file"),
        ("2026-02-30", "is no date"),
    ],
)
def test_a_wrong_stack_is_refused_before_the_index_is_asked(index, bisect, good, message):
    done = bisect("ovos-core==1", good)

    assert (done.code, index.asked) == (2, [])
    assert message in done.err


def test_an_unknown_release_and_an_index_without_dates_are_refused(cores, index, bisect):
    index.has_dates = False

    assert "--good does not resolve" in bisect("ovos-core==77", "ovos-core==2").err
    assert "does not say when ovos-core 1 was uploaded" in bisect("ovos-core==1", "alpha").err
