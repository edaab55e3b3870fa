"""Programs written against a release keep importing."""

import configparser
import importlib
from pathlib import Path

import pytest

RELEASED = configparser.ConfigParser()
RELEASED.read_string(Path(__file__).with_name("released_names.ini").read_text(encoding="utf-8"))


@pytest.mark.parametrize("module_name", RELEASED["names"])
def test_every_released_name_imports(module_name, isolated_xdg):
    module = importlib.import_module(module_name)
    names = RELEASED["names"][module_name].split()

    assert [name for name in names if not hasattr(module, name)] == []
    assert set(names) <= set(getattr(module, "__all__", names))
