"""Turns a submission into a program: settles its language, its entry point and its file names."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from labjudge.cache.files import FileStore
from labjudge.fileio.folders import content_of
from labjudge.fileio.text import clean, is_plain_text
from labjudge.languages import java, sources
from labjudge.languages.language import Language, Style
from labjudge.languages.registry import Languages
from labjudge.model.errors import SubmissionError
from labjudge.model.job import Program
from labjudge.model.problem import BuildRules
from labjudge.model.stored import StoredFile
from labjudge.model.submission import Submission


def prepare(
    submission: Submission,
    problem_id: str,
    rules: BuildRules,
    languages: Languages,
    store: FileStore,
) -> Program:
    """Raises SubmissionError where the files do not make one program."""
    own = {file.name: content_of(file) for file in submission.files}
    named = submission.entry or _find(own, rules.entry)
    key = sources.detect_language(languages, own, named, rules.languages)
    language = languages[key]

    own, renamed = _tidied(language, own)
    included, _ = _tidied(language, {file.name: content_of(file) for file in rules.include})
    files = {**own, **included}
    _check_layout(files)

    def is_source(name: str) -> bool:
        if language.style is Style.EXECUTABLE:
            return name in own and sources.is_executable(files[name])
        return language.is_source(name)

    all_sources = sorted(filter(is_source, files))
    index = sources.CodeIndex(language, files)
    uses = {name: index.used_by(name, files[name]) for name in files if language.is_code(name)}
    used_by_any = {name for names in uses.values() for name in names}
    roots = [name for name in all_sources if name not in used_by_any] or all_sources

    # A driver that the problem supplies goes before what the submission calls its start.
    drivers = [name for name in included if is_source(name)]
    driver = _find(drivers, rules.entry) or sources.main_among(drivers)
    named = renamed.get(named or "", named)
    entry = driver or (named if named in all_sources else None)
    if entry and not driver and language.defines_main:
        roots = _without_rivals(roots, entry, files, language.defines_main)
    entry = entry or sources.choose_entry([n for n in all_sources if n in own], roots, problem_id)
    if entry is None and language.needs_entry:
        wanted = rules.entry or "main" + PurePosixPath(roots[0]).suffix
        raise SubmissionError(
            f"the program could start from {' or '.join(roots[:5])}; call the right one {wanted}"
        )
    entry = entry or roots[0]

    return Program(
        language=key,
        files=tuple(StoredFile(name, store.add_bytes(files[name])) for name in sorted(files)),
        entry=entry,
        sources=tuple(all_sources if language.style is Style.JAVA else roots),
        used=tuple(filter(is_source, sources.reachable(entry, uses))),
        flags=rules.flags.get(key, ()),
    )


def _find(names: Mapping[str, bytes] | list[str], wanted: str | None) -> str | None:
    """In any letter case."""
    if wanted is None or wanted in names:
        return wanted
    return next((name for name in names if name.lower() == wanted.lower()), None)


def _tidied(
    language: Language, files: Mapping[str, bytes]
) -> tuple[dict[str, bytes], dict[str, str]]:
    """The files as the compiler needs them, and each one's new name by its old one."""
    tidy, renamed = {}, {}
    for name, content in files.items():
        new_name = name
        if language.is_code(name):
            if not is_plain_text(content[:64]):
                raise SubmissionError(f"{name} is not plain text; save it as UTF-8")
            content = clean(content)
            if language.style is Style.JAVA:
                new_name = java.file_name_for(name, content.decode(errors="replace"))
        if new_name in tidy:
            raise SubmissionError(f"two files declare the class {PurePosixPath(new_name).stem}")
        tidy[new_name], renamed[name] = content, new_name
    return tidy, renamed


def _check_layout(files: Mapping[str, bytes]) -> None:
    for name in files:
        for parent in map(str, PurePosixPath(name).parents):
            if parent in files:
                raise SubmissionError(f"{parent} is both a file and a folder")


def _without_rivals(
    roots: list[str], entry: str, files: Mapping[str, bytes], defines_main: re.Pattern[str]
) -> list[str]:
    """Other programs in the same folder, such as a test of the student's, would not link."""
    rivals = {name for name in roots if defines_main.search(files[name].decode(errors="replace"))}
    return (
        [name for name in roots if name == entry or name not in rivals]
        if entry in rivals
        else roots
    )
