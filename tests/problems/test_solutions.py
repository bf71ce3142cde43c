"""The bundled cases accept and reject what they should, through the judge itself."""

import pytest

from tests.support import ROOT, command, command_json

VERDICTS = {"accepted": "AC", "wrong_answer": "WA", "time_limit_exceeded": "TLE"}
SOLUTIONS = sorted(ROOT.glob("problems/*/solutions/*/*.*"))


@pytest.mark.parametrize("path", SOLUTIONS, ids=lambda p: f"{p.parts[-4][:6]}/{p.name}")
def test_a_solution_gets_the_verdict_of_its_folder(path):
    assert command_json("run", path.parents[2], path)["verdict"] == VERDICTS[path.parent.name]


def test_the_answers_are_what_the_references_print():
    done = command("regen", "--check", cwd=ROOT)
    assert (done.returncode, done.stdout.count("0 new, 0 changed")) == (0, 2)


def test_the_example_class_shows_each_kind_of_result():
    found = {
        student["id"]: [
            r and (r["verdict"], round(r["score"])) for r in student["problems"].values()
        ]
        for student in command_json("grade", cwd=ROOT)["students"]
    }
    accepted = ("AC", 100)
    assert found == {
        "student-01": [accepted, accepted],
        "student-02": [accepted, accepted],
        "student-03": [accepted, ("TLE", 88)],
        "student-04": [("MLE", 83), accepted],
        "student-05": [("RTE", 50), ("WA", 25)],
        "student-06": [("WA", 33), ("CE", 0)],
        "student-07": [None, accepted],
        "student-08": [("WA", 0), ("WA", 42)],
    }
