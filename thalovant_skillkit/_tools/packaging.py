"""What a checkout's `pyproject.toml`, `setup.py` and `setup.cfg` declare."""

from __future__ import annotations

import configparser
from pathlib import Path, PurePosixPath
from typing import Any

from thalovant_skillkit._tools import sources
from thalovant_skillkit._tools.setup_py import UNKNOWN, setup_arguments
from thalovant_skillkit._tools.sources import SourceError, table

#: The build backends whose ways are known here, by the package that each is in.
_BACKENDS = {
    "flit_core": "flit",
    "hatchling": "hatchling",
    "pdm": "pdm",
    "poetry": "poetry",
    "poetry_dynamic_versioning": "poetry",
    "setuptools": "setuptools",
    "uv_build": "uv",
}
_HATCH_ADDITIONS = ("force-include", "hooks", "include", "only-include", "sources")


def listed(value: Any) -> list[Any]:
    """A setting that may hold one value or several, as a list."""
    return value if isinstance(value, list) else [] if value is None else [value]


class Packaging:
    """The packaging files of `root`. One that cannot be read is listed in `errors`."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.errors: list[SourceError] = []
        self.pyproject: dict[str, Any] = self._load("pyproject.toml", sources.read_toml)
        self._setup = self._load("setup.py", lambda p: setup_arguments(sources.read_python(p)))
        self.setup_cfg: dict[str, Any] = self._load("setup.cfg", _read_ini)
        named = table(self.pyproject, "build-system").get("build-backend", "setuptools")
        #: None for a backend that is not known here.
        self.backend = _BACKENDS.get(str(named).partition(".")[0])

    def _load(self, name: str, reader: Any) -> dict[Any, Any]:
        path = self.root / name
        try:
            return reader(path) if path.is_file() else {}
        except SourceError as error:
            self.errors.append(error)
            return {}

    def setup(self, keyword: str, default: Any = None) -> Any:
        """An argument of `setup()`; `UNKNOWN` if it is computed."""
        return self._setup.get(keyword, (default,))[0]

    def setup_argument(self, keyword: str, default: Any) -> tuple[Any, int]:
        """The same with its line, and `UNKNOWN` too if it may be among computed `**options`."""
        return self._setup.get(keyword) or self._setup.get(UNKNOWN) or (default, 1)

    def _tool(self, *keys: str) -> dict[str, Any]:
        return table(self.pyproject, "tool", *keys)

    def _hatch(self, key: str) -> Any:
        wheel = self._tool("hatch", "build", "targets", "wheel")
        return wheel.get(key, self._tool("hatch", "build").get(key))

    @property
    def package_dirs(self) -> dict[str, str]:
        """Import name (or `""` for all) to folder, as setuptools' `package_dir` has it."""
        declared = dict(self._tool("setuptools", "package-dir"))
        for line in table(self.setup_cfg, "options").get("package_dir", "").splitlines():
            name, equals, folder = line.partition("=")
            if equals:
                declared[name.strip()] = folder.strip()
        declared.update(table(self.setup("package_dir")))
        if self.backend == "hatchling":
            if not self._hatch("sources"):
                for folder in map(str, listed(self._hatch("packages"))):
                    declared[PurePosixPath(folder).name] = folder
            for moves in (self._hatch("sources"), self._hatch("force-include")):
                for folder, to in table(moves).items():
                    declared[str(to).strip("/").replace("/", ".")] = folder
        for package in map(table, listed(self._tool("poetry").get("packages"))):
            if to := package.get("to"):
                name = f"{to}/{package.get('include')}".replace("/", ".")
                declared[name] = f"{package.get('from', '.')}/{package.get('include')}"
        return {k: v for k, v in declared.items() if _is_path(k) and _is_path(v)}

    @property
    def source_roots(self) -> list[str]:
        """The folders that top-level packages may be in, the likeliest first."""
        poetry = map(table, listed(self._tool("poetry").get("packages")))
        names: list[Any] = [
            self.package_dirs.get(""),
            *listed(self._tool("setuptools", "packages", "find").get("where")),
            table(self.setup_cfg, "options.packages.find").get("where"),
            *listed(self._hatch("sources")),
            *(package.get("from") for package in poetry),
            self._tool("pdm", "build").get("package-dir"),
            self._tool("uv", "build-backend").get("module-root"),
        ]
        return [*filter(_is_path, names), "", "src"]

    @property
    def layout_is_unsure(self) -> bool:
        """Whether only a build would show which folders become packages."""
        mapping = self.setup_argument("package_dir", {})[0]
        parts = [mapping, *table(mapping), *table(mapping).values()]
        return self.backend is None or any(part is UNKNOWN for part in parts)

    @property
    def shipped_packages(self) -> list[str] | None:
        """Patterns for the top-level packages of a wheel; None unless the files list them all."""
        names: Any = None
        if self.backend == "setuptools":
            tool, options = self._tool("setuptools"), table(self.setup_cfg, "options")
            names = tool.get("packages", self.setup("packages"))
            if isinstance(names, dict):
                names = table(names, "find").get("include")
            elif names is None and ":" not in options.get("packages", ":"):
                names = options["packages"].replace(",", " ").split()
        elif self.backend == "hatchling" and not any(map(self._hatch, _HATCH_ADDITIONS)):
            names = self._hatch("packages") and list(self.package_dirs)
        elif self.backend == "poetry" and not {"include", "build"} & self._tool("poetry").keys():
            packages = map(table, listed(self._tool("poetry").get("packages")))
            names = [package.get("to", package.get("include")) for package in packages] or None
        if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
            return None
        # An empty name comes of ".", the checkout itself.
        return [name.replace("/", ".").partition(".")[0] or "*" for name in names]


def _is_path(value: Any) -> bool:
    return isinstance(value, str) and value.isprintable() and len(value) < 256


def _read_ini(path: Path) -> dict[str, dict[str, str]]:
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read_string(sources.read_text(path), source=path.name)
    except configparser.Error as error:
        reason = "INI syntax error: " + " ".join(str(error).split())
        raise SourceError(path, "syntax", reason, getattr(error, "lineno", 1)) from error
    return {section: dict(parser[section]) for section in parser.sections()}
