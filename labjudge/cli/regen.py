"""`judge regen`"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from textwrap import indent

from labjudge.authoring.regen import Finding, Regenerated, regenerate
from labjudge.cli.json_output import print_json
from labjudge.cli.options import Options
from labjudge.cli.status import Status
from labjudge.cli.terminal import progress_bar, warn
from labjudge.formats.problems import (
    DEFAULT_FOLDER,
    find_problems,
    load_kit,
    load_problems,
    private_folders,
)
from labjudge.languages.registry import Languages, load_languages
from labjudge.model.errors import InputError, Mistake
from labjudge.model.problem import Problem
from labjudge.model.text import count_of, printable, some_of
from labjudge.model.verdict import Verdict


def regen(options: Options, names: Sequence[str], check: bool) -> Status:
    languages = load_languages()
    found = [find_problems(name, _warn_of) for name in names or [str(DEFAULT_FOLDER)]]
    directories = {path.resolve(): path for paths in found for path in paths}
    problems = load_problems(directories.values(), languages, needs_answers=False)
    named = {paths[0].resolve() for paths in found if len(paths) == 1}
    work = _with_references(problems, languages, named)

    reports = []
    with options.open_judge(languages, private_folders(problems)) as judge:
        for problem, reference in work:
            kit = load_kit(problem, languages)
            solvers = sum(s.expectation.is_right for s in kit.solutions) + len(kit.cross_checks)
            total_cases = problem.case_count * (1 + solvers)
            with progress_bar(printable(problem.id), total_cases) as progress:
                report = regenerate(judge, problem, reference, not check, progress)
            reports.append(report)
            for line in _warning_lines(report.warnings):
                warn(line)
            if not options.as_json:
                print("\n".join(_lines(report)), flush=True)
    if options.as_json:
        print_json({"problems": [_fields(report) for report in reports]})
    return max(_status(report, check) for report in reports)


def _with_references(
    problems: Sequence[Problem], languages: Languages, named: set[Path]
) -> list[tuple[Problem, Path]]:
    """In a folder of many, a problem whose answers were written by hand needs none."""
    work, lacking = [], []
    for problem in problems:
        if problem.build_rules.suite:
            lacking.append(
                Mistake(problem.directory, "has pytest tests, and so no answers to make")
            )
        elif reference := load_kit(problem, languages).reference:
            work.append((problem, reference))
        else:
            text = "has no reference to make answers with; add reference.py, or one in any language"
            lacking.append(Mistake(problem.directory, text))
    if not work or any(Path(mistake.path).resolve() in named for mistake in lacking):
        raise InputError(lacking)
    for mistake in lacking:
        _warn_of(mistake)
    return work


def _warn_of(mistake: Mistake) -> None:
    warn(printable(str(mistake)))


def _status(report: Regenerated, check: bool) -> Status:
    if any(error.verdict is Verdict.JE for error in report.errors):
        return Status.JUDGE_FAILED
    return Status.REJECTED if report.errors or (check and report.changes) else Status.FINE


def _lines(report: Regenerated) -> Iterator[str]:
    name = printable(report.problem.id)
    if report.errors:
        yield f"{name}: no answer was written"
        for error in report.errors:
            where = printable(
                f"{error.solver} on {error.case}" if error.case else str(error.solver)
            )
            is_rival = error.solver in report.cross_checks and error.verdict is Verdict.WA
            what = "disagrees with the reference" if is_rival else error.verdict
            yield indent(f"{where}: {what}: {error.message}", "  ")
        return

    new = sum(change.is_new for change in report.changes)
    same = report.problem.case_count - len(report.changes)
    summary = f"{name}: {new} new, {len(report.changes) - new} changed, {same} unchanged"
    if report.cross_checks:
        summary += f"; cross-checked with {count_of(len(report.cross_checks), 'solver')}"
    yield summary + ("; nothing written" if report.changes and not report.was_written else "")
    for change in report.changes:
        yield f"  {'new' if change.is_new else 'changed'} {printable(change.case)}"
        yield from (f"    {line}" for line in change.diff)


def _warning_lines(warnings: Sequence[Finding]) -> Iterator[str]:
    for (solver, verdict), run in groupby(warnings, lambda w: (w.solver, w.verdict)):
        findings = list(run)
        cases = [finding.case for finding in findings if finding.case]
        where = f" on {some_of(cases)}" if cases else ""
        detail = "" if verdict is Verdict.TLE else f": {findings[0].message}"
        yield f"{printable(str(solver))} gave no answer to compare{where} ({verdict}){detail}"


def _fields(report: Regenerated) -> dict[str, object]:
    return {
        "name": report.problem.id,
        "written": report.was_written,
        "changes": [{"case": c.case, "new": c.is_new, "diff": c.diff} for c in report.changes],
        "errors": [asdict(finding) for finding in report.errors],
        "warnings": [asdict(finding) for finding in report.warnings],
    }
