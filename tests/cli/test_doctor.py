import re

from tests.support import command, command_json

GUARDS = ["CPU time", "wall time", "memory", "output", "processes", "network", "files"]


def test_every_guard_is_enforced_here():
    health = command_json("doctor")
    assert health["enforced"] == dict.fromkeys(GUARDS, True)
    working = {language["id"] for language in health["languages"] if language["works"]}
    assert working >= {"python", "c", "cpp"}


def test_a_missing_language_is_named_with_its_cure(user_languages):
    user_languages("languages: {java: {tools: {javac: no-such-javac, java: no-such-java}}}")
    done = command("doctor")
    assert done.returncode == 0
    assert re.search(r"^java +no", done.stdout, re.MULTILINE)
    assert "install a JDK" in done.stdout
