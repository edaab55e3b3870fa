"""The places that a ledger names: their line in the installed source, and their address."""

from __future__ import annotations

import ast
import functools
import importlib.util
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from urllib.parse import quote

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

# These keep the package at the repository's root, and their release workflow tags each release
# with its bare version.
_REPOSITORIES = {
    "hivemind-core": "JarbasHiveMind/HiveMind-core",
    "ovos-adapt-parser": "OpenVoiceOS/ovos-adapt-pipeline-plugin",
    "ovos-padatious": "OpenVoiceOS/ovos-padatious-pipeline-plugin",
    **{
        name: f"OpenVoiceOS/{name}"
        for name in (
            *("linha-fina", "nebulento", "padacioso", "palavreado", "ovos-audio"),
            *("ovos-bus-client", "ovos-common-query-pipeline-plugin", "ovos-config", "ovos-core"),
            *("ovos-dinkum-listener", "ovos-gui", "ovos-gui-api-client", "ovos-m2v-pipeline"),
            *("ovos-markov-pipeline-plugin", "ovos-media", "ovos-messagebus", "ovos-persona"),
            *("ovos-ocp-pipeline-plugin", "ovos-plugin-manager", "ovos-spec-tools", "ovos-utils"),
            *("ovos-utterance-normalizer", "ovos-utterance-plugin-cancel", "ovos-workshop"),
        )
    },
}


@dataclass(frozen=True)
class Place:
    component: str
    file: str
    #: A function, class or assigned name, after those that it is inside; empty for a whole file.
    name: str

    @classmethod
    def parse(cls, component: str, text: str) -> Place:
        file, _, name = text.partition("::")
        return cls(canonicalize_name(component), file, name)

    def path(self) -> Path | None:
        """The file or folder that Python would import, found without importing it."""
        package, _, rest = self.file.partition("/")
        try:
            found = importlib.util.find_spec(package.partition(".")[0])
        except ValueError:  # a loaded module with no file behind it, such as __main__
            found = None
        if found is None:
            return None
        roots = found.submodule_search_locations or filter(None, [found.origin])
        return next((path for root in roots if (path := Path(root, rest)).exists()), None)

    def line(self) -> int | None:
        path = self.path()
        return _definitions(path).get(self.name) if path and self.name else None

    def exists(self) -> bool:
        return bool(self.line() if self.name else self.path())

    def is_released(self, version: str) -> bool:
        """Whether the installed file is that release's, and not a checkout's or another's."""
        try:
            installed = metadata.distribution(self.component)
        except (metadata.PackageNotFoundError, ValueError):
            return False
        return (
            installed.version == version
            and installed.read_text("direct_url.json") is None
            and Path(str(installed.locate_file(self.file))) == self.path()
        )

    def url(self, version: str, line: int | None = None) -> str:
        """The file in that release; "" if the repository or the tag is not known."""
        if self.component not in _REPOSITORIES or not _is_tagged(version):
            return ""
        address = f"https://github.com/{_REPOSITORIES[self.component]}/blob/{version}"
        return f"{address}/{quote(self.file)}" + f"#L{line}" * bool(line)


def _is_tagged(version: str) -> bool:
    try:
        parsed = Version(version)
    except InvalidVersion:
        return False
    return str(parsed) == version and not (parsed.is_devrelease or parsed.local)


@functools.cache
def _definitions(path: Path) -> dict[str, int]:
    try:
        tree = ast.parse(path.read_bytes())
    except (OSError, SyntaxError, ValueError):
        return {}
    lines: dict[str, int] = {}

    def visit(parent: ast.AST, prefix: str) -> None:
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
                lines.setdefault(prefix + node.name, node.lineno)
                visit(node, f"{prefix}{node.name}.")
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                lines.setdefault(prefix + node.id, node.lineno)
            elif not isinstance(node, ast.expr):
                visit(node, prefix)

    visit(tree, "")
    return lines
