"""Finds and loads problems, as commands name them."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from labjudge.fileio.folders import entries, unreadable
from labjudge.fileio.settings import suggest
from labjudge.formats.native.cases import natural_key
from labjudge.formats.native.kit import cross_check_folder, read_kit
from labjudge.formats.native.reader import is_problem, read_problem
from labjudge.formats.submissions import read_submission
from labjudge.languages.registry import Languages
from labjudge.model.errors import InputError, Mistake
from labjudge.model.kit import Kit
from labjudge.model.problem import Problem

DEFAULT_FOLDER = Path("problems")


def find_problems(name: str | Path, warn: Callable[[Mistake], None] = lambda _: None) -> list[Path]:
    """A problem, a folder of problems, or the name of either under ./problems.

    `warn` hears of each folder among them that looks like a problem and is not one.
    """
    try:
        return _find(Path(name), warn)
    except OSError as error:
        raise unreadable(Path(error.filename or name), error) from error


def _find(path: Path, warn: Callable[[Mistake], None]) -> list[Path]:
    if path.is_file() and path.stem.lower() == "problem":
        path = path.parent
    for candidate in (path, DEFAULT_FOLDER / path):
        if is_problem(candidate):
            return [candidate]
        for folder in _folders_in(candidate):
            if not is_problem(folder) and (sign := _sign_of_a_problem(folder)):
                text = f"is left out: it holds {sign}, but no problem.yaml and no cases/"
                warn(Mistake(folder, text))
        if found := _problems_in(candidate):
            return found
    if path.exists():
        raise InputError.at(path, "is not a problem and holds none: no problem.yaml, no cases/")
    beside = _problems_in(path.parent if len(path.parts) > 1 else DEFAULT_FOLDER)
    advice = f"; {suggest(path.name, [other.name for other in beside])}" if beside else ""
    raise InputError.at(path, f"there is no such problem or folder{advice}")


def load_problems(
    directories: Iterable[Path], languages: Languages, needs_answers: bool = True
) -> list[Problem]:
    """Raises InputError with the mistakes of all of them."""
    problems, mistakes = [], list[Mistake]()
    for directory in directories:
        try:
            problems.append(read_problem(directory, languages, needs_answers))
        except InputError as error:
            mistakes += error.mistakes
    if mistakes:
        raise InputError(mistakes)
    return problems


def load_kit(problem: Problem, languages: Languages, mistakes: list[Mistake] | None = None) -> Kit:
    kit = read_kit(problem, languages, mistakes)
    # Only what runs it has a reason to complain.
    with suppress(InputError):
        if kit.authority:
            return replace(kit, authority_source=read_submission(kit.authority, languages))
    return kit


def private_folders(problems: Sequence[Problem]) -> list[Path]:
    """Where these problems, their neighbours and their solvers are kept."""
    return [
        folder
        for problem in problems
        for folder in (
            problem.directory,
            problem.directory.resolve().parent,
            cross_check_folder(problem).parent,
        )
    ]


def _problems_in(folder: Path) -> list[Path]:
    return list(filter(is_problem, _folders_in(folder)))


def _folders_in(folder: Path) -> list[Path]:
    if not folder.is_dir():
        return []
    names = sorted((entry.name for entry in entries(folder) if entry.is_dir()), key=natural_key)
    return [folder / name for name in names]


def _sign_of_a_problem(folder: Path) -> str | None:
    files = (entry.name for entry in entries(folder) if entry.is_file())
    return min(
        (n for n in files if Path(n).stem.lower() in ("reference", "statement")), default=None
    )
