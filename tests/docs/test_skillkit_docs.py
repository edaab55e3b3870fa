"""The Python examples of the library's pages run, in order, in one namespace a page."""

from pathlib import Path

import pytest
from sybil import Sybil
from sybil.parsers.markdown import PythonCodeBlockParser

DOCS = Path(__file__).resolve().parents[2] / "docs"


@pytest.mark.parametrize("page", ["writing-a-skill.md", "skillkit-reference.md"])
def test_examples_run(page, isolated_xdg, monkeypatch):
    monkeypatch.chdir(isolated_xdg)
    examples = list(Sybil([PythonCodeBlockParser()]).parse(DOCS / page).examples())

    assert examples
    for example in examples:
        example.evaluate()
