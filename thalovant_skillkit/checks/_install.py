"""Whether an installed copy of the skill would be found, and would hold its resources."""

from __future__ import annotations

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

from thalovant_skillkit._tools.discovery import Checkout, dangling_reason
from thalovant_skillkit._tools.findings import Finding, Severity
from thalovant_skillkit._tools.setup_py import UNKNOWN
from thalovant_skillkit._tools.sources import content_lines, table, text_or_empty
from thalovant_skillkit.checks._subject import Subject, relative, source_finding

_BUILD_IT = "build the wheel and run check-artifacts"
_OWN_LOCATION = re.compile(r"LOCALE_DIR|resources_dir|res_dir")
_GLOB_PART = re.compile(r"\*\*/|\*\*|\*|\?|\[!?\w[\w-]*\]|.")
_GLOB_REGEX = {"**/": "(?:[^/]+/)*", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def packaging_files(checkout: Checkout) -> Iterator[Finding]:
    for error in checkout.packaging.errors:
        yield source_finding(checkout.root, error)
    for entry in checkout.dangling:
        file = relative(checkout.root, entry.file)
        yield Finding("error", file, entry.line, "entry-point", dangling_reason(entry))


def _unbuilt(subject: Subject) -> Iterator[Finding]:
    """What the packaging declares, and a wheel would not hold."""
    checkout, skill = subject.checkout, subject.skill
    points = checkout.entry_points
    for entry in points.dropped:
        message = (
            f"a wheel would lack the entry point {entry.name!r}, since {entry.dropped}: declare "
            'it in pyproject.toml under [project.entry-points."opm.skill"]'
        )
        # The skill may yet get into the wheel, under another id.
        harmless = points.unsure or any(other.target == entry.target for other in points.built)
        severity: Severity = "warning" if harmless else "error"
        yield subject.finding("entry-point", entry.file, entry.line, message, severity)
    if points.unsure:
        message = f"{points.unsure[1]}, so the wheel's entry points are not known: {_BUILD_IT}"
        yield subject.finding("entry-point", points.unsure[0], 1, message, "warning")
    if skill.entry_point in checkout.guessed:
        where = relative(subject.root, skill.package_dir)
        message = f"{skill.package} is taken to be {where}, by its name alone: {_BUILD_IT}"
        yield subject.finding("entry-point", _main_file(subject), 1, message, "warning")
    shipped, top = checkout.packaging.shipped_packages, skill.module.partition(".")[0]
    is_package = skill.package_dir != skill.import_root
    is_shipped = shipped is None or any(fnmatchcase(top, pattern) for pattern in shipped)
    if skill.entry_point and is_package and not is_shipped:
        message = f"a wheel would lack the package {top}: add it to the packages to build"
        yield subject.finding("entry-point", _main_file(subject), 1, message)


def entry_point(subject: Subject) -> Iterator[Finding]:
    skill, packaging = subject.skill, subject.checkout.packaging
    entry = skill.entry_point
    if not packaging.errors:
        yield from _unbuilt(subject)
    if entry is None:
        if packaging.errors or subject.checkout.dangling or subject.checkout.entry_points.unsure:
            return  # The cause is reported already.
        message = (
            'no entry point, so OVOS will not find the skill: under [project.entry-points."opm.'
            f'skill"] write "{skill.package.replace("_", "-")}.author" = '
            f'"{skill.module}:{skill.class_name or "YourSkill"}"'
        )
        yield subject.finding("entry-point", _main_file(subject), 1, message)
    elif skill.class_name is None:
        message = f'the entry point names no class: write "{skill.module}:YourSkill"'
        yield subject.finding("entry-point", entry.file, entry.line, message)
    elif skill.class_file is None and subject.syntax_errors:
        yield from subject.syntax_errors
    elif skill.class_file is None:
        message = (
            f"the entry point names {skill.class_name}, which "
            f"{relative(subject.root, skill.module_file)} neither defines nor imports: "
            "write the name of the skill's class"
        )
        yield subject.finding("entry-point", entry.file, entry.line, message)


def _main_file(subject: Subject) -> str:
    if "project" in subject.checkout.packaging.pyproject:
        return "pyproject.toml"
    names = (name for name in ("setup.py", "setup.cfg") if (subject.root / name).is_file())
    return next(names, "pyproject.toml")


def package_data(subject: Subject) -> Iterator[Finding]:
    skill, packaging = subject.skill, subject.checkout.packaging
    if skill.locale_dir is None or packaging.errors:
        return
    home = (skill.class_file or skill.module_file).parent
    if skill.locale_dir.parent != home and not _finds_its_own_locale(subject):
        message = (
            "OVOS looks for locale/ beside the file that defines the skill's class: "
            f"move it to {relative(subject.root, home / 'locale')}"
        )
        yield subject.finding("locale-location", skill.locale_dir, 1, message)
    build = table(packaging.pyproject, "build-system")
    # The other build backends ship every file of a package.
    if "setuptools" not in str(build.get("build-backend", "setuptools")):
        return
    if not skill.locale_dir.is_relative_to(skill.package_dir):
        return
    globs = _package_data_globs(subject)
    if globs is None:
        if not re.search("locale|find_resource_files", text_or_empty(subject.root / "setup.py")):
            message = "package_data is computed and never mentions locale: run check-artifacts"
            yield subject.finding("package-data", "setup.py", 1, message, "warning")
        return
    if left_out := _left_out(subject, globs):
        inside = relative(skill.package_dir, skill.locale_dir)
        message = (
            f"a wheel would lack {len(left_out)} locale file(s), such as {left_out[0]}: "
            f'add "{inside}/**/*" to the package data of {skill.package}'
        )
        yield subject.finding("package-data", _main_file(subject), 1, message)


def _finds_its_own_locale(subject: Subject) -> bool:
    if any(_OWN_LOCATION.search(text_or_empty(path)) for path in subject.code):
        return True
    if f"{subject.skill.package}.locale" in subject.checkout.packaging.package_dirs:
        return True
    tool = table(subject.checkout.packaging.pyproject, "tool")
    moved = table(tool, "hatch", "build", "targets", "wheel", "force-include")
    return any("locale" in source for source in moved)


def _package_data_globs(subject: Subject) -> list[str] | None:
    """The declared patterns, relative to the package's folder; None if they are computed."""
    packaging, package = subject.checkout.packaging, subject.skill.package
    declarations = (
        table(packaging.pyproject, "tool", "setuptools", "package-data"),
        packaging.setup("package_data", {}),
        {
            name: re.split(r"\s*[,\n]\s*", value)
            for name, value in table(packaging.setup_cfg, "options.package_data").items()
        },
    )
    globs = []
    for declared in declarations:
        if not isinstance(declared, dict) or UNKNOWN in declared:
            return None
        for name, patterns in _dotted(declared):
            if patterns is UNKNOWN or (isinstance(patterns, list) and UNKNOWN in patterns):
                return None
            patterns = patterns if isinstance(patterns, list) else []
            if name in ("", "*"):
                # These apply to every package, and a folder of data can count as one.
                globs += [*patterns, *(f"**/{p}" for p in patterns if _finds_namespaces(subject))]
            elif f"{name}.".startswith(f"{package}."):
                inner = name.split(".")[package.count(".") + 1 :]
                globs += ["/".join([*inner, str(pattern)]) for pattern in patterns]
    return [str(glob) for glob in globs]


def _dotted(declared: dict[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in declared.items():
        if isinstance(value, dict):
            yield from _dotted(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def _finds_namespaces(subject: Subject) -> bool:
    packaging = subject.checkout.packaging
    if "project" not in packaging.pyproject:
        texts = (text_or_empty(subject.root / name) for name in ("setup.py", "setup.cfg"))
        return any("find_namespace" in text for text in texts)
    packages = table(packaging.pyproject, "tool", "setuptools").get("packages", {})
    return isinstance(packages, dict) and table(packages, "find").get("namespaces", True)


def _matcher(globs: list[str]) -> re.Pattern[str]:
    def translate(part: re.Match[str]) -> str:
        if len(part[0]) > 2 and part[0][0] == "[":
            return part[0].replace("!", "^")
        return _GLOB_REGEX.get(part[0]) or re.escape(part[0])

    patterns = (_GLOB_PART.sub(translate, glob.removeprefix("./")) for glob in globs)
    try:
        return re.compile("|".join(patterns) or "(?!)")
    except re.error:  # A range such as [z-a], which matches nothing.
        return _matcher([glob for glob in globs if "[" not in glob])


def _left_out(subject: Subject, globs: list[str]) -> list[str]:
    declared = _matcher(globs)
    missing = [
        relative(subject.root, resource.path)
        for language in subject.languages.values()
        for resource in language.resources
        if not declared.fullmatch(relative(subject.skill.package_dir, resource.path))
    ]
    if not missing or not _includes_source_files(subject):
        return missing
    packaging = subject.checkout.packaging
    requires = [table(packaging.pyproject, "build-system"), packaging.setup("setup_requires")]
    if re.search("setuptools[-_](scm|git)", str(requires)):
        return []  # Every file under version control is shipped.
    shipped = _manifest_files(text_or_empty(subject.root / "MANIFEST.in"), missing)
    return [file for file in missing if file not in shipped]


def _includes_source_files(subject: Subject) -> bool:
    packaging = subject.checkout.packaging
    if (given := packaging.setup("include_package_data")) is not None:
        return bool(given)
    if "project" in packaging.pyproject:
        return table(packaging.pyproject, "tool", "setuptools").get("include-package-data", True)
    given = table(packaging.setup_cfg, "options").get("include_package_data", "")
    return given.lower() in ("1", "true", "yes")


def _manifest_files(manifest: str, files: list[str]) -> set[str]:
    """Those of `files` that MANIFEST.in selects."""
    selected: set[str] = set()
    for _, line in content_lines(manifest.replace("\\\n", " ")):
        command, *words = line.partition(" #")[0].split()
        words = [word.rstrip("/") for word in words]
        if command in ("graft", "prune"):
            globs = [f"{word}/**" for word in words]
        elif command.startswith("recursive-"):
            globs = [f"{words[0]}/**/{word}" for word in words[1:]]
        elif command.startswith("global-"):
            globs = [f"**/{word}" for word in words]
        else:
            globs = words
        matched = set(filter(_matcher(globs).fullmatch, files))
        if command == "graft" or command.endswith("include"):
            selected |= matched
        else:
            selected -= matched
    return selected
