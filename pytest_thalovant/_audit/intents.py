"""The items for intents that have no template lines: keyword intents, and untranslated ones."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pytest

from pytest_thalovant._audit.items import NOT_INTENTS, Check, Outcome, shown, taker
from pytest_thalovant._project.keywords import MISNAMED, KeywordIntent
from pytest_thalovant._project.rows import language
from pytest_thalovant._project.subjects import Subject, files_under, nearest
from thalovant_skillkit._tools.locale_tree import SOURCE_LOCALE, read_supported
from thalovant_skillkit._tools.sources import SourceError, text_or_empty

if TYPE_CHECKING:
    from pytest_thalovant._audit.stage import Stage

#: The `text` of their known misses.
KEYWORDS, TRANSLATED = "keywords", "translated"
# The sentences are ours, and a sibling that shares keywords may fairly take several.
_TRIES_PER_SAMPLE = 4
_UNSURE = (
    ". Adapt gives a regex's capture half its confidence, and this pipeline has no adapt-low: "
    "use an .intent file with a slot"
)


class Inventory:
    """What a skill's files say of its intents, over all its languages."""

    def __init__(self, subject: Subject) -> None:
        self.skill_id = subject.skill_id
        self._subject = subject
        self._templates = {
            lang: {path.stem for path in locale.files(".intent")}
            for lang, locale in subject.locales.items()
        }

    @cached_property
    def _code(self) -> str:
        files = files_under(self._subject.module_file.parent)
        return "\n".join(text_or_empty(path) for path in files if path.suffix == ".py")

    @cached_property
    def may_have_keywords(self) -> bool:
        return re.search(r"IntentBuilder|\.require\(|\bIntent\(", self._code) is not None

    @cached_property
    def _in_use(self) -> set[str]:
        """A file that one translation has left over is not the other languages' fault."""
        main = self._templates.get(nearest(SOURCE_LOCALE, self._templates) or "", set())
        return {
            name
            for name in set().union(*self._templates.values())
            if name in main or re.search(rf"[\"']{re.escape(name)}\.intent", self._code)
        }

    def templates_lacking_in(self, lang: str) -> list[str]:
        return sorted(self._in_use - self._templates.get(lang, set()))

    @cached_property
    def keywords(self) -> set[str]:
        """Those that some language has words for, in lower case. Any other is a context."""
        names = set()
        for locale in self._subject.locales.values():
            names |= {path.stem for path in locale.files(".voc")}
            for path in locale.files(".rx"):
                names |= set(re.findall(r"\(\?P<(\w+)>", text_or_empty(path)))
        return {name.lower() for name in names}

    def promises(self, lang: str) -> bool:
        locale = self._subject.locales.get(lang)
        with suppress(SourceError):  # `check` names it.
            supported = read_supported(locale.folder.parent) if locale else None
            return supported is not None and lang in map(language, supported["locales"])
        return False


class _OfASkill(Check):
    def __init__(self, *, about: Inventory, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.about = about

    def lacks(self, outcome: Outcome, what: str) -> str:
        """As in `check`, a gap is an error only in a language that `supported.json` lists."""
        outcome.untranslated = True
        text = f"{outcome.key.intent} cannot be said in {self.lang}, which has no {what}"
        if self.about.promises(self.lang):
            return f"{text}, though supported.json lists it"
        outcome.excuse = "not translated"
        return text


class Untranslated(_OfASkill):
    """An `.intent` file that the language lacks."""

    def problems(self, outcome: Outcome) -> Iterator[str]:
        name, stage = self.row.intent, self.stage()
        if (self.about.skill_id, name) in stage.registered:
            pytest.skip(f"{name} has no file in {self.lang}, and OVOS takes another region's")
        outcome.tally = "templates"
        yield self.lacks(outcome, f"{name}.intent")


class Keywords(_OfASkill):
    """All of a language's keyword and regex intents, since only a boot tells which there are."""

    def runtest(self) -> None:
        stage, skill_id = self.stage(), self.about.skill_id
        intents = {key[1]: one for key, one in stage.keyword_intents.items() if key[0] == skill_id}
        for name, intent in sorted(intents.items()):
            contexts = [one for one in intent.unsayable if one.lower() not in self.about.keywords]
            if stage.registered[skill_id, name].disabled:
                self.untried.append(f"{name} is disabled when the skill starts")
            elif contexts and contexts == intent.unsayable:
                self.untried.append(f"{name} needs the context {' or '.join(contexts)}")
            elif not (stage.matches_keywords or intent.unsayable):
                self.untried.append(
                    f"{name} needs a keyword engine, such as adapt, in the pipeline"
                )
            elif not (intent.unsayable or intent.wordings(1, name)):
                self.untried.append(f"no sentence could be made for {name}")
            else:
                outcome = Outcome(self.key._replace(intent=name), "keywords")
                self.weigh(outcome, self._problems(name, intent, stage, outcome))
        registered = {name for owner, name in stage.registered if owner in self.audit.own_ids}
        self.outcomes += [
            Outcome(key, "stale")
            for key in self.audit.known.entries
            if key._replace(intent="") == self.key and key.intent not in registered
        ]
        self.conclude()
        if not self.outcomes:
            pytest.skip("no keyword intent could be tried")

    def _problems(
        self, name: str, intent: KeywordIntent, stage: Stage, outcome: Outcome
    ) -> Iterator[str]:
        skill_id = self.about.skill_id
        if lacking := [one for one in intent.unsayable if one.lower() in self.about.keywords]:
            yield self.lacks(outcome, f"words for {', '.join(lacking)}")
            return
        misses = []
        for wording in intent.wordings(self.config.option.ovos_samples * _TRIES_PER_SAMPLE, name):
            match = stage.match(wording.sentence, stage.registered[skill_id, name].contexts)
            if match.skill_id == skill_id and (
                match.intent == name or stage.share_a_handler(skill_id, (name, match.intent))
            ):
                return
            misses.append((wording.sentence, match))
        sentence, match = misses[0]
        if match.skill_id in self.audit.skill_ids - {skill_id} and match.intent not in NOT_INTENTS:
            outcome.theft = (f"{match.skill_id}:{match.intent}", f"{skill_id}:{name}", sentence)
        others = f"; so did {len(misses) - 1} more of its sentences" * (len(misses) > 1)
        unsure = intent.needs_a_capture and not (match.matched or stage.takes_unsure_keywords)
        hint = f". {MISNAMED}" if intent.misnamed else _UNSURE * unsure
        yield f"{shown(sentence)} missed {name}: {taker(match)}{others}{hint}"
