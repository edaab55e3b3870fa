"""The Python examples of the plugin's pages run as tests of the example skill."""

import functools
import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = ("tutorial", "recipes", "plugin-reference", "from-ovoscope")
# Plain ovoscope imports every installed skill and engine, which takes most of a minute.
CONFTEST = """
import pytest
from pytest_thalovant.rig import offering, upstream

@pytest.fixture(autouse=True)
def fewer_imports():
    engines = [upstream.plugin_of_stage(stage) for stage in upstream.minicroft_stages({})]
    skills = ["ovos-skill-hello-world.openvoiceos"]
    with offering(only={"opm.skill": skills, "opm.pipeline": engines}):
        yield
"""

# Model-written, in the form that pytest-recording saves.
CASSETTE = """
version: 1
interactions:
- request: {method: GET, uri: "https://example.org/price", body: null, headers: {}}
  response: {status: {code: 200, message: OK}, headers: {}, body: {string: '{"pence": 240}'}}
"""


def blocks(page, language):
    text = (ROOT / "docs" / f"{page}.md").read_text(encoding="utf-8")
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", text)


@pytest.mark.ovos_requires("ovos-core>=3", "ovos-skill-count", "ovos-skill-volume")
@pytest.mark.ovos_requires("pytest-recording", "responses", "syrupy")
def test_the_examples_pass_and_the_transcript_is_real(pytester, monkeypatch):
    litter = shutil.ignore_patterns("tests", "__pycache__", ".*")
    shutil.copytree(ROOT / "examples/tea-skill", pytester.path, ignore=litter, dirs_exist_ok=True)
    tests = pytester.mkdir("tests")
    (tests / "conftest.py").write_text(CONFTEST)
    sources = {page: "\n\n".join(blocks(page, "python")) for page in PAGES}
    for page, source in sources.items():
        (tests / f"test_{page.replace('-', '_')}.py").write_text(source, encoding="utf-8")
    (tests / "cassettes/test_recipes").mkdir(parents=True)
    (tests / "cassettes/test_recipes/test_recorded.yaml").write_text(CASSETTE)
    [confirm] = [block for block in blocks("tutorial", "python") if "def test_confirm" in block]
    (tests / "test_wrong.py").write_text(confirm.replace('["brewing"]', '["ready"]'))
    for name in ("CONFIG", "DATA", "CACHE", "STATE"):
        monkeypatch.delenv(f"XDG_{name}_HOME", raising=False)

    run = functools.partial(pytester.runpytest_subprocess, "-p", "no:randomly", timeout=280)
    run("tests/test_recipes.py::test_snapshot", "--snapshot-update").assert_outcomes(passed=1)
    result = run()

    examples = sum(source.count("def test_") for source in sources.values())
    result.assert_outcomes(passed=examples, failed=1)
    [transcript] = blocks("tutorial", "text")
    assert "\n".join(transcript.splitlines()[1:]) in result.stdout.str()
