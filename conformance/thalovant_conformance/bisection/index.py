"""What the package index offered at a moment. uv asks it, so the user's settings apply."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timezone
from typing import Any

from packaging.version import Version

from thalovant_skillkit._trial import kit
from thalovant_skillkit._trial.environments import Uv, UvError

from ..refusal import Refused
from ..text_files import read_toml
from .search import Pins


class NoSolution(Exception):
    """With what uv said."""


@dataclass(frozen=True)
class Release:
    version: str
    #: In seconds since 1970.
    uploaded: int


Resolution = Mapping[str, Release]


def pins_of(resolution: Resolution) -> Pins:
    return {name: release.version for name, release in resolution.items()}


def newest(resolution: Resolution) -> int:
    return max((release.uploaded for release in resolution.values()), default=0)


def stamp(moment: int) -> str:
    return f"{datetime.fromtimestamp(moment, timezone.utc):%Y-%m-%dT%H:%M:%SZ}"


class Index:
    def __init__(self, uv: Uv) -> None:
        self._uv = uv
        self._earliest: dict[tuple[str, ...], Resolution] = {}

    def resolve(
        self,
        wanted: Sequence[str],
        *,
        at: int | None = None,
        later: Mapping[str, int] | None = None,
        limits: Sequence[str] = (),
        prereleases: Collection[str] = (),
        alone: bool = False,
        options: Sequence[str] = (),
    ) -> Resolution:
        """`wanted` and, unless `alone`, what they need, out of the uploads up to `at`.

        The packages in `later` have their own, later moment.
        """
        uv, found = self._uv, self._uv.scratch / "pylock.toml"
        # uv would prefer the versions that it holds.
        found.unlink(missing_ok=True)
        options = [*options, *["--no-deps"] * alone]
        options += [f"--prerelease-package={name}=allow" for name in prereleases]
        if at is not None:
            options.append(f"--exclude-newer={stamp(at + 1)}")
            for name, moment in (later or {}).items():
                options += [f"--exclude-newer-package={name}={stamp(moment + 1)}"] * (moment > at)
        try:
            uv(
                *("pip", "compile", "--quiet", "--no-sources", "-o", found.name, *options),
                # Our name on an index is another project's.
                *("--overrides", "builds.txt", "--build-constraints", "builds.txt"),
                *("--no-emit-package", kit.NAME),
                *("--constraints", uv.listing("limits.txt", limits)),
                uv.listing("wanted.txt", wanted),
            )
        except UvError as error:
            if error.status == 1:
                raise NoSolution(str(error)) from None
            raise Refused(f"uv could not go on:\n{error}") from None
        return {one["name"]: _release(one) for one in read_toml(found).get("packages", [])}

    def earliest(self, wanted: Sequence[str], prereleases: Collection[str]) -> Resolution:
        """The first release that meets each of `wanted`. Wheels only: none is worth a build."""
        options = ["--resolution=lowest", "--only-binary=:all:"]
        if (key := (*wanted,)) not in self._earliest:
            found = self.resolve(wanted, prereleases=prereleases, alone=True, options=options)
            self._earliest[key] = found
        return self._earliest[key]

    def versions_between(self, name: str, one: str, other: str, prereleases: bool) -> list[str]:
        """In the order that leads from `one` to `other`, which are left out."""
        low, high = sorted((one, other), key=Version)
        found = [high]
        while True:
            # `<2` would leave out 2a1.
            wanted = f"{name}>={low},!={low},<={found[-1]},!={found[-1]}"
            try:
                release = self.resolve([wanted], prereleases=[name] * prereleases, alone=True)
            except NoSolution as error:
                # A list cut short by a failed build would put the blame on the next release.
                if "No solution found" not in str(error):
                    raise Refused(f"uv could not list the releases of {name}:\n{error}") from None
                return sorted(found[1:], key=Version, reverse=one == high)
            found.append(release[name].version)


def _release(package: Mapping[str, Any]) -> Release:
    name, files = package["name"], [*package.get("wheels", []), package.get("sdist")]
    if not any(files):
        raise Refused(f"{name} comes from a path or a URL, and only an index's releases have dates")
    times = [file["upload-time"] for file in files if file and "upload-time" in file]
    if not times:
        raise Refused(
            f"the index does not say when {name} {package['version']} was uploaded; "
            "set UV_DEFAULT_INDEX to one that does, as PyPI does"
        )
    return Release(package["version"], int(min(times).timestamp()))
