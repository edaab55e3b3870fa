"""Decides which plugins OVOS finds: the installed ones that are wanted, and classes given here."""

from __future__ import annotations

import functools
import importlib.metadata
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from pytest_thalovant.rig import upstream

PIPELINE_GROUP = "opm.pipeline"


@dataclass(frozen=True)
class _GivenPlugin:
    """Stands where an entry point would."""

    name: str
    plugin: type

    def load(self) -> type:
        return self.plugin


@functools.cache
def installed(group: str) -> Mapping[str, importlib.metadata.EntryPoint]:
    """The entry points of `group` by name, none of them imported."""
    return {point.name: point for point in _all_entry_points().select(group=group)}


def installed_skills() -> Mapping[str, importlib.metadata.EntryPoint]:
    return {**installed("ovos.plugin.skill"), **installed("opm.skill")}


@functools.cache
def _all_entry_points() -> Any:
    return importlib.metadata.entry_points()


@contextmanager
def offering(
    *,
    only: Mapping[str, Collection[str]] | None = None,
    extra: Mapping[str, Mapping[str, type]] | None = None,
) -> Iterator[None]:
    """Narrow entry-point groups to the names in `only`, and add the classes in `extra`.

    OVOS imports every plugin of a group to find one, and rescans the disk each time.
    """

    def entry_points(group: str) -> Iterator[Any]:
        wanted = (only or {}).get(group)
        given = (extra or {}).get(group, {})
        for point in upstream.scan_plugin_group(group):
            if point.name not in given and (wanted is None or point.name in wanted):
                yield point
        for name, plugin in given.items():
            yield _GivenPlugin(name, plugin)

    with upstream.replacing_plugin_scan(entry_points):
        yield
