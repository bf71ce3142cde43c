import json

from tests.support import DOUBLER, command, command_json, make_problem, write_files

KIT = {
    "reference.py": DOUBLER,
    "validator.py": "import sys\nassert 1 <= int(input()) <= int([*sys.argv[1:], 99][0])",
    "generators/up.py": "print(8)",
}
GUESSING = """
    import sys
    secret = open(sys.argv[1]).read().strip()
    print(secret, flush=True)
    sys.exit(42 if int(input()) == 2 * int(secret) else 43)
"""


def stress(folder, source, *options, run=command):
    write_files(folder, {"a.py": source})
    return run("stress", "p", "a.py", *options, cwd=folder)


def test_a_find_is_shown_safely_and_saved_once_where_it_is_valid(tmp_path):
    spec = "groups: {large: {validator_args: '50'}, small: {validator_args: '2'}}"
    make_problem(tmp_path / "p", dict.fromkeys(["small/1", "large/1"], ("1\n", "2\n")), spec, KIT)
    source = "n = int(input())\nprint(2 * n if n < 3 else '\\x1b[2J\\n' * 1000)"

    refused = stress(tmp_path, source, "--save", "small")
    assert refused.returncode == 2
    assert "not valid in the group small" in refused.stderr
    assert "Input (2 bytes):\n  3\n\nExpected:\n  6\n" in refused.stdout
    assert "\x1b" not in refused.stdout
    assert "[and 4,801 more bytes]" in refused.stdout

    saved = stress(tmp_path, source, "--json", "--save")
    fields = json.loads(saved.stdout)
    assert (saved.returncode, fields["found"], fields["case"]) == (1, True, "large/stress-1")
    assert (fields["input"], fields["expected"]) == ("3\n", "6\n")
    assert fields["got"] == "\x1b[2J\n" * 1000 + "\n"
    assert "marks will shift" in saved.stderr
    assert "it is the case large/stress-1 already" in stress(tmp_path, source, "--save").stdout


def test_no_find_a_source_that_does_not_compile_and_a_broken_checker(tmp_path):
    make_problem(tmp_path / "p", files=KIT)
    right = stress(tmp_path, DOUBLER, "--seconds=0.01", "--json")
    fields = json.loads(right.stdout)
    assert right.returncode == 0
    assert [fields[key] for key in ("found", "input", "expected", "got")] == [False, *[None] * 3]

    broken = stress(tmp_path, "def (")
    assert broken.returncode == 2
    assert "a.py: does not compile" in broken.stderr

    write_files(tmp_path, {"p/checker.py": "int(input())\nexit(42)"})
    unjudged = stress(tmp_path, "print('junk')", "--seconds=0.01")
    assert unjudged.returncode == 3
    assert "the judge failed on 1 input" in unjudged.stderr


def test_an_interactive_find_shows_the_dialogue_and_is_saved_without_an_answer(tmp_path):
    make_problem(
        tmp_path / "p", {"secret/1": ("9\n", None)}, files=KIT | {"interactor.py": GUESSING}
    )
    fields = stress(tmp_path, "print(int(input()) + 1)", "--save", run=command_json)
    assert (fields["input"], fields["expected"]) == ("2\n", None)
    assert fields["got"].splitlines() == ["< 2", "> 3"]
    assert [path.name for path in tmp_path.glob("p/cases/secret/s*")] == ["stress-1.in"]


def test_a_pytest_problem_is_refused(tmp_path):
    write_files(tmp_path / "p", {"reference.py": "", "tests/test_a.py": "def test_a(): pass"})
    done = stress(tmp_path, "")
    assert done.returncode == 2
    assert "has pytest tests" in done.stderr
