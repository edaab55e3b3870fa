"""A client for the knowledge service, and the age policy that goes with its answers."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import requests

from thalovant_skillkit._runtime import answers, posting, replies
from thalovant_skillkit._runtime.answers import NDJSON
from thalovant_skillkit._runtime.log import LOG
from thalovant_skillkit._runtime.notices import (
    PROVIDER_NAMES,
    LookupNotice,
    current_notice,
    lookup_notice,
    narrated,
    notice_text,
    provider_name,
    working_text,
)
from thalovant_skillkit.service import request_headers

__all__ = [
    "AI_AUGMENTATION_DEFAULT",
    "NDJSON",
    "NOTICE_DELAY",
    "POLICY_BLOCKED",
    "POLICY_NONE",
    "POLICY_NO_ANSWER",
    "POLICY_UNAVAILABLE",
    "PROVENANCE_LLM_AUGMENTED",
    "PROVENANCE_SKILL",
    "PROVENANCE_SOURCE",
    "PROVIDER_NAMES",
    "SUPPORTED_AUDIENCE_AGE_BOUNDARIES",
    "SUPPORTED_AUDIENCE_AGE_BOUNDARY_STRINGS",
    "WORKING_DELAY",
    "KnowledgeReply",
    "LookupNotice",
    "ask_service",
    "current_notice",
    "knowledge_answer",
    "knowledge_reply",
    "lookup_notice",
    "normalize_ai_augmentation",
    "notice_text",
    "parse_age_policy",
    "provider_name",
    "request_headers",
    "run_noticing",
    "working_text",
]

AI_AUGMENTATION_DEFAULT = "auto"
SUPPORTED_AUDIENCE_AGE_BOUNDARIES = (13, 16, 18, 21)
SUPPORTED_AUDIENCE_AGE_BOUNDARY_STRINGS = tuple(map(str, SUPPORTED_AUDIENCE_AGE_BOUNDARIES))

POLICY_NONE = ""
POLICY_BLOCKED = "blocked"
POLICY_UNAVAILABLE = "unavailable"
POLICY_NO_ANSWER = "no_answer"

PROVENANCE_SKILL = "skill"
PROVENANCE_SOURCE = "source"
PROVENANCE_LLM_AUGMENTED = "llm-augmented"

# Seconds with no answer before a source is named, and with nothing at all before the working line.
NOTICE_DELAY = 0.5
WORKING_DELAY = 1.2

_AUGMENTATION_ON = ("on", "true", "yes", "enable", "enabled", "force", "forced", "always")
_AUGMENTATION_OFF = ("off", "false", "no", "disable", "disabled", "none")
_SOURCES_ONLY = ("source", "sources", "source-only", "source_only")
_T = TypeVar("_T")


@dataclass(frozen=True)
class KnowledgeReply:
    """An answer, if there is one, and the `POLICY_*` that says what else the skill may offer."""

    answer: str | None
    policy: str
    augmented: bool = False

    @property
    def provenance(self) -> str | None:
        """Where the answer came from, or `None` without an answer."""
        if not self.answer:
            return None
        return PROVENANCE_LLM_AUGMENTED if self.augmented else PROVENANCE_SOURCE


def normalize_ai_augmentation(value: Any) -> str:
    """Read a setting as `"on"`, `"off"` or `"auto"`."""
    word = "" if value is None else str(value).strip().lower()
    if word in _AUGMENTATION_ON:
        return "on"
    return "off" if word in _AUGMENTATION_OFF + _SOURCES_ONLY else AI_AUGMENTATION_DEFAULT


def parse_age_policy(configured: Any) -> dict | None:
    """The policy to send, or `None` if it is absent or disabled. Anything unclear is refused."""
    if configured is None or configured is False or configured in ("", {}):
        return None
    if not isinstance(configured, dict) or not isinstance(configured.get("enabled"), bool):
        raise ValueError('the age policy must be an object whose "enabled" is true or false')
    if not configured["enabled"]:
        return None
    age = configured.get("audience_under_age", SUPPORTED_AUDIENCE_AGE_BOUNDARIES[0])
    if not isinstance(age, int | str) or str(age) not in SUPPORTED_AUDIENCE_AGE_BOUNDARY_STRINGS:
        allowed = ", ".join(SUPPORTED_AUDIENCE_AGE_BOUNDARY_STRINGS)
        raise ValueError(f'"audience_under_age" must be one of {allowed}, not {age!r}')
    return {"enabled": True, "audience_under_age": int(age)}


def ask_service(
    *,
    service_url: str,
    request_payload: dict,
    headers: dict[str, str],
    timeout: float,
    lang: str | None = None,
) -> dict:
    """POST one request and return the service's document, speaking any open `lookup_notice`.

    Raises as `requests` does, `HTTPError` for any status but 2xx, and `ValueError` for a bad body.
    """
    url = f"{service_url.strip().rstrip('/')}/v1/knowledge/answer"
    notice = current_notice()
    if notice is None:
        *_, answer = answers.events(url, request_payload, headers, timeout)
        return replies.json_object(answer)
    headers = {name: value for name, value in (headers or {}).items() if name.lower() != "accept"}
    headers["Accept"] = f"{NDJSON}, application/json"
    events = answers.events(url, request_payload, headers, timeout, stream=True)
    return narrated(
        events, notice, lang or request_payload.get("lang"), NOTICE_DELAY, WORKING_DELAY
    )


def run_noticing(
    work: Callable[[], _T], *, lang: str | None = None, mode: str = "", delay: float | None = None
) -> _T:
    """Only calls `work`, for skills written before `ask_service` spoke the notices itself."""
    return work()


def knowledge_reply(
    *,
    service_url: str,
    prompt: str,
    lang: str,
    mode: str,
    max_sources: int,
    augmentation: str,
    age_policy_setting: Any,
    headers: dict[str, str],
    timeout: float,
    logger: Any = None,
) -> KnowledgeReply:
    """Ask the service once. A failure of the service is a reply with no answer, not an error."""
    log = logger or LOG
    try:
        age_policy = parse_age_policy(age_policy_setting)
    except ValueError as error:
        log.warning(f"no knowledge request was made: {error}")
        return KnowledgeReply(None, POLICY_UNAVAILABLE)
    base_url = (service_url or "").strip().rstrip("/")
    if not base_url or not (prompt or "").strip():
        return KnowledgeReply(None, POLICY_NONE)

    payload: dict[str, Any] = {
        "prompt": prompt,
        "lang": lang,
        "mode": mode,
        "max_sources": max(1, int(max_sources)),
        "augmentation": augmentation,
    }
    if age_policy:
        payload["age_policy"] = age_policy
    try:
        body = ask_service(
            service_url=base_url,
            request_payload=payload,
            headers=headers,
            timeout=timeout,
            lang=lang,
        )
    except (OSError, ValueError) as error:
        response = error.response if isinstance(error, requests.HTTPError) else None
        if getattr(response, "status_code", None) == 404:
            return KnowledgeReply(None, POLICY_NO_ANSWER)
        log.warning(f"the knowledge request failed: {replies.reason(error)}")
        # A verdict stands even when it comes with an error status.
        return KnowledgeReply(None, _policy_of(_verdict_in(response) if age_policy else None))

    policy = _policy_of(body.get("age_policy"), enforced=age_policy is not None)
    text = body.get("text")
    if policy == POLICY_UNAVAILABLE or not isinstance(text, str) or not text.strip():
        return KnowledgeReply(None, policy)
    return KnowledgeReply(text.strip(), policy, bool(body.get("augmented")))


def _verdict_in(failure: Any) -> Any:
    with suppress(ValueError, AttributeError):
        return posting.whole_json(failure).get("age_policy")
    return None


def _policy_of(verdict: Any, *, enforced: bool = True) -> str:
    if verdict is None:
        return POLICY_NONE
    if not isinstance(verdict, dict):
        return POLICY_UNAVAILABLE if enforced else POLICY_NONE
    filtered = verdict.get("filtered", False)
    if verdict.get("reason") == "classifier_unavailable" and (filtered or enforced):
        return POLICY_UNAVAILABLE
    if enforced and not isinstance(filtered, bool):
        return POLICY_UNAVAILABLE
    return POLICY_BLOCKED if filtered else POLICY_NONE


def knowledge_answer(
    *,
    service_url: str,
    prompt: str,
    lang: str,
    mode: str,
    max_sources: int,
    augmentation: str,
    age_policy_setting: Any,
    headers: dict[str, str],
    timeout: float,
    logger: Any = None,
) -> tuple[str | None, str]:
    """`knowledge_reply` as the pair `(answer, policy)`."""
    reply = knowledge_reply(
        service_url=service_url,
        prompt=prompt,
        lang=lang,
        mode=mode,
        max_sources=max_sources,
        augmentation=augmentation,
        age_policy_setting=age_policy_setting,
        headers=headers,
        timeout=timeout,
        logger=logger,
    )
    return reply.answer, reply.policy
