"""Write a new skill from the templates in `files/`."""

from __future__ import annotations

import os
import re
import unicodedata
from importlib.resources import files
from pathlib import Path

from thalovant_skillkit._tools.atomic import is_abandoned_draft, write_all

_MAX_NAME = 60
_FIELD = re.compile(r"@@(\w+)@@")
# Nothing in this set means anything inside the shell's or a workflow's single quotes.
_URL = re.compile(r"(?:git\+)?(https?|ssh|git|file)://[A-Za-z0-9._~/:@%+#=&-]+")
_SCP_STYLE = re.compile(r"([\w.-]+@[\w.-]+):(?!//)(.+)")

#: Where each template goes.
_TEMPLATES = {
    "@@package@@/__init__.py": "skill.py",
    "@@package@@/version.py": "version.py",
    "@@package@@/locale/supported.json": "supported.json",
    "@@package@@/locale/en-US/vocab/@@keyword@@.voc": "keyword.voc",
    "@@package@@/locale/en-US/dialog/@@dialog@@.dialog": "en.dialog",
    "@@package@@/locale/en-US/skill.json": "skill.json",
    "@@package@@/locale/fr-FR/vocab/@@keyword@@.voc": "keyword.voc",
    "@@package@@/locale/fr-FR/dialog/@@dialog@@.dialog": "fr.dialog",
    "@@package@@/locale/fr-FR/skill.json": "skill.json",
    "test/test_skill.py": "test_skill.py",
    "test/test_contract.py": "test_contract.py",
    "pyproject.toml": "pyproject.toml",
    "README.md": "README.md",
    ".gitignore": "gitignore",
    ".github/workflows/test.yml": "test.yml",
}


def create(name: str, directory: Path | None, priority: int, skillkit: str | None) -> Path:
    """Write the skill, whole or not at all; ValueError says what is wrong with an argument."""
    fields = _names(name) | _source(skillkit) | {"priority": str(priority)}
    folder = directory or Path(fields["distribution"])
    if os.path.lexists(folder) and not folder.is_dir():
        raise ValueError(f"{folder} is a file: give --directory a new or empty folder")
    if folder.is_dir() and any(folder.iterdir()) and not _holds_only_drafts(folder):
        raise ValueError(f"{folder} is not empty: give --directory a new or empty folder")

    def filled(text: str) -> str:
        return _FIELD.sub(lambda field: fields[field[1]], text)

    contents = {}
    for path, template in _TEMPLATES.items():
        text = (files(__name__) / "files" / f"{template}.tmpl").read_text(encoding="utf-8")
        contents[folder.resolve() / filled(path)] = filled(text).encode()
    write_all(contents)
    return folder


def _holds_only_drafts(folder: Path) -> bool:
    """Whether all that is there was left by a run that was killed."""
    names = (name for _, _, found in os.walk(folder) for name in found)
    return is_abandoned_draft(next(names, "")) and all(map(is_abandoned_draft, names))


def _names(name: str) -> dict[str, str]:
    letters = unicodedata.normalize("NFKD", name.casefold())
    unaccented = "".join(char for char in letters if not unicodedata.combining(char))
    slug = re.sub(r"[^a-z0-9]+", "-", unaccented).strip("-")
    slug = re.sub(r"^(thalovant-)?skill-", "", slug)
    if not slug:
        raise ValueError(f"{name!r} has no letter a-z or digit, which a package name needs")
    if len(slug) > _MAX_NAME:
        raise ValueError(f"the name is longer than {_MAX_NAME} characters: shorten it")
    words = slug.split("-")
    camel = "".join(word.capitalize() for word in words)
    if camel[0].isdigit():
        camel = f"The{camel}"
    return {
        "distribution": f"thalovant-skill-{slug}",
        "package": f"thalovant_skill_{'_'.join(words)}",
        "skill_id": f"thalovant-skill-{slug}.thalovant",
        "class": f"{camel}Skill",
        "keyword": f"{camel}Keyword",
        "dialog": ".".join(words),
        "words": " ".join(words),
        "title": " ".join(words).capitalize(),
    }


def _source(given: str | None) -> dict[str, str]:
    """Where the skill gets this library: the name alone would fetch another project's."""
    if given is None:
        return {"source": "git+https://HOST/OWNER/REPOSITORY", "workflow_source": ""}
    if os.path.isdir(given):
        url = Path(given).resolve().as_uri()
        return {"source": url, "workflow_source": url}
    url = _SCP_STYLE.sub(r"ssh://\1/\2", given) if _SCP_STYLE.fullmatch(given) else given
    if not (parsed := _URL.fullmatch(url)):
        raise ValueError(f"--skillkit {given!r} is neither a folder nor a git URL")
    if parsed[1].startswith("http") and "@" in url.split("/")[2]:
        raise ValueError("--skillkit has a login in it, which the skill would publish: remove it")
    if not url.startswith(("git+", "file:")):
        url = f"git+{url}"
    return {"source": url, "workflow_source": url}
