import os
import re
import shlex
import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest
import yaml

from thalovant_skillkit import checks
from thalovant_skillkit._tools.discovery import find_skills

PROJECT = Path(__file__).parents[3]


def workflow(folder):
    return yaml.safe_load((folder / ".github/workflows/test.yml").read_text())["jobs"]["test"]


@pytest.mark.parametrize(
    ("name", "slug", "class_name"),
    [
        ("garden tips", "garden-tips", "GardenTipsSkill"),
        ("Thalovant-Skill-Garden", "garden", "GardenSkill"),
        ("3d printer", "3d-printer", "The3dPrinterSkill"),
        ("météo", "meteo", "MeteoSkill"),
        ('a"""; @@class@@', "a-class", "AClassSkill"),
    ],
)
def test_each_name_gives_a_skill_with_no_findings(
    run, tmp_path, monkeypatch, name, slug, class_name
):
    monkeypatch.chdir(tmp_path)
    assert run("new", name, "--priority", "93").status == 0
    (skill,) = find_skills(f"thalovant-skill-{slug}")
    assert (skill.skill_id, skill.class_name) == (f"thalovant-skill-{slug}.thalovant", class_name)
    assert "FALLBACK_PRIORITY = 93" in skill.class_file.read_text()
    assert checks.findings(skill.root) == []
    assert sum(path.is_file() for path in skill.root.rglob("*")) == 15


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("天气", "no letter a-z"),
        ("a" * 300, "shorten"),
        ("tea --directory file", "is a file"),
        ("tea --directory file/inside", "file/inside"),
        ("tea --directory .", "not empty"),
        ("tea --skillkit thalovant-skillkit", "neither a folder nor a git URL"),
        ("tea --skillkit https://example.org/a'$(b)", "neither a folder nor a git URL"),
        ("tea --skillkit https://me:secret@example.org/kit", "has a login"),
    ],
    ids=lambda value: value[:30],
)
def test_a_refusal_gives_its_reason_and_writes_nothing(empty, run, monkeypatch, arguments, reason):
    monkeypatch.chdir(empty.root)
    empty.write("file", "mine")
    before = empty.snapshot()
    result = run("new", *arguments.split())
    assert result.status == 2
    assert reason in result.err
    assert empty.snapshot() == before


@pytest.mark.parametrize(
    ("given", "source"),
    [
        ("https://example.org/me/kit.git@v1", "git+https://example.org/me/kit.git@v1"),
        ("git@example.org:me/kit.git", "git+ssh://git@example.org/me/kit.git"),
        (str(PROJECT), PROJECT.as_uri()),
    ],
    ids=["https", "scp", "path"],
)
def test_the_kit_comes_from_where_the_author_says(empty, run, given, source):
    assert run("new", "tea", "--directory", empty.root, "--skillkit", given).status == 0
    readme, job = empty.path("README.md").read_text(), workflow(empty.root)
    assert f"SKILLKIT_SOURCE='{source}'" in readme
    assert f"'{source}'" in job["env"]["SKILLKIT_SOURCE"]
    commands = readme + "\n".join(step.get("run", "") for step in job["steps"])
    installs = re.findall("pip install.*thalovant.*", commands)
    assert ['"thalovant-skillkit[testing] @ $SKILLKIT_SOURCE"' in i for i in installs] == [True] * 2


def test_a_new_skill_installs_checks_builds_and_passes_its_tests(tmp_path, trial_cache):
    """Runs the workflow's own steps, in an environment that only borrows our dependencies."""
    environment = tmp_path / "venv"
    venv.create(environment, symlinks=True)
    (packages,) = environment.glob("lib/python*/site-packages")
    borrowed = "".join(f"import site; site.addsitedir({p!r})\n" for p in site.getsitepackages())
    (packages / "borrowed.pth").write_text(borrowed)
    variables = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")}
    variables["PATH"] = f"{environment / 'bin'}{os.pathsep}{os.environ['PATH']}"
    folder = tmp_path / "garden tips"
    folder.mkdir()

    def sh(command):
        done = subprocess.run(
            command, shell=True, cwd=folder, env=variables, capture_output=True, text=True
        )
        assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
        return done.stdout

    uv = f"{shlex.quote(sys.executable)} -m uv"
    install = f"{uv} pip install --no-deps --python {shlex.quote(str(environment))}"
    sh(f"{install} 'thalovant-skillkit[testing] @ {PROJECT.as_uri()}'")
    sh(f"thalovant-skillkit new 'garden tips' --directory . --skillkit {shlex.quote(str(PROJECT))}")
    steps = {step["name"]: step["run"] for step in workflow(folder)["steps"] if "run" in step}
    assert "0 errors, 0 warnings" in sh(steps["Check"])
    sh(f"{uv} build --python {shlex.quote(str(environment))}")
    assert sh(steps["Check the archives"]).startswith("ok")
    assert re.search(r"\ncurrent .* no fault.* 5 passed\nok", sh(steps["Test"]))
    assert (folder / "report.html").is_file()

    (folder / "thalovant_skill_garden_tips/locale/en-US/new.voc").write_text("unbuilt\n")
    assert sh(f"! {steps['Check the archives']}").count("new.voc is missing") == 2
