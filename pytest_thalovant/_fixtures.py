"""The fixtures. Each imports OVOS only when a test asks for it."""

from __future__ import annotations

import functools
import importlib.util
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from pytest_thalovant._device import device_of
from pytest_thalovant._errors import SetupError
from pytest_thalovant._seeding import seeded
from pytest_thalovant._watching import WATCH

if TYPE_CHECKING:
    from pytest_thalovant._voice.chains import Chains
    from pytest_thalovant._voice.voice import Voice
    from pytest_thalovant._watching.watch import Watch


def _require_testing_extra(*modules: str) -> None:
    __tracebackhide__ = True
    for module in modules:
        if importlib.util.find_spec(module) is None:
            raise SetupError(
                f"{module} is not installed: install thalovant-skillkit again, from the same "
                "place, with its `testing` extra"
            )


@pytest.fixture
def _ovos_watch(request: pytest.FixtureRequest) -> Iterator[Watch]:
    __tracebackhide__ = True
    from pytest_thalovant._watching.catching import watching

    allow_errors = request.node.get_closest_marker("ovos_allow_errors") is not None
    with watching(allow_errors=allow_errors) as watch:
        request.node.stash[WATCH] = watch
        yield watch
    watch.check()


@pytest.fixture
def isolated_xdg(request: pytest.FixtureRequest) -> Iterator[Path]:
    """The test's private XDG root. OVOS has its packaged configuration, and no sessions."""
    from pytest_thalovant.rig import sandbox

    # A skill's modules remember the root's path, so it stays the same where one is loaded.
    with sandbox(new_name="_ovos_cleanup" not in request.fixturenames) as root:
        yield root


@pytest.fixture
def _ovos_cleanup(isolated_xdg: Path, _ovos_watch: Watch) -> Iterator[ExitStack]:
    __tracebackhide__ = True
    with ExitStack() as cleanup:
        # Last of all, but while a straggler's writes still land in the private folders.
        cleanup.callback(_ovos_watch.end_leftover_threads)
        yield cleanup


@pytest.fixture
def skill_harness(_ovos_cleanup: ExitStack, _ovos_watch: Watch) -> Callable[..., Any]:
    """`skill_harness(SkillType, skill_id=..., **options)` gives a live skill with no core."""
    from pytest_thalovant._voice.harnesses import start_harness

    return functools.partial(start_harness, _ovos_cleanup, _ovos_watch)


@pytest.fixture
def managed_minicroft(
    request: pytest.FixtureRequest, _ovos_cleanup: ExitStack, _ovos_watch: Watch
) -> Callable[..., Any]:
    """`managed_minicroft(skill_ids, **options)` gives a ready MiniCroft."""
    __tracebackhide__ = True
    _require_testing_extra("ovoscope")
    from pytest_thalovant._voice.harnesses import start_minicroft

    return functools.partial(start_minicroft, _ovos_cleanup, _ovos_watch, request.config.rootpath)


@pytest.fixture
def capture_turn(_ovos_watch: Watch) -> Callable[..., Any]:
    """`capture_turn(croft, source, timeout=30, **options)`; `source` is a Message or a sentence."""
    # No sandbox of its own: the MiniCroft may belong to a fixture of wider scope.
    from pytest_thalovant._voice.harnesses import TurnCapturer

    return TurnCapturer(_ovos_watch)


@pytest.fixture
def ovos_options() -> dict[str, Any]:
    """Override it to compute the `ovos` marker's arguments. A marker still wins."""
    return {}


@pytest.fixture
def voice(
    request: pytest.FixtureRequest,
    ovos_options: dict[str, Any],
    _ovos_cleanup: ExitStack,
    _ovos_watch: Watch,
) -> Voice:
    """A running OVOS with the skills that the `ovos` marker names: `voice.say("hello")`."""
    __tracebackhide__ = True
    _require_testing_extra("ovos_core", "time_machine")
    from pytest_thalovant._options import options_of
    from pytest_thalovant._voice.boot import start_voice

    device = device_of(request.config)
    start = functools.partial(device.voice, request.node) if device else start_voice
    with seeded(request.node.nodeid):
        return start(_ovos_cleanup, _ovos_watch, options_of(request.node, ovos_options))


@pytest.fixture
def transformers(
    request: pytest.FixtureRequest,
    ovos_options: dict[str, Any],
    _ovos_cleanup: ExitStack,
    _ovos_watch: Watch,
) -> Callable[..., Chains]:
    """`transformers(utterance=[...]).run(text)`; also metadata, intent, dialog, tts and audio."""
    __tracebackhide__ = True
    _require_testing_extra("ovos_core")
    from pytest_thalovant._options import options_of
    from pytest_thalovant._voice.chains import start_chains

    return functools.partial(
        start_chains, _ovos_cleanup, _ovos_watch, options_of(request.node, ovos_options)
    )
