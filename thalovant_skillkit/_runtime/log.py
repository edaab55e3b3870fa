"""The library's logger."""

from __future__ import annotations

import logging
from functools import lru_cache

LOG = logging.getLogger("thalovant_skillkit")


@lru_cache(maxsize=1024)
def _logged_keys(key: object) -> list[bool]:
    return []


def log_once(key: object, text: str) -> None:
    """Warn the first time `key` is seen. The last 1,024 keys are remembered."""
    logged = _logged_keys(key)
    if not logged:
        logged.append(True)
        LOG.warning("%s", text)
