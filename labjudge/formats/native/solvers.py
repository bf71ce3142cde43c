"""Finds the jury's programs that go with a problem."""

from pathlib import Path

from labjudge.fileio.folders import entries
from labjudge.formats.native.cases import natural_key
from labjudge.languages.registry import Languages, language_of
from labjudge.model.errors import InputError
from labjudge.model.problem import Problem


def find_reference(problem: Problem, languages: Languages) -> Path | None:
    """reference.EXT, or a folder reference/ for one in several files."""
    found = [
        path
        for path in _programs_in(problem.directory, languages)
        if path.stem.lower() == "reference"
    ]
    if len(found) > 1:
        raise InputError.at(found[1], f"stands beside {found[0].name}; keep one reference")
    return found[0] if found else None


def cross_check_folder(problem: Problem) -> Path:
    """reference/NAME, for problems/NAME."""
    directory = problem.directory
    if len(directory.parts) < 2 or ".." in directory.parts[-2:]:
        directory = directory.resolve()
    return directory.parent.parent / "reference" / problem.id


def find_cross_checks(problem: Problem, languages: Languages) -> list[Path]:
    """The programs that must agree with the reference."""
    folders = [
        accepted
        for solutions in _folders_called("solutions", problem.directory)
        for accepted in _folders_called("accepted", solutions)
    ]
    if (outside := cross_check_folder(problem)).is_dir():
        folders.append(outside)
    return [path for folder in folders for path in _programs_in(folder, languages)]


def _folders_called(name: str, parent: Path) -> list[Path]:
    """In any letter case."""
    return sorted(Path(e.path) for e in entries(parent) if e.name.lower() == name and e.is_dir())


def _programs_in(folder: Path, languages: Languages) -> list[Path]:
    found = [e for e in entries(folder) if e.is_dir() or language_of(languages, e.name)]
    return [Path(entry.path) for entry in sorted(found, key=lambda e: natural_key(e.name))]
