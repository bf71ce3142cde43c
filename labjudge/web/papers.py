"""What the teams get of a problem: its statement and its samples."""

import io
import shlex
import zipfile
from dataclasses import dataclass
from pathlib import Path

from labjudge.display.captions import DIALOGUE_CAPTION, captions_of
from labjudge.display.listing import Preview
from labjudge.fileio.folders import content_of
from labjudge.fileio.text import clean
from labjudge.languages.registry import Languages
from labjudge.model.limits import KIB, MIB
from labjudge.model.problem import Case, Problem
from labjudge.model.text import printable, printable_lines
from labjudge.web.statements import Statement, read_statement

_SHOWN_BYTES = 8 * KIB
_MOST_SHOWN = 20
_MAX_ZIP_BYTES = 32 * MIB


@dataclass(frozen=True, slots=True)
class Sample:
    texts: tuple[tuple[str, Preview], ...]
    """Each with its caption."""


@dataclass(frozen=True, slots=True)
class Paper:
    problem: Problem
    statement: Statement
    samples: tuple[Sample, ...]
    samples_zip: bytes
    """Empty if there are none."""


def paper_of(problem: Problem, label: str, languages: Languages) -> Paper:
    cases = [case for case in problem.root.cases() if case.is_sample]
    statement = read_statement(problem, languages, f"/problems/{label}/files/")
    return Paper(problem, statement, tuple(map(_sample, cases[:_MOST_SHOWN])), _zip(cases))


def _sample(case: Case) -> Sample:
    dialogue = case.input.with_suffix(".interaction")
    if dialogue.is_file():
        return Sample(((DIALOGUE_CAPTION, _start(dialogue)),))
    captions = captions_of(case.procedure)
    texts = [("Arguments", Preview(shlex.join(case.args)))] if case.args else []
    texts.append((captions.input, _start(case.input)))
    if captions.answer and case.answer.is_file():
        texts.append((captions.answer, _start(case.answer)))
    return Sample(tuple(texts))


def _start(path: Path) -> Preview:
    with path.open("rb") as file:
        start, is_cut = file.read(_SHOWN_BYTES), bool(file.read(1))
    return Preview(printable_lines(clean(start)), is_cut)


def _zip(cases: list[Case]) -> bytes:
    """An answer that is a note for the referee is left out, as on the page."""
    buffer, room_bytes = io.BytesIO(), _MAX_ZIP_BYTES
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, case in enumerate(cases, 1):
            paths = {"in": case.input}
            if captions_of(case.procedure).answer and case.answer.is_file():
                paths["out"] = case.answer
            size_bytes = sum(path.stat().st_size for path in paths.values())
            if size_bytes > room_bytes:
                archive.writestr(f"{number}.txt", "This sample is too large to be handed out.\n")
                continue
            room_bytes -= size_bytes
            for ending, path in paths.items():
                content = path.read_bytes()
                archive.writestr(f"{number}.{ending}", clean(content) if case.is_text else content)
            if case.args:
                archive.writestr(f"{number}.args", printable(shlex.join(case.args)) + "\n")
            for file in case.files:
                archive.writestr(f"{number}.files/{printable(file.name)}", content_of(file))
    return buffer.getvalue() if cases else b""
