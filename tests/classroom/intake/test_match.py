import pytest

from labjudge.classroom.records import Damaged
from labjudge.formats.problems import load_problems
from labjudge.judging.judge import Entry
from labjudge.judging.local import local_judge
from tests.classroom.intake.downloads import reasons, texts, zipped
from tests.support import DOUBLER, make_problem, need

BOTH = ("double", "echo")
C_MAIN = "int f(); int main() { return f(); }"
JAVA_MAIN = "public class Main { public static void main(String[] a) { new Box(); } }"


@pytest.fixture
def student(read):
    def student(files, problems=("double",)):
        files = {f"ana/{name}": content for name, content in files.items()}
        return read({**files, "bo/.keep": ""}, problems).students[0]

    return student


@pytest.mark.parametrize(
    ("name", "graded"),
    [
        ("DOUBLE.PY", "DOUBLE.PY"),
        ("double (1).py", "double.py"),
        ("double(2)-1.py", "double.py"),
        ("double - Copy.py", "double.py"),
        ("double-0b9f3c1e-aaaa-4bbb-8ccc-0123456789ab.py", "double.py"),
        ("week 2/work/double.py", "double.py"),
        ("Double (1)/x.py", "x.py"),
        ("RiveraDouble_v2.py", "RiveraDouble_v2.py"),
        ("double final/x.py", "x.py"),
    ],
)
def test_a_name_tells_the_problem(student, name, graded):
    ana = student({name: "d", "echo.py": "e"}, BOTH)
    assert texts(ana.handins["double"]) == {graded: "d"}
    assert (texts(ana.handins["echo"]), ana.unmatched) == ({"echo.py": "e"}, ())


@pytest.mark.parametrize(("problem", "spec"), [("hw.part", ""), ("p", "entry: hw.part.py")])
def test_a_suffix_before_a_double_extension(student, tmp_path, problem, spec):
    make_problem(tmp_path / "problems" / problem, spec=spec)
    ana = student({"hw-1.part.py": "a"}, [problem, "echo"])
    assert texts(ana.handins[problem]) == {"hw.part.py": "a"}


def test_a_number_that_belongs_to_the_name_stays(student):
    files = {"lab-1.py": "a", "lab-2-1.py": "b", "hw1-1.py": "c"}
    ana = student(files, ["lab", "lab-1", "lab-2", "hw1", "hw11"])
    assert texts(ana.handins["lab-1"]) == {"lab-1.py": "a"}
    assert texts(ana.handins["lab-2"]) == {"lab-2.py": "b"}
    assert "lab" not in ana.handins
    assert reasons(ana) == {"hw1-1.py": "could be for hw1 or hw11; rename it"}


def test_a_zip_may_hold_several_problems_in_further_zips(student):
    inner = zipped({"hw/main.py": "e", "__MACOSX/hw/._main.py": "\0", "hw/main.py~": ""})
    ana = student({"double.zip": zipped({"double.py": "d", "echo.zip": inner})}, BOTH)
    assert texts(ana.handins["double"]) == {"double.py": "d"}
    assert (texts(ana.handins["echo"]), ana.unmatched) == ({"main.py": "e"}, ())


@pytest.mark.parametrize(
    ("files", "taken", "left"),
    [
        ({"a.py": "", "report.pdf": ""}, {"a.py"}, {"report.pdf"}),
        ({"a.py": "import b", "b-1.py": ""}, {"a.py", "b.py"}, set()),
        ({"a.py": "open('w.txt')", "w (1).txt": "", "x.txt": ""}, {"a.py", "w.txt"}, {"x.txt"}),
        ({"main.py": "import double_io", "double_io.py": ""}, {"main.py", "double_io.py"}, set()),
        ({"main.py": "import double", "double.py": ""}, {"main.py", "double.py"}, set()),
        ({"a.py": "", "test_a.py": "import a"}, {"a.py"}, {"test_a.py"}),
        ({"a.py": "", "echo.py": "import b", "b.py": ""}, {"a.py"}, {"echo.py", "b.py"}),
        ({"a.py": "x", "copy.zip": zipped({"a.py": "x"})}, {"a.py"}, {"a.py"}),
        ({"double.py": "open('in.txt')", "in.txt": ""}, {"double.py"}, {"in.txt"}),
        ({"double.py": "", "old/double.py": "x"}, {"double.py"}, {"double.py"}),
        ({"double.py": "x", "double (1).py": "x"}, {"double.py"}, {"double (1).py"}),
        ({"double.c": C_MAIN, "double": "\x7fELF"}, {"double.c"}, {"double"}),
        ({"double.c": C_MAIN, "u.c": "int f() {}", "j.c": "?"}, {"double.c", "u.c"}, {"j.c"}),
        ({"a.c": C_MAIN, "u.c": "int n;"}, {"a.c", "u.c"}, set()),
        ({"double.c": '#include "l-1.h"', "l-1.h": ""}, {"double.c", "l-1.h"}, set()),
        (
            {"Main-1.java": JAVA_MAIN, "Box-1.java": "class Box {}"},
            {"Main.java", "Box.java"},
            set(),
        ),
        ({"Double.java": JAVA_MAIN, "S.java": "class Box {}"}, {"Double.java", "S.java"}, set()),
        ({"double/a.py": "", "double/d.zip": zipped({"b.py": ""})}, {"a.py", "d.zip"}, set()),
        ({"a.py": "", "env/pyvenv.cfg": "", "env/lib/b.py": ""}, {"a.py"}, {"env"}),
    ],
)
def test_what_a_hand_in_takes_and_what_is_listed(student, files, taken, left):
    ana = student(files)
    assert {file.name for file in ana.handins["double"].files} == taken
    assert set(reasons(ana)) == left


@pytest.mark.parametrize("name", ["echo.py", "Echo (1).py", "echo_v2.py", "echo/main.py"])
def test_another_problems_file_is_not_the_one_plausible_source(student, name):
    ana = student({name: DOUBLER})
    assert ana.handins == {}
    assert list(reasons(ana).values()) == ["is named after echo, which is not being graded"]


@pytest.mark.parametrize(
    "names",
    [
        ("a.py", "b.py"),
        ("a.py", "b.c"),
        ("double.py", "double.c"),
        ("double.py", "double-1.py"),
        ("old/double.py", "new/src/double.py"),
    ],
)
def test_rivals_are_listed_and_not_guessed_at(student, names):
    ana = student({name: name for name in names})
    assert isinstance(ana.handins["double"], Damaged)
    assert len(ana.unmatched) == 2


def test_with_several_problems_an_unnamed_source_is_listed(student):
    ana = student({"solution.py": "", "doubles.py": "", "hw.7z": ""}, BOTH)
    assert ana.handins == {}
    assert reasons(ana)["doubles.py"] == "is named after no problem; did you mean double?"
    assert "hand in a zip" in reasons(ana)["hw.7z"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("double.py.txt", "double.py.txt is named after no problem"),
        ("double.pdf", "double.pdf is in no known language"),
        ("double.rar", "hand in a zip"),
        ("double/notes.txt", "double holds no program"),
    ],
)
def test_a_near_miss_is_explained(student, name, cause):
    ana = student({name: ""}, BOTH)
    assert list(ana.handins) == ["double"]
    assert cause in ana.handins["double"].cause


def test_an_entry_that_two_problems_share_tells_nothing(student, tmp_path):
    for name in BOTH:
        make_problem(tmp_path / "problems" / name, spec="entry: main.py")
    ana = student({"main.py": "", "echo/main.py": "e"}, BOTH)
    assert texts(ana.handins["echo"]) == {"main.py": "e"}
    assert "could be for double or echo" in ana.handins["double"].cause


def test_the_module_that_tests_import_is_an_expected_name(student, tmp_path):
    files = {"tests/test_a.py": "def test_a(): pass", "reference.py": ""}
    make_problem(tmp_path / "problems/lab", {}, "entry: shapes.py", files)
    ana = student({"Shapes-1.py": "s", "lab.py": "import shapes"}, ["lab", "echo"])
    assert texts(ana.handins["lab"]) == {"Shapes.py": "s"}


TWICE = "def twice(n): return 2 * n"
DRIVER = {"include/main.py": "import sys\nfrom lib import twice\nprint(twice(int(input())))"}
JAVA = {
    "Main-1.java": """
        public class Main { public static void main(String[] a) {
            System.out.println(Calc.twice(new java.util.Scanner(System.in).nextInt())); } }""",
    "Calc-1.java": "public class Calc { static int twice(int n) { return 2 * n; } }",
}


@pytest.mark.parametrize(
    ("files", "extras"),
    [
        ({"hw (1).py": "from u import twice\nprint(twice(int(input())))", "u-1.py": TWICE}, {}),
        ({"hw/double.py": "from queue import Queue\n" + DOUBLER, "hw/queue.py": DOUBLER}, {}),
        ({"mine.py": TWICE, "main.py": "a copy of the driver"}, DRIVER),
        (JAVA, {}),
    ],
)
def test_what_was_matched_is_accepted(student, tmp_path, languages, files, extras):
    if files is JAVA:
        need("javac")
    directory = make_problem(tmp_path / "problems/double", files=extras)
    entry = Entry(load_problems([directory], languages)[0], student(files).handins["double"])
    with local_judge(languages, []) as judge:
        (result,) = judge.results([entry], None)
    assert result.verdict == "AC", result
