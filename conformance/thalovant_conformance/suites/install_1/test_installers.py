import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.actors.onlooker import listening_once
from thalovant_conformance.drivers.components.asking import SESSIONS, ask, assert_replies
from thalovant_conformance.drivers.components.installers import PACKAGES, PINNED, Installers, done

clause = pytest.mark.clause

SERVICES = ["ovos_core", "ovos_audio", "ovos_dinkum_listener", "ovos_gui"]
VERBS = ("install", "uninstall")
DISABLED, NO_PACKAGES = "pip disabled in mycroft.conf", "no packages to install"
PIP_FAILED, BAD_URL = "error in pip subprocess", "skill url validation failed"
ANY_ANSWER = "ovos.pip.*"

each_service = pytest.mark.parametrize("service", SERVICES)
once_suffixed = pytest.mark.parametrize("service", SERVICES[1:])


def request(bench, verb, session="default", **data):
    return ask(bench, f"ovos.pip.{verb}", {"packages": PACKAGES, **data}, session)


def both(verb):
    return [(verb, package) for package in PACKAGES]


def assert_ignored(trace):
    trace.none(ANY_ANSWER)
    assert done(trace) == []


@clause("INSTALL-1/2.1/serves-both-topics")
@each_service
def test_unaddressed_request_is_carried_out(bench, service):
    Installers(bench, service)

    for verb in VERBS:
        for session in SESSIONS:
            assert done(request(bench, verb, session)) == both(verb)


@clause("INSTALL-1/2.2/acts-on-own-name")
@each_service
def test_addressed_request_is_carried_out(bench, service):
    Installers(bench, service)

    for verb in VERBS:
        trace = request(bench, verb, service_name=service)

        trace.one(ANY_ANSWER)
        assert done(trace) == both(verb)


@clause("INSTALL-1/2.3/listed-service-names")
@each_service
def test_service_answers_to_its_listed_name(bench, service):
    Installers(bench, service)
    if request(bench, "install", service_name="someone_else").all(ANY_ANSWER):
        probes.guard("service_name", f"{service} answers to every name, so its own does not show")

    request(bench, "install", service_name=service).some(ANY_ANSWER)


@clause("INSTALL-1/2.2/silent-on-other-names")
@each_service
@pytest.mark.parametrize("allowed", [True, False], ids=["open", "closed"])
def test_request_for_another_service_is_ignored(bench, service, allowed):
    Installers(bench, service, allowed=allowed)

    for verb in VERBS:
        request(bench, verb).some(ANY_ANSWER)
        for other in sorted({*SERVICES, "ovos_PHAL"} - {service}):
            assert_ignored(request(bench, verb, service_name=other))


@clause("INSTALL-1/2.2/name-compared-exactly")
@each_service
def test_near_miss_of_the_name_is_ignored(bench, service):
    Installers(bench, service)
    near = [service.upper(), service[:-1], f"{service}_admin", f" {service}", "ovos_*", ".*", ""]

    for verb in VERBS:
        request(bench, verb, service_name=service).some(ANY_ANSWER)
        for name in [*near, service.replace("_", "-")]:
            assert_ignored(request(bench, verb, service_name=name))


@clause("INSTALL-1/2.3/names-not-shared")
def test_each_name_reaches_one_service(bench):
    Installers(bench, *SERVICES)

    for service in SERVICES:
        request(bench, "install", service_name=service).one(ANY_ANSWER)


@clause("INSTALL-1/6/one-reply-per-installer")
@pytest.mark.parametrize("allowed", [True, False], ids=["open", "closed"])
def test_every_installer_answers_a_broadcast(bench, allowed):
    Installers(bench, *SERVICES, allowed=allowed)

    for verb in VERBS:
        assert len(request(bench, verb).all(ANY_ANSWER)) == len(SERVICES)


@clause("INSTALL-1/3/no-packages-is-a-failure")
@each_service
def test_nothing_to_install_fails(bench, service):
    Installers(bench, service)

    for verb in VERBS:
        for data in ({}, {"packages": []}, {"service_name": service}):
            trace = ask(bench, f"ovos.pip.{verb}", data)

            trace.one(f"ovos.pip.{verb}.failed", error=NO_PACKAGES)
            trace.none(f"ovos.pip.{verb}.complete")


@clause("INSTALL-1/3/addressing-checked-first")
@each_service
def test_empty_request_for_another_service_is_ignored(bench, service):
    Installers(bench, service)

    for verb in VERBS:
        request(bench, verb, packages=[]).some(ANY_ANSWER)
        for data in ({}, {"packages": []}):
            ask(bench, f"ovos.pip.{verb}", {"service_name": "ovos_PHAL", **data}).none(ANY_ANSWER)


@clause("INSTALL-1/4.1/outcome-on-base-topic")
@each_service
@pytest.mark.parametrize("outcome", ["complete", "failed"])
def test_outcome_comes_once_on_the_base_topic(bench, service, outcome):
    Installers(bench, service).broken = set(PACKAGES if outcome == "failed" else ())

    for verb in VERBS:
        for address in ({}, {"service_name": service}):
            answer = request(bench, verb, **address).one(ANY_ANSWER)

            assert answer.topic == f"ovos.pip.{verb}.{outcome}"
        older = ask(bench, f"ovos.pip.{verb}.{service}", {"packages": PACKAGES}).all(ANY_ANSWER)
        assert [answer.topic for answer in older] in ([], [f"ovos.pip.{verb}.{outcome}"])


@clause("INSTALL-1/4.1/outcome-on-base-topic", "INSTALL-1/6/one-reply-per-installer")
@each_service
def test_request_is_answered_though_the_installers_own_files_are_unreadable(bench, service):
    # As `pip freeze >` saves it in Windows PowerShell.
    Installers(bench, service).constraints.write_text(f"{PINNED}==1.0\n", encoding="utf-16")

    for verb in VERBS:
        request(bench, verb).one(ANY_ANSWER)


@clause("INSTALL-1/2.2/acts-on-own-name")
@each_service
def test_addressed_request_is_answered_though_the_constraints_are_unreadable(bench, service):
    Installers(bench, service).constraints.write_text(f"{PINNED}==1.0\n", encoding="utf-16")

    for verb in VERBS:
        request(bench, verb, service_name=service).one(ANY_ANSWER)


@clause("INSTALL-1/4.1/answer-is-a-reply")
@each_service
@pytest.mark.parametrize("allowed", [True, False], ids=["open", "closed"])
def test_answer_goes_back_to_the_client(bench, service, allowed):
    installers = Installers(bench, service, allowed=allowed)

    for verb in VERBS:
        for session in SESSIONS:
            installers.broken = set()
            answers = request(bench, verb, session).some(ANY_ANSWER)
            answers += request(bench, verb, session, packages=[]).some(ANY_ANSWER)
            installers.broken = set(PACKAGES)
            # That this one is answered at all is another clause.
            answers += request(bench, verb, session).all(ANY_ANSWER)

            for answer in answers:
                assert_replies(answer, session)


@clause("INSTALL-1/4.1/answer-is-a-reply")
@pytest.mark.parametrize("session_id", SESSIONS)
def test_answer_from_outside_the_core_has_the_session_of_the_request(bench, session_id):
    Installers(bench, "ovos_gui")
    session = {"session_id": session_id, "site_id": "porch"}

    trace = bench.emit("ovos.pip.install", {"packages": PACKAGES}, session=session)

    assert trace.one(ANY_ANSWER).session.get("site_id") == "porch"


@clause("INSTALL-1/4.1/success-has-no-data")
@each_service
def test_success_is_bare(bench, service):
    Installers(bench, service)

    for verb in VERBS:
        for address in ({}, {"service_name": service}):
            assert request(bench, verb, **address).one(f"ovos.pip.{verb}.complete").data == {}


@clause("INSTALL-1/4.2/errors-from-vocabulary")
@each_service
@pytest.mark.parametrize("allowed", [True, False], ids=["open", "closed"])
def test_errors_are_the_listed_ones(bench, service, allowed):
    installers = Installers(bench, service, allowed=allowed)
    installers.broken = {PACKAGES[1]}

    for verb in VERBS:
        for packages in ([], [PINNED], PACKAGES):
            request(bench, verb, packages=packages)
    installers.constraints.unlink()
    for verb in VERBS:
        request(bench, verb)

    errors = {failure.data["error"] for failure in bench.everything().some("ovos.pip.*.failed")}
    assert errors <= {DISABLED, NO_PACKAGES, PIP_FAILED, BAD_URL}


@clause("INSTALL-1/4.2/package-manager-failure")
@each_service
def test_failure_of_pip_is_reported(bench, service):
    installers = Installers(bench, service)

    for verb in VERBS:
        for package in PACKAGES:
            installers.broken = {package}
            trace = request(bench, verb)

            trace.one(f"ovos.pip.{verb}.failed", error=PIP_FAILED)
            trace.none(f"ovos.pip.{verb}.complete")


@clause("INSTALL-1/4.2/package-manager-failure")
@each_service
def test_package_manager_that_cannot_start_is_reported(bench, service):
    Installers(bench, service).is_missing = True

    for verb in VERBS:
        request(bench, verb).one(f"ovos.pip.{verb}.failed", error=PIP_FAILED)


@each_service
@pytest.mark.parametrize(
    "allowed",
    [
        pytest.param(False, id="closed", marks=clause("INSTALL-1/5/closed-gate-changes-nothing")),
        pytest.param(None, id="shipped", marks=clause("INSTALL-1/5/closed-by-default")),
    ],
)
def test_closed_gate_keeps_pip_from_running(bench, service, allowed):
    Installers(bench, service, allowed=allowed)

    for verb in VERBS:
        request(bench, verb)
        request(bench, verb, service_name=service)
        ask(bench, f"ovos.pip.{verb}.{service}", {"packages": PACKAGES})
    # The skills service has this way to the package manager too.
    ask(bench, "ovos.skills.uninstall", {"skill": PACKAGES[0]})

    bench.everything().some(ANY_ANSWER)
    assert done(bench.everything()) == []


@clause("INSTALL-1/5/closed-gate-answers")
@each_service
def test_closed_gate_says_so(bench, service):
    Installers(bench, service, allowed=False)

    for verb in VERBS:
        for address in ({}, {"service_name": service}):
            trace = request(bench, verb, **address)

            trace.one(f"ovos.pip.{verb}.failed", error=DISABLED)
            trace.none(f"ovos.pip.{verb}.complete")


@clause("INSTALL-1/7.2/silent-after-shutdown")
@each_service
def test_stopped_service_takes_no_request(bench, service):
    installers = Installers(bench, service)
    request(bench, "install").some(ANY_ANSWER)

    installers.stop()

    for verb in VERBS:
        assert_ignored(request(bench, verb))
        assert_ignored(ask(bench, f"ovos.pip.{verb}.{service}", {"packages": PACKAGES}))


@clause("INSTALL-1/8/suffixed-topics-still-served")
@once_suffixed
def test_suffixed_request_is_carried_out(bench, service):
    Installers(bench, service)

    for verb in VERBS:
        trace = ask(bench, f"ovos.pip.{verb}.{service}", {"packages": PACKAGES})

        trace.one(f"ovos.pip.{verb}.complete")
        assert done(trace) == both(verb)


@clause("INSTALL-1/8/suffixed-topics-logged")
@once_suffixed
def test_suffixed_request_is_warned_of(bench, service):
    Installers(bench, service)

    for verb in VERBS:
        topic = f"ovos.pip.{verb}.{service}"

        ask(bench, topic, {"packages": PACKAGES}).logged(topic)


@clause("INSTALL-1/2.1/serves-both-topics")
@pytest.mark.in_process("a skill that shares the core's connection")
def test_request_is_carried_out_after_a_skill_listened_for_one(bench):
    Installers(bench, "ovos_core")
    listening_once(bench, "ovos.pip.install")
    assert done(request(bench, "install")) == both("install")

    assert done(request(bench, "install")) == both("install")
