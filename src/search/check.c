/* uw_check: which properties to check, and what their answers add up to. */
#include "search/check.h"

#include <stdlib.h>

#include "base/host.h"
#include "base/names.h"
#include "history/run.h"
#include "history/values.h"
#include "search/safety.h"
#include "search/unreached.h"

enum { DEFAULT_MEMORY_PERCENT = 85 };

typedef struct {
    uw_check_result result; /* first, so that the caller's pointer leads back to the rest */
    uw_arena arena;
    uw_run_result *counterexample;
} owned_result;

typedef struct {
    const uw_model *model;
    const uw_check_options *options;
    uw_diagnostics *diagnostics;
    owned_result *owned;
    uw_budget budget;
    uw_safety_search search;
    uw_machine machine; /* for reading final states */
    UW_LIST(uw_property_result) properties;
} checker;

/* An outcome is kept as values, and the caller is likely to make as much again of it. */
static size_t outcome_cost(const uw_model *model) {
    size_t values = 4;
    UW_EACH (global, model->globals)
        values += (*global)->type->leaves + 1;
    return 2 * values * sizeof(uw_value);
}

static void release_findings(checker *c) {
    UW_RELEASE(&c->budget, c->search.path);
    uw_byte_set_free(&c->budget, &c->search.final_states);
}

/* A hidden variable is left out of the stored states until a transition reads it before writing it.
 * Then its value matters, and the search starts again with it in. */
static void search(checker *c, double started) {
    uw_arena *arena = &c->owned->arena;
    const uw_model *model = c->model;
    bool *forgotten = UW_NEW_ARRAY(arena, bool, model->variables.count);
    UW_EACH (global, model->globals)
        forgotten[(*global)->id] = (*global)->hidden && !c->options->outcomes && !(*global)->channel &&
                                   !(*global)->type->has_defaults;
    uw_compile_options variant = {
        .ignore_assertions = c->options->ignore_assertions, .merges = true, .forgotten = forgotten};
    for (;;) {
        release_findings(c);
        c->search = (uw_safety_search){.program = uw_compile(arena, model, variant, c->diagnostics),
                                       .options = c->options,
                                       .budget = &c->budget,
                                       .threads = c->owned->result.threads,
                                       .started = started,
                                       .outcome_cost = outcome_cost(model),
                                       .taken = UW_NEW_ARRAY(arena, uint8_t, model->edges.count)};
        uw_search_safety(&c->search);
        const uw_variable *needed = c->search.needed;
        if (!needed)
            return;
        forgotten[needed->id] = false;
        if (c->search.program->assigned[needed->id])
            uw_warning(
                c->diagnostics, needed->at,
                "'%s' is hidden, but one step reads what another left in it, so it is kept in the state; "
                "Spin's answer for this model can depend on its search order",
                needed->name);
    }
}

/* No finding is reported on the search's word alone. */
static void replay(checker *c) {
    uw_run_options options = {.shown_steps = c->options->shown_steps,
                              .ignore_assertions = c->options->ignore_assertions};
    uw_run_result *run = c->owned->counterexample =
        uw_run_decisions(c->model, &options, &c->search.path, c->diagnostics);
    if (!run || run->limit == UW_LIMIT_MEMORY)
        uw_arena_escape(&c->owned->arena);
    if (run->verdict != c->search.verdict)
        uw_file_error(c->diagnostics, uw_model_path(c->model),
                      "internal error: the search found '%s', but its trail ends in '%s'; please report this",
                      uw_verdict_name(c->search.verdict), uw_verdict_name(run->verdict));
    c->owned->result.counterexample = run;
}

static int compare_outcomes(const void *a, const void *b) {
    return uw_compare_values(a, b);
}

static void list_outcomes(checker *c) {
    uw_arena *arena = &c->owned->arena;
    const uw_byte_set *states = &c->search.final_states;
    uw_value *outcomes = UW_NEW_ARRAY(arena, uw_value, states->members.count);
    c->budget.limit = UINT64_MAX;
    if (!uw_machine_init(&c->machine, c->search.program, &c->budget))
        uw_arena_escape(arena);
    for (size_t i = 0; i < states->members.count; i++) {
        if (!uw_load(&c->machine, states->bytes.items + states->members.items[i].start,
                     states->members.items[i].size))
            uw_arena_escape(arena);
        outcomes[i] = uw_global_values(arena, &c->machine);
    }
    qsort(outcomes, states->members.count, sizeof *outcomes, compare_outcomes);
    size_t count = 0;
    for (size_t i = 0; i < states->members.count; i++)
        if (count == 0 || uw_compare_values(&outcomes[count - 1], &outcomes[i]) != 0)
            outcomes[count++] = outcomes[i];
    c->owned->result.outcomes = outcomes;
    c->owned->result.outcome_count = count;
}

static void check_safety(checker *c, uw_property_result *property) {
    uw_check_result *result = &c->owned->result;
    double started = uw_clock();
    search(c, started);
    property->verdict = c->search.verdict;
    property->limit = result->limit = c->search.limit;
    result->totals = c->search.totals;
    result->totals.seconds = uw_clock() - started;
    if (uw_verdict_is_violation(property->verdict))
        replay(c);
    if (property->verdict == UW_OK)
        result->unreached =
            uw_find_unreached(&c->owned->arena, c->model, c->search.taken, &result->unreached_count);
    if (c->options->outcomes)
        list_outcomes(c);
}

/* It stays incomplete unless something checks it. */
static void add_property(checker *c, const char *name) {
    UW_PUSH(&c->owned->arena, c->properties,
            (uw_property_result){name, UW_INCOMPLETE, UW_LIMIT_UNSUPPORTED, NULL});
}

/* "never" selects "never:NAME" too, and "ltl" every formula. */
static void select_property(checker *c, const char *name) {
    const char *wanted = c->options->property;
    if (wanted ? uw_starts_with(name, wanted) && (name[strlen(wanted)] == '\0' || name[strlen(wanted)] == ':')
               : !c->options->formula)
        add_property(c, name);
}

static void report_unknown_property(checker *c) {
    uw_text names = {.arena = &c->owned->arena};
    UW_EACH (property, c->model->properties) {
        uw_text_add(&names, ", ");
        uw_text_add(&names, property->name);
    }
    uw_file_error(c->diagnostics, uw_model_path(c->model),
                  "there is no property '%s'; this model has safety%s", c->options->property,
                  uw_text_string(&names));
}

static void check(void *context) {
    checker *c = context;
    uw_check_result *result = &c->owned->result;
    select_property(c, "safety");
    bool checks_safety = c->properties.count > 0;
    UW_EACH (property, c->model->properties)
        select_property(c, property->name);
    if (c->options->property && !c->properties.count) {
        report_unknown_property(c);
        return;
    }
    if (c->options->formula)
        add_property(c, "ltl");
    if (checks_safety)
        check_safety(c, c->properties.items);
    result->properties = c->properties.items;
    result->property_count = c->properties.count;
    UW_EACH (property, c->properties) {
        if (result->verdict == UW_OK ||
            (result->verdict == UW_INCOMPLETE && uw_verdict_is_violation(property->verdict))) {
            result->verdict = property->verdict;
            result->limit = property->limit;
        }
    }
}

uw_check_result *uw_check_whole(const uw_model *model, const uw_check_options *options,
                                uw_diagnostics *diagnostics) {
    owned_result *owned = calloc(1, sizeof *owned);
    if (!owned) {
        uw_out_of_memory(diagnostics);
        return NULL;
    }
    unsigned threads = options->threads ? options->threads : uw_core_count();
    owned->result.threads = threads < UW_MAX_THREADS ? threads : UW_MAX_THREADS;
    checker c = {.model = model,
                 .options = options,
                 .diagnostics = diagnostics,
                 .owned = owned,
                 .budget.limit =
                     options->memory ? options->memory : uw_free_memory() / 100 * DEFAULT_MEMORY_PERCENT};
    bool checked = uw_attempt(&owned->arena, diagnostics, check, &c);
    release_findings(&c);
    uw_machine_free(&c.machine);
    if (checked)
        return &owned->result;
    uw_check_result_free(&owned->result);
    return NULL;
}

uw_arena *uw_check_arena(uw_check_result *result) {
    return &((owned_result *)result)->arena;
}

void uw_check_adopt(uw_check_result *result, uw_run_result *counterexample) {
    owned_result *owned = (owned_result *)result;
    uw_run_result_free(owned->counterexample);
    result->counterexample = owned->counterexample = counterexample;
}

void uw_check_result_free(uw_check_result *result) {
    owned_result *owned = (owned_result *)result;
    if (owned) {
        uw_run_result_free(owned->counterexample);
        uw_arena_free(&owned->arena);
    }
    free(owned);
}
