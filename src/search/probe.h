/* probe.h: long random walks, to meet a deep bug before the breadth-first search can get there.
 *
 * Each walk has habits of its own: it may favour some statements, or some threads, so that a run which
 * always makes the same choice is not astronomically rare. It avoids states that it has just been in, and
 * tries the transitions of each state that it passes. It proves nothing, and stores nothing. */
#ifndef UW_PROBE_H
#define UW_PROBE_H

#include "base/random.h"
#include "machine/transition.h"

typedef struct {
    uw_machine machine;
    uw_expander expander;
    double deadline;
    uw_random random;
    uint64_t walks, steps;        /* in all */
    uint64_t length, most, stale; /* of this walk: steps so far, its limit, and steps since a new state */
    uint64_t habits, best_score;
    size_t best_bit;
    UW_BUFFER(uint8_t) state, best;
    uw_decisions path, best_decisions;
    UW_BUFFER(uint64_t) visited; /* a bit for each hash */
    size_t marks;
} uw_probe;

/* The probe must be all zeros before, and can be freed whether or not this succeeds. */
bool uw_probe_init(uw_probe *probe, const uw_program *program, uw_budget *budget);
/* Takes a few steps. Returns a violation, which `path` then leads to, or UW_INCOMPLETE.
 * A transition that is still going at the deadline ends its walk. */
uw_verdict uw_probe_walk(uw_probe *probe, bool find_deadlocks, double deadline);
void uw_probe_free(uw_probe *probe, uw_budget *budget);

#endif
