"""Works out from a hand-in's files which language it is in and where it starts."""

import posixpath
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import PurePosixPath

from labjudge.languages import java
from labjudge.languages.language import Language, Style
from labjudge.languages.registry import Languages, language_of
from labjudge.model.errors import SubmissionError

MAGIC_BYTES = 4
_MAIN_STEMS = ("main", "__main__")
_USUAL_STEMS = ("index", "solution")


def is_executable(start: bytes) -> bool:
    return start.startswith((b"\x7fELF", b"#!"))


def comparable(name: str) -> str:
    """A name without the differences that people do not notice: case, spaces and dashes."""
    return re.sub(r"[-_\s]+", "", name).casefold()


def detect_language(
    languages: Languages,
    files: Mapping[str, bytes],
    entry: str | None,
    allowed: Collection[str] | None,
) -> str:
    found = {name: key for name in files if (key := language_of(languages, name))}
    if not found:
        found = {
            name: key
            for key, language in languages.items()
            if language.style is Style.EXECUTABLE
            for name in files
            if is_executable(files[name])
        }
    if not found:
        raise SubmissionError("there is no source file in a known language")

    candidates = set(found.values())
    if allowed is not None:
        if candidates.isdisjoint(allowed):
            raise SubmissionError(
                f"this problem takes {_names(languages, allowed, 'or')}, "
                f"not {_names(languages, candidates, 'or')}"
            )
        candidates.intersection_update(allowed)
    if len(candidates) == 1:
        return candidates.pop()
    if entry is not None and found.get(entry) in candidates:
        return found[entry]
    mains = {key for name, key in found.items() if _stem(name).lower() == "main"} & candidates
    if len(mains) == 1:
        return mains.pop()
    raise SubmissionError(f"the files mix {_names(languages, candidates, 'and')}; keep to one")


def _names(languages: Languages, keys: Iterable[str], joint: str) -> str:
    return f" {joint} ".join(sorted(languages[key].name for key in keys))


def _stem(name: str) -> str:
    return PurePosixPath(name).stem


class CodeIndex:
    """Tells which of a set of files a source imports or includes."""

    def __init__(self, language: Language, names: Iterable[str]) -> None:
        self._language = language
        self._by_path: dict[str, list[str]] = {}
        for name in filter(language.is_code, names):
            path = PurePosixPath(name)
            spellings = {name, str(path.with_suffix(""))}
            if path.stem in ("__init__", "mod", "index"):
                spellings.add(str(path.parent))
            for spelling in spellings:
                self._by_path.setdefault(spelling, []).append(name)

    def used_by(self, name: str, content: bytes) -> set[str]:
        folder = posixpath.dirname(name)
        paths = {
            posixpath.normpath(posixpath.join(base, mention))
            for mention in self._mentions(content.decode(errors="replace"))
            for base in (folder, "")
        }
        return {used for path in paths for used in self._by_path.get(path, ())} - {name}

    def _mentions(self, source: str) -> set[str]:
        if self._language.style is Style.JAVA:
            return java.mentioned_types(source)
        mentions: set[str] = set()
        for match in (
            self._language.references.finditer(source) if self._language.references else ()
        ):
            if len(match.groups()) == 2:
                mentions |= _imported_modules(match[1], match[2] or "")
            else:
                mentions.update(filter(None, match.groups()))
        return mentions


def _imported_modules(package: str | None, names: str) -> set[str]:
    """`from a.b import c, d as e` may mean the files a, a/b, a/b/c and a/b/d."""
    modules = [f"{package or ''}.{item.split()[0]}" for item in names.split(",") if item.strip()]
    paths: set[str] = set()
    for module in modules or [package or ""]:
        parts = [part for part in module[:255].split(".") if part]
        paths.update("/".join(parts[: end + 1]) for end in range(len(parts)))
    return paths


def reachable(start: str, uses: Mapping[str, Collection[str]]) -> list[str]:
    order, seen = [start], {start}
    for name in order:
        order += sorted(set(uses.get(name, ())) - seen)
        seen.update(uses.get(name, ()))
    return order


def main_among(names: Iterable[str]) -> str | None:
    """The one that is called main, if no other at its depth or above is."""
    mains = [name for name in names if _stem(name).lower() in _MAIN_STEMS]
    depth = min((name.count("/") for name in mains), default=0)
    return _only([name for name in mains if name.count("/") == depth])


def choose_entry(own: list[str], roots: Collection[str], problem_id: str) -> str | None:
    """`roots` are the sources that no other one uses. None if nothing tells them apart."""
    own_roots = [name for name in own if name in roots]
    return (
        _only(own)
        or main_among(own)
        or _only([name for name in own_roots if comparable(_stem(name)) == comparable(problem_id)])
        or _only([name for name in own_roots if _stem(name) != "__init__"])
        or _only([name for name in own_roots if _stem(name).lower() in _USUAL_STEMS])
    )


def _only(names: list[str]) -> str | None:
    return names[0] if len(names) == 1 else None
