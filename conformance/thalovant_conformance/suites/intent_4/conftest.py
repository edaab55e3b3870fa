import pytest

from thalovant_conformance.drivers.dialects.registrations import SPEC


@pytest.fixture
def engine(engine):
    """This spec is the dialect. Turns are the local device's unless a test says otherwise."""
    engine.dialect = SPEC
    engine.core.session_id = "default"
    return engine


@pytest.fixture
def bilingual(core):
    core.configure({"secondary_langs": ["de-DE"]})


@pytest.fixture
def manifest(core):
    from thalovant_conformance.drivers.components.manifest import Manifest

    return Manifest(core)
