/* A run is made once at full speed. If there is a story to tell, it is made again, watched. */
#include "history/run.h"

#include <stdlib.h>

#include "base/host.h"
#include "history/alternatives.h"
#include "history/listing.h"
#include "history/story.h"
#include "history/values.h"
#include "machine/undo.h"

enum { MOVES_BETWEEN_POLLS = 1024, LARGE_STATE = 4096 /* bytes; every step is then slow */ };

typedef struct {
    uw_run_result result; /* first, so that the caller's pointer leads back to the rest */
    uw_arena arena;
    uw_trail trail;
    uw_run_result *adopted; /* the first of a chain */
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
    uw_aux_store store;
    uw_text output, printer;
    uw_arena scratch; /* for one entry of the log */

    /* This pass */
    const char *schedule_followed;
    bool records, logs, narrates, asks;
    uint64_t most_steps, first_shown;
    uint32_t edits_made, mover;
    void (*tell_of_start)(void *story, uint32_t frame);
    uw_schedule_writer schedule;
} runner;

static void print(void *context, const uw_action *action, const int64_t *values) {
    runner *r = context;
    if (r->logs)
        uw_story_print(&r->story, action, values);
    r->output.size = 0;
    uw_format_print(&r->output, r->model, action, values);
    if (!r->options->print_by) {
        r->options->print(r->options->context, uw_text_string(&r->output), r->output.size);
        return;
    }
    r->printer.size = 0;
    uw_name_thread(&r->machine, r->mover, &r->printer);
    r->options->print_by(r->options->context, r->printer.bytes, uw_text_string(&r->output), r->output.size);
}

static void count_start(void *context, uint32_t frame) {
    runner *r = context;
    r->owned->result.started++;
    if (r->tell_of_start)
        r->tell_of_start(&r->story, frame);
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

/* ---- Steps ---- */

/* Makes the edits that are due, and returns the step that the next comes before. */
static uint64_t make_edits(runner *r, uint64_t step) {
    const uw_trail *trail = r->options->trail;
    for (; trail && r->edits_made < trail->edits.count; r->edits_made++) {
        const uw_edit_request *edit = &trail->edits.items[r->edits_made];
        if (edit->step > step)
            return edit->step;
        uw_apply_edit(&r->owned->arena, &r->machine, edit, r->diagnostics);
    }
    return UINT64_MAX;
}

static uw_arena *fresh_scratch(runner *r) {
    uw_arena_free(&r->scratch);
    r->scratch.escape = r->owned->arena.escape;
    return &r->scratch;
}

/* Returns false if the caller will not choose. */
static bool ask_caller(runner *r, uw_scheduler *scheduler, uw_choice *choice) {
    size_t count = r->machine.moves.count;
    const uw_alternative *alternatives = uw_describe_moves(fresh_scratch(r), scheduler, 0);
    *choice = (uw_choice){.move = r->options->choose(r->options->context, alternatives, count)};
    return choice->move < count;
}

/* Starts the log's entry for a step. A random choice may have been made without seeing every move. */
static uw_log_entry list_alternatives(runner *r, uw_scheduler *scheduler) {
    uw_machine *m = &r->machine;
    r->story = (uw_story){.arena = fresh_scratch(r), .machine = m};
    size_t first = m->holder == UW_NOBODY ? m->moves.count : 0;
    if (first && !uw_offer_all(m))
        uw_arena_escape(&r->scratch);
    return (uw_log_entry){.alternatives = uw_describe_moves(&r->scratch, scheduler, first),
                          .alternative_count = m->moves.count - first};
}

static void log_step(runner *r, uw_log_entry entry, const uw_text *before) {
    const uw_trail *trail = r->options->trail;
    entry.step = r->story.steps.items;
    entry.starts_cycle = trail && trail->claim.has_cycle && trail->claim.cycle_start == entry.step->number;
    entry.transfers = r->story.transfers.items;
    entry.transfer_count = r->story.transfers.count;
    entry.listing = uw_list_state(&r->scratch, &r->machine, r->options->lists, before);
    r->options->log(r->options->context, &entry);
}

/* Makes the chosen move, and as many as `more` after it if there is no other choice. */
static bool take_step(runner *r, uw_scheduler *scheduler, uw_choice choice, uint64_t more) {
    uw_machine *m = &r->machine;
    bool is_told = r->logs || r->narrates;
    bool is_shown = r->logs || (r->narrates && scheduler->step >= r->first_shown);
    uint32_t fuel = is_shown ? 0 : uw_steps_alone(scheduler, more);
    uw_log_entry entry = r->logs ? list_alternatives(r, scheduler) : (uw_log_entry){0};
    if ((r->records || is_told) && !uw_name_choice(scheduler, choice, &entry.chosen))
        return false;
    uw_move move = m->moves.items[choice.move];
    if (is_told)
        uw_story_begin_step(&r->story, &move, scheduler->thread.bytes, scheduler->step, is_shown);
    uw_text before = {.arena = &r->scratch};
    if (r->logs && r->options->lists == UW_LIST_CHANGES)
        uw_text_append(&before, m->state.items, m->state.count);
    r->mover = move.frame;
    m->fuel = fuel;
    uw_status status = uw_make_move(m, &move, (int64_t)((uint64_t)move.value + choice.within));
    uint64_t steps = 1 + (uint64_t)fuel - m->fuel;
    m->fuel = 0;
    if (is_told)
        uw_story_end_step(&r->story);
    if (r->logs)
        log_step(r, entry, &before);
    if (r->records)
        uw_schedule_repeat(&r->schedule, scheduler->thread.bytes, entry.chosen, steps);
    uw_count_steps(scheduler, steps);
    r->owned->result.steps = scheduler->step;
    return status != UW_FAULTED;
}

static uint64_t least(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static void take_steps(runner *r) {
    const uw_run_options *options = r->options;
    uw_scheduler scheduler = {.machine = &r->machine,
                              .diagnostics = r->diagnostics,
                              .decisions = r->decisions,
                              .schedule.schedule = r->schedule_followed,
                              .offers_all = r->asks,
                              .improvises = !options->trail && !r->decisions,
                              .random = {options->seed},
                              .thread.arena = &r->owned->arena};
    uint64_t next_edit = 0;
    for (uint64_t next_poll = 0;;) {
        if (scheduler.step >= next_poll || r->machine.state.count > LARGE_STATE) {
            next_poll = scheduler.step + MOVES_BETWEEN_POLLS;
            if (!keep_going(r)) {
                conclude(r, UW_INCOMPLETE, UW_LIMIT_CANCELLED);
                return;
            }
        }
        if (scheduler.step >= next_edit)
            next_edit = make_edits(r, scheduler.step);
        uint64_t stop = least(least(r->most_steps, next_edit), r->first_shown);
        uw_choice choice;
        switch (uw_choose(&scheduler, scheduler.step == r->most_steps, &choice)) {
        case UW_CHOSEN:
            if (r->asks && !ask_caller(r, &scheduler, &choice)) {
                conclude(r, UW_INCOMPLETE, UW_LIMIT_CANCELLED);
                return;
            }
            if (take_step(r, &scheduler, choice, stop - scheduler.step - 1))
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

/* ---- Passes ---- */

static void make_trail(runner *r, bool ignore_assertions) {
    uw_trail *trail = &r->owned->trail;
    const uw_trail *followed = r->options->trail;
    *trail = (uw_trail){.model = r->model,
                        .schedule = uw_schedule_finish(&r->schedule),
                        .ignore_assertions = ignore_assertions};
    if (followed) {
        trail->claim = followed->claim;
        trail->comparison = followed->comparison;
    }
    for (uint32_t i = 0; followed && i < r->edits_made; i++)
        uw_trail_add_edit(trail, &r->owned->arena, followed->edits.items[i]);
    if (r->owned->result.limit != UW_LIMIT_MEMORY && r->owned->result.limit != UW_LIMIT_STATE_SIZE)
        uw_trail_take_store(trail, &r->machine, r->owned->result.steps);
    r->owned->result.trail = trail;
}

static void make_pass(runner *r) {
    uw_arena *arena = &r->owned->arena;
    uw_run_result *result = &r->owned->result;
    uw_machine *m = &r->machine;
    const uw_run_options *options = r->options;
    uw_compile_options variant = {.prints = true,
                                  .notes = r->narrates || r->logs,
                                  .saves = r->records || (options->annotated && !r->narrates),
                                  .runs_alone = true,
                                  .ignore_assertions = options->ignore_assertions ||
                                                       (options->trail && options->trail->ignore_assertions)};
    const uw_program *program = uw_compile(arena, r->model, variant, r->diagnostics);
    uw_machine_free(m);
    if (!uw_machine_init(m, program, &r->budget))
        uw_arena_escape(arena);
    if (variant.saves) {
        r->store.limit = uw_store_limit();
        m->store = &r->store;
    }
    if (variant.notes)
        uw_story_listen(&r->story);
    if ((options->print || options->print_by) && !r->narrates)
        m->observer.printed = print;
    if (options->lists && !r->narrates) {
        r->tell_of_start = m->observer.started;
        m->observer.started = count_start;
    }
    m->observer.keep_going = keep_going;
    m->observer.context = r;
    result->steps = r->edits_made = 0;
    double start = uw_clock();
    if (uw_machine_start(m))
        take_steps(r);
    else
        conclude_with_fault(r);
    if (!r->narrates) {
        result->seconds = uw_clock() - start;
        result->saved = uw_aux_entries(&r->store);
        result->saved_bytes = uw_aux_bytes(&r->store);
    }
    if (r->records)
        make_trail(r, variant.ignore_assertions);
}

static void tell_story(runner *r) {
    uw_run_result *result = &r->owned->result;
    uint64_t shown = r->options->shown_steps;
    r->story = (uw_story){.arena = &r->owned->arena, .machine = &r->machine};
    r->narrates = true;
    r->schedule_followed = r->asks ? result->trail->schedule : r->schedule_followed;
    r->logs = r->asks = false;
    r->records = !result->trail && uw_verdict_is_violation(result->verdict);
    r->first_shown = result->steps > shown ? result->steps - shown : 0;
    make_pass(r);
    result->shown = r->story.steps.items;
    result->shown_count = r->story.steps.count;
    uw_story_conclude(&r->story, result);
}

static void run(void *context) {
    runner *r = context;
    uw_run_result *result = &r->owned->result;
    const uw_run_options *options = r->options;
    const char *schedule = options->trail ? options->trail->schedule : options->schedule;
    if (schedule && !uw_schedule_is_well_formed(&r->owned->arena, schedule, r->diagnostics))
        return;
    r->schedule_followed = schedule;
    r->asks = options->choose && !schedule;
    r->records = options->keep_trail || r->asks; /* The second pass must not ask again. */
    r->logs = options->log != NULL;
    r->most_steps = options->limit_steps ? options->steps : UINT64_MAX;
    r->first_shown = UINT64_MAX;
    make_pass(r);
    result->edits = r->edits_made;
    bool ended_by_itself = result->limit == UW_LIMIT_NONE || result->limit == UW_LIMIT_STEPS;
    if (uw_verdict_is_violation(result->verdict) || (options->show_success && ended_by_itself))
        tell_story(r);
    /* The methods replay what is known to run to its end, and would take a part of it for the whole. */
    if (result->limit == UW_LIMIT_MEMORY && (options->trail || r->decisions) && !options->print &&
        !options->print_by)
        uw_arena_escape(&r->owned->arena);
    result->globals = uw_global_values(&r->owned->arena, &r->machine);
    if (options->lists)
        result->listing = uw_list_state(&r->owned->arena, &r->machine, UW_LIST_EVERYTHING, NULL);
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
                .printer.arena = arena,
                .schedule.text.arena = arena};
    bool ran = uw_attempt(arena, diagnostics, run, &r);
    uw_machine_free(&r.machine);
    uw_aux_free(&r.store);
    uw_arena_free(&r.scratch);
    if (ran)
        return &owned->result;
    uw_run_result_free(&owned->result);
    return NULL;
}

uw_arena *uw_run_arena(uw_run_result *result) {
    return &((owned_result *)result)->arena;
}

uw_trail *uw_run_trail(uw_run_result *result) {
    return &((owned_result *)result)->trail;
}

void uw_run_adopt(uw_run_result *result, uw_run_result *part) {
    ((owned_result *)part)->adopted = ((owned_result *)result)->adopted;
    ((owned_result *)result)->adopted = part;
}

void uw_run_result_free(uw_run_result *result) {
    owned_result *owned = (owned_result *)result;
    if (owned) {
        uw_run_result_free(owned->adopted);
        uw_aux_free(&owned->trail.saved.store);
        uw_arena_free(&owned->arena);
    }
    free(owned);
}
