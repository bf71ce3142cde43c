"""Matches the files in submissions/STUDENT/ to problems. Guesses nothing, drops nothing unsaid."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from labjudge.fileio.folders import entries
from labjudge.fileio.settings import suggest
from labjudge.formats.native.cases import natural_key
from labjudge.formats.submissions import is_executable, read_submission
from labjudge.languages.registry import Languages, language_of
from labjudge.languages.sources import comparable
from labjudge.model.errors import InputError
from labjudge.model.submission import File, Submission


@dataclass(frozen=True, slots=True)
class Damaged:
    """A hand-in that cannot be read as a program, through the student's own doing."""

    cause: str


@dataclass(frozen=True, slots=True)
class Student:
    id: str
    name: str
    handins: Mapping[str, Submission | Damaged]
    """By problem id. A problem for which nothing was handed in is absent."""


@dataclass(frozen=True, slots=True)
class Unmatched:
    path: Path
    reason: str


@dataclass(frozen=True, slots=True)
class Class:
    students: tuple[Student, ...]
    unmatched: tuple[Unmatched, ...]


def read_class(folder: Path, problem_ids: Sequence[str], languages: Languages) -> Class:
    if not folder.is_dir():
        text = "is not a folder" if folder.exists() else "there is no such folder"
        raise InputError.at(folder, f"{text}; expected one with a folder for each student")
    students, unmatched = [], list[Unmatched]()
    for path in _sorted_paths(folder):
        if path.is_dir():
            handins = _read_student(path, problem_ids, languages, unmatched)
            students.append(Student(path.name, path.name, handins))
        else:
            unmatched.append(Unmatched(path, "is not in a student's folder"))
    if not students:
        raise InputError.at(
            folder, "holds no student's folder; expected STUDENT/PROBLEM.py and so on"
        )
    return Class(tuple(students), tuple(unmatched))


def _sorted_paths(folder: Path) -> list[Path]:
    return [folder / name for name in sorted((e.name for e in entries(folder)), key=natural_key)]


def _read_student(
    folder: Path, problem_ids: Sequence[str], languages: Languages, unmatched: list[Unmatched]
) -> dict[str, Submission | Damaged]:
    reasons: dict[Path, str] = {}
    claims: dict[str, list[Path]] = {}
    for path in _sorted_paths(folder):
        if path.is_symlink():
            reasons[path] = "is a link, and links are not followed"
        elif problem_id := _problem_named(path, problem_ids):
            claims.setdefault(problem_id, []).append(path)
        else:
            reasons[path] = f"is named after no problem; {suggest(path.stem, problem_ids)}"

    handins: dict[str, Submission | Damaged] = {}
    for problem_id, paths in claims.items():
        chosen = _programs_among(paths, languages)
        if len(chosen) != 1:
            several = f"is one of {len(chosen)} hand-ins for {problem_id}; keep one"
            reasons |= {p: several if p in chosen else "is in no known language" for p in paths}
            continue
        reasons |= {p: f"was passed over for {chosen[0].name}" for p in paths if p not in chosen}
        others = {path for other in claims.values() if other is not paths for path in other}
        try:
            handins[problem_id] = submission = read_submission(chosen[0], languages, others)
        except InputError as error:
            if isinstance(error.__cause__, OSError) and error.__cause__.filename:
                # The teacher's machine cannot read it. That is no reason for a zero.
                raise
            handins[problem_id] = Damaged(f"{chosen[0].name} {error.mistakes[0].text}")
        else:
            for file in submission.files:
                if isinstance(file.content, Path):
                    reasons.pop(file.content, None)
    unmatched += [Unmatched(path, reasons[path]) for path in sorted(reasons)]
    return handins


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
        path
        for path in paths
        if path.is_file() and os.access(path, os.R_OK) and is_executable(File(path.name, path))
    ]
