"""One language's description, and the commands that it yields."""

import re
from collections.abc import Mapping, Sequence
from enum import StrEnum
from pathlib import PurePosixPath
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from labjudge.fileio.settings import Settings
from labjudge.fileio.values import Names, Pattern, Size, Words, one_of

PLACEHOLDER = re.compile(r"\{(\w+)\}")
BUILD_PLACEHOLDERS = ("entry", "flags", "sources", "used")
RUN_PLACEHOLDERS = (
    "entry",
    "flags",
    "program",
    "main_class",
    "memory_mib",
    "heap_mib",
    "stack_kib",
)


class Style(StrEnum):
    PLAIN = "plain"
    PYTHON = "python"
    """Imports are read as Python's, and the standard library's names are kept free."""
    JAVA = "java"
    """Files are named after their public class, and the class to start is found by its `main`."""
    EXECUTABLE = "executable"
    """Known by its first bytes, where no other language claims a file."""


def _with_dots(extensions: tuple[str, ...]) -> tuple[str, ...]:
    return tuple("." + extension.lstrip("*.") for extension in extensions)


Extensions = Annotated[Names, AfterValidator(_with_dots)]


class Language(Settings):
    """docs/languages.md explains each key."""

    name: str = ""
    aliases: Names = ()
    style: Annotated[Style, BeforeValidator(one_of(*Style))] = Style.PLAIN
    extensions: Extensions = ()
    headers: Extensions = ()
    tools: dict[str, str] = Field(default_factory=dict)
    install: str = ""
    locate: Words = ()
    locate_pattern: Pattern = re.compile(r"^(/.*)", re.MULTILINE)
    version: Words = ()
    mounts: Words = ()
    packages: Words = ()
    needs_utf8: bool = False
    comments: Pattern | None = None
    references: Pattern | None = None
    defines_main: Pattern | None = None
    main_guard: Pattern | None = None
    header_flag: str = ""
    build: Words = ()
    run: Words = ()
    environment: dict[str, str] = Field(default_factory=dict)
    memory_overhead_bytes: Size = Field(default=0, alias="memory_overhead")
    threads: int = Field(default=0, ge=0, le=1024)
    exception: Pattern | None = None
    out_of_memory: Pattern | None = None
    hello: dict[str, str] = Field(default_factory=dict)

    @property
    def needs_entry(self) -> bool:
        """Whether its commands start from one file. C finds its own way to `main`."""
        return any("{entry}" in word or "{used}" in word for word in (*self.build, *self.run))

    def is_source(self, name: str) -> bool:
        return _has_extension(name, self.extensions)

    def is_code(self, name: str) -> bool:
        return _has_extension(name, self.extensions + self.headers)


def _has_extension(name: str, extensions: tuple[str, ...]) -> bool:
    suffix = PurePosixPath(name).suffix
    return suffix in extensions or suffix.lower() in extensions


def expand(template: Sequence[str], values: Mapping[str, str | Sequence[str]]) -> tuple[str, ...]:
    """Fills in a command. No shell is involved, and a value is never read as a template."""

    def as_text(match: re.Match[str]) -> str:
        value = values[match[1]]
        return value if isinstance(value, str) else " ".join(value)

    words: list[str] = []
    for word in template:
        whole = PLACEHOLDER.fullmatch(word)
        if whole and not isinstance(values[whole[1]], str):
            words += values[whole[1]]
        else:
            words.append(PLACEHOLDER.sub(as_text, word))
    return tuple(words)
