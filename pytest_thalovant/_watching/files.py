"""A page or a sound that a skill asks for, and that no file stands behind."""

from __future__ import annotations

import glob
import importlib.util
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from pytest_thalovant._errors import MissingFile
from pytest_thalovant.rig import Frame, captured, packaged_config

_SOUND_TOPICS = (*captured.QUEUED_SOUND, *captured.INSTANT_SOUND)


def missing_files(frame: Frame) -> Iterator[MissingFile]:
    if frame.topic == "gui.page.show":
        for page in frame.data.get("page_names") or ():
            if not _page_exists(str(frame.data.get("__from")), str(page)):
                yield MissingFile(
                    f"the skill showed the page {page!r}, which has no file: add "
                    f"gui/qt5/{page}.qml to its package, or correct the name"
                )
    elif frame.topic in _SOUND_TOPICS and not frame.data.get("binary_data"):
        uri = frame.data.get("uri") or frame.data.get("filename")
        if not (isinstance(uri, str) and _sound_exists(uri)):
            advice = ": give its full path, as in os.path.join(self.root_dir, ...)"
            advice *= not str(uri).startswith(("/", "file:///"))
            yield MissingFile(f"the skill played {uri!r}, and there is no such file{advice}")


def _page_exists(skill_id: str, page: str) -> bool:
    from ovos_config.locations import get_xdg_cache_save_path

    # A skill's pages are copied here when it loads, and the GUI service looks nowhere else.
    copies = Path(get_xdg_cache_save_path("ovos_gui"), skill_id)
    if page.startswith("SYSTEM") or "://" in page or Path(page).is_absolute():
        return not Path(page).is_absolute() or Path(page).is_file()
    name = glob.escape(page)
    return any(copies.rglob(f"{name}.*")) or any(copies.rglob(name))


def _sound_exists(uri: str) -> bool:
    from ovos_utils.file_utils import resolve_ovos_resource_file

    if uri.startswith("file://"):
        return Path(unquote(uri.removeprefix("file://"))).is_file()
    if "://" in uri or Path(uri).expanduser().is_file():
        return True
    # Some releases of ovos-audio lack the stock sounds, which is no skill's fault.
    if uri in packaged_config().get("sounds", {}).values() or resolve_ovos_resource_file(uri):
        return True
    if not uri.startswith("snd/"):
        return False
    # The audio service's own sounds. Where it is not installed, nothing can be said of them.
    audio = importlib.util.find_spec("ovos_audio")
    return not (audio and audio.origin) or (Path(audio.origin).parent / "res" / uri).is_file()
