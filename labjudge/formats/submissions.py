"""Reads one hand-in: a source file, a folder, a zip or an executable."""

import os
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path, PurePosixPath

from labjudge.fileio.folders import Budget, content_of, files_under, size_of, unreadable
from labjudge.formats.helpers import with_helpers
from labjudge.languages import sources
from labjudge.languages.language import Language
from labjudge.languages.registry import Languages, language_of
from labjudge.languages.shebang import interpreter_fault
from labjudge.model.errors import InputError
from labjudge.model.limits import MIB, size_in_words
from labjudge.model.submission import File, Submission

MAX_FILES = 1000
MAX_BYTES = 64 * MIB
MAX_SOURCE_BYTES = 4 * MIB


def read_submission(path: Path, languages: Languages, private: Collection[Path] = ()) -> Submission:
    """A source file brings along the code beside it that it imports, but none in `private`."""
    budget = Budget(path, MAX_FILES, MAX_BYTES)
    try:
        if path.is_dir():
            submission = Submission(unwrapped(files_under(path, budget, skips_venvs=True)))
        elif not path.is_file():
            raise InputError.at(path, "is not a file" if path.exists() else "there is no such file")
        elif path.suffix.lower() == ".zip":
            from labjudge.fileio.archive import files_in_zip

            submission = Submission(unwrapped(files_in_zip(path, budget)))
        else:
            if key := language_of(languages, path.name):
                files = _with_helpers(path, languages[key], private, budget)
            else:
                budget.spend(path.stat().st_size)
                files = [File(path.name, path)]
                if fault := interpreter_fault(content_of(files[0], sources.SHEBANG_BYTES)):
                    raise InputError.at(path, fault)
            submission = Submission(tuple(files), entry=path.name)
        check_program(path, submission.files, languages)
    except OSError as error:
        raise unreadable(Path(error.filename or path), error) from error
    return submission


def is_executable(file: File) -> bool:
    return sources.is_executable(content_of(file, sources.MAGIC_BYTES))


def check_program(path: Path, files: tuple[File, ...], languages: Languages) -> None:
    code = [file for file in files if any(lang.is_code(file.name) for lang in languages.values())]
    check_source_size(path, sum(map(size_of, code)))
    if not any(language_of(languages, file.name) or is_executable(file) for file in files):
        known = sorted(
            {extension for lang in languages.values() for extension in lang.extensions[:1]}
        )
        raise InputError.at(path, f"holds no program; sources end in {', '.join(known)}")


def check_source_size(path: Path, source_bytes: int) -> None:
    if source_bytes > MAX_SOURCE_BYTES:
        raise InputError.at(path, f"holds more than {size_in_words(MAX_SOURCE_BYTES)} of source")


def unwrapped(files: tuple[File, ...]) -> tuple[File, ...]:
    """People zip the folder, not what is in it."""
    parents = [PurePosixPath(file.name).parent for file in files]
    common = os.path.commonpath(parents) if files else ""
    return tuple(
        replace(file, name=str(PurePosixPath(file.name).relative_to(common))) for file in files
    )


def _with_helpers(
    path: Path, language: Language, private: Collection[Path], budget: Budget
) -> list[File]:
    files, source_bytes = [], 0
    for file in with_helpers(path, language, private):
        budget.spend(size_of(file), file.name.count("/"))
        source_bytes += size_of(file)
        check_source_size(path, source_bytes)
        files.append(file)
    return files
