"""Start and provoke real OVOS components, and record what they do."""

import sys
from importlib import import_module
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from types import ModuleType

_COMPONENTS = "audio bridge common_query engines gui listener media personas recognition scheduler"
_HOMES = {
    f"{__name__}.{name}": f"{__name__}.{folder}.{name}"
    for folder, names in (("base", "processes topics"), ("components", _COMPONENTS))
    for name in names.split()
}


class _ShortPaths(Loader):
    """A documented driver also imports without its folder, as the very same module."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in _HOMES else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(_HOMES[module.__name__])


sys.meta_path.append(_ShortPaths())
