#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "cli/cli.h"

/* A file would take the number of a closed stream, and get what is meant for that. The stand-in is opened the
 * wrong way round, so using it fails as before. */
static void hold_closed_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

static void do_nothing(int signal_number) {
    (void)signal_number;
}

/* A write to a closed pipe or past a ulimit then fails and is reported, and temporary files are still
 * removed. A child would inherit SIG_IGN, but not a handler. */
static void let_writes_fail(void) {
    struct sigaction action = {.sa_handler = do_nothing, .sa_flags = SA_RESTART};
    sigaction(SIGPIPE, &action, NULL);
    sigaction(SIGXFSZ, &action, NULL);
}

/* A stream does not keep the cause of an earlier failure, so one more byte is written to learn it. A
 * network's disk may not complain until the file is closed. */
static bool close_output(void) {
    bool has_failed = ferror(stdout);
    if (has_failed)
        putchar('\n');
    int error = fflush(stdout) == 0 && close(STDOUT_FILENO) == 0 ? 0 : errno;
    if (has_failed || error)
        fprintf(stderr, "unweave: cannot write the output: %s\n",
                error ? strerror(error) : "a part was lost");
    return !has_failed && !error;
}

static int obey(const command *c) {
    if (c->help) {
        print_help(c->verb);
        return STATUS_OK;
    }
    if (c->version) {
        puts("unweave " UW_VERSION);
        return STATUS_OK;
    }
    uw_diagnostics *diagnostics = must_have(uw_diagnostics_new());
    int status = c->verb->obey(c, diagnostics);
    if (status == STATUS_BAD_INPUT && uw_diagnostics_out_of_memory(diagnostics))
        status = STATUS_INCOMPLETE;
    uw_diagnostics_free(diagnostics);
    return status;
}

int main(int argc, char **argv) {
    hold_closed_streams();
    let_writes_fail();
    guard_heap();
    const char *problem = NULL;
    const command *c = parse_command(argc, argv, &problem);
    int status = problem ? reject_usage(c, problem) : obey(c);
    free_command();
    return !close_output() && status == STATUS_OK ? STATUS_BAD_INPUT : status;
}
