/* coverage.h: what the runs so far have met. It changes only between rounds, so the runs of a round all see
 * the same, on whichever thread they are made. */
#ifndef UW_COVERAGE_H
#define UW_COVERAGE_H

#include "base/map.h"
#include "testing/facts.h"

/* A writer is a statement's number plus UW_FIRST_WRITER, or one of these. */
enum { UW_NOT_WATCHED, UW_INITIAL_WRITER, UW_FIRST_WRITER };

/* Never 0. */
static inline uint64_t uw_pair_key(uint32_t writer, uint32_t reading_statement) {
    return (uint64_t)writer << 32 | reading_statement;
}

typedef struct {
    uint64_t key, run;
} uw_met_pair;

typedef struct {
    const uw_test_facts *facts;
    uw_arena *arena;
    uint8_t *taken;            /* by edge */
    uint8_t *branches_taken;   /* by branch */
    uint64_t *runs, *last_run; /* by statement: how many reached it, and which was the last */
    uw_map pair_runs;
    UW_LIST(uw_met_pair) pairs;
    uw_coverage totals;
} uw_covered;

uw_covered uw_nothing_covered(uw_arena *arena, const uw_test_facts *facts);
/* Each adds something that a run met, and returns how many of the totals grew. Runs count from 1. */
uint64_t uw_cover_edge(uw_covered *covered, uint32_t edge, uint64_t run);
uint64_t uw_cover_pair(uw_covered *covered, uint64_t key, uint64_t run);

static inline bool uw_has_pair(const uw_covered *covered, uint64_t key) {
    return uw_map_get(&covered->pair_runs, key).number != 0;
}

/* Fills in the result's lines, unreached statements, untaken branches and pairs. */
void uw_report_coverage(const uw_covered *covered, uw_test_result *result);

#endif
