"""Checks a message's data against ovos-pydantic-models, where that is installed."""

from __future__ import annotations

import functools
import importlib.util
from collections import defaultdict
from typing import Any

from pytest_thalovant.rig import upstream

SCHEMA = "ovos-pydantic-models"
# Its model wants a whole `percent`, where OVOS's own volume skill sends a fraction.
_MISMODELLED = ("mycroft.volume.set",)


def is_installed() -> bool:
    return importlib.util.find_spec("ovos_pydantic_models") is not None


@functools.cache
def _models() -> dict[str, list[Any]]:
    """The models of each topic's data."""
    if not is_installed():
        return {}
    found = defaultdict(list)
    messages = [upstream.message_model()]
    for message in messages:
        messages += message.__subclasses__()
        topic = message.model_fields["message_type"].default
        data = message.model_fields["data"].annotation
        if isinstance(topic, str) and topic not in _MISMODELLED and hasattr(data, "model_validate"):
            found[topic].append(data)
    return dict(found)


def schema_fault(topic: str, data: Any) -> str | None:
    """What is wrong with `data`. Some topics have several models: one that fits is enough."""
    fault = None
    for model in _models().get(topic, ()):
        from pydantic import ValidationError

        try:
            model.model_validate(data)
        except ValidationError as error:
            first = error.errors()[0]
            fault = f"{'.'.join(map(str, ('data', *first['loc'])))}: {first['msg']}"
        else:
            return None
    return fault
