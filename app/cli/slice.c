#include "cli.h"

static int slice_file(const command *c, uw_diagnostics *diagnostics) {
    (void)diagnostics;
    return reject_usage(c, "this verb is not built yet");
}

const verb slice_verb = {
    "slice",   "FILE", "print a smaller program that keeps what matters", NULL, "--json|" LOAD_OPTIONS,
    slice_file};
