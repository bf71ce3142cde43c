"""The options that every command that judges takes."""

import functools
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from labjudge.cli.status import Status

if TYPE_CHECKING:
    from labjudge.judging.judge import Judge
    from labjudge.languages.registry import Languages


@dataclass(frozen=True, slots=True)
class Options:
    as_json: bool
    jobs: int | None
    reuse_runs: bool
    sandbox: str | None

    def open_judge(
        self, languages: "Languages", private: Iterable[Path] = ()
    ) -> AbstractContextManager["Judge"]:
        from labjudge.judging.local import local_judge

        return local_judge(languages, private, self.jobs, self.reuse_runs, self.sandbox)


def judging(command: Callable[..., Status]) -> Callable[..., Status]:
    """Adds the options of the commands that judge, and hands them over as one record."""

    @click.option("--json", "as_json", is_flag=True, help="Print JSON in place of a table.")
    @click.option(
        "-j",
        "--jobs",
        type=click.IntRange(1, 1024),
        metavar="N",
        help="Programs to run at once.  [default: all usable cores]",
    )
    @click.option("--no-cache", is_flag=True, help="Reuse no run results. Builds are still reused.")
    @click.option(
        "--sandbox",
        type=click.Choice(["namespaces", "landlock", "none"], case_sensitive=False),
        help="How to confine programs.  [default: the first of the two real ones that works]",
    )
    @functools.wraps(command)
    def with_options(
        as_json: bool, jobs: int | None, no_cache: bool, sandbox: str | None, **arguments: Any
    ) -> Status:
        return command(Options(as_json, jobs, not no_cache, sandbox), **arguments)

    return with_options
