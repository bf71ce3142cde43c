"""Starts programs for the `none` sandbox. It runs as a script, and imports little.

A child's peak memory is counted from its parent's, so the harness must not be the parent. Each
line of standard input is a request, or `stop`. Each request gets two lines back: one when the
program has started, and one when it has ended. When standard input ends, so does the program,
and the sandbox's folder is removed.
"""

import contextlib
import json
import os
import resource
import select
import signal
import sys
from typing import Any, NoReturn

_MAXRSS_UNIT_BYTES = 1 if sys.platform == "darwin" else 1024


def main() -> None:
    child_ended, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(wake)
    while line := sys.stdin.readline():
        if line != "stop\n":
            _serve(json.loads(line), child_ended)


def _serve(request: dict[str, Any], child_ended: int) -> None:
    reason_out, reason_in = os.pipe()
    pid = os.fork()
    if pid == 0:
        _become_program(request, reason_in)
    os.close(reason_in)
    with os.fdopen(reason_out) as until_exec:
        reason = until_exec.readlines()
    try:
        _say(pid)
        while not (ended := os.wait4(pid, os.WNOHANG))[0]:
            if child_ended in select.select([sys.stdin, child_ended], [], [])[0]:
                os.read(child_ended, 4096)
            else:
                _kill_group(pid)
                ended = os.wait4(pid, 0)
                break
    finally:
        _kill_group(pid)
    _, status, used = ended
    peak_bytes = used.ru_maxrss * _MAXRSS_UNIT_BYTES
    # Up to what the child had before exec, the figure is ours and not the program's.
    is_programs_own = peak_bytes > int(reason[0]) * _MAXRSS_UNIT_BYTES + (2 << 20)
    failure = json.loads(reason[1]) if reason[1:] else ["", 0]
    _say([status, used.ru_utime + used.ru_stime, peak_bytes * is_programs_own, *failure])


def _become_program(request: dict[str, Any], reason_fd: int) -> NoReturn:
    step = "set up"
    try:
        os.write(reason_fd, b"%d\n" % resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
        os.setpgid(0, 0)
        for number in (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGINT):
            signal.signal(number, signal.SIG_DFL)
        os.dup2(os.open(request["stdin"], os.O_RDONLY), 0)
        os.dup2(os.open(request["stdout"], os.O_WRONLY) if request["stdout"] else 2, 1)
        os.chdir(request["directory"])
        for kind, soft, hard in request["rlimits"]:
            # macOS refuses some values that it reports as allowed. These are backstops only.
            with contextlib.suppress(ValueError):
                resource.setrlimit(kind, (soft, hard))
        step = "exec"
        os.execve(request["argv"][0], request["argv"], request["environment"])
    except OSError as error:
        os.write(reason_fd, json.dumps([step, error.errno]).encode())
    finally:
        os._exit(127)


def _kill_group(pid: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)


def _say(value: object) -> None:
    print(json.dumps(value), flush=True)


if __name__ == "__main__":
    with contextlib.suppress(ConnectionError):
        main()
    import shutil

    shutil.rmtree(sys.argv[1], ignore_errors=True)
