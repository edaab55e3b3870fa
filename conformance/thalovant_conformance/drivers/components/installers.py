"""The real services that install plugins, with a stand-in for pip that only takes notes."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from ... import patches, probes
from ..base.bench import Bench
from ..base.trace import Trace
from ..dialects import spellings, versions
from .startup import SKILL_GROUPS

#: Noted with `verb` ("install" or "uninstall") and `package`, for each package of each run.
PIP_RAN = "@pip.ran"
#: No index has these.
PACKAGES = ["conformance-absent-one", "conformance-absent-two>=1.0"]
#: The constraints file pins it, which upstream takes as a ban on removing it.
PINNED = "conformance-absent-pinned"
SKILLS_SERVICE = "ovos_core"


def _skills_service(bench: Bench) -> None:
    probes.need("ovos-core")

    def start() -> None:
        host = bench.result_of(lambda: versions.installer_host(bench.bus))
        bench.cleanup.callback(host.shutdown)

    bench.hide(*SKILL_GROUPS)
    bench.when_started(start)


def _starter(name: str) -> Callable[[Bench], Any]:
    from .audio import AudioOutput
    from .gui import GuiService
    from .listener import Listener

    starters: dict[str, Callable[[Bench], Any]] = {
        SKILLS_SERVICE: _skills_service,
        "ovos_audio": AudioOutput,
        "ovos_dinkum_listener": Listener,
        "ovos_gui": GuiService,
    }
    return starters[name]


class Installers:
    """Make it before the bench starts. `allowed=None` leaves the gate as it is shipped."""

    def __init__(self, bench: Bench, *names: str, allowed: bool | None = True) -> None:
        #: The package manager fails on these.
        self.broken: set[str] = set()
        #: The package manager's program is gone, so that it fails to start.
        self.is_missing = False
        self.constraints = bench.folder / "constraints.txt"
        self._bench = bench
        self._running = ExitStack()
        # The shipped constraints are a URL, which the installer would fetch.
        self.constraints.write_text(f"{PINNED}==1.0\n", encoding="utf-8")
        gate = {} if allowed is None else {"allow_pip": allowed}
        bench.configure({"skills": {"installer": {"constraints": str(self.constraints), **gate}}})
        bench.cleanup.enter_context(patches.package_manager_played_by(self._run))
        for name in names:
            self._add(name)
        bench.start()

    def stop(self) -> None:
        """Shut the services down."""
        self._bench.do(self._running.close)

    def _add(self, name: str) -> None:
        bench, cleanup = self._bench, self._bench.cleanup
        before: list[int] = []

        def subscribed() -> int:
            heard = spellings.subscriptions(bench)
            return sum(count for topic, count in heard.items() if topic.startswith("ovos.pip."))

        def starting() -> None:
            before.append(subscribed())
            cleanup.push(self._running)
            # What the service's driver would undo at the end of the test, `stop` can undo sooner.
            bench.cleanup = self._running

        def started() -> None:
            bench.cleanup = cleanup
            if name != SKILLS_SERVICE and subscribed() == before[0]:
                probes.guard(name, f"{name} installs no plugins: install a release that does")

        bench.when_started(starting)
        _starter(name)(bench)
        bench.when_started(started)

    def _run(self, command: list[str]) -> int:
        if self.is_missing:
            raise FileNotFoundError(command[0])
        verb = next((word for word in command if word in ("install", "uninstall")), None)
        named = [word for word in command if word in (*PACKAGES, PINNED)]
        for package in named:
            self._bench.note(PIP_RAN, {"verb": verb, "package": package})
        return int(not self.broken.isdisjoint(named))


def done(trace: Trace) -> list[tuple[str, str]]:
    """What the package manager was asked to do, as sorted (verb, package) pairs."""
    return sorted((note.data["verb"], note.data["package"]) for note in trace.all(PIP_RAN))
