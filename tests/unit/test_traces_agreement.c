/* `traces` leaves out most schedules. On random programs with every construct, it must still find each way in
 * which a plain search sees a run end. */
#include <stdlib.h>

#include "history/values.h"
#include "random_programs.h"
#include "reducible.h"
#include "search/survey.h"
#include "sliceable.h"

enum { MOST_WORK = 30000, MOST_STEPS = 150, MEMORY = 8 << 20 };

typedef struct {
    uw_arena arena;
    uint64_t seed;
    uw_model *model;
    uw_budget budget;
    uw_survey survey;
    uw_byte_set last_states;
    uint64_t deadlocks;
    UW_LIST(uw_value) outcomes;
    unsigned searched, listed; /* a bit for each verdict */
    bool was_compared;
} trial;

/* NULL for one of the few that do not load. */
static uw_model *program_for(trial *t, uw_diagnostics *diagnostics) {
    uint64_t seed = t->seed / 4;
    if (t->seed % 4 < 2)
        return t->seed % 4 ? random_program(seed) : racy_program(seed);
    const char *text = t->seed % 4 == 2
                           ? (seed % 2 ? reducible_promela : reducible_par)(&t->arena, seed)
                           : (seed % 2 ? sliceable_promela : sliceable_par)(&t->arena, seed, seed % PROBES);
    return uw_model_load_text(seed % 2 ? "m.pml" : "m.par", text, strlen(text), &(uw_load_options){0},
                              diagnostics);
}

static void note_ending(void *context, uw_verdict verdict) {
    trial *t = context;
    const uw_machine *m = &t->survey.machine;
    t->searched |= 1U << verdict;
    if ((verdict != UW_OK && verdict != UW_DEADLOCK) ||
        uw_byte_set_add(&t->budget, &t->last_states, m->state.items, m->state.count) != UW_SET_ADDED)
        return;
    t->deadlocks += verdict == UW_DEADLOCK;
    if (verdict == UW_OK)
        UW_PUSH(&t->arena, t->outcomes, uw_global_values(&t->arena, m));
}

static bool note_trace(void *context, const uw_trace *trace) {
    ((trial *)context)->listed |= 1U << trace->verdict;
    return true;
}

static bool has_outcome(const uw_traces_result *result, const uw_value *globals) {
    for (size_t i = 0; i < result->outcome_count; i++)
        if (uw_compare_values(&result->outcomes[i].globals, globals) == 0)
            return true;
    return false;
}

static void compare(trial *t, uw_diagnostics *diagnostics) {
    const uw_model *model = t->model;
    uint64_t seed = t->seed;
    uw_traces_options options = {
        .steps = MOST_STEPS, .memory = MEMORY, .most_listed = MOST_STEPS, .list = note_trace, .context = t};
    uw_traces_result *result = uw_traces(model, &options, diagnostics);
    REQUIRE(result != NULL);
    REQUIRE(result->verdict != UW_OK || !result->limit);
    t->was_compared = !result->limit;
    if (t->was_compared) {
        REQUIRE(strtoull(result->deadlocks, NULL, 10) == t->deadlocks);
        REQUIRE(t->listed == t->searched);
        REQUIRE((result->verdict == UW_OK) == (t->searched == 1U << UW_OK));
        UW_EACH (outcome, t->outcomes)
            REQUIRE(has_outcome(result, outcome));
    }
    uw_traces_result_free(result);
}

static void search(trial *t, uw_diagnostics *diagnostics) {
    t->survey = (uw_survey){.program = uw_compile(&t->arena, t->model, (uw_compile_options){0}, diagnostics),
                            .budget = &t->budget,
                            .ended = note_ending,
                            .context = t,
                            .most_work = MOST_WORK};
    uw_survey_run(&t->survey);
}

static void try_program(void *context) {
    trial *t = context;
    uw_diagnostics *diagnostics = uw_diagnostics_new();
    t->model = program_for(t, diagnostics);
    if (t->model)
        search(t, diagnostics);
    if (t->survey.is_complete)
        compare(t, diagnostics);
    uw_diagnostics_free(diagnostics);
}

static void traces_finds_every_ending(void **state) {
    (void)state;
    unsigned compared = 0;
    unsigned deadlocking = 0;
    for (uint64_t seed = 0; seed < seeds_to_try(120); seed++) {
        trial t = {.seed = seed, .budget.limit = UINT64_MAX};
        assert_true(uw_arena_try(&t.arena, try_program, &t));
        compared += t.was_compared;
        deadlocking += t.was_compared && t.deadlocks;
        uw_survey_free(&t.survey);
        uw_byte_set_free(&t.budget, &t.last_states);
        uw_model_free(t.model);
        uw_arena_free(&t.arena);
    }
    print_message("%u compared, %u with a deadlock\n", compared, deadlocking);
    assert_true(compared >= 40 && deadlocking >= 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(traces_finds_every_ending)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
