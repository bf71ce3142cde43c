"""`restricted.py KIND,KIND COMMAND...` runs it on a machine that seems to lack something."""

import ctypes
import errno
import os
import struct
import sys

from labjudge.sandbox.seccomp import ALLOW, ByArgument, assemble, fail_with

_REFUSED = fail_with(errno.EPERM)
_CLONE_NEWUSER = 0x1000_0000
KINDS = {
    # Docker's filter refuses to make the namespace.
    "docker": {
        "clone": ByArgument(0, {0: ALLOW}, _REFUSED, mask=_CLONE_NEWUSER),
        "clone3": fail_with(errno.ENOSYS),
        **dict.fromkeys(("unshare", "mount", "pivot_root", "pidfd_getfd"), _REFUSED),
    },
    # Ubuntu 24.04 makes it, and gives no capability inside.
    "ubuntu": dict.fromkeys(("sethostname", "mount", "pivot_root"), _REFUSED),
    "no-landlock": {"landlock_create_ruleset": fail_with(errno.EOPNOTSUPP)},
}
_NO_NEW_PRIVS, _SET_SECCOMP, _FILTER = 38, 22, 2


def main(kinds, *command):
    libc = ctypes.CDLL(None)
    for kind in kinds.split(","):
        code = assemble(KINDS[kind], otherwise=ALLOW)
        held = ctypes.create_string_buffer(code)
        program = struct.pack("HP", len(code) // 8, ctypes.addressof(held))
        assert libc.prctl(_NO_NEW_PRIVS, 1, 0, 0, 0) == 0
        assert libc.prctl(_SET_SECCOMP, _FILTER, program, 0, 0) == 0
    os.execv(command[0], command)


if __name__ == "__main__":
    main(*sys.argv[1:])
