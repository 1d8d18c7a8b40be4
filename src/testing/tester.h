/* tester.h: what one thread needs to make runs, and what it keeps of them until their round is merged. */
#ifndef UW_TESTER_H
#define UW_TESTER_H

#include "testing/sketch.h"

static inline bool uw_has_graph(uw_strategy strategy) {
    return strategy == UW_STRATEGY_FIDGET || strategy == UW_STRATEGY_PASTS;
}

/* All that a run depends on, besides what has been covered. */
typedef struct {
    uw_strategy strategy;
    uint64_t seed, most_steps;
    unsigned depth; /* these three are PCT's */
    uint64_t shared_steps, patience;
    bool stops_when_stale;
} uw_run_plan;

typedef struct {
    size_t first, count;
} uw_buffer_span;

typedef struct uw_tester uw_tester;

typedef struct {
    const uw_tester *tester; /* which has the stretches; NULL if the run was not made to its end */
    uw_verdict verdict;
    uw_limit limit;
    uint64_t steps, shared_steps, divergences;
    uw_buffer_span taken, pairs, executions;
    uw_buffer_span outcome; /* only if it is not a known one */
    uw_buffer_span moves;   /* only if it may have to be replayed */
    bool has_outcome;
} uw_run_record;

/* Start with the walk's given fields, with `arena` in its purse. It must be freed. */
struct uw_tester {
    uw_arena arena;
    uw_walk walk;
    uw_sketch sketch;
    const uw_byte_set *outcomes; /* known before this round; NULL if they are not wanted */

    UW_BUFFER(uint32_t) taken;
    UW_BUFFER(uint64_t) pairs;
    UW_BUFFER(int64_t) executions;
    UW_BUFFER(uint8_t) final_states;
    uw_move_log moves;
};

/* These two leave the tester's arena if memory runs out. */
void uw_make_run(uw_tester *t, const uw_run_plan *plan);
uw_run_record uw_record_run(uw_tester *t);
void uw_forget_runs(uw_tester *t);
void uw_tester_free(uw_tester *t);

#endif
