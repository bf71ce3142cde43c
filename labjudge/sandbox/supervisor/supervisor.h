/* The supervisor runs one program at a time under limits, for one worker of the harness.
 *
 * It is C so that a run starts in well under a millisecond, and because a child's peak memory
 * is counted from its parent's. It holds mechanism only: what is mounted, which system calls
 * are allowed and what a measurement means are all decided in Python.
 *
 * There are three processes. The keeper is the harness's child: it makes the namespaces and
 * waits. The supervisor proper is PID 1 inside them, and serves requests until its socket
 * closes; the kernel then kills all that is left. The third is the program.
 */
#ifndef SUPERVISOR_H
#define SUPERVISOR_H

#define _GNU_SOURCE
#include <linux/filter.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* channel.c: packets of NUL-ended text fields, with descriptors, on standard input. */

enum { CHANNEL = 0, MAX_REQUEST_FDS = 2 };

struct request {
    char **next_field;
    int fds[MAX_REQUEST_FDS];
    int fd_count;
};

bool receive_request(struct request *request);
char *take_text(struct request *request);
int64_t take_number(struct request *request);
char **take_list(struct request *request);
struct sock_fprog take_filter(struct request *request);
void send_reply(const char *text, const void *tail, size_t tail_bytes, int fd);
_Noreturn void fail(const char *what);

/* Anything that goes wrong in the supervisor ends it. The harness starts another. */
static inline long must(long result, const char *what)
{
    if (result < 0)
        fail(what);
    return result;
}

/* jail.c: the namespaces and the file system inside them. */

void enter_namespaces(void);
void build_root(struct request *request);
void drop_privileges(void);
int fresh_program_folder(int64_t size_bytes);
int fresh_scratch(int64_t size_bytes);
bool scratch_is_full(void);

/* measure.c: what the running program and its descendants use. */

int64_t live_cpu_us(pid_t program, bool may_fork);
int64_t live_memory_bytes(pid_t program, bool may_fork, int64_t limit_bytes);
int64_t core_wait_us(void);
bool is_asleep(bool may_fork);

/* run.c */

void install_filter(struct sock_fprog filter);
void serve_run(struct request *request);

#endif
