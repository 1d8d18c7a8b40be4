/* Which properties to check, and what their answers add up to. */
#include "search/check.h"

#include <stdlib.h>

#include "base/host.h"
#include "base/names.h"
#include "front/front.h"
#include "history/values.h"
#include "model/properties.h"
#include "search/blocks.h"
#include "search/checker.h"
#include "search/unreached.h"

typedef struct {
    uw_check_result result; /* first, so that the caller's pointer leads back to the rest */
    uw_arena arena;
    uw_run_result *counterexample;
    uw_model *with_formula;
} owned_result;

typedef struct {
    uw_checker checker;
    uw_check_options options;
    double timeout;     /* for all properties */
    uw_machine machine; /* for reading final states */
    UW_LIST(uw_property_result) properties;
    UW_LIST(uw_answered_claim) claims; /* by property; all zeros where there is none */
} job;

/* ---- One property ---- */

void uw_note_violation(uw_arena *arena, uw_property_result *property, const uw_run_result *run,
                       uw_threads starved) {
    const char **names = starved.count ? UW_NEW_ARRAY(arena, const char *, starved.count) : NULL;
    for (uint32_t i = 0; i < starved.count; i++)
        names[i] = uw_format(arena, "%s", starved.items[i].thread);
    property->verdict = run->verdict;
    property->steps = run->steps;
    property->has_stopped = run->has_cycle && run->cycle_start == run->steps;
    property->starved = names;
    property->starved_count = starved.count;
}

/* The first violation is the result's counterexample. */
static uw_judgement answer(uw_checker *c, uw_question question, uw_property_result *property) {
    uw_judgement judgement = {0};
    c->property = property;
    uw_ask(c, question);
    property->verdict = c->search.verdict;
    property->limit = c->search.limit;
    property->states = c->search.totals.states;
    if (!uw_verdict_is_violation(property->verdict))
        return judgement;
    judgement = uw_confirm(c, question);
    uw_note_violation(c->arena, property, c->run, judgement.starved);
    if (!c->result->counterexample) {
        uw_check_adopt(c->result, c->run);
        c->run = NULL;
    }
    return judgement;
}

static int compare_outcomes(const void *a, const void *b) {
    return uw_compare_values(a, b);
}

static void list_outcomes(uw_checker *c, uw_machine *m) {
    uw_arena *arena = c->arena;
    const uw_byte_set *states = &c->search.final_states;
    uw_value *outcomes = UW_NEW_ARRAY(arena, uw_value, states->members.count);
    uint64_t limit = uw_suspend_limit(&c->budget);
    if (!uw_machine_init(m, c->search.program, &c->budget))
        uw_arena_escape(arena);
    for (size_t i = 0; i < states->members.count; i++) {
        if (!uw_load(m, states->bytes.items + states->members.items[i].start, states->members.items[i].size))
            uw_arena_escape(arena);
        outcomes[i] = uw_global_values(arena, m);
    }
    qsort(outcomes, states->members.count, sizeof *outcomes, compare_outcomes);
    size_t count = 0;
    for (size_t i = 0; i < states->members.count; i++)
        if (count == 0 || uw_compare_values(&outcomes[count - 1], &outcomes[i]) != 0)
            outcomes[count++] = outcomes[i];
    c->result->outcomes = outcomes;
    c->result->outcome_count = count;
    uw_machine_free(m);
    uw_release_findings(c);
    uw_restore_limit(&c->budget, limit);
}

static void check_safety(job *j, uw_property_result *property) {
    uw_checker *c = &j->checker;
    answer(c, (uw_question){0}, property);
    if (property->verdict == UW_OK)
        c->result->unreached =
            uw_find_unreached(c->arena, c->model, c->search.taken, &c->result->unreached_count);
    if (c->options->outcomes)
        list_outcomes(c, &j->machine);
}

/* Why the claim cannot be checked; or NULL. */
static const char *refusal(const uw_checker *c, const uw_claim *claim) {
    return claim->refusal ? claim->refusal : c->method && claim->has_cycles ? c->method->no_cycles : NULL;
}

static void check_claim(uw_checker *c, uw_answered_claim *answered, uw_property_result *property) {
    property->advice = refusal(c, answered->claim);
    if (property->advice)
        return;
    double started = uw_clock();
    uw_judgement judgement =
        answer(c, (uw_question){.claim = answered->claim, .fair = c->options->fair}, property);
    answered->seconds = uw_clock() - started;
    answered->transitions = c->search.totals.transitions;
    if (judgement.starved.count) {
        answered->starved = uw_threads_text(c->arena, judgement.starved);
    } else if (property->limit == UW_LIMIT_UNSUPPORTED) {
        uw_position at = uw_position_shown(c->search.endless->options.items[0].edge->node->at);
        property->advice =
            uw_format(c->arena,
                      "A run can stay for ever in the atomic sequence on line %u, where no property "
                      "can watch it. On all other runs the property holds.",
                      (unsigned)uw_position_line(at));
    }
}

static void check_block(uw_checker *c, uw_property_result *property) {
    property->advice = c->method ? c->method->no_blocks : NULL;
    if (!property->advice)
        uw_check_block(c, property);
}

/* ---- Choosing ---- */

static bool counts_processes(const uw_expr *part, void *unused) {
    (void)unused;
    return part->kind == UW_EXPR_THREAD_COUNT;
}

static void warn_of_process_count(const uw_checker *c, const uw_claim *claim) {
    const uw_expr *count = uw_find_in_code(c->model, counts_processes, NULL);
    UW_EACH (atom, claim->automaton.atoms)
        count = count ? count : uw_expr_find(*atom, counts_processes, NULL);
    if (count && claim->property->kind != UW_PROPERTY_ACCEPT)
        uw_warning(
            c->diagnostics, count->at,
            "while it checks a claim, Spin counts the claim in '_nr_pr', so its answer can differ; here "
            "'_nr_pr' counts only processes");
}

/* "never" selects "never:NAME" too, and "ltl" every formula, unless the model came with one of that name.
 * With `labels_optional` the caller names exactly one. */
static bool is_selected(const uw_checker *c, const char *name) {
    const char *wanted = c->options->property;
    if (c->options->formula && strcmp(name, "ltl") == 0)
        return true;
    if (!wanted)
        return !c->options->formula;
    bool is_exact = c->options->labels_optional ||
                    (!c->options->formula && c->model->inputs.formula && strcmp(wanted, "ltl") == 0);
    return uw_starts_with(name, wanted) &&
           (name[strlen(wanted)] == '\0' || (name[strlen(wanted)] == ':' && !is_exact));
}

/* It stays incomplete unless something checks it. Claims are all made first, so that a refusal is quick. */
static void select_property(job *j, const char *name, const uw_property *property) {
    uw_checker *c = &j->checker;
    if (!is_selected(c, name))
        return;
    uw_claim *claim = property && property->kind != UW_PROPERTY_DETERMINISTIC
                          ? uw_make_claim(c->arena, c->model, property, c->diagnostics)
                          : NULL;
    if (claim) {
        warn_of_process_count(c, claim);
        claim->asserts = c->options->claims_assert && !c->options->ignore_assertions;
        if (c->options->ignore_cycles)
            uw_ignore_cycles(claim);
    }
    UW_PUSH(c->arena, j->claims, (uw_answered_claim){.claim = claim});
    UW_PUSH(
        c->arena, j->properties,
        (uw_property_result){
            .name = name, .verdict = UW_INCOMPLETE, .limit = UW_LIMIT_UNSUPPORTED, .if_fair = UW_INCOMPLETE});
}

static void report_unknown_property(const uw_checker *c) {
    uw_text names = {.arena = c->arena};
    UW_EACH (property, c->model->properties) {
        uw_text_add(&names, ", ");
        uw_text_add(&names, property->name);
    }
    uw_file_error(c->diagnostics, uw_model_path(c->model),
                  "there is no property '%s'; this model has safety%s", c->options->property,
                  uw_text_string(&names));
}

/* Gives the next search its part of the time that is left. */
static void share_time(job *j, uint32_t next) {
    uw_checker *c = &j->checker;
    if (!c->method || !c->method->shares_time)
        return;
    unsigned searches = 1;
    for (uint32_t i = next + 1; i < j->claims.count; i++)
        searches += j->claims.items[i].claim && !refusal(c, j->claims.items[i].claim);
    double spent = uw_clock() - c->started;
    j->options.timeout = spent < j->timeout ? spent + (j->timeout - spent) / searches : j->timeout;
}

void uw_sum_up(uw_check_result *result) {
    result->verdict = UW_OK;
    result->limit = UW_LIMIT_NONE;
    for (const uw_property_result *p = result->properties; p < result->properties + result->property_count;
         p++) {
        if (result->verdict == UW_OK ||
            (result->verdict == UW_INCOMPLETE && uw_verdict_is_violation(p->verdict))) {
            result->verdict = p->verdict;
            result->limit = p->limit;
        }
    }
}

static void check(void *context) {
    job *j = context;
    uw_checker *c = &j->checker;
    uw_check_result *result = c->result;
    select_property(j, "safety", NULL);
    bool checks_safety = j->properties.count > 0;
    UW_EACH (property, c->model->properties)
        select_property(j, property->name, property);
    const char *wanted = c->options->property;
    if (wanted && !j->properties.count && c->options->labels_optional && uw_find_property(c->model, wanted))
        select_property(j, wanted, uw_find_property(c->model, wanted));
    if (wanted && j->properties.count == (c->options->formula && strcmp(wanted, "ltl") != 0)) {
        report_unknown_property(c);
        return;
    }
    if (c->shortcut) {
        c->shortcut->model = c->model;
        c->shortcut->properties = j->properties.items;
        c->shortcut->property_count = j->properties.count;
        c->shortcut->memory = c->budget.limit;
    }
    for (uint32_t i = 0; i < j->claims.count; i++) {
        share_time(j, i);
        if (i == 0 && checks_safety)
            check_safety(j, j->properties.items);
        else if (j->claims.items[i].claim)
            check_claim(c, &j->claims.items[i], &j->properties.items[i]);
        else
            check_block(c, &j->properties.items[i]);
    }
    for (uint32_t i = 0; i < j->claims.count; i++) /* Last, so that it takes no time from a verdict. */
        if (j->claims.items[i].claim && !c->options->ignore_cycles)
            uw_advise(c, &j->claims.items[i], &j->properties.items[i]);
    result->totals.seconds = uw_clock() - c->started;
    result->properties = j->properties.items;
    result->property_count = j->properties.count;
    uw_sum_up(result);
}

static uw_check_result *run_checker(const uw_model *model, const uw_check_options *options,
                                    uw_shortcut *shortcut, const uw_method *method,
                                    uw_diagnostics *diagnostics) {
    owned_result *owned = calloc(1, sizeof *owned);
    if (!owned) {
        uw_out_of_memory(diagnostics);
        return NULL;
    }
    if (options->formula)
        model = owned->with_formula = uw_model_with_formula(model, options->formula, diagnostics);
    unsigned threads = options->threads ? options->threads : uw_core_count();
    owned->result.threads = threads < UW_MAX_THREADS ? threads : UW_MAX_THREADS;
    owned->result.engine = UW_ENGINE_INTERPRETER;
    owned->result.store = UW_STORE_PACKED;
    uint64_t memory = options->memory ? options->memory : uw_default_memory(owned->result.threads, 1);
    job j = {.checker = {.model = model,
                         .options = &j.options,
                         .shortcut = shortcut,
                         .method = method,
                         .diagnostics = diagnostics,
                         .result = &owned->result,
                         .arena = &owned->arena,
                         .started = uw_clock(),
                         .budget.limit = memory},
             .options = *options,
             .timeout = options->timeout};
    bool checked = model && uw_attempt(&owned->arena, diagnostics, check, &j);
    uw_release_findings(&j.checker);
    uw_run_result_free(j.checker.run);
    uw_machine_free(&j.machine);
    if (checked)
        return &owned->result;
    uw_check_result_free(&owned->result);
    return NULL;
}

uw_check_result *uw_check_whole(const uw_model *model, const uw_check_options *options, uw_shortcut *shortcut,
                                uw_diagnostics *diagnostics) {
    return run_checker(model, options, shortcut, NULL, diagnostics);
}

uw_check_result *uw_check_by(const uw_model *model, const uw_check_options *options, const uw_method *method,
                             uw_diagnostics *diagnostics) {
    return run_checker(model, options, NULL, method, diagnostics);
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
        uw_model_free(owned->with_formula);
    }
    free(owned);
}
