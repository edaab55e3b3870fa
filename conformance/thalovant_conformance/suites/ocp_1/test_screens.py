"""Control of a video, and of a web view."""

import pytest

from thalovant_conformance.drivers.calls import seen
from thalovant_conformance.drivers.components.media import OCP, PLAYING, STOPPED, played

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("The player, as shipped, serves the default session alone.")


@pytest.fixture(params=["video", "web"])
def screen(request, player):
    """A back end that is a minute into its entry."""
    backend, entry = player.add_screen(request.param)
    started = played(player.play(entry))
    if started != ["film"]:
        raise RuntimeError(f"the back end was not started: {started}")
    backend.position = 60_000
    return backend


@clause("OCP-1/4.2.2/absolute-seek")
def test_seek_value_is_a_position(player, screen):
    player.request("seek", seekValue=30_000)

    assert seen(screen.position) == 30_000


@clause("OCP-1/4.2.2/relative-seek")
def test_seconds_count_from_the_live_position(player, screen):
    player.request("seek", seconds=25)

    assert seen(screen.position) == 85_000


@clause("OCP-1/4.2.2/relative-seek-is-atomic")
@pytest.mark.parametrize("screen", ["video"], indirect=True)
def test_concurrent_offsets_add_up(player, bench, screen):
    screen.position, screen.read_time = 0, 0.1

    for _ in range(5):
        bench.begin_emit(f"{OCP}.seek", {"seconds": 1}, session={"session_id": player.session_id})
    bench.elapse(2)

    assert seen(screen.position) == 5_000


@clause("OCP-1/4.3/duck")
def test_duck_lowers_the_volume(player, screen):
    player.request("duck").one("@screen.lower")

    assert player.status["player_state"] == PLAYING


@clause("OCP-1/4.3/stop")
def test_stop(player, screen):
    player.request("stop").one("@screen.stop")

    assert player.status["player_state"] == STOPPED


@clause("OCP-1/4.3/pause")
def test_pause_holds_the_track(player, screen):
    player.request("pause").one("@screen.pause")
