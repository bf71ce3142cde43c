from pathlib import Path

import pytest

from labjudge.formats.native.solvers import find_cross_checks, find_reference
from labjudge.model.errors import InputError


@pytest.mark.parametrize(
    ("names", "found"),
    [
        (["reference.py", "reference.md", "reference.py.bak"], "reference.py"),
        (["Reference.CPP", "reference"], "Reference.CPP"),
        (["reference/main.py"], "reference"),
        (["solution.py"], None),
    ],
)
def test_the_reference_is_a_source_or_a_folder(make, read, languages, names, found):
    folder = make(files=dict.fromkeys(names, ""))
    assert find_reference(read(folder), languages) == (found and folder / found)


def test_two_references_are_a_mistake(make, read, languages):
    problem = read(make(files={"reference.py": "", "reference.c": ""}))
    with pytest.raises(InputError, match="keep one reference"):
        find_reference(problem, languages)


@pytest.mark.parametrize("accepted", ["solutions/accepted", "Solutions/Accepted"])
@pytest.mark.parametrize(("cwd", "path"), [("../..", "problems/p"), ("..", "p"), (".", ".")])
def test_cross_checks_are_found_from_any_working_folder(
    make, read, languages, monkeypatch, accepted, cwd, path
):
    wanted = [f"{accepted}/a.py", f"{accepted}/b/main.c", "../../reference/p/c.cpp"]
    others = [f"{accepted}/notes.txt", "solutions/wrong_answer/d.py", "../../reference/q/e.py"]
    monkeypatch.chdir(make(files=dict.fromkeys(wanted + others, "")) / cwd)
    found = find_cross_checks(read(Path(path)), languages)
    assert [solver.name for solver in found] == ["a.py", "b", "c.cpp"]
