"""Picks the part of a pytest suite that students get: the sample tests, and what they need."""

import re
from dataclasses import replace

from labjudge.classroom.bundles.contents import Contents
from labjudge.classroom.bundles.samples import is_named, samples_of
from labjudge.fileio.folders import content_of
from labjudge.formats.native.suite import LISTING
from labjudge.judging.judge import Entry, Judge
from labjudge.judging.suites.listing import listing_of
from labjudge.languages import references
from labjudge.model.errors import InputError, JudgeError
from labjudge.model.problem import Group, Problem, Suite
from labjudge.model.verdict import Verdict

_CONFTEST = "conftest.py"
_ACTS_UNASKED = re.compile(rb"\bautouse\b|\bpytest_\w")


def sample_tests(judge: Judge, problem: Problem, suite: Suite) -> Contents:
    """What goes in tests/. The reference must pass with no more than that."""
    cases = samples_of(judge.completed(problem))
    texts = {file.name: content_of(file) for file in suite.files}
    sample_files = {case.test for case in samples_of(problem)}
    hidden_files = {case.test for case in problem.root.cases()} - sample_files

    # It often holds the hidden tests' fixtures, so it stays behind if the samples can do without.
    choices: list[set[str]] = [{_CONFTEST} & texts.keys()]
    if _CONFTEST in texts and suite.reference and not _ACTS_UNASKED.search(texts[_CONFTEST]):
        choices.insert(0, set())
    uses = references.uses_among(judge.languages["python"], texts)
    # A shared helper may name the hidden tests' data too, so only the sample file has a say.
    sample_text = b"\n".join(texts[name] for name in sample_files).decode(errors="replace")
    data = {
        name
        for name in texts
        if not name.endswith(".py")
        and any(is_named(path, sample_text) for path in (name, f"tests/{name}"))
    }

    for conftest in choices:
        starts = sample_files | conftest | ({"__init__.py"} & texts.keys())
        names = data.union(*(references.reachable(start, uses) for start in starts))
        if leaked := sorted(names & hidden_files):
            text = f"the sample tests import {leaked[0]}; move what they need to a helper module"
            raise InputError.at(problem.directory, text)
        files = tuple(file for file in suite.files if file.name in names)
        rules = replace(problem.build_rules, suite=replace(suite, files=files))
        alone = replace(problem, root=Group("", tuple(cases), None), build_rules=rules)
        if not (fault := _fault(judge, alone, suite)):
            return {**{file.name: file.content for file in files}, LISTING: listing_of(cases)}
    text = (
        f"the sample tests fail without the rest of tests/ ({fault}); "
        "name each data file that they need in the sample test file, if only in a comment"
    )
    raise InputError.at(problem.directory, text)


def _fault(judge: Judge, problem: Problem, suite: Suite) -> str:
    if suite.reference is None:
        return ""
    (result,) = judge.results([Entry(problem, suite.reference)])
    if result.verdict is Verdict.AC:
        return ""
    failed = (case.outcome for case in result.cases if case.outcome.verdict is not Verdict.AC)
    fault = next((f"{outcome.case}: {outcome.message}" for outcome in failed), result.message)
    if result.verdict is Verdict.JE:
        raise JudgeError(f"the tests of {problem.id} cannot be run: {fault}")
    return fault
