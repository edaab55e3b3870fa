"""Identified JSON requests to a skill's own service, retried when that may help."""

from __future__ import annotations

from typing import Any
from uuid import uuid4

import requests

from thalovant_skillkit._runtime import posting, replies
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

    No answer at all, or a 5xx status, is tried again at once, up to `attempts` in all, each with
    its own `timeout`. Any other status is final: the service may have acted on the request.
    """
    for _ in range(max(1, attempts)):
        is_final = False
        try:
            with posting.posted(client, url, payload, headers, timeout) as response:
                posting.raise_unless_success(response)
                is_final = True
                return posting.whole_json(response)
        except Exception as error:  # each client has errors of its own
            status = getattr(getattr(error, "response", None), "status_code", None)
            is_redirect = isinstance(status, int) and 300 <= status < 400
            # A redirect lasts until somebody changes the setting.
            log = LOG.warning if is_redirect else LOG.debug
            log("a service request failed: %s", replies.reason(error))
            if is_final or (isinstance(status, int) and status < 500):
                break
    return None
