/* walk.h: one run on the ordinary machine, whichever strategy chooses its moves. Only a walk has a verdict,
 * and only what a walk has done counts as covered. */
#ifndef UW_WALK_H
#define UW_WALK_H

#include "base/byte_set.h"
#include "base/random.h"
#include "property/determinism.h"
#include "testing/coverage.h"
#include "testing/seats.h"

/* A move, as the frame that offered it and its place among that frame's moves. */
typedef struct {
    uint32_t frame, index;
    uint64_t within;
} uw_logged_move;

typedef UW_BUFFER(uw_logged_move) uw_move_log;

/* One frame's moves, among the machine's. */
typedef struct {
    uint32_t frame;
    size_t first, end;
} uw_offer;

/* How a run chooses among the moves of one thread. All zeros is uniformly. */
typedef struct {
    bool is_curious;  /* it takes an edge that no run has taken */
    bool likes_ends;  /* of a range of values */
    unsigned loyalty; /* in all but one choice of 2^loyalty, it follows its likings; 0: it has none */
    uint64_t likings; /* a hash of this and an edge says how well that is liked */
} uw_taste;

typedef struct {
    uint32_t frame;
    uint64_t pair;
} uw_seen_write;

enum {
    UW_KNOWN_PAIRS = 1024,
    UW_SAMPLES = 8192,
    UW_LARGE_STATE = 4096 /* bytes; any step may then be slow */
};

/* Start with the first four. It must be freed. */
typedef struct {
    uw_purse purse;
    const uw_test_facts *facts;
    const uw_covered *covered;
    uw_observer observer; /* its `keep_going` ends a run */

    uw_machine machine;
    uw_seats seats;
    uw_random random;
    uw_taste taste;
    uint64_t steps, most_steps;
    bool stops_when_stale; /* it is cut once it has long met only states that it has been in */
    uint64_t shared_steps;
    bool is_over;
    uw_verdict verdict; /* UW_INCOMPLETE, with a limit, if it did not end by itself */
    uw_limit limit;
    uw_move_log log;
    uw_byte_set new_pairs;
    uw_block_watch blocks;
    uw_loop_watch watch; /* for a scheduler */

    /* The rest is its own business. */
    bool has_offered_all;
    UW_BUFFER(uint32_t) writers; /* by offset in the state */
    UW_BUFFER(uw_seen_write) seen;
    uint64_t fresh_at;
    uint16_t samples[UW_SAMPLES]; /* parts of hashes */
    uint64_t known_pairs[UW_KNOWN_PAIRS];
} uw_walk;

/* Enters the first state. */
void uw_walk_start(uw_walk *w, uint64_t seed, uint64_t most_steps);
void uw_walk_free(uw_walk *w);

/* Begins a step. Returns true, with its moves, if some frame has atomic control and can move. */
bool uw_walk_begin_step(uw_walk *w, uw_offer *held);
/* Otherwise, ask this about frames until one can move. It is always false once the walk is over. */
bool uw_walk_offer(uw_walk *w, uint32_t frame, uw_offer *offer);
/* When none could: returns true if a timeout has opened moves, so that it is worth asking again. Else the
 * walk is over. */
bool uw_walk_wait(uw_walk *w);
void uw_walk_move(uw_walk *w, uw_offer offer, size_t index, uint64_t within);
/* Makes one of the moves, by the walk's taste. */
void uw_walk_choose(uw_walk *w, uw_offer offer);
/* Ends it if it has been told to stop, and says whether it goes on. */
bool uw_walk_goes_on(uw_walk *w);
/* Ends it with the fault of its own machine, or with one of another that is no error of the model's. */
void uw_walk_fail(uw_walk *w, uw_fault_kind kind);

/* The choice that the walk would make among some moves of another machine. */
size_t uw_pick_move(uw_walk *w, const uw_machine *m, size_t first, size_t end, uint64_t *within);

static inline bool uw_one_in(uw_random *random, unsigned power_of_two) {
    return (uw_random_next(random) & ((UINT64_C(1) << power_of_two) - 1)) == 0;
}

/* The frame that offered a move, before any silent choice was made. */
static inline uint32_t uw_origin_of(const uw_machine *m, const uw_move *move) {
    return move->picks ? m->picks.items[move->picks - 1].frame : move->frame;
}

#endif
