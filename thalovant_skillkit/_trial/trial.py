"""The steps of a trial, stack by stack. One that fails keeps no other from running."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import Requirement

from thalovant_skillkit._tools.discovery import Checkout
from thalovant_skillkit._tools.output import count
from thalovant_skillkit._trial import pytest_runs, stacks, target
from thalovant_skillkit._trial.environments import Environment, Uv, UvError
from thalovant_skillkit._trial.results import Row, Step, card
from thalovant_skillkit.checks import _install, _run

# A published wheel has no packaging files left to judge.
_FOR_A_WHEEL = tuple(
    rule for rule in _run.EVERYTHING if rule not in (_install.entry_point, _install.package_data)
)
_COMPILES = (
    "This stack compiles a dependency of padatious. On Debian or Ubuntu, run: "
    "apt-get install build-essential swig libfann-dev python3-dev"
)
_UNDECLARED = (
    "For a module that only the tests need, declare it in a `test` extra or dependency group, or "
    "give --with."
)


@dataclass(frozen=True)
class Choices:
    langs: Sequence[str]
    seed: int | None
    budget: float | None
    #: More requirements.
    extra: Sequence[str]
    pipeline: Sequence[str]


class Trial:
    def __init__(self, subject: Path | Requirement, choices: Choices, uv: Uv) -> None:
        self._choices = choices
        self._uv = uv
        self._progress = uv.progress
        self._subject = subject
        self._checkout = Checkout(subject) if isinstance(subject, Path) else None
        self._last_environment: Environment | None = None

    def run(self, stack_names: Sequence[str]) -> list[Row]:
        rows = [Row(name) for name in stack_names]
        if self._checkout is None:
            assert isinstance(self._subject, Requirement)
            skill: Requirement | None = self._subject
        else:
            skill = self._check_and_build(self._checkout, rows)
        for row in rows if skill else ():
            assert skill
            environment = Environment(stacks.named(row.stack), self._uv)
            with environment.held():
                self._on(environment, skill, row)
        return rows

    def page(self, rows: Sequence[Row]) -> str | None:
        """None if there is no environment to make it in."""
        if not (environment := self._last_environment):
            return None
        with environment.held():
            return pytest_runs.page(environment, self._subject.name, rows, self._uv.scratch)

    def _check_and_build(self, checkout: Checkout, rows: Sequence[Row]) -> Requirement | None:
        steps = {"check": self._timed("check", lambda: _checked(checkout, _run.EVERYTHING))}
        skill = None
        self._progress.begin("building the wheel")
        try:
            wheel = self._uv.build(target.copy(checkout.root, self._new_folder()))
        except UvError as error:
            self._progress.end("failed")
            steps["install"] = Step.failure("no wheel", "the wheel cannot be built", str(error))
        else:
            self._progress.end(wheel.name)
            skill = Requirement(f"{wheel.name.partition('-')[0]} @ {wheel.as_uri()}")
            if missing := target.not_in_the_wheel(checkout, wheel):
                lack = count(len(missing), "locale file")
                title = f"the wheel lacks {lack}: add them to the package's data"
                steps["install"] = Step.failure(f"lacks {lack}", title, "\n".join(missing))
        for row in rows:
            row.steps |= steps
        return skill

    def _on(self, environment: Environment, skill: Requirement, row: Row) -> None:
        def step(name: str, work: Callable[[], Step]) -> None:
            row.steps[name] = self._timed(f"{row.stack}: {name}", work)

        installed = self._timed(f"{row.stack}: install", lambda: self._install(environment, skill))
        if installed.failed:
            earlier = row.steps.get("install")
            installed.cards += earlier.cards if earlier else ()
            row.steps["install"] = installed
            return
        row.steps.setdefault("install", installed)
        distribution = environment.distribution(skill.name)
        row.core, row.skill = environment.distribution("ovos-core").version, distribution.version
        if self._checkout:
            project = target.copy(self._checkout.root, self._new_folder())
        else:
            project = target.unpacked(distribution, self._new_folder())
            step("check", lambda: _checked(Checkout(project), _FOR_A_WHEEL))

        def with_no_test_code(*arguments: str) -> Step:
            langs = [f"--ovos-lang={tags}" for tags in self._choices.langs]
            every = [*pytest_runs.WITHOUT_THE_PROJECTS_SETUP, *langs, *arguments]
            if engines := " ".join(self._choices.pipeline):
                every.append(f"--override-ini=ovos_pipeline={engines}")
            return pytest_runs.run(
                environment, project, skill.name, every, self._progress, isolated=True
            )

        bounds = {"--ovos-seed": self._choices.seed, "--ovos-budget": self._choices.budget}
        given = [f"{flag}={value}" for flag, value in bounds.items() if value is not None]
        # Even its start-up code is kept from the machine, if the skill is not the user's own.
        guard = [] if self._checkout else ["--ovos-guard"]
        # First, since it alone ends a load that hangs.
        step("explore", lambda: with_no_test_code("--ovos-explore-only", *given))
        if not row.steps["explore"].hangs:
            step("audit", lambda: with_no_test_code("--ovos-audit-only", "--ovos-quick", *guard))
            step("tests", lambda: self._own_tests(environment, skill, project))
        shutil.rmtree(project, ignore_errors=True)

    def _install(self, environment: Environment, skill: Requirement) -> Step:
        try:
            environment.install(skill, self._choices.extra)
            no_skill = target.why_no_skill(environment.distribution(skill.name))
        except UvError as error:
            return _not_installed(skill.name, environment, error)
        self._last_environment = environment
        return Step.failure("no skill", no_skill) if no_skill else Step("ok")

    def _own_tests(self, environment: Environment, skill: Requirement, project: Path) -> Step:
        """Their requirements come only now, so that they hid none that the skill forgot."""
        if self._checkout is None:
            return Step("none")
        with_extras = Requirement(str(skill))
        with_extras.extras = target.extras_for_tests(environment.distribution(skill.name))
        more = target.requirements_for_tests(self._checkout, skill.name)
        if more or with_extras.extras:
            try:
                environment.install(with_extras, [*self._choices.extra, *more])
            except UvError as error:
                return _not_installed("what the tests require", environment, error)
        step = pytest_runs.run(environment, project, skill.name, (), self._progress, isolated=False)
        signs = ("ModuleNotFoundError", "unrecognized arguments")
        if any(sign in one["text"] for one in step.cards for sign in signs):
            step.remarks.append(_UNDECLARED)
        return step

    def _timed(self, label: str, work: Callable[[], Step]) -> Step:
        self._progress.begin(label)
        step = work()
        self._progress.end(step.result)
        return step

    def _new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._uv.scratch))


def _not_installed(what: str, environment: Environment, error: UvError) -> Step:
    text = str(error)
    result = "unresolvable" if "No solution found" in text else "cannot install"
    text += f"\n{_COMPILES}" if "fann2" in text else ""
    return Step.failure(result, f"{what} cannot be installed on {environment.stack.name}", text)


def _checked(checkout: Checkout, rules: tuple[_run.Rule, ...]) -> Step:
    findings = _run.run(checkout, rules)
    errors = [card("fault", str(one)) for one in findings if one.severity == "error"]
    warnings = [card("note", str(one)) for one in findings if one.severity == "warning"]
    counts = [count(len(of), noun) for of, noun in ((errors, "error"), (warnings, "warning")) if of]
    return Step(", ".join(counts) or "ok", bool(errors), errors + warnings)
