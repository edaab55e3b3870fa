import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone
from types import SimpleNamespace

import pytest

from thalovant_skillkit import moments, testing
from thalovant_skillkit.moments import (
    WrittenForms,
    date_text,
    date_time_text,
    duration_text,
    time_text,
)

NOW = datetime(2026, 9, 21, 9, 40)
EVENING, TOMORROW, NEXT_WEEK = NOW.replace(hour=21), NOW + timedelta(1), NOW + timedelta(7)


def test_importing_loads_neither_formatter():
    code = "import sys, thalovant_skillkit.moments; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert [name for name in loaded if name.startswith(("babel", "ovos", "requests"))] == []


@pytest.mark.parametrize(
    ("value", "lang", "use_24hour", "rules", "expected"),
    [
        (NOW, "en-US", False, None, "9:40 AM"),
        (NOW.replace(hour=0, minute=0), "EN_us", True, None, "00:00"),
        (EVENING, "ja-JP", False, None, "午後9:40"),
        (EVENING, "hi-IN", True, None, "21:40"),
        (EVENING, "en", False, {"pm": "o'clock p.m."}, "9:40 o'clock p.m."),
        (NOW, "ja", False, {"am": "朝"}, "朝9:40"),
        (EVENING, "en", True, {"am": "a.m."}, "21:40"),
        (EVENING, "fr", True, {"time_pattern_24": "H 'h' mm"}, "21 h 40"),
        (EVENING, "xx", False, None, "21:40"),
    ],
)
def test_written_times(value, lang, use_24hour, rules, expected):
    text = time_text(value, lang, use_24hour, written=True, rules=rules)
    assert " ".join(text.split()) == expected


@pytest.mark.parametrize(
    ("value", "lang", "options", "expected"),
    [
        (NOW, "en-US", {}, "today"),
        (TOMORROW, "fr-FR", {}, "demain"),
        (TOMORROW, "en-GB", {"relative": False}, "Tuesday, 22nd"),
        (NEXT_WEEK, "en-US", {}, "Monday, 28th"),
        (NEXT_WEEK, "fr-ZZ", {}, "lundi, 28"),
        (NEXT_WEEK, "fr", {"rules": {"am": ""}}, "lundi 28 septembre 2026"),
        (NEXT_WEEK, "fr", {"rules": {"date_pattern": "d"}, "plain": True}, "28 septembre 2026"),
        (NEXT_WEEK, "fr", {"rules": {"date_pattern": "d MMMM"}}, "28 septembre"),
        (NEXT_WEEK, "xx", {}, "2026-09-28"),
    ],
)
def test_written_dates(value, lang, options, expected):
    assert date_text(value, lang, NOW, written=True, **options) == expected


def test_spoken_forms_ignore_rules():
    assert time_text(NOW, "en-US", False, rules={"am": "x"}) == "nine forty a.m."
    assert date_text(TOMORROW, "en-US", NOW, rules={"date_pattern": "d"}) == "tomorrow"
    assert date_text(NEXT_WEEK, "ja", NOW) == "2026年9月28日月曜日"
    assert time_text(NOW, "fil-PH", True) == "09:40"  # not Finnish


def test_today_is_judged_in_the_values_time_zone():
    now = EVENING.replace(tzinfo=timezone.utc)
    assert date_text(now.astimezone(timezone(timedelta(hours=9))), "en", now) == "today"


def test_dates_with_times():
    assert date_time_text(TOMORROW, "en-US", NOW) == "tomorrow at nine forty a.m."
    assert date_time_text(TOMORROW, "en-US", NOW, written=True) == "tomorrow at 9:40 AM"
    assert date_time_text(TOMORROW, "ja", NOW, written=True) == "2026/09/22 9:40:00"
    assert date_time_text(TOMORROW, "xx", NOW) == "2026-09-22 09:40"


def test_durations():
    spoken = [duration_text(*given) for given in ((300, "en"), (-1, "en"), (65, "ja"), (5, "xx"))]
    assert spoken == ["five minutes", "0 seconds", "1 分 5 秒", "0:05"]
    written = [duration_text(seconds, "en", written=True) for seconds in (300, 3900, -4, 59.7)]
    assert written == ["5:00", "1:05:00", "0:00", "1:00"]


@pytest.mark.parametrize("written", [False, True])
def test_every_language_gets_text(written):
    for lang in (
        *[
            "ar",
            "ca",
            "de",
            "es",
            "eu",
            "gl",
            "he",
            "ko",
            "pl",
            "pt-BR",
            "ru",
            "sw",
            "th",
            "tr",
            "zh-TW",
        ],
        "",
        None,
        "?!",
    ):
        assert time_text(NOW, lang, False, written=written)
        assert date_text(TOMORROW, lang, NOW, written=written)
        assert date_time_text(NEXT_WEEK, lang, NOW, written=written)
        assert duration_text(0, lang, written=written)


def test_small_helpers():
    assert list(map(moments.uses_24_hour_clock, ("fr-CA", "en-GB", "en-US", "xx"))) == [1, 1, 0, 0]
    ordinals = ["1st", "2nd", "11th", "13th", "23rd", "30th"]
    assert list(map(moments.english_ordinal, (1, 2, 11, 13, 23, 30))) == ordinals
    assert moments.tidy_sentence("At 9 a.m.. Well...") == "At 9 a.m. Well..."


def test_written_forms():
    WrittenForms.reset()
    WrittenForms.remember("nine", "9")
    WrittenForms.remember("9", "nine")
    WrittenForms.remember("At", "")
    reply = f"At nine, ninety or {WrittenForms.say('nine forty a.m.', '9:40 AM')}"
    assert WrittenForms.render(reply) == "At 9, ninety or 9:40 AM."
    with ThreadPoolExecutor(1) as other_thread:
        assert other_thread.submit(WrittenForms.render, reply).result() == reply
    WrittenForms.reset()
    assert WrittenForms.render(reply) == reply


def test_speak_with_written():
    WrittenForms.reset()
    reply, said = WrittenForms.say("nine", "9"), []
    skill = SimpleNamespace(_bus=testing.FakeBus(), skill_id="clock")
    moments.speak_with_written(skill, reply, testing.message("time"), "fr-FR")
    moments.speak_with_written(skill, reply, testing.message("time"), "fr-FR", "IX")
    sent = [
        (m.data["utterance"], m.data["utterance_written"], m.data["lang"])
        for m in skill._bus.emitted
    ]
    assert sent == [("nine", "9", "fr-FR"), ("nine", "IX", "fr-FR")]
    moments.speak_with_written(SimpleNamespace(speak=said.append), reply, None, "en")
    assert said == ["nine"]
