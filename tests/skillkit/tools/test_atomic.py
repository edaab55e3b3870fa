"""The one writer, under a full disk, signals, links and streams."""

import json
import os
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from thalovant_skillkit._tools import atomic

# No file may grow past 100 bytes, so a longer write fails halfway, as on a full disk.
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))\n"
SIGNAL_AFTER_EACH_CALL = """
import itertools, os
calls, real = itertools.count(1), os.{call}
def signalling(*arguments):
    real(*arguments)
    if next(calls) >= {first}:
        os.kill(os.getpid(), {number})
os.{call} = signalling
"""


def python(code, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    return subprocess.run([sys.executable, "-B", "-c", code], **options)


def command(prelude, *arguments):
    words = list(map(str, arguments))
    return python(f"from thalovant_skillkit.cli import main\n{prelude}\nexit(main({words}))")


@pytest.fixture
def regional(skill):
    """`locales --write` has one file to replace and three to add."""
    regions = {tag: {"source": "de-DE"} for tag in ("de-AT", "de-CH")}
    skill.write("@regional.json", {"version": 1, "locales": regions})
    skill.write("@de-AT/brew.intent", "old\n")
    return skill


@pytest.mark.parametrize(
    ("call", "first", "number"),
    [
        ("fsync", 2, signal.SIGINT),
        ("replace", 1, signal.SIGINT),
        ("replace", 3, signal.SIGINT),
        ("replace", 2, signal.SIGTERM),
    ],
)
def test_a_signal_undoes_the_writing_even_if_it_is_repeated(regional, call, first, number):
    before = regional.snapshot()
    prelude = SIGNAL_AFTER_EACH_CALL.format(call=call, first=first, number=int(number))
    done = command(prelude, "locales", regional.root, "--write")
    assert regional.snapshot() == before
    interrupted = (130, "thalovant-skillkit locales: interrupted\n")
    expected = interrupted if number == signal.SIGINT else (-number, "")
    assert (done.returncode, done.stderr) == expected


@pytest.mark.parametrize(("call", "first"), [("fsync", 2), ("replace", 2), ("replace", 4)])
def test_a_rerun_clears_the_drafts_of_a_killed_run(regional, run, call, first):
    prelude = SIGNAL_AFTER_EACH_CALL.format(call=call, first=first, number=9)
    command(prelude, "locales", regional.root, "--write")
    assert list(regional.root.rglob("*.tmp"))
    assert run("locales", regional.root, "--write").status == 0
    assert not list(regional.root.rglob("*.tmp"))
    assert run("locales", regional.root).status == 0


def test_a_killed_new_can_be_run_again(tmp_path, run):
    arguments = ("new", "tea", "--directory", tmp_path / "tea")
    command(SIGNAL_AFTER_EACH_CALL.format(call="fsync", first=5, number=9), *arguments)
    assert list(tmp_path.rglob("*.tmp"))
    assert run(*arguments).status == 0
    assert not list(tmp_path.rglob("*.tmp"))


def test_a_living_writers_draft_and_a_users_own_file_stay(tmp_path):
    names = {f".{os.getppid()}-{'a' * 32}.tmp", ".notes.tmp"}
    for name in names:
        (tmp_path / name).touch()
    atomic.write_text(tmp_path / "a", "new")
    assert set(os.listdir(tmp_path)) == {*names, "a"}


def test_a_full_disk_changes_nothing(regional):
    regional.write("@de-DE/long.dialog", "lang " * 100)
    before = regional.snapshot()
    done = command(FULL_DISK, "locales", regional.root, "--write")
    assert (done.returncode, done.stderr) == (1, "")
    assert "long.dialog: File too large; nothing was written" in done.stdout
    assert regional.snapshot() == before


def test_the_conformance_writer_keeps_the_old_file_on_a_full_disk(tmp_path):
    (tmp_path / "gaps.toml").write_text("old")
    code = "from thalovant_conformance.text_files import *; write_text(Path('gaps.toml'), 'x'*200)"
    done = python(FULL_DISK + code, cwd=tmp_path)
    assert "Refused: cannot write gaps.toml: File too large" in done.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_file_that_cannot_be_put_back_is_named(tmp_path, monkeypatch):
    (tmp_path / "a").write_text("old")
    once = [os.replace]

    def then_read_only(source, target):
        if not once:
            raise OSError("Read-only file system")
        once.pop()(source, target)

    monkeypatch.setattr(os, "replace", then_read_only)
    with pytest.raises(atomic.WriteError, match=r"b: Read-only file system; could not undo .*a$"):
        atomic.write_texts({tmp_path / "a": "new", tmp_path / "b": "new"})


def test_a_link_stays_a_link_and_a_file_keeps_its_mode(tmp_path):
    (tmp_path / "real").write_text("old")
    (tmp_path / "real").chmod(0o640)
    (tmp_path / "link").symlink_to("real")
    (tmp_path / "dangling").symlink_to("folder/later")
    atomic.write_texts({tmp_path / "link": "new \ud800", tmp_path / "dangling": "made"})
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").read_text() == "new \\ud800"
    assert stat.S_IMODE((tmp_path / "real").stat().st_mode) == 0o640
    assert (tmp_path / "folder/later").read_text() == "made"


@pytest.mark.parametrize("name", [".", "loop", "file/below", "n" * 300], ids=lambda n: n[:10])
@pytest.mark.parametrize("act", [atomic.check_writable, lambda p: atomic.write_text(p, "new")])
def test_no_place_for_a_file(tmp_path, name, act):
    (tmp_path / "loop").symlink_to("loop")
    (tmp_path / "file").touch()
    with pytest.raises(atomic.WriteError, match="cannot write"):
        act(tmp_path / name)
    assert sorted(os.listdir(tmp_path)) == ["file", "loop"]


def test_standard_output_is_written_in_turn_whether_a_pipe_or_a_file(tmp_path):
    code = (
        "from thalovant_skillkit._tools.atomic import *; out = Path('/dev/stdout');"
        "check_writable(out); print('a'); write_text(out, 'b\\n'); print('c')"
    )
    assert python(code).stdout == "a\nb\nc\n"
    (tmp_path / "log").write_text("earlier\n")
    with (tmp_path / "log").open("a") as log:
        python(code, stdout=log)
    assert (tmp_path / "log").read_text() == "earlier\na\nb\nc\n"


def test_a_report_on_standard_output_is_the_document_alone():
    stored = Path(__file__).parents[2] / "conformance/stored/run-1.json"
    words = ["report", str(stored), "--json", "/dev/stdout"]
    done = python(f"from thalovant_conformance.cli import main; main({words})")
    assert json.loads(done.stdout)["stack"]


def test_a_named_pipe_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        atomic.write_text(tmp_path / "pipe", "new")
        assert reader.read() == "new"
    assert (tmp_path / "pipe").is_fifo()
