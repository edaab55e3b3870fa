"""Boots a voice: a core, a scheduler, a silent speaker and the skills under test."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from pytest_thalovant._options import Options
from pytest_thalovant._voice import pipeline
from pytest_thalovant._voice import transformers as _transformers
from pytest_thalovant._voice.collecting import collector
from pytest_thalovant._voice.loading import require_resources
from pytest_thalovant._voice.local_device import LocalDevice
from pytest_thalovant._voice.plan import plan_of
from pytest_thalovant._voice.transcript import Transcript
from pytest_thalovant._voice.voice import Voice
from pytest_thalovant._watching.catching import watching
from pytest_thalovant._watching.watch import Watch
from pytest_thalovant.rig import booted, sandbox, upstream


@contextmanager
def open_voice(options: Options, *, allow_errors: bool = False) -> Iterator[Voice]:
    """A voice with isolation of its own, for use outside a fixture. Leaving raises `SkillError`
    for errors that no turn has reported."""
    __tracebackhide__ = True
    with sandbox(), watching(allow_errors=allow_errors) as watch:
        with ExitStack() as cleanup:
            cleanup.callback(watch.end_leftover_threads)
            yield start_voice(cleanup, watch, options)
        watch.check()


def start_voice(cleanup: ExitStack, watch: Watch, options: Options) -> Voice:
    """Boot inside a sandbox. Closing `cleanup` shuts everything down."""
    __tracebackhide__ = True
    cleanup.enter_context(collector.running())
    cleanup.enter_context(upstream.boot_shortcuts())
    plan = plan_of(cleanup, watch, options)
    cleanup.enter_context(pipeline.readied(plan.stages))
    for skill_id, settings in plan.settings.items():
        upstream.write_settings(skill_id, settings)
    core = functools.partial(
        booted,
        plan.stages,
        config=plan.config,
        plugins=plan.transformers.plugins,
        only=_transformers.enabled(plan.config),
    )
    device = LocalDevice(cleanup, watch, options, plan.classes, plan.transformers, core)
    watch.transcripts.append(Transcript(device.runner, plan.left_out))
    device.power_on()
    cleanup.enter_context(upstream.sentence_shortcuts())
    require_resources(device.skills, plan.langs)
    if not watch.allow_errors:
        watch.check()
    return Voice(device.runner, device.skills, plan.langs, device)
