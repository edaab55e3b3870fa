"""`python -m ovos_core`, with a client and a skill manager that the caller can see."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any
from unittest import mock


def core_main() -> Any:
    import ovos_core.__main__

    return ovos_core.__main__


def run_core(client: Callable[[], Any], manager: Callable[[Callable[[], Any]], Any]) -> None:
    """`manager` is given a function that makes the skill manager as the main would."""
    module = core_main()
    real = module.SkillManager

    def make(*args: Any, **kwargs: Any) -> Any:
        return manager(functools.partial(real, *args, **kwargs))

    with mock.patch.multiple(module, MessageBusClient=client, SkillManager=make):
        module.main()
