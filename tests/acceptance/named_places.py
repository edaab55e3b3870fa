"""The places that the ledger names are in the locked stack.

The alpha environments run this file by name: that of the project's own tests lacks the packages.
"""

from importlib import metadata

from thalovant_conformance import ROOT, probes
from thalovant_conformance.judging import catalogue
from thalovant_conformance.judging.ledger import Ledgers
from thalovant_conformance.report.places import Place


def paths_of(component):
    return {str(path) for file in metadata.files(component) for path in (file, *file.parents)}


def test_each_named_place_is_in_its_component():
    choice = Ledgers(ROOT / "gaps", catalogue.load().clauses).choose(probes.installed())
    places = {Place.parse(g.component, text) for g in choice.gaps for text in g.labels.where}
    shipped = {name: paths_of(name) for name in {place.component for place in places}}

    assert places, f"the ledger of the installed stack, {choice.stack.name}, names no place"
    assert [place for place in places if place.file not in shipped[place.component]] == []
    assert [place for place in places if not place.exists()] == []
