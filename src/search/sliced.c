#include "search/sliced.h"

#include <string.h>

#include "base/host.h"
#include "search/check.h"
#include "slice/lift.h"

static bool is_about_assertions(const uw_sliced_check *check) {
    return strcmp(check->property, "safety") == 0;
}

/* Dropping only prints and tests leaves much the same states. */
static bool drops_state(const uw_cut *cut) {
    UW_EACH (write, cut->graph->writes)
        if (!uw_keeps(cut, write->spot, UW_TEXT) &&
            cut->graph->facts->instances[cut->graph->spots[write->spot].unit->id].count)
            return true;
    UW_EACH (unit, cut->model->units)
        if ((*unit)->kind == UW_UNIT_PROCESS && cut->graph->facts->instances[(*unit)->id].count &&
            !cut->bodies[(*unit)->id])
            return true;
    return false;
}

static void prepare(void *context) {
    uw_sliced_check *check = context;
    uw_slice_result account = {0};
    uw_make_cut(&check->cut);
    uw_list_lines(&check->cut, &account);
    check->statements = account.statements;
    check->kept_statements = account.kept_statements;
    check->is_hopeless = !check->cut.criteria.count || !drops_state(&check->cut);
}

bool uw_prepare_slice(uw_sliced_check *check) {
    if (check->cut.arena)
        return !check->is_hopeless;
    bool is_given = check->model->inputs.formula && strcmp(check->property, "ltl") == 0;
    check->criterion = (uw_slice_options){.property = is_given ? NULL : check->property,
                                          .formula = is_given ? check->model->inputs.formula : NULL};
    check->cut = (uw_cut){.arena = &check->arena,
                          .model = check->model,
                          .options = &check->criterion,
                          .diagnostics = uw_diagnostics_new(),
                          .for_replay = true};
    check->is_hopeless |=
        !check->cut.diagnostics || !uw_attempt(&check->arena, check->cut.diagnostics, prepare, check);
    return !check->is_hopeless;
}

typedef struct {
    const uw_check_options *options;
    double started;
} timer;

static bool has_time(void *context) {
    const timer *t = context;
    uw_progress progress = {.seconds = uw_clock() - t->started};
    return (t->options->timeout == 0 || progress.seconds < t->options->timeout) &&
           (!t->options->progress || t->options->progress(t->options->context, &progress));
}

/* Any violation that the model's own run shows is a true one, even if it is not the slice's. */
static void confirm(uw_sliced_check *check, const uw_trail *found, timer *t) {
    uw_trail trail = uw_lift(&check->cut, found, has_time, t);
    trail.claim.property = is_about_assertions(check) ? NULL : check->property;
    uw_run_options options = {.trail = &trail, .shown_steps = t->options->shown_steps};
    if (trail.schedule)
        check->run = trail.claim.property
                         ? uw_run_judged(check->model, &options, &check->judgement, check->cut.diagnostics)
                         : uw_run(check->model, &options, check->cut.diagnostics);
    uw_verdict verdict = check->run ? check->run->verdict : UW_INCOMPLETE;
    bool is_left_out = verdict == UW_DEADLOCK && (trail.claim.property || t->options->ignore_deadlocks);
    check->is_settled = uw_verdict_is_violation(verdict) && !is_left_out;
    check->verdict = verdict;
    if (check->is_settled)
        return;
    uw_run_result_free(check->run);
    check->run = NULL;
    check->is_unconfirmed = found->claim.property || uw_verdict_is_violation(verdict) || !trail.schedule;
    check->is_hopeless = has_time(t);
}

void uw_search_slice(uw_sliced_check *check, const uw_check_options *options) {
    timer t = {options, uw_clock()};
    uw_check_options own = *options;
    bool passes_formula = check->criterion.formula && !check->model->named_by_pid;
    own.formula = passes_formula ? check->criterion.formula : NULL;
    own.property = passes_formula ? NULL : check->criterion.formula ? "ltl" : check->property;
    own.ignore_deadlocks = true;
    own.outcomes = false;
    own.shown_steps = 0;
    uw_check_result *result = uw_check_whole(check->cut.slice, &own, NULL, check->cut.diagnostics);
    if (!result || result->limit == UW_LIMIT_UNSUPPORTED) {
        check->is_hopeless = true;
    } else if (result->counterexample) {
        check->states = result->totals.states;
        confirm(check, result->counterexample->trail, &t);
    } else if (result->verdict == UW_OK) {
        check->states = result->totals.states;
        check->verdict = UW_OK;
        check->is_settled = true;
    }
    uw_check_result_free(result);
}

void uw_sliced_check_free(uw_sliced_check *check) {
    uw_run_result_free(check->run);
    uw_model_free(check->cut.slice);
    uw_diagnostics_free(check->cut.diagnostics);
    uw_arena_free(&check->arena);
}
