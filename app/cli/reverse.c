#include "cli/cli.h"

static struct {
    optional_count steps;
    bool store;
} flags;

static const option own_options[] = {
    {"--steps", "N", COUNT, &flags.steps, "undo only the last N steps", 0, INT64_MAX},
    {"--store", NULL, FLAG, &flags.store, "show what is left in the auxiliary store", 0, 0},
    {0}};

static json_t *result_as_json(const uw_reverse_result *result) {
    json_t *answer =
        json_pack("{s:o, s:o, s:o, s:o, s:o, s:f, s:b}", "steps", json_count(result->steps), "steps_left",
                  json_count(result->steps_left), "globals", json_value(&result->globals), "saved",
                  json_count(result->saved), "saved_bytes", json_count(result->saved_bytes), "seconds",
                  result->seconds, "annotated_afresh", result->was_annotated_afresh);
    if (flags.store)
        json_object_set_new(answer, "store", json_store(result->store, result->store_count));
    return answer;
}

static void print_result(const uw_reverse_result *result) {
    if (result->was_annotated_afresh)
        puts("This trail has no saved data that this version can use, so it was run forwards once to save "
             "it.");
    fputs("Undid ", stdout);
    put_count(stdout, result->steps, "step");
    if (result->steps_left) {
        fputs(", back to just before step ", stdout);
        put_count(stdout, result->steps_left, NULL);
    } else {
        fputs(", back to the first state", stdout);
    }
    fputs(result->saved ? "; the auxiliary store holds " : "; the auxiliary store is empty", stdout);
    if (result->saved)
        put_count(stdout, result->saved_bytes, "byte");
    putchar('\n');
    print_fields(&result->globals);
    fputs(result->globals.count ? "\n" : "", stdout);
    fputs(flags.store ? "\n" : "", stdout);
    print_store(result->store, result->store_count, "", SIZE_MAX);
}

static int reverse_trail(const command *c, const uw_model *model, const uw_trail *trail,
                         uw_diagnostics *diagnostics) {
    (void)model;
    uw_reverse_options options = {flags.steps.given, flags.steps.value, flags.store};
    uw_reverse_result *result = uw_reverse(trail, &options, diagnostics);
    if (!result)
        return reject(c, diagnostics);
    print_diagnostics(diagnostics);
    if (c->json)
        json_print(result_as_json(result), diagnostics);
    else
        print_result(result);
    uw_reverse_result_free(result);
    return STATUS_OK;
}

static int reverse_file(const command *c, uw_diagnostics *diagnostics) {
    return with_trail(c, reverse_trail, diagnostics);
}

const verb reverse_verb = {"reverse",   "TRAIL",  "run a saved run backwards, from its saved data alone",
                           own_options, "--json", reverse_file};
