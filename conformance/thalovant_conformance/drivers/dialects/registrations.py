"""Registration payloads, in INTENT-4's dialect and in the one before it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

KEYWORD, TEMPLATE = "keyword", "template"
SPEC, LEGACY = "spec", "legacy"
TOPICS = {KEYWORD: "ovos.intent.register.keyword", TEMPLATE: "ovos.intent.register.template"}
LEGACY_TOPICS = {KEYWORD: "register_intent", TEMPLATE: "padatious:register_intent"}
ENTITY = "ovos.entity.register"

Payload = tuple[str, dict[str, Any]]


@dataclass(frozen=True)
class Intent:
    skill_id: str
    name: str

    @property
    def topic(self) -> str:
        return f"{self.skill_id}:{self.name}"

    def identity(self, **more: Any) -> dict[str, Any]:
        """The payload that names it on the deregister, enable and disable topics."""
        return {"skill_id": self.skill_id, "intent_name": self.name, **more}


def vocabulary(name: str, *samples: str) -> dict[str, Any]:
    """A descriptor. With no samples, its name is its one word."""
    return {"name": name, "samples": list(samples or [name])}


def of_phrase(method: str, phrase: str, name: str = "go") -> dict[str, Any]:
    """The smallest definition that `phrase` triggers, with every field that is usually sent."""
    if method == TEMPLATE:
        return {"samples": [phrase], "blacklist": []}
    words = vocabulary(f"{name}_words", phrase)
    return {"required": [words], "optional": [], "one_of": [], "excluded": []}


def messages(
    dialect: str, method: str, intent: Intent, lang: str, definition: Mapping[str, Any]
) -> list[Payload]:
    if dialect == SPEC:
        return [(TOPICS[method], intent.identity(lang=lang, **definition))]
    if method == KEYWORD:
        return list(_legacy_keyword(intent, lang, dict(definition)))
    fields = {"blacklisted_words" if k == "blacklist" else k: v for k, v in definition.items()}
    data = {"name": intent.topic, "lang": lang, "file_name": "", "blacklisted_words": [], **fields}
    return [(LEGACY_TOPICS[TEMPLATE], data)]


def entity(dialect: str, skill_id: str, name: str, lang: str, samples: Any) -> Payload:
    body = {"lang": lang, "samples": samples}
    if dialect == SPEC:
        return ENTITY, {"skill_id": skill_id, "entity_name": name, **body}
    return "padatious:register_entity", {"name": f"{skill_id}:{name}", "file_name": "", **body}


def removal(dialect: str, intent: Intent) -> Payload:
    if dialect == SPEC:
        return "ovos.intent.deregister", intent.identity()
    return "detach_intent", {"intent_name": intent.topic}


def _legacy_keyword(intent: Intent, lang: str, definition: dict[str, Any]) -> Iterator[Payload]:
    required, optional, groups, excluded = (
        definition.pop(role, []) for role in ("required", "optional", "one_of", "excluded")
    )
    for words in (*required, *optional, *excluded, *(w for group in groups for w in group)):
        for sample in words["samples"]:
            entry = {"entity_value": sample, "entity_type": words["name"], "lang": lang}
            yield "register_vocab", entry
    parser = {
        "name": intent.topic,
        "lang": lang,
        "requires": [[words["name"]] * 2 for words in required],
        "optional": [[words["name"]] * 2 for words in optional],
        "at_least_one": [[words["name"] for words in group] for group in groups],
        "excludes": [words["name"] for words in excluded],
    }
    yield LEGACY_TOPICS[KEYWORD], {**parser, **definition}
