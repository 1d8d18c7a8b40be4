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
    int status = c->verb->obey(c, diagnostics);
    uw_diagnostics_free(diagnostics);
    return status;
}

int main(int argc, char **argv) {
    const char *problem = NULL;
    signal(SIGXFSZ, SIG_IGN); /* A write past a ulimit then fails, and is reported. */
    const command *c = parse_command(argc, argv, &problem);
    int status = problem ? reject_usage(c, problem) : obey(c);
    free_command();
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "unweave: cannot write the output: %s\n", strerror(errno));
        return status == STATUS_OK ? STATUS_BAD_INPUT : status;
    }
    return status;
}
