import pytest

from thalovant_conformance.drivers.components import chains


@pytest.fixture(params=chains.ALL)
def chain(request):
    """Each kind of chain in turn. Narrow it with `parametrize("chain", ..., indirect=True)`."""
    if request.param in chains.IN_CORE:
        return chains.CoreChain(request.getfixturevalue("core"), request.param)
    return chains.Chain(request.getfixturevalue("bench"), request.param)


@pytest.fixture
def utterances(core):
    """The utterance chain."""
    return chains.CoreChain(core, "utterance")
