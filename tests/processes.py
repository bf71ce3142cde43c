"""Watches the processes that a test has started."""

import contextlib
import time
from pathlib import Path

NAPPER = """
    #include <sys/prctl.h>
    #include <unistd.h>
    int main() { prctl(PR_SET_NAME, "napper"); sleep(280); }
"""


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


def descendants(pid):
    found = []
    for task in _tasks(pid):
        with contextlib.suppress(OSError):
            for child in map(int, (task / "children").read_text().split()):
                found += [child, *descendants(child)]
    return found


def _tasks(pid):
    with contextlib.suppress(OSError):
        return list(Path(f"/proc/{pid}/task").iterdir())
    return []


def name_of(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/comm").read_text().strip()
    return None


def named(name, under):
    return [pid for pid in descendants(under) if name_of(pid) == name]


def is_alive(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] not in "ZX"
    return False
