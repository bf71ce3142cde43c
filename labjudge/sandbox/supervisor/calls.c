/* Answers the system calls that neither Landlock nor a filter can judge alone:
 *
 *   signals     may go only to the program's own processes
 *   new tasks   are counted here, since RLIMIT_NPROC would count all of the user's
 *   stat        is not covered by Landlock, and the size of an answer can give it away
 *
 * The first two are decided from registers and then let through. A path lies in memory that
 * another thread could change after we have looked, so stat is done here, on the program's behalf.
 */
#include "supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LET_THROUGH = -1, NO_FD = -1 };

struct stat_call {
    pid_t caller;
    int base_fd, flags;
    uint64_t path_address, result_address;
    bool only_looks; /* for chmod and utime, which must still fail on a file that is missing */
};

static int open_in_proc(pid_t pid, const char *name, int flags)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return open(path, flags | O_CLOEXEC);
}

static int open_callers_fd(pid_t caller, int fd)
{
    char name[32];
    snprintf(name, sizeof name, "fd/%d", fd);
    int opened = open_in_proc(caller, fd == AT_FDCWD ? "cwd" : name, O_PATH);
    if (opened < 0)
        errno = EBADF;
    return opened;
}

/* The descriptor that a path such as /dev/stdin stands for. Here it would lead to our own. */
static int fd_named_by(const char *path)
{
    static const char *const streams[] = {"/dev/stdin", "/dev/stdout", "/dev/stderr"};
    int fd, size = 0;
    for (fd = 0; fd < 3; fd++)
        if (strcmp(path, streams[fd]) == 0)
            return fd;
    if (sscanf(path, "/dev/fd/%5d%n", &fd, &size) != 1)
        sscanf(path, "/proc/self/fd/%5d%n", &fd, &size);
    return size && !path[size] && fd >= 0 ? fd : NO_FD;
}

static bool may_see(int fd, const struct stat *status, pid_t program)
{
    char link[32], real_path[PATH_MAX];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    ssize_t size = readlink(link, real_path, sizeof real_path - 1);
    if (size <= 0)
        return false;
    real_path[size] = '\0';
    int pid;
    if (sscanf(real_path, "/proc/%9d", &pid) == 1)
        return pid > 0 && getpgid(pid) == program;
    return S_ISLNK(status->st_mode) || strcmp(real_path, "/proc") == 0 || is_in_view(real_path);
}

/* Returns 0 or an errno, as do those that follow. */
static int look_up(const struct stat_call *call, const char *path, pid_t program,
                   struct stat *status)
{
    static const char own_proc[] = "/proc/self/";
    bool follows = !(call->flags & AT_SYMLINK_NOFOLLOW);
    bool is_base = !*path && call->flags & AT_EMPTY_PATH;
    int held_fd = is_base ? call->base_fd : follows ? fd_named_by(path) : NO_FD;
    bool is_held = is_base || held_fd != NO_FD;

    int fd;
    if (is_held) {
        fd = open_callers_fd(call->caller, held_fd);
    } else {
        int base = AT_FDCWD;
        if (strncmp(path, own_proc, strlen(own_proc)) == 0 && path[strlen(own_proc)]) {
            base = open_in_proc(call->caller, "", O_PATH);
            path += strlen(own_proc);
        } else if (*path != '/') {
            base = open_callers_fd(call->caller, call->base_fd);
        }
        if (base == -1)
            return errno;
        fd = openat(base, path, O_PATH | O_CLOEXEC | (follows ? 0 : O_NOFOLLOW));
        if (base != AT_FDCWD)
            close(base);
    }
    if (fd < 0)
        return errno;
    bool is_seen = fstat(fd, status) == 0 && (is_held || may_see(fd, status, program));
    close(fd);
    return is_seen ? 0 : ENOENT;
}

static int stat_through(int memory_fd, const struct stat_call *call, pid_t program)
{
    char path[PATH_MAX] = "";
    if (call->path_address || !(call->flags & AT_EMPTY_PATH)) {
        ssize_t size = pread(memory_fd, path, sizeof path, call->path_address);
        if (size <= 0 || !memchr(path, '\0', size))
            return size == sizeof path ? ENAMETOOLONG : EFAULT;
    }
    /* On both supported architectures the C library's structure is the kernel's. */
    struct stat status;
    int error = look_up(call, path, program, &status);
    if (error || call->only_looks)
        return error;
    ssize_t size = pwrite(memory_fd, &status, sizeof status, call->result_address);
    return size == sizeof status ? 0 : EFAULT;
}

static int do_stat(int listener, uint64_t call_id, struct stat_call call, pid_t program)
{
    int memory_fd = open_in_proc(call.caller, "mem", O_RDWR);
    if (memory_fd < 0)
        return errno;
    /* If the caller still waits, its id had not passed to a stranger when we opened that. */
    bool still_waits = ioctl(listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &call_id) == 0;
    int error = still_waits ? stat_through(memory_fd, &call, program) : ESRCH;
    close(memory_fd);
    return error;
}

static int check_signal(pid_t target, pid_t program)
{
    bool is_own = target > 0 ? getpgid(target) == program : target == 0 || target == -program;
    return is_own ? LET_THROUGH : ESRCH;
}

static int decide(int listener, const struct seccomp_notif *call, pid_t program, bool may_fork,
                  int64_t max_tasks)
{
    const __u64 *args = call->data.args;
    struct stat_call asked;
    switch (call->data.nr) {
    case SYS_kill:
    case SYS_tkill:
    case SYS_tgkill:
        return check_signal(args[0], program);
    case SYS_newfstatat:
        asked = (struct stat_call){call->pid, args[0], args[3], args[1], args[2], false};
        break;
    case SYS_utimensat:
    case SYS_fchmodat: {
        int flags = call->data.nr == SYS_utimensat ? args[3] | AT_EMPTY_PATH : 0;
        asked = (struct stat_call){call->pid, args[0], flags, args[1], 0, true};
        break;
    }
#ifdef SYS_stat
    case SYS_stat:
    case SYS_lstat: {
        int flags = call->data.nr == SYS_lstat ? AT_SYMLINK_NOFOLLOW : 0;
        asked = (struct stat_call){call->pid, AT_FDCWD, flags, args[0], args[1], false};
        break;
    }
    case SYS_chmod:
    case SYS_utime:
    case SYS_utimes:
        asked = (struct stat_call){call->pid, AT_FDCWD, 0, args[0], 0, true};
        break;
    case SYS_fork:
    case SYS_vfork:
#endif
    case SYS_clone:
        return live_tasks(program, may_fork) < max_tasks ? LET_THROUGH : EAGAIN;
    default:
        return ENOSYS;
    }
    return do_stat(listener, call->id, asked, program);
}

/* Both requests fail harmlessly if the caller has been killed or interrupted meanwhile. */
void answer_call(int listener, pid_t program, bool may_fork, int64_t max_tasks)
{
    struct seccomp_notif call = {0};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) < 0)
        return;
    struct seccomp_notif_resp answer = {.id = call.id};
    int error = decide(listener, &call, program, may_fork, max_tasks);
    if (error == LET_THROUGH)
        answer.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    else
        answer.error = -error;
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}
