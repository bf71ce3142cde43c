import csv
import re
import zipfile

import pytest

from tests.support import DOUBLER, DOUBLING, command, command_json, make_problem, write_files


@pytest.fixture
def course(tmp_path):
    make_problem(tmp_path / "problems/double", {"sample/1": ("5\n", "10\n"), **DOUBLING})
    make_problem(tmp_path / "problems/echo", {"secret/1": ("hidden\n", "hidden\n")}, "points: 10")
    return tmp_path


def hand_in(course, files):
    write_files(course / "submissions", files)


def gradebook(folder):
    with (folder / "gradebook.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_everyone_gets_a_row_and_the_status_is_0_whatever_the_marks(course):
    hand_in(
        course,
        {
            "s1/double.py": DOUBLER,
            "s1/echo.py": "print(input())",
            "s10/double.py": "for _ in range(10**10): pass",
            "s2/Double.py": "print(2)",
            "s2/echo.c": "oops",
        },
    )
    done = command("grade", "--out", "out", cwd=course)
    assert (done.returncode, done.stderr) == (0, "")
    assert [line.split() for line in done.stdout.splitlines()[2:5]] == [
        ["s1", "AC", "100", "AC", "10", "110"],
        ["s2", "WA", "50", "CE", "0", "50"],
        ["s10", "TLE", "0", "missing", "0"],
    ]
    assert re.search(r"s2 +double +sample/1: line 1: expected 10, got 2", done.stdout)
    assert gradebook(course / "out") == [
        ["id", "name", "double", "echo", "total"],
        ["s1", "s1", "100", "10", "110"],
        ["s2", "s2", "50", "0", "50"],
        ["s10", "s10", "0", "0", "0"],
    ]


def test_the_json_lists_students_and_what_was_not_matched(course):
    hand_in(course, {"s1/double.py": DOUBLER, "s1/notes.txt": "", "loose.py": ""})
    graded = command_json("grade", cwd=course)
    (student,) = graded.pop("students")
    assert graded == {
        "format": 1,
        "unmatched": ["submissions/loose.py", "submissions/s1/notes.txt"],
    }
    assert student["problems"].pop("double")["verdict"] == "AC"
    assert student == {"id": "s1", "name": "s1", "total": 100, "problems": {"echo": None}}


def test_problems_may_name_one_problem(course):
    hand_in(course, {"s1/echo.py": "print(input())"})
    graded = command_json("grade", course / "submissions", "--problems", course / "problems/echo")
    assert list(graded["students"][0]["problems"]) == ["echo"]


def test_a_je_leaves_one_mark_open_and_grades_the_rest(course, user_languages):
    user_languages("languages: {c: {tools: {cc: no-such-compiler}}}")
    hand_in(course, {"s1/double.c": "", "s1/echo.py": "print(input())", "s2/double.py": DOUBLER})
    done = command("grade", "--out", "out", cwd=course)
    assert done.returncode == 3
    assert "the judge failed for s1: C needs no-such-compiler" in done.stderr
    assert gradebook(course / "out")[1:] == [
        ["s1", "s1", "", "10", ""],
        ["s2", "s2", "100", "0", "100"],
    ]
    assert "costs you no points" in (course / "out/reports/s1.txt").read_text()


def test_a_report_shows_samples_and_nothing_of_hidden_cases(course):
    hand_in(course, {"s1/double.py": "print(0)", "s1/echo.py": "raise ValueError(input())"})
    command("grade", "--out", "out", cwd=course)
    report = (course / "out/reports/s1.txt").read_text()
    assert "sample/1: WA: line 1: expected 10, got 0" in report
    assert "secret/1: RTE" in report
    assert "hidden" not in report
    assert "expected 2" not in report


def test_names_stay_text_in_the_gradebook_and_the_table(course):
    hand_in(course, {f"{name}/echo.py": "" for name in ("=1+1", "Zoë", "a\x1b[2J")})
    done = command("grade", "--out", "out", cwd=course)
    assert "\x1b" not in done.stdout
    assert {row[0] for row in gradebook(course / "out")[1:]} == {"'=1+1", "Zoë", "a\\x1b[2J"}


def test_folders_zips_and_damaged_hand_ins(course):
    hand_in(course, {"s1/double/main.py": DOUBLER, "s2/.keep": "", "s3/double.zip": "not a zip"})
    with zipfile.ZipFile(course / "submissions/s2/double.zip", "w") as archive:
        archive.writestr("hw/solve.py", DOUBLER)
        archive.writestr("__MACOSX/hw/._solve.py", "\0")
    results = [s["problems"]["double"] for s in command_json("grade", cwd=course)["students"]]
    assert [result["verdict"] for result in results] == ["AC", "AC", "CE"]
    assert "cannot be unpacked" in results[2]["message"]


def test_two_hand_ins_for_one_problem_are_listed_and_not_guessed_at(course):
    hand_in(course, {"s1/double.py": DOUBLER, "s1/double.c": ""})
    done = command("grade", cwd=course)
    assert done.stderr.count("is one of 2 hand-ins for double") == 2


def test_a_link_to_the_reference_is_not_followed(course):
    write_files(course, {"problems/double/reference.py": DOUBLER, "submissions/s1/.keep": ""})
    (course / "submissions/s1/double.py").symlink_to(course / "problems/double/reference.py")
    assert command_json("grade", cwd=course)["students"][0]["total"] == 0


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["absent"], "there is no such folder"),
        (["--out", "submissions/s1/echo.py"], "cannot be made"),
    ],
)
def test_bad_paths_are_refused(course, arguments, said):
    hand_in(course, {"s1/echo.py": ""})
    done = command("grade", *arguments, cwd=course)
    assert done.returncode == 2
    assert said in done.stderr
