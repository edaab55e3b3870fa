import pytest


@pytest.fixture
def audio(bench):
    """ovos-audio as shipped, on `bench`."""
    from thalovant_conformance.drivers.components.audio import AudioOutput

    return AudioOutput(bench)
