/* A trail with a twin is judged by making both runs again, and comparing their executions of the block. */
#include <inttypes.h>

#include "history/run.h"
#include "history/scheduler.h"
#include "property/determinism.h"

typedef struct {
    const uw_model *model;
    const uw_run_options *options;
    uw_diagnostics *diagnostics;
    uw_run_result *result;
    uw_arena *arena; /* the result's */
    uw_budget budget;
    uw_machine machine;
    uw_block_watch watch;
    uw_block_judge judge;
} comparer;

static const uw_node *find_block(const comparer *c) {
    const char *name = c->options->trail->comparison.block;
    UW_EACH (property, c->model->properties)
        if (property->block && strcmp(property->name, name) == 0)
            return property->block;
    uw_file_error(c->diagnostics, uw_model_path(c->model),
                  "the trail is about '%s', which this model does not state", name);
    uw_arena_escape(c->arena);
}

/* Makes a run that has been made before, and judges its executions. */
static uw_verdict follow(comparer *c, const uw_run_result *run, uint64_t tag) {
    uw_machine *m = &c->machine;
    uw_listener listener = {uw_block_watch_touched, &c->watch};
    uw_scheduler scheduler = {.machine = m,
                              .diagnostics = c->diagnostics,
                              .schedule.schedule = run->trail->schedule,
                              .thread.arena = c->arena};
    uw_block_watch_restart(&c->watch);
    c->watch.steps = 0;
    m->listener = listener;
    bool goes_on = uw_machine_start(m);
    m->listener = (uw_listener){0};
    uw_choice choice;
    while (goes_on && c->watch.steps < run->steps && uw_choose(&scheduler, false, &choice) == UW_CHOSEN) {
        uw_move move = m->moves.items[choice.move];
        c->watch.steps++;
        m->listener = listener;
        goes_on = uw_make_move(m, &move, (int64_t)((uint64_t)move.value + choice.within)) != UW_FAULTED;
        m->listener = (uw_listener){0};
    }
    if (c->watch.is_full || m->fault.kind == UW_FAULT_MEMORY)
        uw_arena_escape(c->arena);
    uw_verdict verdict =
        uw_judge_executions(&c->judge, c->watch.executions.items, c->watch.executions.count, tag);
    if (verdict == UW_INCOMPLETE && !c->judge.is_interrupted)
        uw_arena_escape(c->arena);
    return verdict;
}

/* It lasts as long as the result. */
static uw_run_result *run_schedule(const comparer *c, const char *schedule, uint64_t steps, uint64_t shown) {
    uw_trail trail = {
        .model = c->model, .schedule = schedule, .ignore_assertions = c->result->trail->ignore_assertions};
    uw_run_options options = {.trail = &trail,
                              .limit_steps = true,
                              .steps = steps,
                              .shown_steps = shown,
                              .show_success = true,
                              .keep_trail = true};
    uw_run_result *run = uw_run_decisions(c->model, &options, NULL, c->diagnostics);
    if (!run)
        uw_arena_escape(c->arena);
    uw_run_adopt(c->result, run);
    return run;
}

static uint64_t count_shared_steps(const char *one, const char *other) {
    uw_schedule_reader a = {.schedule = one};
    uw_schedule_reader b = {.schedule = other};
    uint64_t steps = 0;
    while (uw_schedule_next(&a) == UW_SCHEDULE_STEP && uw_schedule_next(&b) == UW_SCHEDULE_STEP &&
           a.choice == b.choice && a.thread_size == b.thread_size &&
           memcmp(one + a.start, other + b.start, a.thread_size) == 0)
        steps++;
    return steps;
}

static const uw_step *step_of(const comparer *c, const uw_run_result *run, uint64_t number) {
    return number < run->steps ? run_schedule(c, run->trail->schedule, number + 1, 1)->shown : NULL;
}

static const char *execution_text(const comparer *c, size_t side) {
    const uw_block_finding *f = &c->judge.finding;
    const char *run = f->tags[side] ? "the other run" : "this run";
    return f->steps[side] ? uw_format(c->arena, "%s after step %" PRIu64, run, f->steps[side] - 1)
                          : uw_format(c->arena, "%s at its start", run);
}

static const char *finding_text(const comparer *c) {
    const uw_block_finding *f = &c->judge.finding;
    const char *what = f->verdict == UW_NONDETERMINISTIC ? "the deterministic block's assertion fails"
                       : f->failed->kind == UW_EXPR_INDEX
                           ? "an index in the deterministic block's specification is out of range"
                           : "the deterministic block's specification divides by zero or overflows";
    if (f->pairs[0] == f->pairs[1])
        return uw_format(c->arena, "%s, comparing %s with itself", what, execution_text(c, 0));
    return uw_format(c->arena, "%s, comparing %s with %s (primed)", what, execution_text(c, 0),
                     execution_text(c, 1));
}

static void conclude(const comparer *c, uw_run_result *other) {
    uw_run_result *result = c->result;
    uw_divergence *divergence = UW_NEW(c->arena, uw_divergence);
    divergence->other = other;
    divergence->shared_steps = count_shared_steps(result->trail->schedule, other->trail->schedule);
    divergence->next = step_of(c, result, divergence->shared_steps);
    divergence->other_next = step_of(c, other, divergence->shared_steps);
    result->divergence = divergence;
    result->verdict = other->verdict = c->judge.finding.verdict;
    result->limit = other->limit = UW_LIMIT_NONE;
    result->waiting_count = other->waiting_count = 0;
    result->message = finding_text(c);
    result->failure = uw_describe_finding(c->arena, &c->judge);
    const char *block = c->judge.finding.block->name;
    uw_run_trail(result)->comparison = (uw_trail_comparison){.block = block, .twin = other->trail->schedule};
    uw_run_trail(other)->comparison = (uw_trail_comparison){.block = block, .twin = result->trail->schedule};
    uw_run_trail(result)->other = other->trail;
}

static void compare(void *context) {
    comparer *c = context;
    c->watch.only = find_block(c);
    uw_run_result *other =
        run_schedule(c, c->options->trail->comparison.twin, UINT64_MAX, c->options->shown_steps);
    uw_compile_options variant = {.ignore_assertions = c->result->trail->ignore_assertions};
    if (!uw_machine_init(&c->machine, uw_compile(c->arena, c->model, variant, c->diagnostics), &c->budget))
        uw_arena_escape(c->arena);
    uw_verdict verdict = follow(c, c->result, 0);
    if (verdict == UW_OK)
        verdict = follow(c, other, 1);
    if (uw_verdict_is_violation(verdict)) {
        conclude(c, other);
    } else if (verdict == UW_INCOMPLETE) {
        c->result->verdict = UW_INCOMPLETE;
        c->result->limit = UW_LIMIT_CANCELLED;
    }
}

uw_run_result *uw_run_with_twin(const uw_model *model, const uw_run_options *options,
                                uw_diagnostics *diagnostics) {
    uw_run_options as_violation = *options;
    as_violation.show_success = as_violation.keep_trail = true;
    uw_run_result *result = uw_run_decisions(model, &as_violation, NULL, diagnostics);
    if (!result || result->edits || (result->limit && result->limit != UW_LIMIT_STEPS))
        return result;
    comparer c = {
        .model = model,
        .options = options,
        .diagnostics = diagnostics,
        .result = result,
        .arena = uw_run_arena(result),
        .budget.limit = UINT64_MAX,
        .machine.budget = &c.budget,
        .watch.machine = &c.machine,
        .judge = {model, &c.budget, .keep_going = options->keep_going, .context = options->context}};
    bool compared = uw_attempt(c.arena, diagnostics, compare, &c);
    uw_block_judge_free(&c.judge);
    uw_block_watch_free(&c.watch);
    uw_machine_free(&c.machine);
    if (!compared) {
        uw_run_result_free(result);
        return NULL;
    }
    if (!uw_verdict_is_violation(result->verdict)) {
        result->shown_count = options->show_success ? result->shown_count : 0;
        result->trail = options->keep_trail ? result->trail : NULL;
    }
    return result;
}

uw_run_result *uw_run_divergence(const uw_model *model, const uw_run_options *options,
                                 const uw_block_finding *finding, const char *schedule,
                                 const char *other_schedule, uw_diagnostics *diagnostics) {
    uw_trail trail = {.model = model, .schedule = other_schedule};
    uw_run_options cut = {.trail = &trail,
                          .limit_steps = true,
                          .steps = finding->steps[1],
                          .keep_trail = true,
                          .ignore_assertions = options->ignore_assertions};
    uw_run_result *other = uw_run_decisions(model, &cut, NULL, diagnostics);
    if (!other)
        return NULL;
    trail.schedule = schedule;
    trail.comparison = (uw_trail_comparison){.block = finding->block->name, .twin = other->trail->schedule};
    cut.steps = finding->steps[0];
    cut.shown_steps = options->shown_steps;
    uw_run_result *result = uw_run_with_twin(model, &cut, diagnostics);
    uw_run_result_free(other);
    if (!result || result->divergence)
        return result;
    uw_file_error(diagnostics, uw_model_path(model),
                  "internal error: two runs broke '%s', but their trails do not; please report this",
                  finding->block->name);
    uw_run_result_free(result);
    return NULL;
}
