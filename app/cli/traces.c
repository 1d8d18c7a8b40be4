#include "cli.h"

static int traces_file(const command *c, uw_diagnostics *diagnostics) {
    (void)diagnostics;
    return reject_usage(c, "this verb is not built yet");
}

const verb traces_verb = {
    "traces",   "FILE", "find one schedule for each class of equivalent ones", NULL, "--json|" LOAD_OPTIONS,
    traces_file};
