import pytest

from thalovant_conformance.drivers.components import common_query


@pytest.fixture
def contest(core):
    """The real plugin, as the whole pipeline."""
    return common_query.Contest(core)


@pytest.fixture
def skill(bench):
    """A real skill that knows the capital of France, with no plugin beside it."""
    return common_query.load_skill(bench)
