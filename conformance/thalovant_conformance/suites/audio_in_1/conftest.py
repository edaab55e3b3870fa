import pytest


@pytest.fixture
def listener(bench):
    """ovos-dinkum-listener on `bench`, with four languages enabled."""
    from thalovant_conformance.drivers.components.listener import Listener

    bench.configure({"secondary_langs": ["de-DE", "fr-FR", "pt-PT"]})
    bench.configure({"listener": {"min_stt_confidence": 0.6}})
    return Listener(bench)
