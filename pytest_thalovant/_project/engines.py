"""padatious trains for minutes on a large skill, and again for each language."""

from __future__ import annotations

from collections.abc import Iterable

from pytest_thalovant._options import Options
from pytest_thalovant._project.subjects import Subject, nearest
from pytest_thalovant.rig import upstream

#: So many train in a few seconds. The time grows much faster than their number.
MOST_SENTENCES = 500
STOOD_IN = (
    f"padatious: it trains slowly on more than {MOST_SENTENCES} sentences, so padacioso stood in"
)


def quick_pipeline(options: Options, subjects: Iterable[Subject], lang: str) -> tuple[str, ...]:
    """The engines to use in padatious's place. Empty if it will do, or the user has chosen.

    It goes by the files and not by the cache, so that every run chooses alike.
    """
    if options.pipeline is not None or "pipeline" in options.config.get("intents", {}):
        return ()
    locales = (one.locales.get(nearest(lang, one.locales) or "") for one in subjects)
    if sum(locale.sentence_count for locale in locales if locale) <= MOST_SENTENCES:
        return ()
    names = ("padatious", "padacioso", "adapt")
    installed = [n for n in names if f"ovos-{n}-pipeline-plugin" in upstream.installed_pipelines()]
    return tuple(installed[1:]) if installed[:2] == list(names[:2]) else ()
