"""`run --engine`, and the m2v model, through the real command and suites."""

import json
import os
import textwrap

import pytest

from thalovant_conformance import cli, probes

pytestmark = pytest.mark.skipif(
    not probes.holds("module:ovos_core.intent_services.manifest"),
    reason="needs an ovos-core that speaks INTENT-4",
)

# Takes keyword registrations only, has no confidence tiers, and overlooks `excluded`.
NEW_ENGINE = """
    from ovos_plugin_manager.templates.pipeline import IntentHandlerMatch, PipelinePlugin

    class Naive(PipelinePlugin):
        def __init__(self, bus=None, config=None):
            super().__init__(bus, config)
            self.intents = []
            bus.on("ovos.intent.register.keyword", lambda m: self.intents.append(m.data))

        def match(self, utterances, lang, message):
            said = utterances[0]
            for intent in self.intents:
                if all(any(s in said for s in v["samples"]) for v in intent["required"]):
                    skill_id = intent["skill_id"]
                    topic = f"{skill_id}:{intent['intent_name']}"
                    return IntentHandlerMatch(topic, {}, skill_id=skill_id, utterance=said)
"""
REQUIRED = "INTENT-4/5.2/required-enforced"
EXCLUDED = "INTENT-4/5.2/excluded-enforced"
BLACKLIST = "INTENT-4/6.1/blacklist-suppresses"
INLINE = "INTENT-1/6.2/engine-takes-file-or-inline"
BOOTS_IT = f"""
    import pytest

    @pytest.mark.clause("{REQUIRED}")
    def test_it(core):
        core.use_pipeline("naive-engine")
        core.say("hello")
"""
PAYLOAD_SUITES = ("intent_4/test_keyword_payload.py", "intent_4/test_template_payload.py")


@pytest.fixture
def run(tmp_path):
    def run(*words, clauses, ledger=""):
        report, gaps = tmp_path / "run.json", tmp_path / "gaps.toml"
        gaps.write_text(f"schema = 1\n{ledger}")
        options = ["--brief", "--json", report, "--gaps", gaps, *(f"--clause={c}" for c in clauses)]
        code = cli.main(["run", *PAYLOAD_SUITES, *map(str, options), *words])
        return code, json.loads(report.read_text())

    return run


def cases_run(report):
    tests = report["tests"].items()
    return {name.partition("[")[2][:-1] for name, test in tests if test["outcome"] != "not-run"}


@pytest.fixture
def install(tmp_path, monkeypatch):
    info = tmp_path / "naive-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: naive\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[opm.pipeline]\nnaive-engine = naive:Naive\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    return lambda source: (tmp_path / "naive.py").write_text(textwrap.dedent(source))


def test_an_engine_whose_match_raises_fails(run, install):
    install(NEW_ENGINE.replace("utterances[0]", "utterances[9]"))

    code, report = run("--engine", "naive-engine", clauses=[REQUIRED, BLACKLIST])

    assert code == 1
    assert report["clauses"][REQUIRED]["status"] == "fail"
    assert report["clauses"][BLACKLIST]["status"] == "skip-guarded"


@pytest.mark.parametrize(
    ("bug", "cause"),
    [
        ("import jsno", "ModuleNotFoundError: No module named 'jsno'"),
        ("Naive.__init__ = lambda *_: {}['model']", "KeyError: 'model'"),
    ],
)
def test_a_plugin_that_does_not_load_shows_its_exception(install, tmp_path, bug, cause):
    install(f"{NEW_ENGINE}\n    {bug}")
    (tmp_path / "suites").mkdir()
    (tmp_path / "suites" / "test_own.py").write_text(textwrap.dedent(BOOTS_IT))
    report = tmp_path / "run.json"

    code = cli.main(["run", "test_own.py", f"--add-suites={tmp_path}", f"--json={report}"])

    document = json.loads(report.read_text())
    assert code == 1
    assert f"did not load: naive-engine ({cause})" in document["clauses"][REQUIRED]["reason"]
    assert "naive.py" in document["tests"]["test_own.py::test_it"]["detail"]


def test_an_engine_gets_its_settings(run, install, tmp_path):
    install(NEW_ENGINE.replace("utterances[0]", "utterances[self.config.get('index', 9)]"))
    settings = tmp_path / "settings.json"
    settings.write_text('{"index": 0}')

    code, _ = run("--engine", "naive-engine", f"--engine-settings={settings}", clauses=[REQUIRED])

    assert code == 0


def test_an_engine_need_not_hear_the_legacy_registration(run, install):
    install(
        NEW_ENGINE.replace("register.keyword", "register.template").replace(
            'all(any(s in said for s in v["samples"]) for v in intent["required"])',
            'said in intent["samples"]',
        )
    )

    code, report = run("intent_1/test_engines.py", "--engine", "naive-engine", clauses=[INLINE])

    assert (code, report["clauses"][INLINE]["status"]) == (0, "green")


def test_a_new_engine_is_judged_alone_by_the_method_that_it_takes(run, install):
    install(NEW_ENGINE)

    code, report = run("--engine", "naive-engine", clauses=[REQUIRED, EXCLUDED, BLACKLIST])

    clauses = report["clauses"]
    assert code == 1
    assert cases_run(report) == {"naive-engine"}
    assert clauses[REQUIRED]["status"] == "green"
    assert clauses[EXCLUDED]["status"] == "fail"
    assert clauses[BLACKLIST]["status"] == "skip-guarded"
    assert "takes no template registrations" in clauses[BLACKLIST]["reason"]


@pytest.mark.skipif(not probes.holds("padacioso"), reason="needs padacioso")
def test_a_known_engine_keeps_its_short_name(run):
    code, report = run("--engine", "ovos-padacioso-pipeline-plugin", clauses=[BLACKLIST])

    assert code == 0
    assert cases_run(report) == {"padacioso"}
    assert report["clauses"][BLACKLIST]["status"] == "green"


def test_an_engine_that_is_not_installed_is_refused_with_the_choices(capfd):
    assert cli.main(["run", "--engine", "no-such-engine"]) == 2

    error = capfd.readouterr().err
    assert "no pipeline plugin 'no-such-engine' is installed" in error
    assert "ovos-stop-pipeline-plugin" in error


@pytest.mark.skipif(not probes.holds("ovos-m2v-pipeline"), reason="needs ovos-m2v-pipeline")
def test_without_a_model_m2v_skips_and_its_gap_stays_open(run, tmp_path, monkeypatch):
    monkeypatch.setenv("THALOVANT_CONFORMANCE_CACHE", str(tmp_path / "empty"))
    monkeypatch.delenv("THALOVANT_M2V_MODEL", raising=False)
    gap = f'[[gap]]\ncomponent = "m"\nreason = "r"\nclauses = ["{BLACKLIST}"]\ncases = ["m2v"]'

    code, report = run("--", "-k", "m2v", clauses=[BLACKLIST], ledger=gap)

    (m2v,) = (test for test in report["tests"].values() if test["outcome"] != "not-run")
    assert code == 0
    assert m2v["outcome"] == "skipped"
    assert "thalovant-conformance fetch-model" in m2v["message"]
    assert report["clauses"][BLACKLIST]["status"] != "gap-closed"
    assert not (tmp_path / "empty").exists()


def test_a_model_setting_that_names_no_model_is_refused(tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("THALOVANT_M2V_MODEL", str(tmp_path))

    assert cli.main(["run", "legacy_intents"]) == 2

    assert f"THALOVANT_M2V_MODEL must name a model2vec folder; {tmp_path}" in capfd.readouterr().err
