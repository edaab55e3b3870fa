"""`check` and `check-artifacts` against the wheels that real build backends make."""

import subprocess
import sys
import zipfile

import pytest

from thalovant_skillkit import checks
from thalovant_skillkit._tools.discovery import find_skills
from thalovant_skillkit.artifacts import check_artifacts

BACKENDS = {
    "setuptools": "setuptools.build_meta",
    "hatch": "hatchling.build",
    "poetry": "poetry.core.masonry.api",
}
PROJECT = '[project]\nname = "tea"\nversion = "1"\n'
DYNAMIC = PROJECT + 'dynamic = ["entry-points"]\n'
ENTRY = '[project.entry-points."opm.skill"]\n"tea.me" = "tea:TeaSkill"\n'
SCRIPTS = '[project.scripts]\nbrew = "tea:main"\n'
POETRY = '[tool.poetry]\nname = "tea"\nversion = "1"\ndescription = ""\nauthors = []\n'
PLUGINS = '[tool.poetry.plugins."opm.skill"]\n"tea.me" = "tea:TeaSkill"\n'
FROM_FILE = '[tool.setuptools.dynamic]\nentry-points = {file = ["points.ini"]}\n'
HATCH = "[tool.hatch.build.targets.wheel]\n"
POINTS = {"points.ini": "[opm.skill]\ntea.me = tea:TeaSkill\n"}
CFG = {"setup.cfg": "[options.entry_points]\nopm.skill =\n  tea.me = tea:TeaSkill\n"}
MANIFEST = {"MANIFEST.in": "global-include *.dialog\n"}


def setup_py(arguments="entry_points={'opm.skill': ['tea.me=tea:TeaSkill']}"):
    call = f"setup(name='tea', include_package_data=True, {arguments})"
    return {"setup.py": f"from setuptools import setup\n{call}\n"}


def build(checkout, backend, pyproject, files, folder):
    system = f'[build-system]\nrequires = []\nbuild-backend = "{BACKENDS[backend]}"\n'
    for name, text in {"pyproject.toml": system + pyproject, **MANIFEST, **files}.items():
        checkout.write(name, text)
    checkout.write(f"{folder}/__init__.py", "class TeaSkill(OVOSSkill): ...\n")
    checkout.write(f"{folder}/locale/en-US/a.dialog", "a\n")
    code = f"import {BACKENDS[backend]} as backend; backend.build_wheel('..')"
    done = subprocess.run([sys.executable, "-c", code], cwd=checkout.root, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    (wheel,) = checkout.root.parent.glob("*.whl")
    return wheel


def holds_the_skill(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        points = b"".join(archive.read(n) for n in names if n.endswith("entry_points.txt"))
    return b"tea.me" in points and any(name.endswith("tea/__init__.py") for name in names)


def cases(table):
    return pytest.mark.parametrize("case", table.values(), ids=table.keys())


@cases(
    {
        "setup.py-beside-scripts": ("setuptools", PROJECT + SCRIPTS, setup_py()),
        "dynamic-beside-scripts": ("setuptools", DYNAMIC + SCRIPTS, setup_py()),
        "setup.cfg-beside-a-group": (
            "setuptools",
            PROJECT + '[project.entry-points.a]\nb = "c"',
            CFG,
        ),
        "with-scripts-not-dynamic": (
            "setuptools",
            DYNAMIC,
            {"setup.cfg": CFG["setup.cfg"] + "console_scripts =\n  a = tea:a"},
        ),
        "setup.cfg-under-setup.py": (
            "setuptools",
            "",
            CFG | setup_py("entry_points={'a': ['b=c']}"),
        ),
        "poetry-under-setuptools": ("setuptools", POETRY + PLUGINS, {}),
        "poetry-under-hatch": ("hatch", PROJECT + PLUGINS, {}),
        "poetry-under-project": (
            "poetry",
            PROJECT + '[project.entry-points.a]\nb = "c"\n' + PLUGINS,
            {},
        ),
        "setup.py-under-hatch": ("hatch", PROJECT, setup_py()),
        "setup.py-under-poetry": ("poetry", POETRY, setup_py()),
        "file-not-dynamic": ("setuptools", PROJECT + FROM_FILE, POINTS),
        "other-package": ("hatch", PROJECT + ENTRY + HATCH + 'packages = ["x"]', {"x/a.py": ""}),
        "poetry-other-package": (
            "poetry",
            POETRY + 'packages = [{include = "x"}]\n' + PLUGINS,
            {"x/a.py": ""},
        ),
        "not-included": (
            "setuptools",
            PROJECT + ENTRY + '[tool.setuptools.packages.find]\ninclude = ["x*"]',
            {},
        ),
    }
)
def test_a_wheel_with_no_skill_fails_both_checks(empty, case):
    wheel = build(empty, *case, "tea")
    assert not holds_the_skill(wheel)
    (problem,) = checks.check_entry_point(empty.root)
    assert "a wheel would lack" in problem
    assert check_artifacts(empty.root, wheel=wheel)
    assert check_artifacts(empty.root, wheel=wheel, package_dirs=["tea"])


@cases(
    {
        "hatch-packages": (
            "hatch",
            PROJECT + ENTRY + HATCH + 'packages = ["skills/tea"]',
            {},
            "skills/tea",
        ),
        "hatch-sources": (
            "hatch",
            PROJECT + ENTRY + HATCH + 'only-include = ["lib"]\nsources = ["lib"]',
            {},
            "lib/tea",
        ),
        "hatch-renamed": (
            "hatch",
            PROJECT + ENTRY + HATCH + 'only-include = ["code"]\nsources = {code = "tea"}',
            {},
            "code",
        ),
        "hatch-merged": (
            "hatch",
            PROJECT + ENTRY + HATCH + 'force-include = {more = "tea"}',
            {"more/a.txt": ""},
            "tea",
        ),
        "poetry-from": (
            "poetry",
            POETRY + 'packages = [{include = "tea", from = "lib"}]\n' + PLUGINS,
            {},
            "lib/tea",
        ),
        "poetry-with-scripts": ("poetry", PROJECT + SCRIPTS + PLUGINS, {}, "tea"),
        "dotted": (
            "setuptools",
            "",
            setup_py(
                "packages=['acme.tea'], package_dir={'acme.tea': 'lib'}, "
                "entry_points={'opm.skill': 'tea.me=acme.tea:TeaSkill'}"
            ),
            "lib",
        ),
        "from-a-file": ("setuptools", DYNAMIC + FROM_FILE, POINTS, "tea"),
        "from-a-file-beside-scripts": ("setuptools", DYNAMIC + SCRIPTS + FROM_FILE, POINTS, "tea"),
        "setup.cfg-file": (
            "setuptools",
            "",
            POINTS | setup_py("") | {"setup.cfg": "[options]\nentry_points = file: points.ini"},
            "tea",
        ),
        "setup.cfg-not-dynamic": ("setuptools", PROJECT, CFG, "tea"),
        "dynamic-setup.py": ("setuptools", DYNAMIC, setup_py(), "tea"),
    }
)
def test_a_wheel_with_its_skill_passes_both_checks(empty, case):
    wheel = build(empty, *case)
    assert holds_the_skill(wheel)
    (skill,) = find_skills(empty.root)
    assert (skill.skill_id, skill.package_dir) == ("tea.me", empty.root / case[-1])
    assert empty.found() == []
    assert check_artifacts(empty.root, wheel=wheel) == []
    assert check_artifacts(empty.root, wheel=wheel, package_dirs=[case[-1]]) == []


@pytest.mark.parametrize("group", ["opm.skill", "opm.skills"])
def test_what_only_a_build_shows_is_a_warning_and_the_wheel_decides(empty, group):
    computed = setup_py(f"entry_points=dict([('{group}', 'tea.me=tea:TeaSkill')])")
    wheel = build(empty, "setuptools", "", computed, "tea")
    assert empty.found() == ["warning entry-point setup.py:1"]
    assert bool(check_artifacts(empty.root, wheel=wheel)) == (group == "opm.skills")


def test_a_computed_layout_is_said_to_be_a_guess(empty):
    arguments = "package_dir={'': str('lib')}, entry_points={'opm.skill': 'tea.me=tea:TeaSkill'}"
    wheel = build(empty, "setuptools", "", setup_py(arguments), "lib/tea")
    (finding,) = empty.findings()
    assert (finding.severity, "tea is taken to be lib/tea" in finding.message) == ("warning", True)
    assert check_artifacts(empty.root, wheel=wheel) == []
