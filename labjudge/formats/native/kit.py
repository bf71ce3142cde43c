"""Finds the setter's programs that go with a problem."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from labjudge.fileio.settings import suggest
from labjudge.formats.native.cases import MAX_CASE_BYTES
from labjudge.formats.native.programs import (
    jury_limits,
    paths_in,
    program_called,
    programs_among,
    read_program,
)
from labjudge.formats.native.reader import read_spec
from labjudge.languages.registry import Languages
from labjudge.model.errors import InputError, Mistake
from labjudge.model.kit import RIGHT, Expectation, Kit, Score, Solution, Tool
from labjudge.model.problem import Problem
from labjudge.model.verdict import Verdict

STATEMENT_SUFFIXES = (".md", ".txt", ".html", ".pdf")

_FAILURES = frozenset({Verdict.WA, Verdict.TLE, Verdict.MLE, Verdict.OLE, Verdict.RTE})
_EXPECTED_BY_FOLDER = {
    "accepted": RIGHT,
    "partially_accepted": Expectation(_FAILURES | {Verdict.AC}, Score.PARTIAL),
    "wrong_answer": Expectation(frozenset({Verdict.WA})),
    "time_limit_exceeded": Expectation(frozenset({Verdict.TLE})),
    "memory_limit_exceeded": Expectation(frozenset({Verdict.MLE})),
    "output_limit_exceeded": Expectation(frozenset({Verdict.OLE})),
    "run_time_error": Expectation(frozenset({Verdict.RTE})),
    "compile_error": Expectation(frozenset({Verdict.CE})),
    "rejected": Expectation(_FAILURES),
}


def read_kit(problem: Problem, languages: Languages) -> Kit:
    directory = problem.directory
    paths = paths_in(directory)
    spec, document = read_spec(directory)
    limits = jury_limits(spec)

    validators = []
    if path := program_called("validator", paths, languages):
        validators.append(Tool(path, read_program(path, directory, languages), limits, (0, 42)))
    generating = replace(limits, output_bytes=MAX_CASE_BYTES)
    generators = _generators(
        [
            Tool(path, read_program(path, directory, languages), generating)
            for folder in _folders_called("generators", paths)
            for path in programs_among(paths_in(folder), languages)
        ]
    )
    if unknown := [
        document.mistake(
            ("generate", key),
            f"there is no generator {call.words[0]} in generators/; "
            + suggest(call.words[0], generators),
        )
        for key, call in spec.generate.items()
        if call.words[0] not in generators
    ]:
        raise InputError(unknown)

    oddities: list[Mistake] = []
    outside = cross_check_folder(problem)
    statements = (
        path
        for path in paths
        if path.stem.lower() == "statement" and path.suffix.lower() in STATEMENT_SUFFIXES
    )
    return Kit(
        _reference(paths, languages),
        tuple(_solutions(paths, languages, oddities)),
        tuple(programs_among(paths_in(outside), languages)) if outside.is_dir() else (),
        tuple(validators),
        generators,
        next(statements, None),
        tuple(oddities),
    )


def cross_check_folder(problem: Problem) -> Path:
    """reference/NAME, for problems/NAME."""
    directory = problem.directory
    if len(directory.parts) < 2 or ".." in directory.parts[-2:]:
        directory = directory.resolve()
    return directory.parent.parent / "reference" / problem.id


def _reference(paths: list[Path], languages: Languages) -> Path | None:
    found = programs_among((path for path in paths if path.stem.lower() == "reference"), languages)
    if len(found) > 1:
        raise InputError.at(found[1], f"stands beside {found[0].name}; keep one reference")
    return found[0] if found else None


def _generators(tools: list[Tool]) -> dict[str, Tool]:
    """By name. A module that another generator imports is not one itself."""
    modules = {
        file.content for tool in tools for file in tool.source.files if file.content != tool.path
    }
    generators: dict[str, Tool] = {}
    for tool in tools:
        twin = tool if tool.path in modules else generators.setdefault(tool.path.stem, tool)
        if twin is not tool:
            raise InputError.at(tool.path, f"has the same name as {twin.path.name}; rename one")
    return generators


def _solutions(
    paths: list[Path], languages: Languages, oddities: list[Mistake]
) -> Iterator[Solution]:
    for folder in (path for top in _folders_called("solutions", paths) for path in paths_in(top)):
        expectation = _EXPECTED_BY_FOLDER.get(folder.name.lower().replace("-", "_"))
        if expectation and folder.is_dir():
            for path in programs_among(paths_in(folder), languages):
                yield Solution(f"{folder.name}/{path.name}", path, expectation)
        elif folder.is_dir():
            advice = suggest(folder.name, _EXPECTED_BY_FOLDER)
            oddities.append(Mistake(folder, f"names no verdict, so it is not run; {advice}"))
        elif programs_among([folder], languages):
            text = "is not run; move it to a folder such as accepted/ or wrong_answer/"
            oddities.append(Mistake(folder, text))


def _folders_called(name: str, paths: list[Path]) -> list[Path]:
    """In any letter case."""
    return [path for path in paths if path.name.lower() == name and path.is_dir()]
