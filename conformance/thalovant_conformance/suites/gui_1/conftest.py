import pytest


@pytest.fixture
def gui(bench):
    """ovos-gui on `bench`."""
    from thalovant_conformance.drivers.components.gui import GuiService

    return GuiService(bench)


@pytest.fixture
def adapter(bench, gui):
    from thalovant_conformance.drivers.components.gui import Adapter

    return Adapter(bench)


@pytest.fixture
def screen(bench, gui):
    from thalovant_conformance.drivers.components.gui import Screen

    return Screen(bench)


@pytest.fixture(params=["screen", "adapter"])
def display(request):
    """For a clause that asks both for a behaviour and that adapters hear of it."""
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["skill-gui", "api-client"])
def app(request, bench):
    """An application on each client library in turn, with no GUI service."""
    from thalovant_conformance.drivers.components.gui_producers import Application

    return Application(bench, request.param)
