#include "testing/tester.h"

#include "testing/fidget.h"
#include "testing/schedulers.h"

enum { MOST_LOYALTY = 6 };

static uw_taste draw_taste(uw_random *random, uw_strategy strategy) {
    if (strategy == UW_STRATEGY_RANDOM)
        return (uw_taste){0};
    uw_taste taste = {.is_curious = true};
    if (uw_one_in(random, 1))
        taste.loyalty = 1 + (unsigned)uw_random_up_to(random, MOST_LOYALTY - 1);
    taste.likings = uw_random_next(random);
    taste.likes_ends = strategy != UW_STRATEGY_PCT && uw_one_in(random, 1);
    return taste;
}

void uw_make_run(uw_tester *t, const uw_run_plan *plan) {
    uw_walk *w = t->sketch.graph.walk = &t->walk;
    t->sketch.divergences = 0;
    uw_walk_start(w, plan->seed, plan->most_steps);
    w->stops_when_stale = plan->stops_when_stale;
    w->taste = draw_taste(&w->random, plan->strategy);
    switch (plan->strategy) {
    case UW_STRATEGY_FIDGET: uw_fidget(&t->sketch, true); break;
    case UW_STRATEGY_PASTS: uw_fidget(&t->sketch, false); break;
    case UW_STRATEGY_NOISE: uw_walk_with_noise(w); break;
    case UW_STRATEGY_PCT: uw_walk_by_priority(w, plan->depth, plan->shared_steps, plan->patience); break;
    default: uw_walk_at_random(w);
    }
    if (w->blocks.is_full)
        uw_arena_escape(&t->arena);
}

#define KEEP(t, buffer, source, size)                                                         \
    (UW_ROOM((t)->walk.purse, buffer, (buffer).count + (size) + 1),                           \
     uw_buffer_append((buffer).items, &(buffer).count, source, size, sizeof *(buffer).items), \
     (uw_buffer_span){(buffer).count - (size), size})

static uw_buffer_span keep_taken(uw_tester *t) {
    const uw_model *model = t->walk.facts->model;
    uint8_t *taken = t->walk.machine.taken.items;
    size_t first = t->taken.count;
    uw_complete_taken(model, taken);
    for (uint32_t edge = 0; edge < model->edges.count; edge++)
        if (taken[edge])
            UW_ADD(t->walk.purse, t->taken, edge);
    return (uw_buffer_span){first, t->taken.count - first};
}

static uw_buffer_span keep_pairs(uw_tester *t) {
    const uw_byte_set *pairs = &t->walk.new_pairs;
    UW_EACH (member, pairs->members)
        UW_ADD(t->walk.purse, t->pairs, uw_read_u64(pairs->bytes.items + member->start));
    return (uw_buffer_span){t->pairs.count - pairs->members.count, pairs->members.count};
}

/* The globals, then the queues' items. */
static bool keep_outcome(uw_tester *t, uw_buffer_span *outcome) {
    const uw_machine *m = &t->walk.machine;
    size_t globals = m->program->layout.globals.size;
    size_t items = m->state.count - m->frames_end;
    *outcome = KEEP(t, t->final_states, m->state.items, globals);
    outcome->count += KEEP(t, t->final_states, m->state.items + m->frames_end, items).count;
    if (uw_byte_set_find(t->outcomes, t->final_states.items + outcome->first, outcome->count) == SIZE_MAX)
        return true;
    t->final_states.count = outcome->first;
    return false;
}

uw_run_record uw_record_run(uw_tester *t) {
    const uw_walk *w = &t->walk;
    uw_run_record record = {.tester = t,
                            .verdict = w->verdict,
                            .limit = w->limit,
                            .steps = w->steps,
                            .shared_steps = w->shared_steps,
                            .divergences = t->sketch.divergences,
                            .taken = keep_taken(t),
                            .pairs = keep_pairs(t)};
    record.executions = KEEP(t, t->executions, w->blocks.executions.items, w->blocks.executions.count);
    record.has_outcome = t->outcomes && w->verdict == UW_OK && keep_outcome(t, &record.outcome);
    if (record.has_outcome || record.executions.count || uw_verdict_is_violation(w->verdict))
        record.moves = KEEP(t, t->moves, w->log.items, w->log.count);
    return record;
}

void uw_forget_runs(uw_tester *t) {
    t->taken.count = t->pairs.count = t->executions.count = t->final_states.count = t->moves.count = 0;
}

void uw_tester_free(uw_tester *t) {
    uw_budget *budget = t->walk.purse.budget;
    if (t->sketch.graph.walk)
        uw_sketch_free(&t->sketch);
    uw_walk_free(&t->walk);
    UW_RELEASE(budget, t->taken);
    UW_RELEASE(budget, t->pairs);
    UW_RELEASE(budget, t->executions);
    UW_RELEASE(budget, t->final_states);
    UW_RELEASE(budget, t->moves);
    uw_arena_free(&t->arena);
}
