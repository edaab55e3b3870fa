"""The `thalovant-skillkit` command. Each subcommand imports what it needs, when it runs."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from thalovant_skillkit.version import __version__

__all__ = ["main"]

_OK, _FAILED, _USAGE, _INTERRUPTED = 0, 1, 2, 130


class _UsageError(Exception):
    pass


def main(argv: list[str] | None = None) -> int:
    """Run the command. 0: no errors; 1: a check failed; 2: invalid usage."""
    try:
        options = _parser().parse_args(argv)
    except SystemExit as stop:
        return int(stop.code or 0)
    try:
        return options.run(options)
    except (_UsageError, OSError) as error:
        print(f"thalovant-skillkit {options.command}: error: {error}", file=sys.stderr)
        return _USAGE if isinstance(error, _UsageError) else _FAILED
    except KeyboardInterrupt:
        print(f"thalovant-skillkit {options.command}: interrupted", file=sys.stderr)
        return _INTERRUPTED


def _print(lines: Iterable[str]) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    try:
        for line in lines:
            print(line.encode(encoding, "backslashreplace").decode(encoding))
        sys.stdout.flush()
    except BrokenPipeError:  # As under `| head`; the exit status still gives the verdict.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _folder(text: str) -> Path:
    if not os.path.isdir(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a folder")
    return Path(text)


def _similarity(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) <= 1:
            return float(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 to 1")


def _count(text: str) -> tuple[str, int]:
    pattern, _, number = text.rpartition("=")
    if not pattern or not number.strip().isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not GLOB=N, with N zero or more")
    return pattern, int(number)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="thalovant-skillkit", description="Test or check any OpenVoiceOS skill; start one."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, run, add_arguments, summary in (
        ("test", _test, _test_arguments, "try a skill's wheel on OVOS, with no test code"),
        ("new", _new, _new_arguments, "write a skill, with its tests and workflow"),
        ("check", _check, _check_arguments, "check a skill's checkout without importing it"),
        ("check-artifacts", _artifacts, _artifact_arguments, "compare archives with the checkout"),
        ("locales", _locales, _locale_arguments, "check or generate the regional locales"),
    ):
        command = commands.add_parser(name, help=summary, description=summary)
        command.set_defaults(run=run)
        if name not in ("new", "test"):
            command.add_argument(
                "directory", nargs="?", default=".", type=_folder, help="the checkout (default: .)"
            )
        add_arguments(command)
    return parser


def _seconds(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < float("inf"):
            return float(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above 0")


def _test_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("target", nargs="?", default=".", help="a checkout or a PyPI requirement (default: .)")
    for flag, name, metavar, summary in (
        ("--stack", "stacks", "NAME", "such as alpha, release or stable (default: current)"),
        ("--lang", "langs", "TAGS", "languages to audit and explore, as in en-US,de"),
        ("--with", "extra", "REQUIREMENT", "install this too"),
        ("--pipeline", "pipeline", "ENGINES", "to audit and explore with, as in padatious,adapt"),
    ):
        text = f"{summary}; repeatable"
        add(flag, dest=name, action="append", default=[], metavar=metavar, help=text)
    add("--seed", type=int, metavar="N", help="repeat an exploration")
    add("--budget", type=_seconds, metavar="SECONDS", help="bound each stack's exploration")
    add("--report", type=Path, metavar="FILE.html", help="write the findings as one page")
    add("--all", action="store_true", help="show every finding, whole")


def _test(options: argparse.Namespace) -> int:
    from thalovant_skillkit._trial import command

    try:
        request = command.request_from(options)
    except ValueError as error:
        raise _UsageError(error) from error
    return _OK if command.run(request, _print) else _FAILED


def _new_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("name", help='such as "garden tips"')
    add("--directory", type=Path, help="an empty or new folder (default: thalovant-skill-NAME)")
    add(
        "--priority",
        type=int,
        choices=range(91, 101),
        default=98,
        metavar="91..100",
        help="fallback priority (default: 98)",
    )
    add("--skillkit", metavar="PATH|URL", help="the checkout or git URL to install this kit from")


def _new(options: argparse.Namespace) -> int:
    from thalovant_skillkit._tools import scaffold

    try:
        folder = scaffold.create(
            options.name, options.directory, options.priority, options.skillkit
        )
    except (ValueError, OSError) as error:
        raise _UsageError(error) from error
    _print([f"Wrote {folder}. Its README.md says how to install and test it."])
    return _OK


def _check_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    scope = parser.add_mutually_exclusive_group().add_argument
    scope("--no-fleet", action="store_true", help="do not compare with the fleet's model")
    scope(
        "--fleet-only",
        action="store_true",
        help="only the fleet comparison, intent templates and speech markup",
    )
    add("--model", metavar="ID|DIR", help="the classifier, in place of the published one")
    add("--fleet", type=_folder, metavar="DIR", help="also compare with DIR/<lang>.json")
    add("--no-near", action="store_true", help="do not look for paraphrases in the corpus")
    add("--near-model", metavar="ID|DIR", help="the model2vec model that finds paraphrases")
    add(
        "--threshold",
        type=_similarity,
        default=0.85,
        help="similarity from which a paraphrase is reported (default: 0.85)",
    )
    add(
        "--format",
        choices=("text", "json", "github"),
        help="default: github when GITHUB_ACTIONS is set, else text",
    )
    add("--all", action="store_true", help="as text, show more than ten warnings of a rule")


def _check(options: argparse.Namespace) -> int:
    from thalovant_skillkit import fleet
    from thalovant_skillkit._tools import fleet_models, output
    from thalovant_skillkit._tools.discovery import Checkout
    from thalovant_skillkit.checks import Finding, _fleet, _run

    for model in (options.model, options.near_model):
        if model is not None and not fleet_models.names_a_model(model):
            raise _UsageError(f"{model!r} is neither a folder nor a Hub id such as owner/name")
    in_actions = bool(os.environ.get("GITHUB_ACTIONS"))
    checkout = Checkout(options.directory)
    collisions: list[Finding] = []
    notes: list[str] = []
    if options.fleet or not options.no_fleet:
        asked = options.fleet or options.fleet_only or options.model
        applies = asked or any(map(_fleet.is_member, checkout.skills))
        comparison = fleet._Comparison(
            corpus_dir=options.fleet,
            near_model=None if options.no_near else options.near_model or fleet.MODEL,
            threshold=options.threshold,
            model=None if options.no_fleet or not applies else options.model or fleet.MODEL_ID,
        )
        collisions, notes = _fleet.compare(checkout, comparison, models_required=in_actions)
        if checkout.skills and not applies:
            notes = [*notes, _fleet.NOT_A_MEMBER]
    rules = _run.TEMPLATES_AND_MARKUP if options.fleet_only else _run.EVERYTHING
    findings = _run.run(checkout, rules, collisions)
    style = options.format or ("github" if in_actions else "text")
    if style == "json":
        _print(output.as_json(findings, notes))
    elif style == "github":
        _print(output.as_annotations(findings, notes, checkout.root))
    else:
        _print(output.as_text(findings, notes, everything=options.all))
    return _FAILED if any(finding.severity == "error" for finding in findings) else _OK


def _artifact_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--wheel", type=Path, metavar="PATH", help="the built .whl")
    parser.add_argument("--sdist", type=Path, metavar="PATH", help="the built .tar.gz")
    for flag, metavar, summary in (
        ("--package", "DIR", "a package that both archives must hold (default: the skill's)"),
        ("--runtime", "PATH", "a file or folder that both archives must hold"),
        ("--source", "PATH", "a file or folder that the sdist must hold"),
        ("--wheel-exclude", "PATH|GLOB", "what the wheel must not hold"),
        ("--wheel-count", "GLOB=N", "how many of the wheel's files must match"),
        ("--sdist-count", "GLOB=N", "how many of the sdist's files must match"),
    ):
        parser.add_argument(
            flag,
            action="append",
            default=[],
            type=_count if flag.endswith("-count") else str,
            metavar=metavar,
            help=f"{summary}; repeatable",
        )


def _artifacts(options: argparse.Namespace) -> int:
    from thalovant_skillkit.artifacts import check_artifacts

    if options.wheel is None and options.sdist is None:
        raise _UsageError("give --wheel, --sdist or both")
    problems = check_artifacts(
        options.directory,
        wheel=options.wheel,
        sdist=options.sdist,
        package_dirs=options.package or None,
        runtime_paths=options.runtime,
        source_paths=options.source,
        wheel_excludes=options.wheel_exclude,
        wheel_counts=dict(options.wheel_count),
        sdist_counts=dict(options.sdist_count),
    )
    return _report(problems, "ok: the archives match the source")


def _locale_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--write", action="store_true", help="regenerate; never deletes a file")


def _locales(options: argparse.Namespace) -> int:
    from thalovant_skillkit._tools.discovery import NoSkillError, find_skills
    from thalovant_skillkit.regions import sync_regions

    try:
        skills = find_skills(options.directory)
    except NoSkillError as error:
        return _report([str(error)], "")
    folders = {skill.locale_dir for skill in skills if skill.locale_dir}
    folders = {folder for folder in folders if (folder / "regional.json").exists()}
    if not folders:
        return _report([], "ok: there is no regional.json, so nothing is generated")
    problems = [
        f"{Path(os.path.relpath(folder, skills[0].root)).as_posix()}/{problem}"
        for folder in sorted(folders)
        for problem in sync_regions(folder, write=options.write)
    ]
    return _report(problems, "ok: the regional locales are current")


def _report(problems: list[str], success: str) -> int:
    from thalovant_skillkit._tools.output import printable

    _print(
        [*map(printable, problems), f"failed: {len(problems)} problem(s)" if problems else success]
    )
    return _FAILED if problems else _OK


if __name__ == "__main__":
    sys.exit(main())
