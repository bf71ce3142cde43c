"""Reads settings from files that also hold keys which are of no concern to a judge."""

import difflib
from collections.abc import Collection
from dataclasses import fields
from typing import Any, TypeVar

from labjudge.fileio import values
from labjudge.fileio.settings import Complain, Kind, changes_to, plain

T = TypeVar("T")

_LIKENESS_OF_A_SLIP = 0.8


def _split(value: object) -> tuple[str, ...]:
    """Kattis packages know no quoting."""
    if not isinstance(value, str):
        return values.WORDS.read(value, lambda *_: None)
    if len(value) > values.MAX_WORDS_CHARACTERS:
        raise ValueError(f"is longer than {values.MAX_WORDS_CHARACTERS:,} characters")
    return tuple(value.split())


WORDS = plain(_split, {})


def lenient_changes(model: type[Any], harmless: Collection[str] = ()) -> Kind[dict[str, Any]]:
    """Passes over an unknown key, unless it looks like a slip for one that counts.

    The `harmless` keys only look so.
    """
    known = [one.metadata["key"] or one.name for one in fields(model)]
    strict = changes_to(model)

    def counts(key: str) -> bool:
        if key in known or key == "<<":
            return True
        return key not in harmless and bool(
            difflib.get_close_matches(key[:100].lower(), known, 1, _LIKENESS_OF_A_SLIP)
        )

    def read(value: object, complain: Complain) -> dict[str, Any]:
        if isinstance(value, dict):
            value = {key: item for key, item in value.items() if counts(key)}
        return strict.read(value, complain)

    return Kind(read, {})


def lenient_record(model: type[T], harmless: Collection[str] = ()) -> Kind[T]:
    return lenient_changes(model, harmless).then(lambda given: model(**given))


def refused(text: str) -> Kind[None]:
    """For a key that we cannot honour."""

    def refuse(value: object) -> None:
        if value not in ("", []):
            raise ValueError(text)

    return plain(refuse, {})
