import pytest


@pytest.fixture
def gui(bench):
    """ovos-gui on `bench`."""
    from thalovant_conformance.drivers.components.gui import GuiService

    return GuiService(bench)


@pytest.fixture
def adapter(bench, gui):
    from thalovant_conformance.drivers.components.gui import Adapter

    only = Adapter(bench)
    gui.need_adapters()
    return only


@pytest.fixture
def screen(bench, gui):
    from thalovant_conformance.drivers.components.gui import Screen

    return Screen(bench)


@pytest.fixture
def display(request):
    """The `screen` for a clause on a behaviour, the `adapter` for the one on hearing of it."""
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["skill-gui", "api-client"])
def app(request, bench):
    """An application on each client library in turn, with no GUI service."""
    from thalovant_conformance.drivers.components.gui_producers import Application

    return Application(bench, request.param)
