"""Identified JSON requests to a skill's own service, retried when that may help."""

from __future__ import annotations

from typing import Any
from uuid import uuid4

import requests

from thalovant_skillkit._runtime.log import LOG

__all__ = ["post_json", "request_headers"]


def request_headers(skill_name: str, skill_version: str, user_agent: str) -> dict[str, str]:
    """Headers that name the skill and give the request a fresh id. They authenticate nothing."""
    return {
        "User-Agent": user_agent,
        "X-Request-ID": f"{skill_name}-{uuid4().hex}",
        "X-Thalovant-Skill": skill_name,
        "X-Thalovant-Skill-Version": skill_version,
    }


def post_json(
    url: str,
    payload: dict,
    *,
    headers: dict[str, str] | None = None,
    timeout: float = 2.4,
    attempts: int = 2,
    client: Any = requests,
) -> dict | None:
    """POST `payload` and return the decoded reply, whatever its shape, or `None`.

    A 4xx status is final. Any other failure is tried again at once, up to `attempts` in all,
    each with its own `timeout`.
    """
    for _ in range(max(1, attempts)):
        try:
            response = client.post(url, json=payload, headers=headers, timeout=timeout)
            if 400 <= getattr(response, "status_code", 200) < 500:
                return None
            response.raise_for_status()
            return response.json()
        except (OSError, ValueError, RecursionError) as error:
            # Only the kind of error: its text can hold the URL's credentials.
            LOG.debug("a service request failed: %s", type(error).__name__)
    return None
