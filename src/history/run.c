/* A run is made once at full speed. If there is a story to tell, it is made again, watched. */
#include "history/run.h"

#include <stdlib.h>

#include "base/host.h"
#include "history/scheduler.h"
#include "history/story.h"
#include "history/trail.h"
#include "history/values.h"

enum { STEPS_BETWEEN_POLLS = 1024, LARGE_STATE = 4096 /* bytes; every step is then slow */ };

typedef struct {
    uw_run_result result; /* first, so that the caller's pointer leads back to the rest */
    uw_arena arena;
    uw_trail trail;
} owned_result;

typedef struct {
    uw_story story; /* first: while it listens, it is the observer's context */
    const uw_model *model;
    const uw_run_options *options;
    const uw_decisions *decisions;
    uw_diagnostics *diagnostics;
    owned_result *owned;
    uw_budget budget;
    uw_machine machine;
    uw_text output;

    /* This pass */
    bool records, narrates;
    uint64_t most_steps, first_shown;
    uw_schedule_writer schedule;
} runner;

static void print(void *context, const uw_action *action, const int64_t *values) {
    runner *r = context;
    r->output.size = 0;
    uw_format_print(&r->output, r->model, action, values);
    r->options->print(r->options->context, uw_text_string(&r->output), r->output.size);
}

static bool keep_going(void *context) {
    const runner *r = context;
    /* The second pass is known to end, and stopping it would lose what the first one found. */
    return r->narrates || !r->options->keep_going || r->options->keep_going(r->options->context);
}

static void conclude(runner *r, uw_verdict verdict, uw_limit limit) {
    r->owned->result.verdict = verdict;
    r->owned->result.limit = limit;
}

static void conclude_with_fault(runner *r) {
    uw_fault_kind kind = r->machine.fault.kind;
    conclude(r, uw_fault_verdict(kind), uw_fault_is_error(kind) ? UW_LIMIT_NONE : uw_fault_limit(kind));
}

static bool take_step(runner *r, uw_scheduler *scheduler, uw_choice choice) {
    uw_machine *m = &r->machine;
    uint64_t number = 0;
    if ((r->records || r->narrates) && !uw_name_choice(scheduler, choice, &number))
        return false;
    uw_move move = m->moves.items[choice.move];
    if (r->records)
        uw_schedule_add(&r->schedule, scheduler->thread.bytes, number);
    if (r->narrates)
        uw_story_begin_step(&r->story, &move, scheduler->thread.bytes, scheduler->step,
                            scheduler->step >= r->first_shown);
    uw_status status = uw_make_move(m, &move, (int64_t)((uint64_t)move.value + choice.within));
    if (r->narrates)
        uw_story_end_step(&r->story);
    r->owned->result.steps = ++scheduler->step;
    return status != UW_FAULTED;
}

static void take_steps(runner *r) {
    const uw_run_options *options = r->options;
    uw_scheduler scheduler = {.machine = &r->machine,
                              .diagnostics = r->diagnostics,
                              .decisions = r->decisions,
                              .schedule.schedule =
                                  options->trail ? options->trail->schedule : options->schedule,
                              .improvises = !options->trail && !r->decisions,
                              .random = {options->seed},
                              .thread.arena = &r->owned->arena};
    for (;;) {
        if ((scheduler.step % STEPS_BETWEEN_POLLS == 0 || r->machine.state.count > LARGE_STATE) &&
            !keep_going(r)) {
            conclude(r, UW_INCOMPLETE, UW_LIMIT_CANCELLED);
            return;
        }
        uw_choice choice;
        switch (uw_choose(&scheduler, scheduler.step == r->most_steps, &choice)) {
        case UW_CHOSEN:
            if (take_step(r, &scheduler, choice))
                continue;
            conclude_with_fault(r);
            return;
        case UW_CANNOT_OFFER: conclude_with_fault(r); return;
        case UW_NOTHING_ENABLED:
            conclude(r, uw_is_proper_end(&r->machine) ? UW_OK : UW_DEADLOCK, UW_LIMIT_NONE);
            return;
        case UW_NOTHING_PLANNED: conclude(r, UW_INCOMPLETE, UW_LIMIT_STEPS); return;
        case UW_CANNOT_FOLLOW: uw_arena_escape(&r->owned->arena);
        }
    }
}

static void make_pass(runner *r) {
    uw_arena *arena = &r->owned->arena;
    uw_machine *m = &r->machine;
    const uw_run_options *options = r->options;
    bool ignore_assertions =
        options->ignore_assertions || (options->trail && options->trail->ignore_assertions);
    uw_compile_options variant = {
        .prints = true, .notes = r->narrates, .ignore_assertions = ignore_assertions};
    const uw_program *program = uw_compile(arena, r->model, variant, r->diagnostics);
    uw_machine_free(m);
    if (!uw_machine_init(m, program, &r->budget))
        uw_arena_escape(arena);
    if (r->narrates)
        uw_story_listen(&r->story);
    else if (options->print)
        m->observer.printed = print;
    m->observer.keep_going = keep_going;
    m->observer.context = r;
    r->owned->result.steps = 0;
    double start = uw_clock();
    if (uw_machine_start(m))
        take_steps(r);
    else
        conclude_with_fault(r);
    if (!r->narrates)
        r->owned->result.seconds = uw_clock() - start;
    if (r->records) {
        r->owned->trail = (uw_trail){.model = r->model,
                                     .schedule = uw_schedule_finish(&r->schedule),
                                     .ignore_assertions = ignore_assertions};
        if (options->trail)
            r->owned->trail.claim = options->trail->claim;
        r->owned->result.trail = &r->owned->trail;
    }
}

static void tell_story(runner *r) {
    uw_run_result *result = &r->owned->result;
    uint64_t shown = r->options->shown_steps;
    r->narrates = true;
    r->records = !result->trail && uw_verdict_is_violation(result->verdict);
    r->first_shown = result->steps > shown ? result->steps - shown : 0;
    make_pass(r);
    result->shown = r->story.steps.items;
    result->shown_count = r->story.steps.count;
    if (result->verdict == UW_DEADLOCK) {
        result->message = "deadlock: no thread can move, and not all are at a valid end";
        result->waiting = uw_story_waiting(&r->story, &result->waiting_count);
    } else if (uw_verdict_is_violation(result->verdict)) {
        result->message = uw_fault_message(&r->owned->arena, r->model, &r->machine.fault);
        result->failure = uw_story_failure(&r->story);
    }
}

static void run(void *context) {
    runner *r = context;
    uw_run_result *result = &r->owned->result;
    const uw_run_options *options = r->options;
    const char *schedule = options->trail ? options->trail->schedule : options->schedule;
    if (schedule && !uw_schedule_is_well_formed(&r->owned->arena, schedule, r->diagnostics))
        return;
    r->records = options->keep_trail;
    r->most_steps = options->limit_steps ? options->steps : UINT64_MAX;
    make_pass(r);
    bool ended_by_itself = result->limit == UW_LIMIT_NONE || result->limit == UW_LIMIT_STEPS;
    if (uw_verdict_is_violation(result->verdict) || (options->show_success && ended_by_itself))
        tell_story(r);
    result->globals = uw_global_values(&r->owned->arena, &r->machine);
}

uw_run_result *uw_run_decisions(const uw_model *model, const uw_run_options *options,
                                const uw_decisions *decisions, uw_diagnostics *diagnostics) {
    owned_result *owned = calloc(1, sizeof *owned);
    if (!owned) {
        uw_out_of_memory(diagnostics);
        return NULL;
    }
    uw_arena *arena = &owned->arena;
    runner r = {.story = {.arena = arena, .machine = &r.machine},
                .model = model,
                .options = options,
                .decisions = decisions,
                .diagnostics = diagnostics,
                .owned = owned,
                .budget.limit = UINT64_MAX,
                .output.arena = arena,
                .schedule = {.text.arena = arena, .thread.arena = arena}};
    bool ran = uw_attempt(arena, diagnostics, run, &r);
    uw_machine_free(&r.machine);
    if (ran)
        return &owned->result;
    uw_run_result_free(&owned->result);
    return NULL;
}

uw_arena *uw_run_arena(uw_run_result *result) {
    return &((owned_result *)result)->arena;
}

uw_trail *uw_run_trail(uw_run_result *result) {
    return result->trail ? &((owned_result *)result)->trail : NULL;
}

void uw_run_result_free(uw_run_result *result) {
    if (result)
        uw_arena_free(&((owned_result *)result)->arena);
    free(result);
}
