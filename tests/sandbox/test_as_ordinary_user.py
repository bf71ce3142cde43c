import os
import subprocess
import sys

import pytest

from tests.support import ROOT


@pytest.mark.skipif(os.geteuid() != 0, reason="all the other tests already run without root")
@pytest.mark.parametrize("suite", ["tests/judging/test_verdicts.py"])
def test_the_suite_passes_without_root(tmp_path, suite):
    environment = {**os.environ, "HYPOTHESIS_STORAGE_DIRECTORY": str(tmp_path / "hypothesis")}
    as_user = [sys.executable, "-m", "tests.ordinary_user", tmp_path]
    tests = [sys.executable, "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", suite]
    done = subprocess.run(
        [*as_user, *tests], cwd=ROOT, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
