/* Checks a model with libunweave, and prints the verdict and the last steps of a failure.
 *
 *     cc check.c $(pkg-config --cflags --libs unweave) -o check
 *     ./check ../refcount.pml MENDED */
#include <inttypes.h>
#include <stdio.h>
#include <unweave.h>

static void print_diagnostics(const uw_diagnostics *diagnostics) {
    for (size_t i = 0; i < uw_diagnostics_count(diagnostics); i++) {
        const uw_diagnostic *d = uw_diagnostics_get(diagnostics, i);
        if (d->place.file)
            fprintf(stderr, "%s:%" PRIu32 ": ", d->place.file, d->place.line);
        fprintf(stderr, "%s\n", d->message);
    }
}

static void print_result(const uw_check_result *result) {
    const uw_run_result *run = result->counterexample;
    for (size_t i = 0; run && i < run->shown_count; i++) {
        const uw_statement *statement = &run->shown[i].statement;
        printf("thread %s, line %" PRIu32 ": %s\n", statement->thread, statement->place.line,
               statement->text);
    }
    printf("%s, in %" PRIu64 " states\n", uw_verdict_name(result->verdict), result->totals.states);
}

int main(int argc, char **argv) {
    if (argc < 2) {
        fputs("usage: check FILE [NAME[=VALUE]...]\n", stderr);
        return 2;
    }
    uw_diagnostics *diagnostics = uw_diagnostics_new();
    if (!diagnostics)
        return 3;

    uw_load_options loading = {.defines = (const char *const *)argv + 2, .define_count = (size_t)argc - 2};
    uw_check_options checking = {.shown_steps = 10};
    uw_model *model = uw_model_load(argv[1], &loading, diagnostics);
    uw_check_result *result = model ? uw_check(model, &checking, diagnostics) : NULL;

    int status = 2;
    print_diagnostics(diagnostics);
    if (result) {
        print_result(result);
        /* Not to find a violation is no proof: the search may be incomplete. */
        status = result->verdict == UW_OK ? 0 : uw_verdict_is_violation(result->verdict) ? 1 : 3;
    }

    uw_check_result_free(result);
    uw_model_free(model);
    uw_diagnostics_free(diagnostics);
    return status;
}
