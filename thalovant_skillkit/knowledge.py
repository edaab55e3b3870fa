"""A client for the knowledge service, and the age policy that goes with its answers."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

import requests

from thalovant_skillkit._runtime.log import LOG
from thalovant_skillkit.network import RequestBudget
from thalovant_skillkit.service import request_headers

__all__ = [
    "AI_AUGMENTATION_DEFAULT",
    "POLICY_BLOCKED",
    "POLICY_NONE",
    "POLICY_NO_ANSWER",
    "POLICY_UNAVAILABLE",
    "PROVENANCE_LLM_AUGMENTED",
    "PROVENANCE_SKILL",
    "PROVENANCE_SOURCE",
    "SUPPORTED_AUDIENCE_AGE_BOUNDARIES",
    "SUPPORTED_AUDIENCE_AGE_BOUNDARY_STRINGS",
    "KnowledgeReply",
    "knowledge_answer",
    "knowledge_reply",
    "normalize_ai_augmentation",
    "parse_age_policy",
    "request_headers",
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

_AUGMENTATION_ON = ("on", "true", "yes", "enable", "enabled", "force", "forced", "always")
_AUGMENTATION_OFF = ("off", "false", "no", "disable", "disabled", "none")
_SOURCES_ONLY = ("source", "sources", "source-only", "source_only")
_BUDGET = RequestBudget()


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
        with requests.post(
            f"{base_url}/v1/knowledge/answer",
            json=payload,
            headers=headers,
            timeout=timeout,
            stream=True,
        ) as response:
            if response.status_code == 404:
                return KnowledgeReply(None, POLICY_NO_ANSWER)
            with _BUDGET.limit(timeout):
                body = json.loads(_BUDGET.read(response))
        if not isinstance(body, dict):
            raise ValueError("the answer is not a JSON object")
    except (OSError, ValueError, RecursionError) as error:
        # Only the kind of error: its text can hold the question or the URL's credentials.
        log.warning(f"the knowledge request failed: {type(error).__name__}")
        return KnowledgeReply(None, POLICY_NONE)

    policy = _policy_of(body.get("age_policy"), enforced=age_policy is not None)
    if not response.ok:
        log.warning(f"the knowledge request failed: status {response.status_code}")
        # A verdict stands even when it comes with an error status.
        return KnowledgeReply(None, policy if age_policy else POLICY_NONE)
    text = body.get("text")
    if policy == POLICY_UNAVAILABLE or not isinstance(text, str) or not text.strip():
        return KnowledgeReply(None, policy)
    return KnowledgeReply(text.strip(), policy, bool(body.get("augmented")))


def _policy_of(verdict: Any, *, enforced: bool) -> str:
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
