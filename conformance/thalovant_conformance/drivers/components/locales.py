"""Locale trees, and the two loaders that read them: ovos-spec-tools and ovos-workshop."""

from __future__ import annotations

import logging
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

from pytest_thalovant.rig import upstream

from ... import probes
from ..base.skills import write_files

Files = Mapping[str, str | bytes]

# A renderer picks at random: it misses one of four variants once in ten million such runs.
_RENDERINGS = 60


class Loader:
    """Each `tree` is a new skill, so that no cache outlives its files."""

    #: The line-oriented roles that it loads as samples.
    expanded_roles: tuple[str, ...] = ()

    def __init__(self, folder: Path, cleanup: ExitStack) -> None:
        self._folder, self._cleanup = folder, cleanup
        #: The current skill's folder.
        self.root = folder
        self._log = BufferingHandler(capacity=10_000)
        self._log.setLevel(logging.WARNING)
        ovos = logging.Logger("ovos")
        cleanup.enter_context(upstream.logging_to(ovos))
        for logger in (ovos, logging.getLogger("ovos_spec_tools")):
            logger.addHandler(self._log)
            cleanup.callback(logger.removeHandler, self._log)

    @property
    def warnings(self) -> list[str]:
        """Logged since the current tree was made."""
        return [record.getMessage() for record in self._log.buffer]

    def tree(self, files: Files, *, user: Files | None = None) -> Loader:
        """Make the skill's `locale/`, and the user's overrides, from files by path."""
        self.root = Path(tempfile.mkdtemp(prefix="skill-", dir=self._folder))
        (self.root / "locale").mkdir()
        write_files(self.root / "locale", files)
        if user:
            write_files(self._user_folder() / "locale", user)
            self._cleanup.callback(shutil.rmtree, self._user_folder())
        self._log.flush()
        return self

    def load(self, file: str, lang: str = "en-US") -> Any:
        """What the resource with this file name loads as. Raises if it is turned down."""
        raise NotImplementedError

    def renderer(self, name: str, lang: str = "en-US") -> Callable[[dict[str, str]], str]:
        raise NotImplementedError

    def read(self, file: str, content: str | bytes) -> Any:
        """Load the only file of a skill."""
        return self.tree({f"en-US/{file}": content}).load(file)

    def expand(self, template: str, **vocabularies: Sequence[str]) -> list[str]:
        """An intent template's samples."""
        files = {f"en-US/{name}.voc": "\n".join(lines) for name, lines in vocabularies.items()}
        return list(self.tree({**files, "en-US/probe.intent": template}).load("probe.intent"))

    def renderings(self, *phrases: str, **values: str) -> set[str]:
        """All that a dialog of these phrases renders as."""
        render = self.tree({"en-US/probe.dialog": "\n".join(phrases)}).renderer("probe")
        return {render(values) for _ in range(_RENDERINGS)}

    def _user_folder(self) -> Path:
        return self.root / "user"


class Library(Loader):
    """ovos-spec-tools. The framework's files go in `core/` under `root`."""

    expanded_roles = ("intent", "entity", "voc", "blacklist")

    def __init__(self, folder: Path, cleanup: ExitStack) -> None:
        probes.need("ovos-spec-tools")
        super().__init__(folder, cleanup)
        import ovos_spec_tools

        self.tools: Any = ovos_spec_tools

    @property
    def resources(self) -> Any:
        skill, core, user = (str(self.root / part / "locale") for part in ("", "core", "user"))
        return self.tools.LocaleResources(skill, core, user if Path(user).exists() else None)

    def load(self, file: str, lang: str = "en-US") -> Any:
        name, role = file.split(".")
        method = {"voc": "vocabulary", "required": "required_keywords"}.get(role, role)
        return getattr(self.resources, f"load_{method}")(name, lang)

    def renderer(self, name: str, lang: str = "en-US") -> Callable[[dict[str, str]], str]:
        renderer = self.tools.DialogRenderer(self.resources, name)
        return lambda values: renderer.render(lang, values)

    def expand(self, template: str, **vocabularies: Sequence[str]) -> list[str]:
        self._log.flush()
        return list(self.tools.expand(template, vocabularies))

    def errors(self) -> list[str]:
        """The linter's error-level findings, each as `<path under locale/>: <message>`."""
        locale = self.root / "locale"
        return [
            f"{Path(finding.path).relative_to(locale).as_posix()}: {finding.message}"
            for finding in self.tools.lint_locale(locale)
            if finding.severity == "error"
        ]


class Workshop(Loader):
    """The resources of an ovos-workshop skill. A warning and no result is its way to refuse."""

    def __init__(self, folder: Path, cleanup: ExitStack) -> None:
        probes.need("ovos-workshop")
        super().__init__(folder, cleanup)
        from ovos_workshop.resource_files import SkillResources

        self._resources = SkillResources
        has_blacklists = hasattr(SkillResources, "load_blacklist_file")
        self.expanded_roles = ("intent", "voc", *["blacklist"] * has_blacklists)

    def load(self, file: str, lang: str = "en-US") -> Any:
        name, role = file.split(".")
        resources = self._open(lang)
        if role == "voc":
            loaded = [sample for line in resources.load_vocabulary_file(name) for sample in line]
        else:
            loaded = getattr(resources, f"load_{role}_file")(name)
        if not loaded and self.warnings:
            raise ValueError(self.warnings[-1])
        return loaded or []

    def renderer(self, name: str, lang: str = "en-US") -> Callable[[dict[str, str]], str]:
        renderer = self._open(lang).dialog_renderer
        return lambda values: renderer.render(name, values)

    def _open(self, lang: str) -> Any:
        return self._resources(str(self.root), lang, skill_id=self.root.name)

    def _user_folder(self) -> Path:
        from ovos_config.locations import get_xdg_data_save_path

        return Path(get_xdg_data_save_path(), "resources", self.root.name)


#: By case id.
LOADERS: dict[str, type[Loader]] = {"library": Library, "workshop": Workshop}
