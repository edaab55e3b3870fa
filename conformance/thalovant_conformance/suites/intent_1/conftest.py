from contextlib import ExitStack

import pytest

from thalovant_conformance.drivers.calls import seen
from thalovant_conformance.drivers.components import shipped_skills
from thalovant_conformance.drivers.components.locales import LOADERS, Library


@pytest.fixture(params=LOADERS)
def loader(request, tmp_path):
    """Each implementation of the grammar and the file formats in turn."""
    with ExitStack() as cleanup:
        yield LOADERS[request.param](tmp_path, cleanup)


@pytest.fixture
def library(tmp_path):
    """ovos-spec-tools, for what only it offers."""
    with ExitStack() as cleanup:
        yield Library(tmp_path, cleanup)


@pytest.fixture(params=shipped_skills.NAMES)
def shipped(request):
    """A function that gives one published skill's resource files with the given extensions."""
    files = shipped_skills.resources(request.param)

    def with_roles(*roles):
        assert files, "expected the skill to ship resource files"
        return [seen(file) for file in files if not roles or file.role in roles]

    return with_roles
