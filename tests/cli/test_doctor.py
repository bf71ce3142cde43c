import re

from tests.support import command, command_json

LIMITS = ["CPU time", "wall time", "memory", "output", "full stack"]
BARRIERS = ["processes", "network", "files", "writing", "signals"]


def test_it_reports_what_each_sandbox_enforces(sandbox):
    health = command_json("doctor", "--sandbox", sandbox)
    assert health["sandbox"] == sandbox
    barriers = dict.fromkeys(BARRIERS, sandbox != "none")
    assert health["enforced"] == dict.fromkeys(LIMITS, True) | barriers
    working = {language["id"] for language in health["languages"] if language["works"]}
    assert working >= {"python", "c", "cpp"}


def test_a_missing_language_is_named_with_its_cure(user_languages):
    user_languages("languages: {java: {tools: {javac: no-such-javac, java: no-such-java}}}")
    done = command("doctor")
    assert done.returncode == 0
    assert re.search(r"^java +no", done.stdout, re.MULTILINE)
    assert "install a JDK" in done.stdout
