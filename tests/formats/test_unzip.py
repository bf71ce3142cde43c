import stat
import zipfile
from pathlib import Path

import pytest

from labjudge.formats import unzip
from labjudge.formats.problems import find_problems, load_problems
from labjudge.model.errors import InputError
from tests.support import DOUBLER, command, make_problem

PROBLEM = {"problem.yaml": "points: 7", "cases/1.in": "1\n", "cases/1.out": "2\n"}


class Link(str):
    pass


def write_zip(path, files, folder=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            info = zipfile.ZipInfo(folder + name)
            info.external_attr = (stat.S_IFLNK if isinstance(content, Link) else 0) << 16
            archive.writestr(info, content)
    return path


@pytest.mark.parametrize(
    ("file_name", "folder", "problem_id"),
    [("sum.zip", "", "sum"), ("Sum.KPP", "", "Sum"), ("x (1).zip", "export/sum/", "sum")],
)
def test_a_zip_is_read_like_its_folder(tmp_path, languages, file_name, folder, problem_id):
    files = {folder + name: text for name, text in PROBLEM.items()} | {"__MACOSX/._x": ""}
    path = write_zip(tmp_path / file_name, files)
    (problem,) = load_problems(find_problems(path), languages)
    assert (problem.id, problem.root.max_score, problem.archive) == (problem_id, 7, path)


def test_zips_stand_among_folders_and_go_by_their_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make_problem(Path("problems/a"))
    for name, files in {"a": PROBLEM, "b": PROBLEM, "slides": {"1.pdf": ""}}.items():
        write_zip(Path(f"problems/{name}.zip"), files)
    warnings = []
    found = find_problems("problems", warnings.append)
    assert (found[0], [path.name for path in found]) == (Path("problems/a"), ["a", "b"])
    assert [warning.path.name for warning in warnings] == ["slides.zip"]
    assert find_problems("b") == found[1:]


def test_a_zip_may_hold_several_problems(tmp_path):
    files = {f"set/{id_}/{name}": text for id_ in "ab" for name, text in PROBLEM.items()}
    assert [path.name for path in find_problems(write_zip(tmp_path / "x.zip", files))] == ["a", "b"]


def test_a_link_inside_the_zip_is_kept(tmp_path, languages):
    links = {"cases/2.in": Link("1.in"), "cases/2.out": Link("../cases/1.out")}
    path = write_zip(tmp_path / "p.zip", PROBLEM | links)
    (problem,) = load_problems(find_problems(path), languages)
    assert [case.answer.read_text() for case in problem.root.cases()] == ["2\n", "2\n"]


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ({"../escaped": ""}, "points outside"),
        ({"cases/2.in": Link("/etc/hostname"), "cases/2.out": ""}, "leaves the problem's folder"),
        ({"up": Link(".."), "up/escaped": ""}, "both a file and a folder"),
        ({"cases": ""}, "both a file and a folder"),
        ({"./cases/1.in": ""}, "twice"),
        ({"a": Link("")}, "a link to nothing"),
        ({f"{n}.txt": "" for n in range(9)}, "more than 10 files"),
        ({"big": "x" * 2000}, "larger than 1 KiB"),
    ],
)
def test_a_bad_zip_is_refused(tmp_path, languages, monkeypatch, more, cause):
    monkeypatch.setattr(unzip, "MAX_FILES", 10)
    monkeypatch.setattr(unzip, "MAX_BYTES", 1024)
    with pytest.raises(InputError, match=cause):
        load_problems(find_problems(write_zip(tmp_path / "p.zip", PROBLEM | more)), languages)


@pytest.mark.parametrize(
    ("link", "target", "beside"),
    [
        ("p", "elsewhere", {}),
        ("set/p", "elsewhere", {}),
        ("p", "elsewhere", {"notes.txt": ""}),
        ("p.zip", "elsewhere.zip", {}),
    ],
)
def test_a_link_in_a_zip_does_not_lead_to_a_problem_outside(tmp_path, link, target, beside):
    make_problem(tmp_path / "elsewhere")
    write_zip(tmp_path / "elsewhere.zip", PROBLEM)
    path = write_zip(tmp_path / "x.zip", {link: Link(tmp_path / target), **beside})
    with pytest.raises(InputError, match="is a link that leaves the zip"):
        find_problems(path)


def test_the_command_names_the_zip_and_leaves_nothing_behind(tmp_path):
    (tmp_path / "tmp").mkdir()
    (tmp_path / "a.py").write_text(DOUBLER)
    write_zip(tmp_path / "good.zip", PROBLEM)
    write_zip(tmp_path / "bad.zip", PROBLEM | {"problem.yaml": "pionts: 7"})
    options = {"cwd": tmp_path, "env": {"TMPDIR": str(tmp_path / "tmp")}}
    assert command("run", "good.zip", "a.py", **options).returncode == 0
    refused = command("run", "bad.zip", "a.py", **options)
    assert refused.stderr.startswith("error: bad.zip/problem.yaml:1: unknown key")
    assert not list((tmp_path / "tmp").iterdir())
