"""Draws the page. It is a tree of elements, so no text can become markup."""

from __future__ import annotations

import base64
import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

from pytest_thalovant._report.entries import KINDS, Conversation, Entry

#: Characters of cards. Later ones are listed by title, and the last only counted.
_ROOM_FOR_CARDS, _MOST_TITLES = 3_000_000, 1000
_OPEN_AT_FIRST = 5
_ROOM_COLOURS = 6
_HEADINGS = {
    "failure": "Failed tests",
    "fault": "Faults",
    "note": "Notes",
    "explored": "Explored conversations",
}
_LABELS = {"screen": "Screen", "sound": "Sound"}


@dataclass(frozen=True)
class Run:
    name: str
    #: Of each test.
    outcomes: Sequence[str]
    #: Whether it came to its end.
    complete: bool
    failed: bool


def render(run: Run, entries: Sequence[Entry]) -> str:
    style, script = (
        files(__package__).joinpath(name).read_text("utf-8") for name in ("page.css", "page.js")
    )
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    by_kind = {kind: [card for card in entries if card["kind"] == kind] for kind in KINDS}
    by_kind = {kind: cards for kind, cards in by_kind.items() if cards}
    verdict, mood = _verdict(run, by_kind)

    root = Element("html", lang="en")
    head = SubElement(root, "head")
    SubElement(head, "meta", charset="utf-8")
    SubElement(head, "meta", {"http-equiv": "Content-Security-Policy", "content": policy})
    SubElement(head, "meta", name="viewport", content="width=device-width, initial-scale=1")
    _add(head, "title", f"{run.name}: {verdict}")
    _add(head, "style", style)
    body = SubElement(root, "body")
    header = _add(body, "header", css=mood)
    _add(header, "p", f"OVOS report · {run.name}", "quiet")
    _add(header, "h1", verdict)
    tally = [f"{count:,} {outcome}" for outcome, count in sorted(Counter(run.outcomes).items())]
    if tally:
        _add(header, "p", f"{_count(len(run.outcomes), 'test')}: {', '.join(tally)}", "quiet")
    if not run.complete:
        _add(header, "p", "The run stopped early, so some tests may not have run.")
    if len(by_kind) > 1:
        links = _add(header, "nav")
        for kind, cards in by_kind.items():
            _add(links, "a", f"{_HEADINGS[kind]} ({len(cards):,})", href=f"#{kind}")
    _sections(SubElement(body, "main"), by_kind)
    _add(body, "script", script)
    return f"<!doctype html>\n{_html(root)}\n"


def _verdict(run: Run, by_kind: Mapping[str, Sequence[Entry]]) -> tuple[str, str]:
    if failed := run.outcomes.count("failed"):
        return f"{_count(failed, 'test')} failed", "bad"
    if faults := by_kind.get("fault"):
        return _count(len(faults), "fault"), "bad"
    if run.failed:
        return "No test failed, but the run did: see pytest's output", "bad"
    if not run.complete:
        return "The run did not finish", "unsure"
    return ("Nothing failed", "good") if run.outcomes else ("No tests ran", "unsure")


def _sections(main: Element, by_kind: Mapping[str, Sequence[Entry]]) -> None:
    room = _ROOM_FOR_CARDS
    for number, (kind, cards) in enumerate(by_kind.items()):
        section = _add(main, "section", id=kind)
        _add(section, "h2", _HEADINGS[kind])
        # Each kind that follows keeps a share.
        reserved = (len(by_kind) - number - 1) * _ROOM_FOR_CARDS // (2 * len(KINDS))
        drawn = 0
        while drawn < len(cards) and room > reserved:
            is_open = kind in ("failure", "fault") and drawn < _OPEN_AT_FIRST
            room -= len(_html(_card(section, cards[drawn], is_open=is_open)))
            drawn += 1
        if rest := cards[drawn:]:
            listing = _folded(section, f"{len(rest):,} more, with no room for details", "rest")
            titles = _add(listing, "ul")
            for card in rest[:_MOST_TITLES]:
                _add(_add(titles, "li", card["title"]), "small", card["cause"])
            if len(rest) > _MOST_TITLES:
                _add(titles, "li", f"… and {len(rest) - _MOST_TITLES:,} more")


def _card(section: Element, card: Entry, *, is_open: bool) -> Element:
    details = _add(section, "details", css=f"card {card['kind']}")
    if is_open:
        details.set("open", "")
    summary = _add(details, "summary")
    _add(summary, "strong", card["title"])
    if card["cause"]:
        _add(summary, "span", card["cause"], "cause")
    if card["languages"]:
        _add(summary, "small", ", ".join(card["languages"]))
    inside = _add(details, "div", css="inside")
    if card["conversation"]:
        _chat(inside, card["conversation"])
    if card["text"] and card["conversation"] and card["kind"] == "failure":
        _add(_folded(inside, "What pytest said"), "pre", card["text"])
    elif card["text"]:
        _add(inside, "pre", card["text"])
    if card["test"]:
        paste = _add(inside, "div", css="paste")
        _add(paste, "h3", "A test to paste")
        _add(paste, "button", "Copy", type="button", **{"aria-live": "polite"})
        _add(paste, "pre", card["test"])
    return details


def _chat(parent: Element, steps: Conversation) -> None:
    rooms = list(dict.fromkeys(room for step in steps for room in _rooms_of(step)))
    chat = _add(parent, "div", css="chat")
    if len(rooms) > 1:
        choice = _add(chat, "div", css="rooms", role="group", **{"aria-label": "Rooms"})
        for room in (None, *rooms):
            label, css = (_place(room), _colour(room, rooms)) if room else ("All rooms", "")
            button = _add(choice, "button", label, css, type="button")
            button.set("aria-pressed", "false" if room else "true")
            button.set("data-room", str(rooms.index(room)) if room else "")
    listing = _add(chat, "ol")
    for step in steps:
        item = _add(listing, "li", css="step")
        item.set("data-rooms", " ".join(str(rooms.index(room)) for room in _rooms_of(step)))
        _step(item, step, rooms)


def _step(item: Element, step: Mapping[str, Any], rooms: Sequence[str]) -> None:
    if step["said"] is None:
        _add(item, "p", step["title"], "action")
    else:
        bubble = _add(item, "div", css=f"bubble said {_colour(step['room'], rooms)}")
        _add(bubble, "small", _place(step["room"]))
        _add(bubble, "p", step["said"], dir="auto")
    for event in step["events"]:
        kind = event["kind"]
        if kind == "speech":
            bubble = _add(item, "div", css=f"bubble speech {_colour(event['room'], rooms)}")
            elsewhere = step["said"] is not None and event["room"] != step["room"]
            to = f"to {_place(event['room'])}" + f", not {_place(step['room'])}" * elsewhere
            _add(bubble, "small", " · ".join(filter(None, (to, event["detail"]))))
            _add(bubble, "p", event["text"], dir="auto")
        elif kind in ("match", "miss") and step["stages"]:
            label = f"{event['text']} · {_count(len(step['stages']), 'stage')} tried"
            stages = _add(_folded(item, label, kind), "ol", css="stages")
            for stage in step["stages"]:
                _add(stages, "li", stage)
        else:
            box = _add(item, "div", css=f"event {kind}")
            if kind in _LABELS:
                _add(box, "small", _LABELS[kind])
            _add(box, "p", event["text"])
            if event["detail"]:
                _add(box, "pre", event["detail"])
    if step["bus"]:
        bus = _add(_folded(item, f"Bus: {_count(step['messages'], 'message')}", "bus"), "ol")
        for topic, session, data in step["bus"]:
            message = _add(bus, "li")
            _add(message, "b", topic).tail = " "
            _add(message, "i", session).tail = " "
            _add(message, "span", data)


def _rooms_of(step: Mapping[str, Any]) -> list[str]:
    rooms = [step["room"]] if step["said"] is not None else []
    rooms += (event["room"] for event in step["events"])
    return list(dict.fromkeys(filter(None, rooms)))


def _place(room: str) -> str:
    return "the device itself" if room == "default" else room


def _colour(room: str, rooms: Sequence[str]) -> str:
    return f"room{rooms.index(room) % _ROOM_COLOURS}" if room in rooms else ""


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _folded(parent: Element, label: str, css: str = "") -> Element:
    details = _add(parent, "details", css=css)
    _add(details, "summary", label)
    return details


def _add(parent: Element, tag: str, text: str = "", css: str = "", **attributes: str) -> Element:
    element = SubElement(parent, tag, attributes | ({"class": css} if css else {}))
    element.text = text
    return element


def _html(element: Element) -> str:
    return tostring(element, encoding="unicode", method="html")
