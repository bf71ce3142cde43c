"""Turns a YAML document into typed settings, and pydantic's errors into plain sentences."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from labjudge.fileio.yaml_file import Document, Location
from labjudge.model.errors import Mistake

_EXPECTED = {
    "bool_parsing": "true or false",
    "bool_type": "true or false",
    "dict_type": "`key: value` pairs",
    "model_type": "`key: value` pairs",
    "int_parsing": "a whole number",
    "int_type": "a whole number",
    "string_type": "text",
    "tuple_type": "a list, such as [a, b]",
}
_QUOTED_CHARACTERS = 60


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _blank_means_default(cls, data: object) -> object:
        if data is None:
            return {}
        if not isinstance(data, dict):
            return data
        keys = cls.keys()
        return {key: value for key, value in data.items() if value is not None or key not in keys}

    @classmethod
    def keys(cls) -> list[str]:
        return [info.alias or name for name, info in cls.model_fields.items()]


S = TypeVar("S", bound=Settings)


def read_settings(model: type[S], document: Document) -> tuple[S, list[Mistake]]:
    """The settings with whatever is wrong left out, so that checking can go on, and the faults.

    Every key of `model` must be optional.
    """
    data, mistakes = document.data, list(document.mistakes)
    while True:
        try:
            return model.model_validate(data), mistakes
        except ValidationError as error:
            details = error.errors(include_url=False)
        mistakes += [document.mistake(d["loc"], _describe(model, d)) for d in details]
        data = _without(data, [detail["loc"] for detail in details])


def suggest(word: str, choices: Iterable[str]) -> str:
    """The end of a sentence about an unknown word."""
    options = list(choices)
    spellings = {option.lower(): option for option in options}
    word = word[:_QUOTED_CHARACTERS].lower()
    nearest = difflib.get_close_matches(word, spellings, n=1) or [
        option for option in spellings if len(word) > 2 and word[:4] in option
    ]
    if nearest:
        return f"did you mean {spellings[nearest[0]]}?"
    return f"choose from {', '.join(options[:30])}" if options else "there are none"


def quoted(value: object) -> str:
    if isinstance(value, str):
        cut = "..." if len(value) > _QUOTED_CHARACTERS else ""
        return f'"{value[:_QUOTED_CHARACTERS]}{cut}"'
    if value is None:
        return "nothing"
    return "a list" if isinstance(value, list) else "`key: value` pairs"


def _describe(model: type[Settings], detail: Mapping[str, Any]) -> str:
    location = detail["loc"]
    if detail["type"] == "extra_forbidden":
        if location[-1] == "<<":
            return "merging with `<<` is not supported; write the keys out"
        keys = _model_at(model, location[:-1]).keys()
        return f"unknown key {quoted(location[-1])}; {suggest(location[-1], keys)}"
    if detail["type"] == "value_error":
        text = str(detail["ctx"]["error"])
    elif expected := _EXPECTED.get(detail["type"]):
        text = f"expected {expected}, found {quoted(detail['input'])}"
        if isinstance(detail["input"], str) and ":" in detail["input"] and "pairs" in expected:
            text += "; put a space after each colon"
    else:
        text = detail["msg"].removeprefix("Input ")
    name = ".".join(part for part in location if isinstance(part, str))
    return f"{name}: {text}" if name else text


def _model_at(model: type[Settings], location: Location) -> type[Settings]:
    """Settings nest only as `dict[str, Settings]`, so each level takes a key and a name."""
    for key in location[::2]:
        _, model = get_args(model.model_fields[str(key)].annotation)
    return model


def _without(data: object, locations: list[Location]) -> object:
    """A copy that lacks each location. A list with a bad item goes as a whole."""
    if not isinstance(data, dict) or () in locations:
        return None
    inside: dict[str | int, list[Location]] = {}
    for location in locations:
        inside.setdefault(location[0], []).append(location[1:])
    kept = {}
    for key, value in data.items():
        if key not in inside:
            kept[key] = value
        elif (rest := _without(value, inside[key])) is not None:
            kept[key] = rest
    return kept
