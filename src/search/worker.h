/* worker.h: the threads of a safety search, and what they share. */
#ifndef UW_WORKER_H
#define UW_WORKER_H

#include "search/frontier.h"
#include "search/probe.h"
#include "search/safety.h"

typedef struct {
    uw_store store;
    uw_frontier frontier;
    uw_safety_search *search;
    _Atomic bool is_exploding; /* most stored states are still waiting */

    pthread_mutex_t lock; /* for the rest, and for what `search` collects */
    uw_verdict verdict;   /* of the first violation that the breadth-first search met, */
    uint32_t culprit;     /* in or from this state */
    uw_verdict probe_verdict;
    double probe_found_at;
    uw_probe probe; /* the first worker's alone */
} uw_team;

typedef struct {
    _Alignas(UW_CACHE_LINE) uw_team *team;
    pthread_t thread;
    uw_hand hand;
    uw_machine machine;
    uw_expander expander;
    size_t base_size; /* of the stored state that it last loaded */
    bool is_searching, has_reported;

    bool probes;
    unsigned looks_in_chunk;
    uint64_t work; /* bytes of states made since it last looked at the clock */
    double last_look, probe_credit, promising_until;
} uw_worker;

/* A thread's whole life. */
void *uw_work(void *worker);
/* False if memory runs out. */
bool uw_store_first_state(uw_worker *worker);
/* Puts a stored state in the worker's machine. */
bool uw_load_stored(uw_worker *worker, uint32_t id);
/* Whether the worker's machine may go on with a long step. */
bool uw_worker_keeps_going(void *worker);

/* After the threads have ended: the decisions that lead to the team's violation. False if memory runs out. */
bool uw_trace_back(uw_worker *worker, uw_decisions *path);

#endif
