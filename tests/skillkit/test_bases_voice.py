"""The base classes behind real intent matching, with several rooms."""

import pytest

SKILL = """
from ovos_workshop.decorators import intent_handler
from thalovant_skillkit import session_of
from thalovant_skillkit.sessions import SessionStateStore
from thalovant_skillkit.skill import ThalovantConversationalFallbackSkill
from thalovant_skillkit.ssml import spell


class TeaSkill(ThalovantConversationalFallbackSkill):
    FALLBACK_PRIORITY = 98
    QUESTIONS_ONLY = True

    def initialize(self):
        super().initialize()
        self.codes = SessionStateStore(10)

    @intent_handler("order.intent")
    def order(self, message):
        code = self.codes[session_of(message)["session_id"]] = spell("T42")
        self.speak_varied_dialog("ordered", {"code": code})

    def converse(self, message):
        code = self.codes.get(session_of(message)["session_id"])
        return bool(code and self.utterance(message) == "again" and self.speak_to(message, code))

    def can_answer(self, message):
        text, lang = self.utterance(message), self.lang_of(message)
        return self.claims(text, lang) and self.mentions(text, "tea", lang)

    def reply(self, utterance, lang, context):
        return self.dialog("steep", lang)
"""
FILES = {
    "pyproject.toml": '[project]\nname = "tea"\nversion = "1"\n'
    '[project.entry-points."opm.skill"]\n"tea.tests" = "tea_skill:TeaSkill"\n',
    "tea_skill/__init__.py": SKILL,
    "tea_skill/locale/en-US/order.intent": "order a pot",
    "tea_skill/locale/en-US/ordered.dialog": "Order {code}",
    "tea_skill/locale/en-US/tea.voc": "(green|black) tea",
    "tea_skill/locale/en-US/steep.dialog": "Three minutes",
    "tea_skill/locale/en-US/steep.ssml": "<emphasis>Three</emphasis> minutes",
    "tea_skill/locale/fr-FR/tea.voc": "thé vert",
    "tea_skill/locale/fr-FR/steep.dialog": "Trois minutes",
}


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    root = tmp_path_factory.mktemp("tea")
    for name, text in FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    return root


@pytest.fixture
def home(request, checkout):
    request.applymarker(pytest.mark.ovos(skills=[checkout], langs=["en-US", "fr-FR"]))
    return request.getfixturevalue("voice")


def test_a_fallback_answers_questions_in_each_rooms_language(home):
    english = home.room("kitchen").say("how long for green tea")
    assert english.spoken == ["Three minutes"]
    assert english.spoken_ssml == ["<speak><emphasis>Three</emphasis> minutes</speak>"]
    french = home.room("cuisine", lang="fr-FR").say("combien de temps pour le thé vert")
    assert (french.spoken, french.spoken_ssml) == (["Trois minutes"], [None])
    assert not home.say("I like green tea").matched


def test_a_follow_up_reaches_only_the_room_that_ordered(home):
    kitchen = home.room("kitchen")
    order = kitchen.say("order a pot")
    assert (order.intent, order.dialogs, order.spoken) == ("order", ["ordered"], ["Order T42"])
    assert home.room("office").say("again").spoken == []
    again = kitchen.say("again")
    assert again.spoken_ssml == ['<speak><say-as interpret-as="characters">T42</say-as></speak>']
