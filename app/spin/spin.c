#include <string.h>

#include "cli/cli.h"

static const option spin_options[] = {{"-V", NULL, RAW, NULL, "print the version", 0, 0}, {0}};

static int obey(const command *c, uw_diagnostics *diagnostics) {
    (void)diagnostics;
    if (!*c->words || strcmp(*c->words, "-V") != 0)
        return reject_usage(c, "expected -V");
    puts("unweave " UW_VERSION);
    return STATUS_OK;
}

const verb spin_verb = {"spin", "FILE", "take Spin's own command lines", spin_options, "", obey};
