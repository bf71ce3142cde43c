"""Works out which of a hand-in's sources is the program, and which are no part of it."""

from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import PurePosixPath
from re import Pattern

from labjudge.languages import python
from labjudge.languages.language import Language, Style
from labjudge.languages.references import code_of, reachable, uses_among
from labjudge.languages.sources import is_called_main, is_in_test_folder, is_test, stem_of

_USUAL_STEMS = ("index", "solution")


class Project:
    """The files of one hand-in, with those that the problem adds."""

    def __init__(
        self, language: Language, files: Mapping[str, bytes], namesakes: Collection[str]
    ) -> None:
        """`namesakes` are the files that were handed in under the problem's name."""
        self._language, self._files, self._namesakes = language, files, namesakes
        self.uses = uses_among(language, files)

    def unused(self, names: list[str], by: Iterable[str] | None = None) -> list[str]:
        users = self.uses if by is None else by
        used = {other for name in users for other in self.uses.get(name, ())}
        return [name for name in names if name not in used]

    def with_main(self, names: list[str]) -> list[str]:
        return [name for name in names if self._holds(name, self._language.defines_main)]

    def starts(self, own: list[str]) -> list[str]:
        """The source to start from, or all that could be it where nothing tells them apart."""
        runnable = self.with_main(own) or own
        programs = _preferring(runnable, lambda name: not self._is_test(name))
        unused = self.unused(programs, by=programs)
        programs = _preferring(programs, lambda name: name in unused or self._runs_alone(name))

        if named := [name for name in programs if is_called_main(name) or name in self._namesakes]:
            return nearest_top(self._outermost(named))
        programs = _preferring(self._outermost(programs), lambda name: stem_of(name) != "__init__")
        if usual := [name for name in programs if stem_of(name).lower() in _USUAL_STEMS]:
            return usual
        # Beginners call anything test.py, so one that imports a mere module may be the program.
        return programs + [
            test
            for test in runnable
            if stem_of(test).lower() == "test" and test not in programs
            if any(n in self.uses.get(test, ()) and not self._runs_alone(n) for n in programs)
        ]

    def strays(self, own: list[str], entry: str) -> set[str]:
        """The tests and other programs in the folder, which would break the entry's build."""
        reached = set(reachable(entry, self.uses))
        others = [name for name in own if name not in reached]
        tests = [name for name in others if self._is_test(name)]
        if self._language.style is Style.JAVA:
            return set(tests)
        # In C a source can be needed with no file naming it, so prime_test.c has to stay.
        strays = set() if is_in_test_folder(entry) else set(filter(is_in_test_folder, tests))
        if self.with_main([entry]):
            # Beside a driver, the source with a second `main` may be the one that it calls.
            strays.update(self.with_main(others if entry in own else tests))
        return strays

    def _is_test(self, name: str) -> bool:
        return is_test(name) and (name not in self._namesakes or is_in_test_folder(name))

    def _runs_alone(self, name: str) -> bool:
        """Whether a source may be the program even though another imports it."""
        language = self._language
        # Whoever imports heapq may well mean the standard one.
        if language.style is Style.PYTHON and name in self._namesakes and python.is_standard(name):
            return True
        return self._holds(name, language.defines_main) or self._holds(name, language.main_guard)

    def _outermost(self, names: list[str]) -> list[str]:
        """Those that none of the others leads to."""
        inner = {other for name in names for other in reachable(name, self.uses)[1:]}
        return _preferring(names, lambda name: name not in inner)

    def _holds(self, name: str, pattern: Pattern[str] | None) -> bool:
        if pattern is None:
            return False
        matches = pattern.finditer(code_of(self._language, self._files[name]))
        return any(match.lastindex or not pattern.groups for match in matches)


def nearest_top(names: list[str]) -> list[str]:
    depth = min((name.count("/") for name in names), default=0)
    return [name for name in names if name.count("/") == depth]


def find_named(names: Collection[str], wanted: str | None) -> str | None:
    """In any letter case."""
    if wanted is None or wanted in names:
        return wanted
    return next((name for name in names if name.lower() == wanted.lower()), None)


def find_unwrapped(names: Collection[str], wanted: str | None) -> str | None:
    """Also without its first folders, which are gone if they wrapped the whole hand-in."""
    parts = PurePosixPath(wanted or "").parts
    found = (find_named(names, "/".join(parts[start:])) for start in range(len(parts)))
    return next(filter(None, found), None)


def _preferring(names: list[str], is_better: Callable[[str], bool]) -> list[str]:
    return list(filter(is_better, names)) or names
