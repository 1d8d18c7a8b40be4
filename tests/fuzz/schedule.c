/* Schedules: an input is a subject's number and a schedule. A run follows it, and so does a debugger. */
#include "fuzz.h"

enum { SEEDS_OF_EACH = 4 };

static void debug(const uw_model *model, const char *schedule) {
    double deadline = fuzz_deadline();
    uw_debug_options options = {.schedule = schedule, .keep_going = fuzz_is_in_time, .context = &deadline};
    uw_diagnostics *diagnostics = uw_diagnostics_new();
    uw_debugger *debugger = uw_debug_open(model, &options, diagnostics);
    fuzz_conclude(diagnostics, debugger);
    uw_debug_close(debugger);
}

static bool try_schedule(uw_arena *arena, const char *bytes, size_t size) {
    if (!size)
        return false;
    const uw_model *model = fuzz_subject_model(fuzz_subject_index(*bytes));
    const char *schedule = uw_copy(arena, bytes + 1, size - 1);
    uw_run_result *run = fuzz_run(model, (uw_run_options){.schedule = schedule, .keep_trail = true});
    bool is_accepted = run;
    if (run)
        fuzz_retrace(model, run);
    uw_run_result_free(run);
    debug(model, schedule);
    return is_accepted;
}

static void seed_schedules(fuzz_seeds *seeds) {
    for (size_t i = 0; i < (size_t)FUZZ_SUBJECT_COUNT * SEEDS_OF_EACH; i++) {
        size_t subject = i % FUZZ_SUBJECT_COUNT;
        uw_run_result *run =
            fuzz_run(fuzz_subject_model(subject), (uw_run_options){.seed = i, .keep_trail = true});
        const char *input = uw_format(seeds->arena, "%zu%s", subject, uw_trail_schedule(run->trail));
        fuzz_seed_with_strings(seeds, &input, 1);
        uw_run_result_free(run);
    }
}

const fuzz_target schedule_target = {"schedule", try_schedule, seed_schedules};
