"""Matches the files in submissions/STUDENT/ to problems. Guesses nothing, drops nothing unsaid."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from labjudge.fileio.folders import entries, is_litter, is_tools_own, is_unreadable, unreadable
from labjudge.fileio.settings import suggest
from labjudge.formats.native.cases import natural_key
from labjudge.formats.submissions import is_executable, read_submission
from labjudge.languages.registry import Languages, language_of
from labjudge.languages.sources import comparable
from labjudge.model.errors import InputError
from labjudge.model.submission import File, Submission
from labjudge.model.text import some_of


@dataclass(frozen=True, slots=True)
class Damaged:
    """A hand-in that cannot be read as a program, through the student's own doing."""

    cause: str


@dataclass(frozen=True, slots=True)
class Unreadable:
    """A hand-in that the teacher's account cannot open. That is no reason for a zero."""

    cause: str


Handin = Submission | Damaged | Unreadable


@dataclass(frozen=True, slots=True)
class Unmatched:
    path: Path
    reason: str


@dataclass(frozen=True, slots=True)
class Student:
    id: str
    name: str
    handins: Mapping[str, Handin]
    """By problem id. A problem for which nothing was handed in is absent."""
    unmatched: tuple[Unmatched, ...] = ()


@dataclass(frozen=True, slots=True)
class Class:
    students: tuple[Student, ...]
    unmatched: tuple[Unmatched, ...]


def read_class(folder: Path, problem_ids: Sequence[str], languages: Languages) -> Class:
    if not folder.is_dir():
        text = "is not a folder" if folder.exists() else "there is no such folder"
        raise InputError.at(folder, f"{text}; expected one with a folder for each student")
    students, unmatched = [], list[Unmatched]()
    # Not all litter is skipped, since jan.bak may be Jan Bak.
    for path in _sorted_paths(folder, is_tools_own):
        try:
            if not path.is_dir():
                if not is_litter(path.name):
                    unmatched.append(Unmatched(path, "is not in a student's folder"))
            elif path.name.startswith("."):
                unmatched.append(Unmatched(path, "is hidden; rename it if it is a student's"))
            else:
                students.append(_read_student(path, problem_ids, languages))
                unmatched += students[-1].unmatched
        except (InputError, OSError) as error:
            handins = dict.fromkeys(problem_ids, _unreadable(path, error))
            students.append(Student(path.name, path.name, handins))
    if not students:
        raise InputError.at(
            folder, "holds no student's folder; expected STUDENT/PROBLEM.py and so on"
        )
    return Class(tuple(students), tuple(unmatched))


def _sorted_paths(folder: Path, skip: Callable[[str], bool] = is_litter) -> list[Path]:
    names = sorted((entry.name for entry in entries(folder, skip)), key=natural_key)
    return [folder / name for name in names]


def _unreadable(path: Path, error: InputError | OSError) -> Unreadable:
    if isinstance(error, OSError):
        error = unreadable(Path(error.filename or path), error)
    return Unreadable(str(error))


def _read_student(folder: Path, problem_ids: Sequence[str], languages: Languages) -> Student:
    reasons: dict[Path, str] = {}
    claims: dict[str, list[Path]] = {}
    for path in _sorted_paths(folder):
        if path.is_symlink():
            reasons[path] = "is a link, and links are not followed"
        elif problem_id := _problem_named(path, problem_ids):
            claims.setdefault(problem_id, []).append(path)
        else:
            reasons[path] = f"is named after no problem; {suggest(path.stem, problem_ids)}"

    handins: dict[str, Handin] = {}
    for problem_id, paths in claims.items():
        try:
            if handin := _read_handin(problem_id, paths, languages, reasons):
                handins[problem_id] = handin
        except (InputError, OSError) as error:
            handins[problem_id] = _unreadable(paths[0], error)
    for taken in handins.values():
        for file in taken.files if isinstance(taken, Submission) else ():
            if isinstance(file.content, Path):
                reasons.pop(folder / file.content.relative_to(folder).parts[0], None)

    unmatched = tuple(Unmatched(path, reasons[path]) for path in sorted(reasons))
    for problem_id in set(problem_ids) - handins.keys():
        if near := [item for item in unmatched if _starts_with(item.path.name, problem_id)]:
            handins[problem_id] = Damaged("\n".join(f"{u.path.name} {u.reason}" for u in near))
    return Student(folder.name, folder.name, handins, unmatched)


def _read_handin(
    problem_id: str, paths: list[Path], languages: Languages, reasons: dict[Path, str]
) -> Submission | Damaged | None:
    """Adds to `reasons` why each of the other paths is not graded."""
    chosen = _programs_among(paths, languages)
    if len(chosen) != 1:
        several = f"is one of {len(chosen)} hand-ins for {problem_id}; keep one"
        reasons |= {p: several if p in chosen else "is in no known language" for p in paths}
        rivals = some_of([path.name for path in chosen])
        return Damaged(f"there are {len(chosen)} hand-ins: {rivals}; keep one") if chosen else None
    reasons |= {p: f"was passed over for {chosen[0].name}" for p in paths if p not in chosen}
    try:
        return read_submission(chosen[0], languages)
    except InputError as error:
        if is_unreadable(error):
            raise
        return Damaged(f"{chosen[0].name} {error.mistakes[0].text}")


def _starts_with(name: str, problem_id: str) -> bool:
    """As `double (1).py` does, and `doubles.py` does not. It earns an explanation, not a mark."""
    word_ends = (word.end() for word in re.finditer(r"[^\W_]+", name))
    return any(comparable(name[:end]) == comparable(problem_id) for end in word_ends)


def _problem_named(path: Path, problem_ids: Sequence[str]) -> str | None:
    names = (path.name,) if path.is_dir() else (path.stem, path.name)
    for name in names:
        if name in problem_ids:
            return name
    alike = [key for key in problem_ids if comparable(key) in map(comparable, names)]
    return alike[0] if len(alike) == 1 else None


def _programs_among(paths: list[Path], languages: Languages) -> list[Path]:
    """A source goes before what was built from it."""
    sources = [
        path
        for path in paths
        if path.is_dir() or path.suffix.lower() == ".zip" or language_of(languages, path.name)
    ]
    return sources or [
        path for path in paths if path.is_file() and is_executable(File(path.name, path))
    ]
