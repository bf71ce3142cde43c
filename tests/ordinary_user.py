"""Run by root: `python -m tests.ordinary_user HOME COMMAND...` runs it without privileges.

Python and the checkout may lie under a folder that only root can enter. They are made reachable
in a private mount namespace, so nothing changes for the rest of the machine.
"""

import ctypes
import os
import subprocess
import sys
from pathlib import Path

UID = 61_234
_CLONE_NEWNS = 0x2_0000


def make_reachable(paths):
    folders = {path: os.open(path, os.O_PATH) for path in sorted(paths)}
    for path, fd in folders.items():
        closed = [p for p in reversed(path.parents) if p.exists() and not p.stat().st_mode & 1]
        if closed:
            subprocess.run(["mount", "-t", "tmpfs", "-o", "mode=755", "x", closed[0]], check=True)
        if not path.exists():
            path.mkdir(parents=True)
            bind = ["mount", "--no-canonicalize", "--rbind", f"/proc/self/fd/{fd}", path]
            subprocess.run(bind, check=True, pass_fds=[fd])


def main(home, *command):
    if ctypes.CDLL(None).unshare(_CLONE_NEWNS) != 0:
        sys.exit("a mount namespace cannot be made here")
    subprocess.run(["mount", "--make-rprivate", "/"], check=True)
    os.umask(0o022)
    os.chown(home, UID, UID)
    make_reachable({Path(p).resolve() for p in (sys.base_prefix, sys.prefix, ".", home)})
    # For the test of a course that lies under /usr.
    subprocess.run(["mount", "-t", "tmpfs", "x", "/usr/local/include"], check=True)
    os.setgroups([])
    os.setgid(UID)
    os.setuid(UID)
    os.execve(command[0], command, {**os.environ, "HOME": home, "TMPDIR": home, "USER": "user"})


if __name__ == "__main__":
    main(*sys.argv[1:])
