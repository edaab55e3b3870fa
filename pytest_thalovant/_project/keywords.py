"""Turns keyword intents, and the regular expressions among their keywords, into sentences."""

from __future__ import annotations

import importlib
import random
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pytest_thalovant._project.registrations import intent_named_in
from pytest_thalovant.rig import Record
from thalovant_skillkit._runtime.languages import same_language

SLOT = re.compile(r"\{(\w+)\}")
_FILLERS = ("zorblat", "7", "quim vandor")
MISNAMED = (
    "The installed ovos-workshop misnames the groups of .rx files, so an intent that requires "
    "one cannot match: use an .intent file with a slot"
)
_TRIES = 12
# ovos-workshop 9 sends most words with the intent, and no longer one by one.
_WORDS = ("register_vocab", "ovos.intent.register.keyword")
_CLASSES = {"CATEGORY_DIGIT": "7", "CATEGORY_SPACE": " ", "CATEGORY_NOT_WORD": " "}
_regexes: Any = importlib.import_module(
    "re._parser" if sys.version_info >= (3, 11) else "sre_parse"
)


@dataclass(frozen=True)
class Wording:
    #: With `{name}` where a regular expression captures free text.
    text: str
    #: For each of those, a value that the expression accepts.
    values: Mapping[str, str]

    @property
    def sentence(self) -> str:
        return SLOT.sub(lambda slot: self.values.get(slot[1], slot[0]), self.text)


@dataclass(frozen=True)
class KeywordIntent:
    #: Each holds the keywords of which a sentence needs one.
    needs: Sequence[Sequence[str]]
    optional: Sequence[str]
    #: By keyword, for the whole skill.
    words: Mapping[str, Sequence[str]]
    patterns: Mapping[str, Sequence[str]]
    #: It needs a group of an `.rx` file, before which ovos-workshop 9.8 puts the skill's id twice.
    misnamed: bool = False

    @property
    def unsayable(self) -> list[str]:
        """The keywords that it needs and that have no words: contexts, or untranslated files."""
        return [name for group in self.needs if not any(map(self._has, group)) for name in group]

    @property
    def needs_a_capture(self) -> bool:
        by_regex = self.patterns.keys() - self.words.keys()
        return any(by_regex.issuperset(group) for group in self.needs)

    def wordings(self, limit: int, seed: str = "") -> list[Wording]:
        """The barest first, then one with each optional keyword. `unsayable` ones are left out."""
        rng = random.Random(seed)
        groups = [some for group in self.needs if (some := list(filter(self._has, group)))]
        extras: list[list[str]] = [[], *([name] for name in self.optional if self._has(name))]
        found: dict[str, Wording] = {}
        for turn in range(max(limit, len(extras)) * 2):
            names = [group[turn % len(group)] for group in groups] + extras[turn % len(extras)]
            # Adapt is surer of a sentence of which less is captured.
            fillers = _FILLERS[turn // len(extras) % 2 :]
            if (wording := self._wording(names, rng, fillers)).text:
                found.setdefault(wording.sentence, wording)
        return list(found.values())[:limit]

    def _has(self, name: str) -> bool:
        return bool(self.words.get(name) or self.patterns.get(name))

    def _wording(self, names: Sequence[str], rng: random.Random, fillers: Sequence[str]) -> Wording:
        captures: list[str] = []
        values: dict[str, str] = {}
        covered: set[str] = set()
        for name in names:
            if name not in covered and not self.words.get(name):
                pattern = rng.choice(self.patterns[name])
                if example := example_of(pattern, rng, fillers):
                    captures.append(example.text)
                    values |= example.values
                    covered |= re.compile(pattern).groupindex.keys()
        captured = f" {' '.join(captures)} "
        words = [
            rng.choice(self.words[name])
            for name in dict.fromkeys(names)
            if self.words.get(name) and not any(f" {w} " in captured for w in self.words[name])
        ]
        # Last, since a capture takes all that follows it.
        return Wording(" ".join([*words, *captures]), values)


def keyword_intents(records: Iterable[Record], lang: str) -> dict[tuple[str, str], KeywordIntent]:
    """What was registered, by skill id and intent name. Keywords go by their names in the skill."""
    words: dict[str, list[str]] = defaultdict(list)
    patterns: list[str] = []
    intents = {}
    for frame in (record.frame for record in records):
        if frame.topic == "register_intent":
            intents[intent_named_in(frame)] = frame.data
        elif frame.topic not in _WORDS or not same_language(frame.data.get("lang", lang), lang):
            continue
        elif frame.topic != "register_vocab":
            data = frame.data
            roles = [data.get("required"), data.get("optional"), *data.get("one_of", ())]
            for keyword in (keyword for role in roles for keyword in role or ()):
                name = _prefix(data["skill_id"]) + keyword["name"]
                words[name] = words[name] or list(keyword["samples"])
        elif frame.data.get("regex"):
            patterns.append(frame.data["regex"])
        elif word := str(frame.data.get("entity_value") or "").strip():
            words[str(frame.data.get("entity_type"))].append(word)
    return {key: _intent(key[0], data, words, patterns) for key, data in intents.items()}


def _intent(
    skill_id: str, data: Mapping[str, Any], words: Mapping[str, list[str]], patterns: list[str]
) -> KeywordIntent:
    # OVOS puts the skill's id before each name, and some releases do so twice.
    prefix = _prefix(skill_id)
    prefixes = re.compile(f"(^|(?<=<)|(?<=P=))({re.escape(prefix)})+")

    def own(name: str) -> str:
        return prefixes.sub("", name)

    by_group = defaultdict(list)
    for pattern in (own(pattern) for pattern in patterns if prefix in pattern):
        for name in re.findall(r"\(\?P<(\w+)>", pattern):
            by_group[name].append(pattern)
    needs = [[own(name)] for name, _ in data.get("requires") or ()]
    needs += [[own(name) for name in group] for group in data.get("at_least_one") or ()]
    return KeywordIntent(
        needs,
        [own(name) for name, _ in data.get("optional") or ()],
        {own(name): found for name, found in words.items() if name.startswith(prefix)},
        dict(by_group),
        any(all(f"(?P<{prefix * 2}{name}>" in "".join(patterns) for name in one) for one in needs),
    )


def _prefix(skill_id: str) -> str:
    return "".join(letter if letter.isalnum() else "_" for letter in skill_id)


def example_of(
    pattern: str, rng: random.Random, fillers: Sequence[str] = _FILLERS
) -> Wording | None:
    """Something that `pattern` matches, with each of its named groups filled if that can be."""
    try:
        compiled, tree = re.compile(pattern, re.IGNORECASE), _regexes.parse(pattern)
    except re.error:
        return None
    names = {number: name for name, number in compiled.groupindex.items()}
    for _ in range(_TRIES):
        values: dict[str, str] = {}
        text = " ".join("".join(_spell(tree, names, values, rng)).split())
        for tried in (*(dict.fromkeys(values, filler) for filler in fillers), values):
            wording = Wording(text, tried)
            if (found := compiled.search(wording.sentence)) and any(found.groupdict().values()):
                return wording
    return None


def _spell(
    tree: Any, names: Mapping[int, str], values: dict[str, str], rng: random.Random
) -> Iterator[str]:
    for operator, argument in tree:
        kind = str(operator)
        if kind == "LITERAL":
            yield chr(argument)
        elif kind in ("ANY", "NOT_LITERAL"):
            yield "x"
        elif kind == "IN":
            yield _member(*argument[0])
        elif kind == "BRANCH":
            yield from _spell(rng.choice(argument[1]), names, values, rng)
        elif kind == "SUBPATTERN":
            inner = "".join(_spell(argument[3], names, values, rng))
            if argument[0] in names and argument[3].getwidth()[1] > 1000:
                values[names[argument[0]]] = inner
                inner = f"{{{names[argument[0]]}}}"
            yield inner
        elif kind.endswith("_REPEAT"):
            least, most, repeated = argument
            once = "".join(_spell(repeated, names, values, rng))
            if most > 1 and not least and once in ("x", " "):
                yield " "  # Room for anything.
            else:
                yield once * (least or (1 if "{" in once else rng.randint(0, 1)))


def _member(operator: Any, argument: Any) -> str:
    kind = str(operator)
    if kind in ("LITERAL", "RANGE"):
        return chr(argument if kind == "LITERAL" else argument[1])
    return _CLASSES.get(str(argument), "x")
