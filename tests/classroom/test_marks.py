from datetime import UTC, datetime
from fractions import Fraction
from pathlib import Path

import pytest

from labjudge.classroom.assignment import read_assignment
from labjudge.classroom.lateness import days_late, unknown_time_warnings
from labjudge.classroom.marks import excess_warnings, for_students, marked
from labjudge.classroom.records import Class, Student, System
from labjudge.model.errors import InputError
from tests.classroom.marking import row, saved, student

ZONE = "timezone: America/New_York\n"
DUE = ZONE + "due: 2025-11-01 20:00\n"
POLICY = DUE + "late: {per_day: 10%}\n"
TWO_DAYS_LATE = student("a", handed_in=datetime(2025, 11, 3, 9))


@pytest.fixture
def rules(tmp_path):
    return lambda text: read_assignment(saved(tmp_path, "a.yaml", text), ["p"])


@pytest.mark.parametrize(
    ("due", "handed_in", "days"),
    [
        ("2025-11-01 20:00", datetime(2025, 11, 1, 20), 0),
        ("2025-11-01 20:00", datetime(2025, 11, 1, 20, 0, 1), 1),
        # The clocks went back: 24.5 hours have passed.
        ("2025-11-01 20:00", datetime(2025, 11, 2, 19, 30), 1),
        ("2025-11-01 20:00", datetime(2025, 11, 3, 0, 30, tzinfo=UTC), 1),
        ("2025-11-01 20:00", datetime(2025, 11, 2, 20), 1),
        ("2025-11-01 20:00", datetime(2025, 11, 2, 20, 1), 2),
        # They went forward: 23.5 hours have passed.
        ("2025-03-08 20:00", datetime(2025, 3, 9, 20, 30), 2),
        # The clock reads 01:10 for the second time.
        ("2025-11-02 01:30-04:00", datetime(2025, 11, 2, 6, 10, tzinfo=UTC), 1),
    ],
)
def test_each_started_day_on_the_local_clock_counts(rules, due, handed_in, days):
    assert days_late(student("a", handed_in=handed_in), rules(f"{ZONE}due: {due}")) == days


@pytest.mark.parametrize(
    ("text", "total", "note"),
    [
        (POLICY, 40, "Handed in 2 days late: 20% off."),
        (POLICY + "problems: {p: 10}", 4, "20% off"),
        (DUE, 50, "2 days late: no penalty"),
        (DUE + "late: {per_day: 60%}", 0, "100% off"),
        (DUE + "late: {max_days: 1}", 0, "100% off"),
        (DUE + "late: {max_days: 2}", 50, "no penalty"),
        (DUE + "late: {per_day: 10%, grace: 2 days}", 50, ""),
        (POLICY + "extensions: {a: 1 day}", 45, "Extension until 2025-11-02 20:00 EST."),
        (POLICY + "extensions: {a: 2025-11-03}", 50, "Extension"),
        (POLICY + "overrides: {a: {days_late: 0}}", 50, ""),
        (POLICY + "overrides: {a: {problems: {p: 70}}}", 70, "set the mark for p to 70"),
        (POLICY + "overrides: {a: {total: 0, note: See me}}", 0, "total to 0. See me"),
    ],
)
def test_weights_then_lateness_then_overrides(rules, text, total, note):
    found = remarked(row(TWO_DAYS_LATE, "AC WA"), rules(text))
    assert found.total == total
    assert note in " ".join(found.notes) if note else not found.notes


def remarked(graded, assignment):
    return marked(graded.student, graded.results, assignment)


def test_an_open_mark_stays_open_unless_the_teacher_settles_it(rules):
    open_ = row(TWO_DAYS_LATE, "AC JE")
    assert remarked(open_, rules(POLICY + "problems: {p: 10}")).total is None
    assert remarked(open_, rules("overrides: {a: {problems: {p: 5}}}")).total == 5


def test_no_penalty_is_guessed_and_the_teacher_is_told(rules):
    students = (student("late", is_marked_late=True), student("quiet"), Student("gone", "", {}))
    assert remarked(row(students[0], "AC"), rules(POLICY)).total == 100
    (canvas,) = unknown_time_warnings(Class(students, (), System.CANVAS), rules(POLICY))
    assert "1 student (late): the download marks them late" in canvas
    (moodle,) = unknown_time_warnings(Class(students[1:], (), System.MOODLE), rules(POLICY))
    assert "1 student (quiet)" in moodle
    assert "worksheet" in moodle
    assert not list(unknown_time_warnings(Class(students, ()), rules("")))


def test_students_go_by_any_of_their_ids_and_an_unknown_one_is_reported(rules):
    students = [student("7", other_ids={"email": "ana@example.org"}), student("Bo"), student("bo")]
    warnings = []

    def overrides(keys):
        given = rules("overrides:\n" + "".join(f"  {key}: {{total: 1}}\n" for key in keys))
        return list(for_students(given, Path("a.yaml"), students, warnings.append).overrides)

    assert overrides(["Ana@example.org", "bo", "eve"]) == ["7", "bo"]
    assert warnings == ['a.yaml: overrides: "eve" matches no student, and has no effect']
    with pytest.raises(InputError, match="are the same student"):
        overrides(["7", "ana@example.org"])
    with pytest.raises(InputError, match="fits several students"):
        overrides(["BO"])


def test_an_override_above_the_maximum_is_pointed_out(rules):
    given = rules("overrides: {a: {problems: {p: 80}}, b: {total: 10}}")
    assert list(excess_warnings(given, {"p": Fraction(10)})) == [
        "the override for a sets p to 80 of 10"
    ]
