#include "search/checker.h"

#include "base/host.h"
#include "history/run.h"

/* In seconds, and as a share of the time that a reduced search took to find a violation. */
static const double least_time_to_shorten = 0.25, most_time_to_shorten = 2, share_to_shorten = 0.25;

/* An outcome is kept as values, and the caller is likely to make as much again of it. */
static size_t outcome_cost(const uw_model *model) {
    size_t values = 4;
    UW_EACH (global, model->globals)
        values += (*global)->type->leaves + 1;
    return 2 * values * sizeof(uw_value);
}

static void release_search(uw_checker *c, uw_search *search) {
    UW_RELEASE(&c->budget, search->path.decisions);
    uw_byte_set_free(&c->budget, &search->final_states);
}

void uw_release_findings(uw_checker *c) {
    release_search(c, &c->search);
    release_search(c, &c->set_aside);
}

uw_progress uw_overall_progress(const uw_checker *c, const uw_progress *progress) {
    uw_progress all = *progress;
    all.states += c->result->totals.states;
    all.transitions += c->result->totals.transitions;
    all.seconds = uw_clock() - c->started;
    return all;
}

void uw_count_search(uw_checker *c, uw_progress more) {
    uw_progress *totals = &c->result->totals;
    totals->states += more.states;
    totals->transitions += more.transitions;
    totals->waiting += more.waiting;
    totals->memory = more.memory > totals->memory ? more.memory : totals->memory;
}

static bool report_progress(void *checker, const uw_progress *progress) {
    uw_checker *c = checker;
    uw_progress all = uw_overall_progress(c, progress);
    c->is_cancelled |= c->options->progress && !c->options->progress(c->options->context, &all);
    return !c->is_cancelled &&
           !(c->shortcut && c->shortcut->is_settled(c->shortcut->context, c->property, &all));
}

static const uw_program *compile(uw_checker *c, uw_claim *claim, const bool *forgotten,
                                 uw_reduction *reduction) {
    uw_compile_options variant = {.ignore_assertions = c->options->ignore_assertions,
                                  .merges = true,
                                  .forgotten = forgotten,
                                  .savings = reduction ? reduction->savings : NULL};
    if (claim) {
        claim->savings = variant.savings;
        uw_compile_claim(c->arena, claim, true, c->diagnostics);
    }
    const uw_program *program =
        claim ? claim->program : uw_compile(c->arena, c->model, variant, c->diagnostics);
    if (reduction)
        uw_plan_orders(reduction, program, claim);
    return program;
}

static void search_once(uw_checker *c, uw_question question, const bool *forgotten, uw_reduction *reduction) {
    const uw_program *program = compile(c, question.claim, forgotten, reduction);
    uw_check_options options = *c->options;
    double now = uw_clock();
    double time_left = options.timeout - (now - c->started);
    bool has_deadline = options.timeout > 0 && (question.patience == 0 || time_left < question.patience);
    options.timeout = has_deadline ? time_left : question.patience;
    options.fair = question.fair;
    options.outcomes &= !question.claim && question.patience == 0;
    options.progress = report_progress;
    options.context = c;
    release_search(c, &c->search);
    c->search =
        (uw_search){.program = program,
                    .claim = question.claim,
                    .reduction = reduction,
                    .options = &options,
                    .budget = &c->budget,
                    .threads = c->result->threads,
                    .outcome_cost = outcome_cost(c->model),
                    .started = now,
                    .takes_any_finding = question.patience > 0 && !c->set_aside.program,
                    .verdict = UW_INCOMPLETE,
                    .limit = c->is_cancelled ? UW_LIMIT_CANCELLED : UW_LIMIT_TIME,
                    .taken = question.claim ? NULL : UW_NEW_ARRAY(c->arena, uint8_t, c->model->edges.count)};
    /* The first search is always begun, however short the time. */
    if (has_deadline && time_left <= 0 && !c->result->totals.states)
        options.timeout = c->options->timeout;
    if (!c->is_cancelled && (!has_deadline || options.timeout > 0)) {
        if (c->method)
            c->method->search(c->method->context, c);
        else
            uw_run_search(&c->search);
    }
    c->search.options = NULL;
}

/* ---- Reductions ---- */

static uw_reduction *plan_reduction(uw_checker *c, uw_question question, bool keeps_steps) {
    const uw_claim *claim = question.claim;
    /* Threads are counted from the syntax tree, which describes neither of the last two. */
    if (c->options->no_reduce || c->model->inputs.sequential || c->model->skeleton)
        return NULL;
    return uw_plan_reduction(
        c->arena, c->model,
        (uw_goal){.property = claim ? claim->property : NULL,
                  .ignores_assertions = claim ? !claim->asserts : c->options->ignore_assertions,
                  .lists_outcomes = !claim && c->options->outcomes,
                  .fair = claim && claim->has_cycles && question.fair,
                  .has_cycles = claim && claim->has_cycles,
                  .keeps_steps = keeps_steps});
}

static void lift_finding(uw_checker *c) {
    uint64_t limit = uw_suspend_limit(&c->budget);
    if (c->search.reduction &&
        !uw_lift_path(c->search.reduction, &c->search.path, &c->budget, c->diagnostics))
        uw_arena_escape(c->arena);
    c->search.reduction = NULL;
    uw_restore_limit(&c->budget, limit);
}

/* The claim reads no state inside a merged step, nor between those that run on. So a reduced search can go on
 * to a failure, from a state in which the claim would have dropped the run. */
static bool has_outrun_claim(uw_checker *c, uw_question question) {
    const uw_search *search = &c->search;
    if (!question.claim || !search->reduction || !search->reduction->may_reorder ||
        (search->verdict != UW_RUNTIME && search->verdict != UW_ASSERTION))
        return false;
    lift_finding(c);
    uw_trail trail = uw_trail_along(c->arena, c->model, question.claim, &search->path, false, c->diagnostics);
    return !uw_claim_meets_failure(c->arena, question.claim, &trail, c->diagnostics);
}

/* A reduced search lets other threads make steps that the violation does not need. So the unreduced one gets
 * a moment to find a shortest trail. */
static void shorten_finding(uw_checker *c, uw_question question, const bool *forgotten) {
    double patience = (uw_clock() - c->search.started) * share_to_shorten;
    question.patience = patience < least_time_to_shorten  ? least_time_to_shorten
                        : patience > most_time_to_shorten ? most_time_to_shorten
                                                          : patience;
    c->set_aside = c->search;
    c->search = (uw_search){0};
    search_once(c, question, forgotten, NULL);
    uw_search plain = c->search;
    uw_search *reduced = &c->search;
    *reduced = c->set_aside;
    c->set_aside = (uw_search){0};
    if (uw_verdict_is_violation(plain.verdict) && !plain.needed &&
        (plain.path.transitions ? plain.path.transitions <= reduced->path.transitions
                                : plain.path.decisions.count <= reduced->path.decisions.count)) {
        uw_path longer = reduced->path;
        reduced->path = plain.path;
        reduced->verdict = plain.verdict;
        plain.path = longer;
    }
    UW_RELEASE(&c->budget, plain.path.decisions);
}

/* ---- Asking ---- */

/* A hidden variable is left out of the stored states until a transition reads it before writing it.
 * Then its value matters, and the search starts again with it in. */
static void search_keeping_needed(uw_checker *c, uw_question question, bool *forgotten,
                                  uw_reduction *reduction) {
    for (;;) {
        search_once(c, question, forgotten, reduction);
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

void uw_ask(uw_checker *c, uw_question question) {
    bool *forgotten = question.claim         ? question.claim->forgotten
                      : c->options->outcomes ? UW_NEW_ARRAY(c->arena, bool, c->model->variables.count)
                                             : uw_hidden_variables(c->arena, c->model);
    uw_reduction *reduction = plan_reduction(c, question, false);
    search_keeping_needed(c, question, forgotten, reduction);
    if (has_outrun_claim(c, question)) {
        reduction = plan_reduction(c, question, true);
        search_keeping_needed(c, question, forgotten, reduction);
    }
    if (c->search.verdict == UW_OK && c->search.endless) {
        c->search.verdict = UW_INCOMPLETE;
        c->search.limit = UW_LIMIT_UNSUPPORTED;
    }
    c->result->engine = c->search.went_native ? UW_ENGINE_NATIVE : c->result->engine;
    c->result->store = c->search.went_to_tree ? UW_STORE_TREE : c->result->store;
    if (question.patience == 0)
        uw_count_search(c, c->search.totals);
    if (c->method || !uw_verdict_is_violation(c->search.verdict))
        return;
    lift_finding(c);
    if (reduction && reduction->may_reorder && question.patience == 0)
        shorten_finding(c, question, forgotten);
}

uw_judgement uw_confirm(uw_checker *c, uw_question question) {
    uw_run_options options = {.shown_steps = c->options->shown_steps,
                              .ignore_assertions = c->options->ignore_assertions};
    uw_judgement judgement = {0};
    uw_verdict found = c->search.verdict;
    uw_run_result_free(c->run);
    c->run = NULL;
    lift_finding(c);
    if (question.claim) {
        uw_trail trail = uw_trail_along(c->arena, c->model, question.claim, &c->search.path, question.fair,
                                        c->diagnostics);
        options.trail = &trail;
        c->run = uw_run_judged(c->model, &options, &judgement, c->diagnostics);
    } else {
        c->run = uw_run_decisions(c->model, &options, &c->search.path.decisions, c->diagnostics);
    }
    if (!c->run || c->run->limit == UW_LIMIT_MEMORY)
        uw_arena_escape(c->arena);
    /* On one run, a claim may be violated in more ways than the search noticed. */
    if (c->run->verdict != found && !uw_verdict_is_violation(judgement.verdict))
        uw_file_error(c->diagnostics, uw_model_path(c->model),
                      "internal error: the search found '%s', but its trail ends in '%s'; please report this",
                      uw_verdict_name(found), uw_verdict_name(c->run->verdict));
    return judgement;
}
