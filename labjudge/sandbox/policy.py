"""Which system calls and kernel resources a program gets.

A refused call returns an error and does not kill, because runtimes probe for features. Calls
that are not listed get ENOSYS, on which libraries fall back: `clone3`, whose flags a filter
cannot read, to `clone`, and `io_uring` to plain reads.
"""

import math
import resource
from errno import EACCES, EINVAL, ENOSYS, ENOTSUP, ENOTTY, EPERM
from functools import cache

from labjudge.model.limits import MIB, Limits
from labjudge.sandbox.command import Command
from labjudge.sandbox.seccomp import ALLOW, ByArgument, Rules, assemble, fail_with

MAX_THREADS = 128
_MIN_SCRATCH_BYTES = 16 * MIB
_DENY = fail_with(EPERM)

_ALLOWED = """
    read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 lseek sendfile
    copy_file_range open openat creat close dup dup2 dup3 pipe pipe2 flock fsync fdatasync
    stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2
    readlink readlinkat getdents getdents64 getcwd chdir fchdir umask
    mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 link linkat symlink symlinkat
    mknod mknodat truncate ftruncate fallocate chmod fchmod fchmodat utime utimes utimensat

    brk mmap munmap mremap mprotect madvise msync mincore membarrier

    futex futex_waitv set_robust_list set_tid_address rseq arch_prctl sched_yield getcpu
    sched_getaffinity sched_getparam sched_getscheduler sched_get_priority_max
    sched_get_priority_min getpriority
    fork vfork execve execveat wait4 waitid exit exit_group restart_syscall
    getpid getppid gettid getpgrp getpgid getsid getuid geteuid getgid getegid getresuid
    getresgid getgroups capget getrlimit setrlimit getrusage times uname sysinfo getrandom

    kill tkill tgkill rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend
    rt_sigtimedwait sigaltstack pause signalfd4

    time gettimeofday clock_gettime clock_getres nanosleep clock_nanosleep alarm getitimer
    setitimer timer_create timer_settime timer_gettime timer_getoverrun timer_delete
    timerfd_create timerfd_settime timerfd_gettime

    poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait
    epoll_pwait2 eventfd eventfd2
    sendto recvfrom recvmsg shutdown getsockname getpeername getsockopt
"""

_SUPERVISOR_ONLY = ("mount", "umount2", "mount_setattr", "seccomp", "sendmsg")

_CLONE_FILES, _CLONE_THREAD, _CLONE_NEW_NAMESPACES = 0x400, 0x1_0000, 0x7E02_0000
_MAP_SHARED_ANONYMOUS = 0x21
_AF_UNIX = 1
_CLOSE_RANGE_UNSHARE = 2
_F_SETLEASE, _F_NOTIFY, _F_SETPIPE_SZ = 1024, 1026, 1031
_IOCTLS = {"FIONREAD": 0x541B, "FIONBIO": 0x5421, "FIONCLEX": 0x5450, "FIOCLEX": 0x5451}
_PRCTLS = {"PR_SET_PDEATHSIG": 1, "PR_GET_DUMPABLE": 3, "PR_SET_NAME": 15, "PR_GET_NAME": 16}

_GUARDED: Rules = {
    "clone": ByArgument(0, {0: ALLOW}, _DENY, mask=_CLONE_NEW_NAMESPACES),
    # Aimed at PID 1 it would bring the supervisor down.
    "prlimit64": ByArgument(0, {0: ALLOW}, _DENY),
    "ioctl": ByArgument(1, dict.fromkeys(_IOCTLS.values(), ALLOW), fail_with(ENOTTY)),
    "prctl": ByArgument(0, dict.fromkeys(_PRCTLS.values(), ALLOW), fail_with(EINVAL)),
    # Enlarged pipes and private descriptor tables would hold memory that nothing counts.
    "fcntl": ByArgument(1, dict.fromkeys((_F_SETLEASE, _F_NOTIFY, _F_SETPIPE_SZ), _DENY), ALLOW),
    "close_range": ByArgument(2, {0: ALLOW}, _DENY, mask=_CLOSE_RANGE_UNSHARE),
    # Event loops wake themselves through a pair. No other socket can be made.
    "socketpair": ByArgument(0, {_AF_UNIX: ALLOW}, _DENY),
    "socket": fail_with(EACCES),
    **dict.fromkeys(("getxattr", "lgetxattr", "fgetxattr"), fail_with(ENOTSUP)),
    # Advice could evict a neighbour's compiler from memory, so it succeeds and does nothing.
    "fadvise64": fail_with(0),
    # Lowering its own priority would let a program pass for starved.
    **dict.fromkeys(("setpriority", "sched_setaffinity", "sched_setscheduler"), _DENY),
}

_ONE_PROCESS: Rules = {
    # A child's CPU time vanishes if SIGCHLD is ignored.
    "clone": ByArgument(
        0, {_CLONE_THREAD | _CLONE_FILES: ALLOW}, _DENY, mask=_CLONE_THREAD | _CLONE_FILES
    ),
    "fork": _DENY,
    "vfork": _DENY,
    # Shared memory stays allocated after it has been dropped from the resident set.
    "mmap": ByArgument(3, {_MAP_SHARED_ANONYMOUS: _DENY}, ALLOW, mask=_MAP_SHARED_ANONYMOUS),
}


@cache
def inherited_filter() -> bytes:
    """The allow-list. It is slow to load, so the supervisor loads it once, on itself."""
    allowed = dict.fromkeys((*_ALLOWED.split(), *_SUPERVISOR_ONLY), ALLOW)
    return assemble({**_GUARDED, **allowed}, otherwise=fail_with(ENOSYS))


@cache
def run_filter(may_fork: bool) -> bytes:
    """What a program loses on top. It is loaded for every run, so it is kept short."""
    denied = dict.fromkeys(_SUPERVISOR_ONLY, _DENY)
    return assemble(denied if may_fork else {**denied, **_ONE_PROCESS}, otherwise=ALLOW)


def scratch_bytes(limits: Limits) -> int:
    """How much a program may write to files. They live in memory, uncounted but for this."""
    return max(limits.output_bytes, _MIN_SCRATCH_BYTES)


def rlimits(command: Command, file_bytes: int) -> list[int]:
    """Resource, soft limit and hard limit, repeated.

    RLIMIT_AS is left alone: it breaks the JVM, Node.js and sanitizers, and would turn an MLE
    into a crash.
    """
    limits = command.limits
    may_fork = limits.processes > 1
    tasks = (limits.processes if may_fork else MAX_THREADS) + command.runtime_threads
    wanted = {
        # It counts whole seconds, so it is a backstop only.
        resource.RLIMIT_CPU: math.ceil(limits.cpu_seconds + command.cpu_grace_seconds) + 2,
        resource.RLIMIT_FSIZE: file_bytes + 1,
        # The supervisor counts as one.
        resource.RLIMIT_NPROC: tasks + 1,
        resource.RLIMIT_NOFILE: 1024 if may_fork else 128,
        resource.RLIMIT_SIGPENDING: 1024,
        # 0 would not stop a dump that is piped to a crash reporter. 1 stops both kinds.
        resource.RLIMIT_CORE: 1,
        # Just over the memory limit, so that endless recursion is always an MLE.
        resource.RLIMIT_STACK: limits.memory_bytes + 8 * MIB,
    }
    fields = []
    for kind, value in wanted.items():
        ceiling = _inherited_ceiling(kind)
        soft = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
        # Solutions often lift their own stack limit, and crash if they may not.
        fields += [kind, soft, ceiling if kind == resource.RLIMIT_STACK else soft]
    return fields


@cache
def _inherited_ceiling(kind: int) -> int:
    return resource.getrlimit(kind)[1]
