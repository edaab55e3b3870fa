"""Damaged archives. Those of a real build are in test_scaffold.py."""

import gzip
import io
import stat
import tarfile
import tracemalloc
import zipfile

import pytest

from thalovant_skillkit._tools import archives
from thalovant_skillkit.artifacts import check_artifacts

METADATA = b"Metadata-Version: 2.1\nName: ovos-skill-tea\nVersion: 1.0\n"
INFO = "ovos_skill_tea-1.0.dist-info"
POINTS = f"{INFO}/entry_points.txt"
INTENT = "ovos_skill_tea/locale/en-US/brew.intent"


def package_files(skill):
    files = (path for path in skill.path("ovos_skill_tea").rglob("*") if path.is_file())
    return {path.relative_to(skill.root).as_posix(): path.read_bytes() for path in files}


def wheel(skill, changes=(), files=None):
    members = files or package_files(skill)
    members |= {f"{INFO}/METADATA": METADATA, f"{INFO}/WHEEL": b"", f"{INFO}/RECORD": b""}
    members.setdefault(POINTS, b"[opm.skill]\ntea.test = ovos_skill_tea:TeaSkill\n")
    path = skill.root.parent / "tea.whl"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in (members | dict(changes)).items():
            if data is not None:
                archive.writestr(name, data)
    return path


def sdist(skill, changes=(), extra=None):
    path = skill.root.parent / "tea.tar.gz"
    with tarfile.open(path, "w:gz") as archive:
        for name, data in (package_files(skill) | {"PKG-INFO": METADATA} | dict(changes)).items():
            if data is not None:
                info = tarfile.TarInfo(f"tea-1.0/{name}")
                info.size = len(data)
                archive.addfile(info, io.BytesIO(data))
        if extra:
            archive.addfile(extra)
    return path


def test_matching_archives_pass_and_caches_are_not_expected(skill, run):
    arguments = ["--wheel", wheel(skill), "--sdist", sdist(skill)]
    skill.write("ovos_skill_tea/__pycache__/a.pyc", b"\0")
    skill.write("@.DS_Store", b"\0")
    assert run("check-artifacts", skill.root, *arguments).status == 0
    skill.append(INTENT, "more\n")
    result = run("check-artifacts", skill.root, *arguments)
    assert (result.status, result.out.count(f"{INTENT} differs")) == (1, 2)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({INTENT: None}, f"{INTENT} is missing"),
        ({POINTS: None}, "entry_points.txt lacks 'tea.test'"),
        ({POINTS: b"\xff["}, "entry_points.txt lacks 'tea.test'"),
        ({POINTS: b"[opm.skill]\ntea.test = ovos_skill_tea:Old"}, "differs from the source"),
        ({"../evil": b""}, "unsafe path"),
        ({"/evil": b""}, "unsafe path"),
        ({"a\\b": b""}, "unsafe path"),
        ({f"{INFO}/RECORD": None}, "RECORD is missing"),
        ({f"{INFO}/METADATA": b"Name: x\n"}, "lacks Name or Version"),
        ({"other-1.dist-info/METADATA": b""}, "one .dist-info"),
        ({f"{INFO}/METADATA": METADATA.replace(b"1.0", b"1.1")}, "but the sdist is"),
    ],
)
def test_a_wrong_wheel(skill, changes, reason):
    (problem,) = check_artifacts(skill.root, wheel=wheel(skill, changes), sdist=sdist(skill))
    assert reason in problem


def test_a_link_and_a_duplicate_in_a_wheel(skill):
    path = wheel(skill)
    link = zipfile.ZipInfo("link")
    link.external_attr = stat.S_IFLNK << 16
    with zipfile.ZipFile(path, "a") as archive, pytest.warns(UserWarning, match="Duplicate"):
        archive.writestr(link, "target")
        archive.writestr(INTENT, "again")
    assert check_artifacts(skill.root, wheel=path) == [
        "wheel: link is a link, not a regular file",
        f"wheel: {INTENT} is a duplicate member",
    ]


@pytest.mark.parametrize(
    ("name", "kind", "reason"),
    [
        ("tea-1.0/../x", tarfile.REGTYPE, "unsafe path"),
        ("tea-1.0/x", tarfile.SYMTYPE, "is a link"),
        ("tea-1.0/x", tarfile.LNKTYPE, "is a link"),
        ("tea-1.0/x", tarfile.FIFOTYPE, "special file"),
        (f"tea-1.0/{INTENT}", tarfile.REGTYPE, "duplicate"),
        ("other/x", tarfile.REGTYPE, "one top folder"),
    ],
)
def test_a_wrong_sdist(skill, name, kind, reason):
    member = tarfile.TarInfo(name)
    member.type = kind
    path = sdist(skill, extra=member)
    before = skill.snapshot()
    (problem,) = check_artifacts(skill.root, sdist=path)
    assert reason in problem
    assert skill.snapshot() == before


@pytest.mark.parametrize(
    ("kind", "reason"), [(tarfile.REGTYPE, "more than 500 MB"), (tarfile.XHDTYPE, "MB of headers")]
)
def test_a_huge_member_is_refused_from_its_header(skill, kind, reason):
    member = tarfile.TarInfo("tea-1.0/big")
    member.type, member.size = kind, 5 * 10**9
    path = skill.write("big.tar.gz", gzip.compress(member.tobuf() + bytes(4096)))
    assert reason in check_artifacts(skill.root, sdist=path)[0]


def test_a_big_member_is_streamed_and_a_bigger_one_refused(skill, monkeypatch):
    path = wheel(skill, {"big": bytes(20_000_000)})
    tracemalloc.start()
    try:
        assert check_artifacts(skill.root, wheel=path) == []
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 10_000_000)
    assert "unpacks to more than" in check_artifacts(skill.root, wheel=path)[0]


@pytest.mark.parametrize("build", [wheel, sdist])
@pytest.mark.parametrize("keep", [0, 100, -6, None])
def test_a_cut_or_absent_archive(skill, build, keep):
    path = build(skill)
    if keep is None:
        path.unlink()
    else:
        path.write_bytes(path.read_bytes()[:keep])
    (problem,) = check_artifacts(skill.root, **{build.__name__: path})
    assert "cannot be read" in problem


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["--runtime", "data"], "wheel: data/a.txt is missing"),
        (["--source", "data"], None),
        (["--source", "pyproject.toml"], "sdist: pyproject.toml is missing"),
        (["--source", "../x"], "is outside"),
        (["--source", "gone"], "does not exist"),
        (["--source", "link/a.txt"], "symlink"),
        (["--wheel-exclude", "ovos_skill_tea/locale/de-DE"], "is excluded"),
        (["--wheel-exclude", "*.intent"], "is excluded"),
        (["--wheel-exclude", "ovos_skill"], None),
        (["--wheel-count", "*.intent=2", "--sdist-count", "data/*=1"], None),
        (["--wheel-count", "*.intent=3"], "matches 2 file(s), not 3"),
        (["--sdist-count", "data/*=0"], "matches 1 file(s), not 0"),
    ],
)
def test_policy_options(skill, run, arguments, reason):
    skill.write("data/a.txt", "a")
    skill.path("link").symlink_to("data")
    built = ["--wheel", wheel(skill), "--sdist", sdist(skill, {"data/a.txt": b"a"})]
    result = run("check-artifacts", skill.root, *built, *arguments)
    assert result.status == (1 if reason else 0)
    assert (reason or "ok") in result.out


@pytest.mark.parametrize("packages", [None, ["src/ovos_skill_tea"]])
def test_a_src_layout_keeps_src_only_in_the_sdist(skill, packages):
    built, files = wheel(skill), package_files(skill)
    skill.path("src").mkdir()
    skill.path("ovos_skill_tea").rename(skill.path("src/ovos_skill_tea"))
    source = sdist(skill, {f"src/{name}": data for name, data in files.items()})
    assert check_artifacts(skill.root, wheel=built, sdist=source, package_dirs=packages) == []


def test_a_checkout_that_is_its_own_package_ships_code_and_resources(empty):
    empty.write("setup.py", "setup(package_dir={'t': ''}, entry_points={'opm.skill': 't=t:T'})")
    for name in ("__init__.py", "locale/en/a.voc", "README.md", "test/__init__.py"):
        empty.write(name, "")
    files = {"t/__init__.py": b"", POINTS: b"[opm.skill]\nt = t:T"}
    (problem,) = check_artifacts(empty.root, wheel=wheel(empty, files=files))
    assert "t/locale/en/a.voc is missing" in problem


def test_nothing_to_compare_is_no_pass(empty):
    assert "at least one archive" in check_artifacts(empty.root)[0]
    assert "no skill" in check_artifacts(empty.root, wheel=wheel(empty))[0]
