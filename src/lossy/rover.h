/* rover.h: the threads of a lossy search, which goes depth first.
 *
 * A hunt is all the work on one property. It is made of sweeps, each through a table of its own. In a plain
 * search all rovers share a sweep; in a swarm each makes one after another, alone. */
#ifndef UW_ROVER_H
#define UW_ROVER_H

#include "lossy/census.h"
#include "lossy/sieve.h"
#include "lossy/window.h"

typedef struct uw_rover uw_rover;

typedef struct {
    uw_search *search; /* its verdict, limit and `needed` are set under the lock */
    UW_BUFFER(uw_rover) rovers;
    _Atomic bool stopped;
    uint64_t seed;
    uw_engine_room engine;
    UW_BUFFER(uw_keys) keys;

    _Alignas(UW_CACHE_LINE) pthread_mutex_t lock; /* for the rest, and for every sweep */
    pthread_cond_t wake, done;
    unsigned running;
    uw_progress totals;
    uw_estimate estimate;
    uw_rover *finder;  /* its window leads to the violation, */
    uint32_t culprit;  /* which is in this twig, */
    bool fails_moving; /* or in a transition from it */
} uw_hunt;

/* Which of the new states is expanded first. */
typedef enum {
    UW_LAST_FIRST,
    UW_FIRST_FIRST,
    UW_AT_RANDOM,
    UW_BY_THREAD,
    UW_BY_STATEMENT,
    UW_BY_BOTH,
    UW_ORDER_COUNT
} uw_move_order;

/* What is written often keeps off the cache lines that are only read. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding) */
typedef struct {
    uw_sieve sieve;
    uw_move_order order;
    unsigned width; /* states expanded together, so that their cache misses overlap */
    unsigned rovers;
    size_t window_size;
    bool may_be_outgrown; /* it ends early if so */
    _Atomic bool is_over;
    _Atomic bool wants_tasks;

    _Alignas(UW_CACHE_LINE) uw_budget task_room;
    uw_task *tasks; /* a stack */
    unsigned idle;
    bool has_begun;
} uw_sweep;

enum { UW_WIDEST_ROUND = 16, UW_MOST_CANDIDATES = 2 * UW_MOST_LISTED };

/* A successor that is not yet known to be new. It is made only if it is. */
typedef struct {
    uw_key hash;
    uint32_t parent, ordinal;
    uint32_t at;   /* in the rover's `recipes`: of its changes, or of its state */
    uint32_t size; /* of its state, if that is there; else UINT32_MAX */
    uint32_t liking;
} uw_candidate_state;

struct uw_rover {
    _Alignas(UW_CACHE_LINE) uw_hunt *hunt;
    uw_sweep *sweep;
    pthread_t thread;
    uw_stepper stepper;
    uw_window window;
    uw_random random;
    uw_census *census; /* of the states that it meets; may be NULL */
    unsigned rounds;
    size_t candidate_count;
    uw_candidate_state candidates[UW_MOST_CANDIDATES + 1];
    uw_mark marks[UW_MOST_CANDIDATES];
    UW_BUFFER(uint32_t) recipes;
    uw_additions additions;
    uint64_t transitions, expanded, dropped; /* since its last report */
};

/* Works on its sweep until that is over. */
void uw_rove(uw_rover *rover);
/* Ends the hunt early. The first reason stays. */
void uw_hunt_stop(uw_hunt *hunt, uw_limit limit);
/* Once every rover has left it. */
void uw_sweep_free(uw_sweep *sweep, uw_rover *rover);

#endif
