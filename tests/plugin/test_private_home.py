"""HOME is private for each test, also for what a skill's modules compute at import."""

import os
import random
import shutil
from pathlib import Path

import pytest

from pytest_thalovant._home import Home
from pytest_thalovant.rig import sandbox

SKILL = """
import sqlite3
from datetime import datetime
from pathlib import Path
from ovos_utils.xdg_utils import xdg_data_home
from ovos_workshop.decorators import intent_handler
from ovos_workshop.skills import OVOSSkill

ZONE = datetime(2030, 1, 1).astimezone().tzname()
DATA = Path(xdg_data_home(), "diary")
DATA.mkdir(parents=True)
(DATA / "seed").write_text("s")
DB = sqlite3.connect(Path.home() / "diary.db", check_same_thread=False, isolation_level=None)
DB.execute("create table days (n)")

class Diary(OVOSSkill):
    @intent_handler("do.intent")
    def do(self, message, notes=Path("~/.notes").expanduser()):
        from .late import FOLDER

        files = [notes, DATA / "seed", DATA / "new", FOLDER / "new", Path.home() / "now"]
        for file in files:
            with file.open("a") as opened:
                opened.write("x")
        DB.execute("insert into days values (1)")
        rows = DB.execute("select count(*) from days").fetchone()[0]
        self.speak(" ".join([*(file.read_text() for file in files), str(rows), ZONE]))
"""
TESTS = """
import os, subprocess, sys
from pathlib import Path
import pytest

HOME = Path.home()

@pytest.mark.parametrize("n", range(2))
def test_voice(voice, n):
    assert voice.say("do the thing").spoken == ["x sx x x x 1 CST"]
    assert Path.home() != HOME
    assert sys.modules["diary"].DATA == Path(os.environ["XDG_DATA_HOME"], "diary")
    assert (Path.home() / "nltk_data/corpus").exists()
    assert os.environ["HF_HOME"] == str(HOME / ".cache/huggingface")
    base = subprocess.run([sys.executable, "-m", "site", "--user-base"], capture_output=True)
    assert base.stdout.decode().startswith(str(HOME))

def test_with_no_fixture():
    assert Path.home() == HOME == Path.cwd() and "XDG_DATA_HOME" not in os.environ
    (sys.modules["diary"].DATA / "new").write_text("another test's")

def test_voice_after_it(voice):
    test_voice(voice, 0)

def test_with_no_fixture_again():
    assert (sys.modules["diary"].DATA / "new").read_text() == "another test's"
"""


@pytest.mark.parametrize("importer", ["the fixture", "test_it.py", "conftest.py"])
def test_whoever_imports_the_skill(pytester, run, monkeypatch, importer):
    for name in ("HF_HOME", "PYTHONUSERBASE"):
        monkeypatch.delenv(name, raising=False)
    root = pytester.path
    files = {
        "diary/__init__.py": SKILL,
        "diary/late.py": "import pathlib\nFOLDER = pathlib.Path.home() / 'late'\nFOLDER.mkdir()",
        "nltk_data/corpus": "",
        "pytest.ini": "[pytest]\novos_pipeline = padacioso",
        "conftest.py": "",
        "test_it.py": TESTS,
    }
    for name, text in files.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text("import diary\n" * (name == importer) + text)
    shutil.move(root / "locale", root / "diary")
    run().assert_outcomes(passed=5)
    for name in ("diary.db", ".notes", "late", "now", ".local/share/diary"):
        assert not (root / name).exists()
    assert (root / "nltk_data/corpus").exists()


def test_an_unrelated_project_gets_no_import_hook(pytester, run):
    pytester.makepyfile("""
        import sys

        def test_it():
            assert not [one for one in sys.meta_path if "thalovant" in type(one).__module__]
    """)
    run("-p", "no:ovoscope").assert_outcomes(passed=1)


def test_a_home_that_the_tests_chose_stays(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    with sandbox():
        assert Path.home() == tmp_path


def test_a_sandbox_inside_another_has_files_of_its_own():
    with sandbox() as outer:
        (outer / "data/note").touch()
        with sandbox() as inner:
            assert not (inner / "data/note").exists()
        assert (outer / "data/note").exists()


def test_a_root_with_a_new_name_is_gone_afterwards():
    with sandbox(new_name=True) as root:
        assert sorted(os.listdir(root)) == ["cache", "config", "data", "state"]
    assert not root.exists()


@pytest.mark.parametrize("seed", range(20))
def test_any_change_is_undone_and_no_link_is_followed(seed, tmp_path):
    choose = random.Random(seed).choice
    home = Home()
    (tmp_path / "mine").touch()

    def scramble():
        for _ in range(12):
            path = home.xdg_root / choose(["a", "b", "a/a", "a/b", "data", "data/a"])
            if path.parent.is_symlink() or not path.parent.is_dir():
                continue
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            path.unlink(missing_ok=True)
            kind = choose(["file", "folder", "link", "nothing"])
            if kind == "file":
                path.write_text(choose("xyz"))
                path.chmod(choose([0o400, 0o644]))
            elif kind == "folder":
                path.mkdir()
            elif kind == "link":
                path.symlink_to(choose([tmp_path, tmp_path / "absent"]))

    def content():
        paths = (Path(top, name) for top, a, b in os.walk(home.base) for name in a + b)
        return {p: (p.lstat().st_mode, p.resolve(), p.is_file() and p.read_text()) for p in paths}

    scramble()
    before = content()
    with home.for_a_test():
        scramble()
    assert content() == before
    assert os.listdir(tmp_path) == ["mine"]
    home.remove()


@pytest.mark.parametrize("name", ["JsonStorageXDG", "JsonDatabaseXDG", "JsonConfigXDG"])
def test_json_databases_stores_are_private(name):
    import json_database

    with sandbox() as root:
        assert Path(getattr(json_database, name)("notes").path).is_relative_to(root)
