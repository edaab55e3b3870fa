"""The real scheduler service on a virtual clock, and the requests that owners make of it."""

from __future__ import annotations

import shutil
import struct
import zoneinfo
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any

from ovos_bus_client.message import Message

from pytest_thalovant.rig import RigBus, VirtualClock, upstream, virtual_clock

from ... import patches
from ..base.bench import Bench
from ..base.driver import Driver
from ..base.skills import write_files
from ..base.trace import Seen, Trace

#: The probes for a service and a client library that have the spec's protocol.
SERVICE = "module:ovos_bus_client.util.scheduled_events"
LIBRARY = "module:ovos_bus_client.apis.scheduler"

OWNER = "a.test"
TICK = "a.test.tick"
READY = "ovos.scheduler.ready"
MISSED = "ovos.scheduler.missed"
#: When a test's clock starts: a Wednesday noon, far from any change of daylight saving.
START = datetime(2031, 1, 15, 12, tzinfo=timezone.utc)

#: The files that a scheduler has written, by name.
Store = Mapping[str, bytes]


def at(seconds: float) -> str:
    """The instant that many seconds after `START`."""
    return (START + timedelta(seconds=seconds)).isoformat()


def moment(instant: Any) -> datetime:
    """An instant that the stack sent. Anything else fails the test."""
    __tracebackhide__ = True
    try:
        parsed = datetime.fromisoformat(instant.replace("Z", "+00:00"))
    except (AttributeError, ValueError):
        parsed = None
    if parsed is None or parsed.tzinfo is None:
        raise AssertionError(f"expected an instant with an offset, saw {instant!r}")
    return parsed


def second(instant: Any) -> float:
    """The inverse of `at`."""
    __tracebackhide__ = True
    return round((moment(instant) - START).total_seconds(), 2)


def dues(trace: Trace, event: str = TICK) -> list[float]:
    """When each fire was due, in seconds after `START`."""
    return [second(fire.context["scheduler"]["due"]) for fire in trace.all(event)]


class Scheduler(Driver):
    """Everything happens on the test's thread, and only `clock` moves time."""

    _clock: VirtualClock

    def __init__(self, name: str, folder: Path) -> None:
        super().__init__(name, folder)
        #: What the clock reads at first. Set it before the first request.
        self.starts_at = START
        self._store = folder / "store"

    @property
    def clock(self) -> VirtualClock:
        self.start()
        return self._clock

    def _open(self) -> RigBus:
        bus: RigBus = self._boot(RigBus)
        self.recorder = bus.recorder
        self._store.mkdir()
        self._clock = self.cleanup.enter_context(
            virtual_clock(bus, self._store / "schedule.json", start=self.starts_at)
        )
        self.recorder.clock = lambda: (self._clock.now - self.starts_at).total_seconds()
        return bus

    def request(self, verb: str, data: Any = None, **context: Any) -> Trace:
        """Send as `OWNER`, unless `skill_id=` names another, or is None for no one."""
        whole = {"skill_id": OWNER, "session": {"session_id": self.session_id}, **context}
        present = {key: value for key, value in whole.items() if value is not None}
        return self.do(lambda: self.send(Message(f"ovos.scheduler.{verb}", data or {}, present)))

    def ask(self, verb: str, data: Any = None, **context: Any) -> Any:
        """The data of the answer."""
        __tracebackhide__ = True
        return self.request(verb, data, **context).some(f"ovos.scheduler.{verb}.response")[0].data

    def offer_record(self, fields: Mapping[str, Any], **context: Any) -> Any:
        """Ask to schedule `TICK` as `x`, with `fields` over that; None leaves a field out."""
        __tracebackhide__ = True
        record = {"id": "x", "event": f"{context.get('skill_id') or OWNER}.tick", **fields}
        return self.ask("schedule", {k: v for k, v in record.items() if v is not None}, **context)

    def schedule(self, fields: Mapping[str, Any], **context: Any) -> Any:
        """The same, for a record that must be accepted."""
        __tracebackhide__ = True
        answer = self.offer_record(fields, **context)
        assert answer["ok"] is True, f"expected {fields} to be accepted, saw {answer}"
        return answer

    def state(self, schedule_id: str = "x") -> Any:
        return self.ask("get", {"id": schedule_id})["state"]

    def listed(self, **context: Any) -> list[str]:
        return sorted(pair["record"]["id"] for pair in self.ask("list", **context)["schedules"])

    def elapse(self, seconds: float) -> Trace:
        """Let time pass, with the scheduler prompt."""
        return self.do(lambda: self.clock.advance(seconds))

    def stall(self, seconds: float) -> Trace:
        """Let time pass while the scheduler is held up, and then let it look."""
        self.clock.skip(seconds)
        return self.do(self.clock.tick)

    def step(self, seconds: float) -> Trace:
        """Move the wall clock alone, and let the scheduler look."""
        self.clock.step(seconds)
        return self.do(self.clock.tick)

    def restart(self, seconds: float = 0, *, store: Store | None = None) -> Trace:
        """Crash, and start again when the wall clock has moved by `seconds`, either way.

        The new service finds what was on disk at the crash, or `store`.
        """
        store = self.stored() if store is None else store
        self.clock.stop_scheduler()
        shutil.rmtree(self._store)
        self._store.mkdir()
        write_files(self._store, store)
        self.clock.step(seconds)
        return self.do(self.clock.start_scheduler)

    def stored(self) -> Store:
        return {file.name: file.read_bytes() for file in self._store.iterdir()}

    def stores_at(self, topic: str) -> list[Store]:
        """A list that gains what is on disk each time that `topic` is delivered."""
        stores: list[Store] = []
        self.on(topic, lambda message: stores.append(self.stored()))
        return stores

    def signal_synchronized(self) -> Trace:
        """The spec leaves this signal to the deployment."""
        return self.do(lambda: self.send(Message("system.clock.synced")))

    def grant_wildcard(self, skill_id: str) -> None:
        """The spec leaves the way to grant it to the deployment."""
        self.configure({"scheduler": {"admins": [skill_id]}})

    def move_device_to(self, zone: str) -> None:
        from ovos_config import Configuration

        Configuration.patch(Message("", {"config": {"location": {"timezone": {"code": zone}}}}))

    @contextmanager
    def store_unwritable(self) -> Iterator[None]:
        """A file stands where the store's folder was, which stops a privileged user too."""
        aside = self._store.rename(self.folder / "aside")
        self._store.touch()
        try:
            yield
        finally:
            self._store.unlink()
            aside.rename(self._store)

    def define_zone(self, name: str, hours: int, *, on_disk_only: bool = False) -> None:
        """Install, or update, the rules of a time zone with one fixed offset.

        The process forgets the rules that it had read, as a new one would, unless `on_disk_only`.
        """
        folder = self.folder / "zones"
        if not folder.exists():
            self.cleanup.callback(zoneinfo.reset_tzpath, zoneinfo.TZPATH)
            self.cleanup.callback(zoneinfo.ZoneInfo.clear_cache, only_keys=[name])
            zoneinfo.reset_tzpath([str(folder), *zoneinfo.TZPATH])
        # RFC 8536, version 1: no transitions, one local time type, four bytes of names.
        rules = struct.pack(">4s16x6llbb4s", b"TZif", 0, 0, 0, 0, 1, 4, hours * 3600, 0, 0, b"TST")
        write_files(folder, {name: rules})
        if not on_disk_only:
            zoneinfo.ZoneInfo.clear_cache(only_keys=[name])


@contextmanager
def writes_cut_off(after_bytes: int) -> Iterator[None]:
    """The system ends every write to a file of this process at that size."""
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (after_bytes, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


class ThreadedScheduler:
    """The service with its own thread, on a bench: for what the thread does, and for clients."""

    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self._service: Any = None
        bench.timeline.freeze_wall_clock()
        bench.cleanup.callback(self.stop)

    def start(self) -> Trace:
        """Start it, and give what it does before any time passes."""
        return self._bench.begin(self._construct).so_far

    def start_in(self, seconds: float) -> None:
        """For a reaction: start it after a delay."""
        self._bench.later(seconds, self._construct)

    def _construct(self) -> None:
        store = self._bench.folder / "schedule.json"
        self._service = upstream.start_scheduler(self._bench.bus, store, autostart=True)

    def stop(self) -> None:
        service, self._service = self._service, None
        if service is not None:
            upstream.stop_scheduler(service)


def start_with_own_store(bench: Bench, *, state: Path, config: Path, as_core: bool = False) -> None:
    """A threadless service that is told no path, in a home with these two directories.

    `as_core` takes the class that ovos-core starts, which works out a path of its own.
    """
    from ovos_bus_client.util.scheduled_events import ScheduledEventService
    from ovos_bus_client.util.scheduler import EventScheduler

    service = EventScheduler if as_core else ScheduledEventService
    bus = bench.bus
    homes = {"XDG_STATE_HOME": str(state), "XDG_CONFIG_HOME": str(config)}
    bench.cleanup.enter_context(patches.environment(homes))
    bench.cleanup.callback(service(bus, autostart=False).shutdown)


def serve_on(driver: Driver) -> Any:
    """A threadless service on the driver's bus. It fires only when its `tick` is called."""
    service = upstream.start_scheduler(driver.bus, driver.folder / "schedule.json")
    driver.cleanup.callback(upstream.stop_scheduler, service)
    return service


def client_library(bench: Bench) -> Any:
    """Upstream's client, acting for `OWNER`."""
    from ovos_bus_client.apis.scheduler import SchedulerClient

    return SchedulerClient(bench.bus, OWNER)


def fire_again(fire: Seen, *keep: str) -> Message:
    """A fire as the scheduler sent it, or with only these keys of its context."""
    context = {k: v for k, v in fire.raw_context.items() if not keep or k in keep}
    return Message(fire.topic, fire.raw_data, context)
