"""Says how to get an optional part of labjudge that is not installed."""

from collections.abc import Iterator
from contextlib import contextmanager

from labjudge.model.errors import InputError


@contextmanager
def needing(extra: str, subject: str) -> Iterator[None]:
    """Put the imports inside."""
    try:
        yield
    except ModuleNotFoundError as error:
        advice = f"in labjudge's checkout, run: pip install '.[{extra}]'"
        raise InputError.at(
            subject, f"needs {error.name}, of the {extra} extra; {advice}"
        ) from error
