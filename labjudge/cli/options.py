"""The options that every command that judges takes."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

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
