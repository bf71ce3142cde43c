/* Start-up and the request loop. */
#include "supervisor.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Ignored and blocked signals survive exec, so the shell's choices would reach the program. */
static void reset_inherited_state(void)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    umask(0);
}

static void reply_with_folder(int fd)
{
    send_reply("ok", NULL, 0, fd);
    close(fd);
}

int main(void)
{
    struct request request;
    reset_inherited_state();
    if (!receive_request(&request))
        return 0;

    enter_namespaces();
    build_root(&request);
    drop_privileges();
    must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "forbid new privileges");
    install_filter(take_filter(&request));
    send_reply("ok", NULL, 0, -1);

    while (receive_request(&request)) {
        const char *kind = take_text(&request);
        if (strcmp(kind, "run") == 0) {
            serve_run(&request);
        } else if (strcmp(kind, "program") == 0) {
            reply_with_folder(fresh_program_folder(take_number(&request)));
        } else if (strcmp(kind, "scratch") == 0) {
            reply_with_folder(fresh_scratch(take_number(&request)));
        } else {
            errno = EPROTO;
            fail(kind);
        }
    }
    return 0;
}
