"""The files of a bundle by their names in it, and the zip that is made of them."""

import shutil
import stat
import tempfile
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from labjudge.fileio.folders import entries, unreadable
from labjudge.model.errors import InputError
from labjudge.model.problem import Case, Problem
from labjudge.model.procedure import Referee
from labjudge.model.submission import File, Submission

Contents = dict[str, Path | bytes]
PROBLEMS = "problems"


def under(folder: str, contents: Mapping[str, Path | bytes]) -> Contents:
    return {f"{folder}/{name}": content for name, content in contents.items()}


def by_name(files: Iterable[File]) -> Contents:
    return {file.name: file.content for file in files}


def case_files(problem: Problem, cases: Iterable[Case]) -> Contents:
    """Inputs, answers, arguments and files, each where it lies in the problem."""
    paths: list[Path] = []
    with_args: dict[Path, set[str]] = {}
    for case in cases:
        paths.append(case.input)
        if case.procedure.yields_answer or case.answer.exists():
            paths.append(case.answer)
        paths += [file.content for file in case.files if isinstance(file.content, Path)]
        if case.args:
            with_args.setdefault(case.input.parent, set()).add(case.input.stem)
    for folder, stems in with_args.items():
        found = (folder / entry.name for entry in entries(folder))
        paths += [path for path in found if path.suffix.lower() == ".args" and path.stem in stems]
    return _in_place(problem, paths)


def referees_of(cases: Iterable[Case]) -> list[Referee[Submission]]:
    procedures = {id(case.procedure): case.procedure for case in cases}.values()
    return [referee for p in procedures for referee in (*p.checkers, p.interactor) if referee]


def referee_files(problem: Problem) -> Contents:
    """The checker and the interactor, with the modules and headers that they use."""
    referees = referees_of(problem.root.cases())
    found = (file.content for referee in referees for file in referee.program.files)
    return _in_place(problem, (path for path in found if isinstance(path, Path)))


def _in_place(problem: Problem, paths: Iterable[Path]) -> Contents:
    return {path.relative_to(problem.directory).as_posix(): path for path in paths}


def write_zip(target: Path, contents: Contents, executables: Iterable[str] = ()) -> None:
    """The same contents give the same bytes. An earlier zip stays until the new one is whole."""
    modes = dict.fromkeys(executables, 0o755)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=target.parent) as staging:
            with zipfile.ZipFile(new := Path(staging, "new"), "w") as archive:
                for name in sorted(contents):
                    _add(archive, name, contents[name], modes.get(name, 0o644))
            new.replace(target)
    except OSError as error:
        source = Path(error.filename or target)
        if source in contents.values():
            raise unreadable(source, error) from error
        raise InputError.at(target, f"cannot be written: {error.strerror}") from error


def _add(archive: zipfile.ZipFile, name: str, content: Path | bytes, mode: int) -> None:
    try:
        name.encode()
    except UnicodeEncodeError as error:
        raise InputError.at(name, "has a name that is not UTF-8; rename it") from error
    entry = zipfile.ZipInfo(name)
    entry.compress_type = zipfile.ZIP_DEFLATED
    entry.external_attr = (stat.S_IFREG | mode) << 16
    if isinstance(content, bytes):
        archive.writestr(entry, content)
        return
    entry.file_size = content.stat().st_size  # It decides whether the entry needs Zip64.
    with content.open("rb") as source, archive.open(entry, "w") as copy:
        shutil.copyfileobj(source, copy)
