"""The specs' obligations on skills that a message, and the one it answers, can decide."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from pytest_thalovant._project.registrations import INTENT_TOPICS, intent_named_in
from pytest_thalovant._project.rows import language
from pytest_thalovant._watching.traffic import Sent
from pytest_thalovant.rig import captured

#: Gives what is wrong, or something false.
_Test = Callable[[Sent], Any]

_TEMPLATE, _KEYWORD = INTENT_TOPICS[:2]
_ENTITY = "ovos.entity.register"
_STOP_PONG = ("ovos.stop.pong", "skill.stop.pong")
_GUI = ("gui.value.set", "gui.page.show", "gui.clear.namespace")
_ENTRY = ("ovos.utterance.handle", "recognizer_loop:utterance")
_RESERVED_NAMES = ("converse", "response", "stop", "fallback", "common_query")
_GUI_OWN_KEYS = ("__from", "__idle", "__animations")
# Topics from before the specs, which services still listen on: a skill has no other way to them.
_LEGACY_WITH_COLON = ("recognizer_loop:", "padatious:", "question:", "play:", "speak:")
# What a skill tells the core about itself is for the whole device, whoever is speaking.
_HOUSEKEEPING = re.compile(
    r"regist|^detach_|^ovos\.(intent\.(en|dis)able|skill\.loaded|scheduler\.)|^mycroft\.scheduler\."
)


@dataclass(frozen=True)
class Rule:
    clause: str
    #: None is every topic.
    topics: tuple[str, ...] | None
    #: It is about what a skill chooses, so it is the skill's fault even through a helper.
    chosen: bool
    test: _Test


RULES: list[Rule] = []


def _rule(clause: str, *topics: str, chosen: bool = False) -> Callable[[_Test], _Test]:
    def register(test: _Test) -> _Test:
        RULES.append(Rule(clause, topics or None, chosen, test))
        return test

    return register


def violations(sent: Sent) -> Iterator[tuple[Rule, str]]:
    for rule in RULES:
        if (rule.topics is None or sent.topic in rule.topics) and (text := rule.test(sent)):
            yield rule, text


def _session(context: dict[str, Any]) -> dict[str, Any]:
    session = context.get("session")
    return session if isinstance(session, dict) else {}


def _session_id(context: dict[str, Any]) -> Any:
    return _session(context).get("session_id") or "default"


def _inherited(sent: Sent, value: Any) -> bool:
    """Whether a routing value came in with the message being handled."""
    return bool(sent.cause and value in map(sent.cause.context.get, ("source", "destination")))


def _leaves_session(sent: Sent) -> str | None:
    if sent.cause and _session_id(sent.context) == "default" != _session_id(sent.cause.context):
        return "it leaves the user's session for the default one: build it with message.forward"
    return None


def _strings(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(one, str) for one in value)


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _pong(sent: Sent, flag: str) -> str | None:
    if sent.data.get("skill_id") != sent.skill_id:
        return f"skill_id is {sent.data.get('skill_id')!r}, not the skill's own"
    if not isinstance(sent.data.get(flag), bool):
        return f"{flag} is {sent.data.get(flag)!r}: answer True or False"
    return None


def _not_a_reply(sent: Sent) -> str | None:
    if not (sent.cause and sent.cause.topic.endswith(".ping")):
        return None
    asked, asker = sent.cause.context, sent.cause.context.get("source")
    if _session_id(asked) != _session_id(sent.context) or (
        asker and sent.context.get("destination") != asker
    ):
        return "it does not go back to the asker: build it with message.reply"
    return None


_rule("STOP-1/4.2/pong-payload", *_STOP_PONG, chosen=True)(lambda s: _pong(s, "can_handle"))
_rule("STOP-1/4.2/pong-is-a-reply", *_STOP_PONG)(_not_a_reply)
_rule("CONVERSE-1/4.2/pong-payload", "ovos.converse.pong", chosen=True)(
    lambda sent: _pong(sent, "result")
)
_rule("CONVERSE-1/4.2/pong-is-a-reply", "ovos.converse.pong")(_not_a_reply)
_rule(
    "FALLBACK-1/6.1/pong-payload", "ovos.fallback.pong", "ovos.skills.fallback.pong", chosen=True
)(lambda sent: _pong(sent, "can_handle"))
_rule("FALLBACK-1/6.1/pong-is-a-reply", "ovos.fallback.pong", "ovos.skills.fallback.pong")(
    _not_a_reply
)
_rule("GUI-1/8.1/carry-interaction-session", *_GUI)(_leaves_session)


@_rule("MSG-1/2.1/no-empty-segment")
def _empty_segment(sent: Sent) -> Any:
    return re.search(r"^[.:]|[.:]$|[.:]{2}", sent.topic) and "the topic has an empty segment"


@_rule("MSG-1/2.1.1/colon-only-in-specified-dispatch-shapes")
def _colon(sent: Sent) -> Any:
    # A skill id has a dot, so `a.b:c` may be a dispatch.
    head, colon, _ = sent.topic.partition(":")
    known = "." in head or head == sent.skill_id or sent.topic.startswith(_LEGACY_WITH_COLON)
    return colon and not known and "a colon is for dispatches: separate with dots"


@_rule("MSG-1/3.3/no-empty-identifier-emitted")
def _empty_identifier(sent: Sent) -> Any:
    empty = [key for key in ("source", "destination") if sent.context.get(key) == ""]
    return empty and not _inherited(sent, "") and f"{empty[0]} is empty: leave it out"


@_rule("MSG-1/3.3/destination-is-one-string")
def _one_destination(sent: Sent) -> Any:
    value = sent.context.get("destination")
    wrong = not isinstance(value, str | None) and not _inherited(sent, value)
    return wrong and f"destination is {value!r}: name one, or none"


@_rule("MSG-1/4.1/set-session-within-a-session")
def _keeps_session(sent: Sent) -> Any:
    elsewhere = sent.topic in (*captured.SPEECH, *_GUI) or sent.topic.endswith(".pong")
    return not elsewhere and not _HOUSEKEEPING.search(sent.topic) and _leaves_session(sent)


@_rule("MSG-1/5.3/no-response-of-a-response")
def _response_of_response(sent: Sent) -> Any:
    return sent.topic.endswith(".response.response") and "name a topic, and use message.reply"


@_rule("MSG-1/5.3/no-response-of-a-dispatch-topic")
def _response_of_dispatch(sent: Sent) -> Any:
    dispatch = sent.topic.startswith(f"{sent.skill_id}:") and sent.topic.endswith(".response")
    return dispatch and "a dispatch has no .response: name a topic, and use message.reply"


@_rule("SESSION-1/6/session-id-non-empty")
def _session_id_shape(sent: Sent) -> Any:
    value = _session(sent.context).get("session_id", "default")
    return not (isinstance(value, str) and value) and f"session_id is {value!r}"


@_rule("BRIDGE-1/3.3/site-id-not-overwritten")
def _site_kept(sent: Sent) -> Any:
    if not sent.cause or _session_id(sent.context) != _session_id(sent.cause.context):
        return None
    before, after = (_session(c).get("site_id") for c in (sent.cause.context, sent.context))
    return before not in (None, "unknown", after) and f"site_id went from {before!r} to {after!r}"


@_rule("PIPELINE-1/9.1.1/utterance-id-kept-after-entry")
def _utterance_id_kept(sent: Sent) -> Any:
    if not sent.cause or sent.topic in _ENTRY:
        return None
    before, after = sent.cause.context.get("utterance_id"), sent.context.get("utterance_id")
    same_session = _session_id(sent.context) == _session_id(sent.cause.context)
    replaced = same_session and before and after and before != after
    return replaced and "its utterance_id is not that of the message being handled"


@_rule("INTENT-4/3.1/skill-stamps-context")
def _stamped(sent: Sent) -> Any:
    stamp = sent.context.get("skill_id")
    return stamp != sent.skill_id and f"context.skill_id is {stamp!r}, not the skill's own"


@_rule("PIPELINE-1/9.6/speak-payload", *captured.SPEECH, chosen=True)
def _speech_shape(sent: Sent) -> Any:
    data = sent.data
    if not isinstance(data.get("utterance"), str):
        return f"utterance is {data.get('utterance')!r}, not text"
    if "lang" in data and ("_" in str(data["lang"]) or not language(data["lang"])):
        return f"lang is {data['lang']!r}, not a tag such as en-US"
    return not isinstance(data.get("listen", False), bool) and "listen is not True or False"


@_rule("PIPELINE-1/9.6/speak-derived-from-dispatch", *captured.SPEECH)
def _speech_derived(sent: Sent) -> Any:
    if not (sent.cause and sent.cause.topic.startswith(f"{sent.skill_id}:")):
        return None
    if _session_id(sent.context) != _session_id(sent.cause.context):
        return "it is not in the session that asked: use self.speak, or message.forward"
    asked, routing = sent.cause.context, ("source", "destination")
    lost = any(map(asked.get, routing)) and not any(map(sent.context.get, routing))
    return lost and "it has lost source and destination: use self.speak, or message.forward"


@_rule("INTENT-1/5.1/caller-supplies-every-slot", *captured.SPEECH, chosen=True)
def _slots_filled(sent: Sent) -> Any:
    meta, text = sent.data.get("meta"), str(sent.data.get("utterance"))
    if not (isinstance(meta, dict) and meta.get("dialog")):
        return None
    values = meta["data"] if isinstance(meta.get("data"), dict) else {}
    empty = [name for name, value in values.items() if value is None]
    said = empty and re.search(r"\bNone\b", text)
    return said and f"{meta['dialog']}.dialog says 'None': it got no value for {empty[0]}"


@_rule("CONVERSE-1/4.2/no-user-facing-work-in-poll", *captured.SPEECH, "gui.page.show", chosen=True)
def _quiet_poll(sent: Sent) -> Any:
    polled = sent.cause and sent.cause.topic.endswith(".converse.ping")
    return polled and "can_converse only decides: do this in converse"


@_rule("COMMON-QUERY-1/11/skill-does-not-speak", *captured.SPEECH, chosen=True)
def _quiet_query(sent: Sent) -> Any:
    asking = ("question:query", "ovos.common_query.ping", "ovos.common_query.request")
    return sent.cause and sent.cause.topic in asking and "return the answer: the pipeline speaks it"


@_rule(
    "COMMON-QUERY-1/7.1/conf-accompanies-answer",
    *("ovos.common_query.response", "question:query.response"),
    chosen=True,
)
def _confidence(sent: Sent) -> Any:
    conf = sent.data.get("conf")
    valid = type(conf) in (int, float) and 0 <= sent.data["conf"] <= 1
    return sent.data.get("answer") and not valid and f"conf is {conf!r}, not a number from 0 to 1"


@_rule(
    "FALLBACK-1/3.1/skill-registers",
    "ovos.fallback.register",
    "ovos.skills.fallback.register",
    chosen=True,
)
def _fallback_priority(sent: Sent) -> Any:
    priority = sent.data.get("priority")
    return type(priority) is not int and f"priority is {priority!r}, not a whole number"


@_rule("PIPELINE-1/7.3/reserved-names-not-registered", *INTENT_TOPICS, chosen=True)
def _reserved_name(sent: Sent) -> Any:
    name = intent_named_in(sent.record.frame)[1]
    return name in _RESERVED_NAMES and f"the intent name {name!r} is reserved: rename it"


@_rule("INTENT-3/3/no-colon-in-name-parts", _TEMPLATE, _KEYWORD, chosen=True)
def _colon_in_name(sent: Sent) -> Any:
    names = [str(sent.data.get(key)) for key in ("skill_id", "intent_name")]
    return next((f"{name!r} has a colon: rename it" for name in names if ":" in name), None)


@_rule("INTENT-4/3.2/intent-identity-fields", _TEMPLATE, _KEYWORD)
def _identity(sent: Sent) -> Any:
    keys = ("skill_id", "intent_name", "lang")
    missing = [key for key in keys if not (sent.data.get(key) and isinstance(sent.data[key], str))]
    return missing and f"it has no {', '.join(missing)}"


@_rule("INTENT-4/6.1/template-payload-shape", _TEMPLATE)
def _template_shape(sent: Sent) -> Any:
    if not (sent.data.get("samples") and _strings(sent.data["samples"])):
        return "samples is not a list of one or more templates"
    wrong = [key for key in ("blacklist", "required_slots") if not _strings(sent.data.get(key, []))]
    return wrong and f"{wrong[0]} is not a list of strings"


@_rule("INTENT-4/6.1/required-slots-declared", _TEMPLATE, chosen=True)
def _required_slots(sent: Sent) -> Any:
    if not (required := _list(sent.data.get("required_slots"))):
        return None
    slots = re.findall(r"\{(?:\w+:)?(\w+)\}", str(sent.data.get("samples")))
    return next((f"no template has the slot {n!r}" for n in required if n not in slots), None)


@_rule("INTENT-4/5.3/skill-sends-valid-constraints", _KEYWORD, chosen=True)
def _constraints(sent: Sent) -> Any:
    roles = [_list(sent.data.get(role)) for role in ("required", "optional", "excluded")]
    one_of = [word for group in _list(sent.data.get("one_of")) for word in _list(group)]
    name = sent.data.get("intent_name")
    if not roles[0] and not one_of:
        return f"{name} requires no keyword"
    names = [
        word
        for role in (*roles, one_of)
        for word in {str(one.get("name")) for one in role if isinstance(one, dict)}
    ]
    twice = sorted(word for word in names if names.count(word) > 1)
    return twice and f"{name} has {twice[0]!r} in two roles"


@_rule("INTENT-4/7.1/entity-payload-shape", _ENTITY, chosen=True)
def _entity_shape(sent: Sent) -> Any:
    samples, name = sent.data.get("samples"), sent.data.get("entity_name")
    if not (samples and _strings(samples)):
        return f"the entity {name} has no values"
    return re.search(r"\{\w+\}", " ".join(samples)) and f"a value of the entity {name} has a slot"


@_rule("AUDIO-1/4.1/queue-has-one-source", "ovos.audio.queue")
@_rule("AUDIO-1/4.2/play-sound-has-one-source", "ovos.audio.play_sound")
def _one_source(sent: Sent) -> Any:
    return bool(sent.data.get("uri")) == bool(sent.data.get("audio")) and "give uri or audio, once"


@_rule("GUI-1/4.1/every-message-has-from", *_GUI)
def _gui_from(sent: Sent) -> Any:
    return not isinstance(sent.data.get("__from"), str) and "it has no __from"


@_rule("GUI-1/4.1/from-is-own-namespace", *_GUI)
def _gui_namespace(sent: Sent) -> Any:
    name = sent.data.get("__from")
    return isinstance(name, str) and name != sent.skill_id and f"__from is {name!r}, not its own id"


@_rule("GUI-1/4.1/no-dunder-content-keys", "gui.value.set", chosen=True)
def _gui_keys(sent: Sent) -> Any:
    keys = [key for key in sent.data if key.startswith("__") and key not in _GUI_OWN_KEYS]
    return keys and f"the key {keys[0]!r} starts with two underscores"


@_rule("GUI-1/4.2/first-page-is-a-template", "gui.page.show", chosen=True)
def _gui_template(sent: Sent) -> Any:
    first = next(iter(_list(sent.data.get("page_names"))), None)
    return not str(first).startswith("SYSTEM_") and f"the page {first!r} is no SYSTEM_ template"


@_rule("GUI-1/3.3/idle-is-never-null", "gui.page.show")
def _gui_idle(sent: Sent) -> Any:
    return sent.data.get("__idle", False) is None and "__idle is null: leave it out"


@_rule("GUI-1/3.5/images-are-urls-or-data-uris", "gui.value.set")
def _gui_images(sent: Sent) -> Any:
    images = (sent.data.get(key) for key in ("image", "icon"))
    paths = [i for i in images if i and not str(i).startswith(("http://", "https://", "data:"))]
    return paths and "an image is neither an http(s) URL nor a data: URI"


@_rule("GUI-1/3.4/table-rows-match-columns", "gui.value.set", chosen=True)
def _gui_table(sent: Sent) -> Any:
    width = len(_list(sent.data.get("columns")))
    rows = [row for row in _list(sent.data.get("rows")) if isinstance(row, list)]
    uneven = [row for row in rows if width and len(row) != width]
    return uneven and f"a row has {len(uneven[0])} cells for {width} columns"
