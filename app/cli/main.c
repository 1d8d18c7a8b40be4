#include <errno.h>
#include <signal.h>
#include <string.h>

#include "cli.h"

static int obey(const command *c) {
    if (c->help) {
        print_help(c->verb);
        return STATUS_OK;
    }
    if (c->version) {
        puts("unweave " UW_VERSION);
        return STATUS_OK;
    }
    uw_diagnostics *diagnostics = uw_diagnostics_new();
    if (!diagnostics) {
        fputs("unweave: out of memory\n", stderr);
        return STATUS_INCOMPLETE;
    }
    int status = c->verb == VERB_CHECK ? check_verb(c, diagnostics) : run_verb(c, diagnostics);
    uw_diagnostics_free(diagnostics);
    return status;
}

int main(int argc, char **argv) {
    command c;
    char problem[512];
    signal(SIGXFSZ, SIG_IGN); /* A write past a ulimit then fails, and is reported. */
    int status =
        parse_command(argc, argv, &c, problem, sizeof problem) ? obey(&c) : reject_usage(&c, problem);
    free_command(&c);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "unweave: cannot write the output: %s\n", strerror(errno));
        return status == STATUS_OK ? STATUS_BAD_INPUT : status;
    }
    return status;
}
