import pytest

from thalovant_conformance.drivers.components import chains


@pytest.fixture(params=chains.IN_CORE)
def chain(request, core):
    """Each of ovos-core's three chains in turn."""
    return chains.CoreChain(core, request.param)
