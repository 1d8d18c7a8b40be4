/* record.h: one run of the parallel reading, with who did what. Threads, forks and locations are numbered
 * afresh, since the machine uses their names and places again. UW_NOBODY is no number. */
#ifndef UW_RECORD_H
#define UW_RECORD_H

#include "base/map.h"
#include "history/scheduler.h"
#include "ndseq/readings.h"

/* The passing of an edge, silent or not. */
typedef struct {
    const uw_edge *edge; /* NULL where it only marks the start of a par-for over a queue */
    uint64_t step;
    int64_t value; /* that it chose, or the item that it took; for a wake, which child, or 0 if it had no
                      choice */
    uint32_t thread, next; /* a take belongs to the iteration that it starts; `next` is that thread's */
    uint32_t attempt;      /* the innermost around it */
    uint32_t fork;         /* that it starts */
    uint32_t first_use;    /* its uses end where the next deed's begin */
} uw_recorded_deed;

typedef enum { UW_USE_READ, UW_USE_WRITE, UW_USE_ADD, UW_USE_TAKE, UW_USE_LOCK, UW_USE_UNLOCK } uw_use_kind;

typedef struct {
    uw_use_kind kind;
    uint32_t deed, cell;
    uint32_t source; /* the use that wrote what it read, or that added the item that it took */
} uw_use;

/* An element of an array, a queue, a lock, or one life of a variable. */
typedef struct {
    const uw_variable *variable;
    uint32_t within;
    uint32_t last_write; /* a use */
    uint32_t thread;     /* the last to touch it */
    bool is_shared;      /* it is a global, or a second thread has touched it */
} uw_cell_life;

/* One execution of `if * then ... end`. */
typedef struct {
    uint32_t outer, life, depth;
    uint32_t test;  /* a deed */
    bool is_closed; /* it came to its `end` */
} uw_attempt_made;

typedef struct {
    uint32_t fork, rank; /* it was the fork's child number `rank`, from 0 */
    uint32_t depth;
    uint32_t first, last; /* deeds */
    bool has_steps;       /* or a thread within it has */
    bool has_ended;
} uw_thread_life;

/* One execution of a par or par-for. Its children are threads with consecutive ranks. */
typedef struct {
    const uw_node *node;
    uint32_t thread, children;
    uint32_t queue; /* the cell that it takes its items from */
} uw_fork_made;

typedef struct {
    UW_LIST(uw_recorded_deed) deeds;
    UW_LIST(uw_use) uses;
    UW_LIST(uw_cell_life) cells;
    UW_LIST(uw_attempt_made) attempts;
    UW_LIST(uw_thread_life) threads;
    UW_LIST(uw_fork_made) forks;
    uint64_t steps;
    uw_verdict verdict; /* incomplete if it was cut short */
    uw_limit limit;
    uint32_t last_step;   /* a deed */
    const char *schedule; /* only on request */
} uw_chronicle;

/* It must stay where it is, and be freed whether or not it could be opened. */
typedef struct {
    /* Given */
    uw_diagnostics *diagnostics;
    bool (*keep_going)(void *context);
    void *context;

    uw_budget budget;
    uw_machine machine; /* after a run, in its last state */
    uint32_t *depths;   /* by edge: how many `if *` stand around its statement */
} uw_recorder;

typedef struct {
    const char *schedule; /* to follow; NULL to choose at random */
    uint64_t seed, most_steps;
    bool writes_schedule;
} uw_chronicle_plan;

void uw_open_recorder(uw_recorder *r, uw_arena *arena, const uw_model *model, bool ignore_assertions);
/* The record lives in the arena, which an error leaves. */
uw_chronicle *uw_chronicle_run(uw_recorder *r, uw_arena *arena, uw_chronicle_plan plan);
void uw_free_recorder(uw_recorder *r);

static inline uint32_t uw_end_of_uses(const uw_chronicle *record, uint32_t deed) {
    return deed + 1 < record->deeds.count ? record->deeds.items[deed + 1].first_use : record->uses.count;
}

/* The thread that started this one, or UW_NOBODY. */
static inline uint32_t uw_parent_thread(const uw_chronicle *record, uint32_t thread) {
    uint32_t fork = record->threads.items[thread].fork;
    return fork == UW_NOBODY ? UW_NOBODY : record->forks.items[fork].thread;
}

#endif
