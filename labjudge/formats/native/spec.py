"""The keys of problem.yaml. `python -m labjudge.formats.native.spec` prints its JSON Schema."""

import json
from fractions import Fraction
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from labjudge.fileio.settings import Settings
from labjudge.fileio.values import (
    Names,
    Number,
    Seconds,
    Size,
    Words,
    format_version,
    one_of,
    quantity_schema,
)
from labjudge.model.limits import GIB, MIB, size_in_words
from labjudge.model.problem import CompareMode

FORMAT = 1
DEFAULT_POINTS = 100
MAX_PROCESSES = 256

_MIN_MEMORY_BYTES = 4 * MIB
_MAX_OUTPUT_BYTES = 4 * GIB
_SCORINGS = ("all", "sum")


def _room_to_start(memory_bytes: int) -> int:
    if memory_bytes < _MIN_MEMORY_BYTES:
        raise ValueError(f"must be at least {size_in_words(_MIN_MEMORY_BYTES)}")
    return memory_bytes


def _fits_in_memory(output_bytes: int) -> int:
    if output_bytes > _MAX_OUTPUT_BYTES:
        raise ValueError(
            f"must be at most {size_in_words(_MAX_OUTPUT_BYTES)} (a bare number is MiB)"
        )
    return output_bytes


def _tells_numbers_apart(tolerance: Fraction) -> Fraction:
    if tolerance >= 1:
        raise ValueError("must be below 1, or 0 would pass for any number; one millionth is 1e-6")
    return tolerance


_Tolerance = Annotated[
    Number, AfterValidator(_tells_numbers_apart), quantity_schema(minimum=0, exclusiveMaximum=1)
]
_Memory = Annotated[Size, AfterValidator(_room_to_start)]
_Output = Annotated[Size, AfterValidator(_fits_in_memory)]
_Text = Annotated[str, WithJsonSchema({"type": ["string", "number", "boolean"]})]


class GroupSpec(Settings):
    """The group whose cases are in cases/NAME/."""

    points: Number | None = Field(
        default=None,
        description="Groups without it share what the others leave of the problem's points.",
    )
    scoring: Annotated[
        str, BeforeValidator(one_of(*_SCORINGS)), WithJsonSchema({"enum": list(_SCORINGS)})
    ] = Field(
        default="all", description="all: all or nothing. sum: each case earns an equal share."
    )
    needs: Names = Field(
        default=(), description="Groups that must be accepted, or this one is skipped."
    )
    time_limit: Seconds | None = Field(default=None, description="In place of the problem's.")
    memory_limit: _Memory | None = Field(default=None, description="In place of the problem's.")


class Spec(Settings):
    """A labjudge problem. Every key is optional."""

    format: Annotated[int, format_version(FORMAT), WithJsonSchema({"const": FORMAT})] = Field(
        default=FORMAT, description="The version of this format."
    )
    name: _Text | None = Field(
        default=None, description="The title. By default, the folder's name."
    )
    time_limit: Seconds = Field(
        default=1.0, description="CPU time for each case: 1s (default), 500ms."
    )
    memory_limit: _Memory = Field(
        default=256 * MIB, description="256MiB (default). A bare number is MiB."
    )
    output_limit: _Output = Field(
        default=16 * MIB, description="16MiB (default). A bare number is MiB."
    )
    processes: int = Field(
        default=1,
        ge=1,
        le=MAX_PROCESSES,
        description="1 (default) allows threads only. More allows that many processes and threads.",
    )
    compare: Annotated[
        CompareMode,
        BeforeValidator(one_of(*CompareMode)),
        WithJsonSchema({"enum": list(CompareMode)}),
    ] = Field(
        default=CompareMode.LINES, description="How output is compared. The default is lines."
    )
    tolerance: _Tolerance | None = Field(
        default=None, description="Absolute or relative, on tokens that are numbers."
    )
    binary: bool = Field(
        default=False, description="Use inputs and answers byte for byte as saved."
    )
    points: Number | None = Field(
        default=None, description="100 (default). With groups, their sum."
    )
    languages: Names | None = Field(default=None, description="Allow only these languages.")
    flags: dict[str, Words] = Field(
        default_factory=dict, description="By language, added to the language's own."
    )
    entry: str | None = Field(
        default=None, description="The file to start from, where there are several."
    )
    groups: dict[str, GroupSpec] = Field(
        default_factory=dict, description="Without it, points spread evenly over the hidden cases."
    )


def json_schema() -> dict[str, Any]:
    schema = Spec.model_json_schema()
    for model in (schema, *schema["$defs"].values()):
        # A blank file or group is allowed, and defaults are stated in the units that people type.
        model["type"] = ["object", "null"]
        for key in model["properties"].values():
            key.pop("default", None)
            key.pop("title", None)
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, **schema, "title": "problem.yaml"}


if __name__ == "__main__":
    print(json.dumps(json_schema(), indent=2))
