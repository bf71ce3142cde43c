"""Finds the code beside a single source file that it needs."""

import functools
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path, PurePosixPath

from labjudge.fileio.folders import content_of, entries
from labjudge.fileio.text import clean
from labjudge.languages import python, references
from labjudge.languages.language import Language, Style
from labjudge.model.limits import MIB
from labjudge.model.submission import File

_MAX_NAME_LENGTH = 256
_MAX_READ_BYTES = 4 * MIB


def with_helpers(path: Path, language: Language, private: Collection[Path]) -> Iterator[File]:
    """Yields each file before reading it, so that the caller can stop at a limit.

    Only code at or below the file's folder is taken, through no link and from no `private`
    folder, so an import cannot fetch answers or a reference.
    """
    root = path.parent
    closed = {folder.resolve() for folder in private}

    @functools.cache
    def listing(folder: PurePosixPath) -> tuple[set[str], set[str]]:
        """The names of its files and of its folders."""
        if folder != folder.parent:
            if folder.name not in listing(folder.parent)[1] or (root / folder).resolve() in closed:
                return set(), set()
        elif folder.is_absolute():
            return set(), set()
        found = list(entries(root / folder))
        return (
            {entry.name for entry in found if entry.is_file(follow_symlinks=False)},
            {entry.name for entry in found if entry.is_dir(follow_symlinks=False)},
        )

    def exists(name: str) -> bool:
        file = PurePosixPath(name)
        return len(name) < _MAX_NAME_LENGTH and file.name in listing(file.parent)[0]

    return needed_by([path.name], language, exists, lambda name: File(name, root / name))


def needed_by(
    starts: Sequence[str],
    language: Language,
    exists: Callable[[str], bool],
    file_named: Callable[[str], File],
    header_folders: Sequence[str] = (),
) -> Iterator[File]:
    """The starts and all that they lead to, each yielded before it is read."""
    taken, seen = list(starts), set(starts)
    home = f"{PurePosixPath(starts[0]).parent}/"
    for file in map(file_named, taken):
        yield file
        content = clean(content_of(file))
        wanted = references.used_by(language, file.name, content, exists, header_folders)
        # A header stands for the source that implements it.
        for header in [PurePosixPath(name) for name in wanted if not language.is_source(name)]:
            wanted.update(filter(exists, (str(header.with_suffix(e)) for e in language.extensions)))
        for name in sorted(wanted - seen):
            if _is_meant(
                language, content, File(name.removeprefix(home), file_named(name).content)
            ):
                seen.add(name)
                taken.append(name)


def _is_meant(language: Language, content: bytes, neighbour: File) -> bool:
    """`queue` or `List` may mean the standard one, with another problem's hand-in beside it."""

    def texts() -> tuple[str, str]:
        theirs = clean(content_of(neighbour, _MAX_READ_BYTES))
        return content.decode(errors="replace"), theirs.decode(errors="replace")

    if language.style is Style.JAVA:
        from labjudge.languages import java

        return java.means_neighbour(*texts(), neighbour.name)
    if language.style is Style.PYTHON and python.is_standard(neighbour.name):
        return python.means_neighbour(*texts())
    return True
