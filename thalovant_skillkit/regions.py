"""Generate regional locale folders from a base locale and `regional.json`."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from thalovant_skillkit._tools import atomic, locale_tree, sources
from thalovant_skillkit._tools.sources import SourceError

__all__ = ["regional_plan", "regional_sources", "sync_regions"]

_MANIFEST = "regional.json"
_MAX_REGIONS = 300
_MAX_ASSET_BYTES = 50_000_000
_REGENERATE = "run `thalovant-skillkit locales --write`"

#: A file's text, or its bytes if it is not a text resource.
_Content = str | bytes


@dataclass(frozen=True)
class _Region:
    tag: str
    source: str
    overrides: dict[str, str]
    line: int


def regional_sources(locale_root: Path) -> dict[str, str]:
    """Each generated region's source locale; ValueError for a manifest that is not valid."""
    return {region.tag: region.source for region in _read_manifest(Path(locale_root))}


def regional_plan(locale_root: Path) -> dict[str, dict[str, str]]:
    """The text files that each region should hold, by path; ValueError if there is no plan."""
    return {
        tag: {name: text for name, text in files.items() if isinstance(text, str)}
        for tag, files in _plan(Path(locale_root)).items()
    }


def sync_regions(locale_root: Path, *, write: bool = False) -> list[str]:
    """Report how the generated folders differ from the manifest, or bring them up to date.

    Writing is all or nothing: with any problem left to report, no file has changed. Nothing
    is ever deleted.
    """
    root = Path(locale_root)
    return [
        f"{Path(os.path.relpath(problem.path, root)).as_posix()}:{problem.line}: {problem.reason}"
        for problem in _sync(root, write=write)
    ]


def _sync(root: Path, *, write: bool) -> list[SourceError]:
    try:
        plan = _plan(root)
        if not plan:
            return []
        changes, obstacles = _compare(root, plan)
        changes.update(_supported_update(root, list(plan)))
    except SourceError as error:
        return [error]
    if not write:
        return obstacles + [_stale(path, root) for path in changes]
    if obstacles:
        return obstacles
    # A run that was killed may have left drafts where nothing is out of date any more.
    for folder, _, _ in os.walk(root):
        atomic.clear_drafts(Path(folder))
    try:
        atomic.write_all(changes)
    except atomic.WriteError as error:
        return [SourceError(root / _MANIFEST, "unreadable", str(error))]
    return []


def _stale(path: Path, root: Path) -> SourceError:
    if path.parent == root:
        state = "does not list every generated region"
    else:
        state = "is stale or was edited" if path.exists() else "has not been generated"
    return SourceError(path, "stale", f"{state}: {_REGENERATE}")


def _read_manifest(root: Path) -> list[_Region]:
    path = root / _MANIFEST
    if not path.is_file():
        return []
    text = sources.read_text(path)
    data = sources.parse_json(path, text)
    locales = data.get("locales") if isinstance(data, dict) else None
    if not isinstance(locales, dict) or data.get("version") != 1:
        raise SourceError(path, "syntax", 'write {"version": 1, "locales": {...}}')
    if len(locales) > _MAX_REGIONS:
        raise SourceError(path, "size", f"lists more than {_MAX_REGIONS} regions: remove some")
    folders = locale_tree.folder_names(root)
    regions = []
    for tag, entry in locales.items():
        line = sources.line_of(text, f'"{tag}"')
        if fault := _entry_fault(tag, entry, list(locales), folders):
            raise SourceError(path, "syntax", f"{tag!r} {fault}", line)
        regions.append(_Region(tag, entry["source"], entry.get("overrides", {}), line))
    return regions


def _entry_fault(tag: str, entry: Any, tags: list[str], folders: list[str]) -> str | None:
    if not locale_tree.is_tag(tag):
        return "is not a language tag: write one such as fr-CA"
    if sum(locale_tree.tag_key(other) == locale_tree.tag_key(tag) for other in tags) > 1:
        return "is listed in two spellings: keep one"
    if not isinstance(entry, dict) or not locale_tree.is_tag(entry.get("source")):
        return 'needs a "source" that is a language tag, such as {"source": "fr-FR"}'
    # A misspelt "overrides" would silently drop the region's wording.
    if "overrides" not in entry and (unknown := sorted(set(entry) - {"source"})):
        return f'has {unknown[0]!r} but no "overrides": rename it, or add "overrides": {{}}'
    source, overrides = entry["source"], entry.get("overrides", {})
    folder = locale_tree.name_for(source, folders)
    if locale_tree.same_tag(source, tags) or (folder and locale_tree.same_tag(folder, tags)):
        return f"has the generated region {source} as its source: name a base locale"
    if folder is None:
        return f"has the source {source}, which has no folder: name an existing locale"
    if locale_tree.primary(source) != locale_tree.primary(tag):
        return f"cannot come from {source}: name a source in the same language"
    if not isinstance(overrides, dict) or not all(isinstance(v, str) for v in overrides.values()):
        return 'needs "overrides" to map each file path to that file\'s whole text'
    return None


def _content(path: Path) -> _Content:
    if path.suffix in locale_tree.TEXT_SUFFIXES:
        return sources.read_text(path)
    return sources.read_bytes(path, _MAX_ASSET_BYTES)


def _plan(root: Path) -> dict[str, dict[str, _Content]]:
    folders = locale_tree.folder_names(root)
    bases: dict[str, dict[str, _Content]] = {}
    plan = {}
    for region in _read_manifest(root):
        if region.source not in bases:
            base = root / str(locale_tree.name_for(region.source, folders))
            bases[region.source] = {name: _content(base / name) for name in sources.walk(base)}
        plan[region.tag] = _overridden(root / _MANIFEST, region, bases[region.source])
    return plan


def _overridden(manifest: Path, region: _Region, base: dict[str, _Content]) -> dict[str, _Content]:
    files = dict(base)
    for name, written in region.overrides.items():
        where = f"{region.tag} overrides {name!r}"
        # Only paths found in the source are accepted, so none can lead out of the folder.
        original = base.get(name)
        if not isinstance(original, str):
            reason = f"{where}, which is no text resource of {region.source}: add it there first"
            raise SourceError(manifest, "syntax", reason, region.line)
        try:
            text = sources.decode(manifest, written.encode(errors="surrogatepass"))
        except SourceError as error:
            reason = f"{where} with a NUL or half a surrogate pair: remove it"
            raise SourceError(manifest, "encoding", reason, region.line) from error
        suffix = Path(name).suffix
        wanted = locale_tree.file_placeholders(original, suffix).keys()
        if locale_tree.file_placeholders(text, suffix).keys() != wanted:
            marks = ", ".join(sorted(wanted)) or "none"
            reason = f"{where} with other placeholders: use those of the source ({marks})"
            raise SourceError(manifest, "syntax", reason, region.line)
        files[name] = text
        twin = name.removesuffix(".dialog") + ".ssml"
        if name.endswith(".dialog") and text != original and twin not in region.overrides:
            files.pop(twin, None)  # It would say the source's words.
    return files


def _compare(
    root: Path, plan: dict[str, dict[str, _Content]]
) -> tuple[dict[Path, bytes], list[SourceError]]:
    """The files to write, and the problems that writing would not solve."""
    folders = locale_tree.folder_names(root)
    changes: dict[Path, bytes] = {}
    obstacles = []
    for tag, files in plan.items():
        folder = root / (locale_tree.same_tag(tag, folders) or tag)
        for name, content in files.items():
            path = folder / name
            _require_plain_path(root, path)
            if not _holds(path, content):
                changes[path] = content.encode() if isinstance(content, str) else content
        obstacles += [
            SourceError(folder / name, "stale", "is obsolete, no longer generated: remove it")
            for name in sources.walk(folder)
            if name not in files
        ]
    return changes, obstacles


def _require_plain_path(root: Path, path: Path) -> None:
    for step in (path, *path.parents):
        if step == root:
            return
        if step.is_symlink():
            raise SourceError(step, "unreadable", "is a link, and links are not written: remove it")
        if step.exists() and not (step.is_file() if step == path else step.is_dir()):
            raise SourceError(step, "unreadable", "is in the way of a generated file: move it")


def _holds(path: Path, content: _Content) -> bool:
    try:
        return _content(path) == content
    except SourceError:
        return False


def _supported_update(root: Path, tags: list[str]) -> dict[Path, bytes]:
    supported = locale_tree.read_supported(root)
    if supported is None:
        return {}  # Without the file every folder counts already.
    added = [tag for tag in tags if not locale_tree.same_tag(tag, supported["locales"])]
    if not added:
        return {}
    path = root / "supported.json"
    _require_plain_path(root, path)
    supported["locales"] = sorted({*supported["locales"], *added})
    text = json.dumps(supported, indent=2, ensure_ascii=False) + "\n"
    return {path: text.encode(errors="backslashreplace")}
