"""The Python examples of the library's pages run as a reader would run them."""

import re
import subprocess
import sys
from pathlib import Path

from sybil import Sybil
from sybil.parsers.markdown import PythonCodeBlockParser

DOCS = Path(__file__).resolve().parents[2] / "docs"


def test_the_references_examples_run(isolated_xdg, monkeypatch):
    monkeypatch.chdir(isolated_xdg)
    page = Sybil([PythonCodeBlockParser()]).parse(DOCS / "skillkit-reference.md")
    examples = list(page.examples())

    assert examples
    for example in examples:
        example.evaluate()


def test_the_skill_of_the_guide_works(isolated_xdg):
    page = (DOCS / "writing-a-skill.md").read_text(encoding="utf-8")
    skill, words, trial = re.findall(r"(?ms)^```\w+\n(.*?)^```", page)
    files = dict(line.split(maxsplit=1) for line in words.splitlines())
    for name, text in {**files, "tea_skill/__init__.py": skill, "trial.py": trial}.items():
        (isolated_xdg / name).parent.mkdir(parents=True, exist_ok=True)
        (isolated_xdg / name).write_text(text, encoding="utf-8")

    subprocess.run([sys.executable, "trial.py"], cwd=isolated_xdg, check=True)
