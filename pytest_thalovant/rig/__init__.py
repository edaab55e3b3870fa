"""The one rig under `voice`, the audit and the conformance drivers. Import it by this door."""

from typing import TYPE_CHECKING, Any

from pytest_thalovant._real_time import real_monotonic
from pytest_thalovant.rig import activity, upstream
from pytest_thalovant.rig.activity import POLL
from pytest_thalovant.rig.boot import (
    OFFLINE_AND_SYNCHRONOUS,
    BootedCore,
    BootError,
    bare_bus,
    booted,
    client_bus,
)
from pytest_thalovant.rig.endings import end_threads, is_abandoned
from pytest_thalovant.rig.following import following_threads, thread_start_hooks
from pytest_thalovant.rig.isolation import sandbox, user_layers
from pytest_thalovant.rig.plugins import PIPELINE_GROUP, installed, installed_skills, offering
from pytest_thalovant.rig.processes import (
    HOST,
    PATIENCE,
    Process,
    ProcessError,
    Relay,
    accepts,
    acknowledge,
    bus_config,
    free_port,
    home_environment,
    running,
    write_config,
)
from pytest_thalovant.rig.recorder import Fault, Frame, Record, Recorder, record_hooks
from pytest_thalovant.rig.time.clock import VirtualClock, virtual_clock
from pytest_thalovant.rig.time.parking import SHORTEST_VIRTUAL_SLEEP, Naps, napping
from pytest_thalovant.rig.time.source import VirtualTime, restore_time, virtual_time
from pytest_thalovant.rig.time.timeline import StuckError, Timeline, skipping_waits
from pytest_thalovant.rig.upstream.state import fresh_ovos, merged, packaged_config
from pytest_thalovant.rig.work import (
    SHORT_WAIT,
    Strand,
    Work,
    announce,
    current_work,
    overtime_hooks,
    wait_until,
)
from pytest_thalovant.rig.zone import process_zone, tz_variable
from thalovant_skillkit._testing import captured, frames
from thalovant_skillkit._testing.frames import Abandoned, Party, party_of

if TYPE_CHECKING:
    from pytest_thalovant.rig.bus import RigBus
else:

    def __getattr__(name: str) -> Any:
        # A bus is a subclass of upstream's, and opening the door must import no OVOS.
        if name == "RigBus":
            from pytest_thalovant.rig.bus import RigBus

            return RigBus
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
