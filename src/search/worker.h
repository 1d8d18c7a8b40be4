/* worker.h: the threads of a search, and what they share. */
#ifndef UW_WORKER_H
#define UW_WORKER_H

#include "search/contest.h"
#include "search/cycles.h"
#include "search/engine.h"
#include "search/frontier.h"
#include "search/memo.h"
#include "search/probe.h"
#include "search/product.h"
#include "search/search.h"

typedef struct uw_team uw_team;
typedef struct uw_dive uw_dive;

typedef struct {
    uw_memo memo;
    bool has_begun;
    uint64_t recalled;     /* transitions */
    uint64_t long_records; /* that it has made in any way */
    uw_contest contest;    /* the second way is without the memo */
    double seconds_learning;
} uw_recall;

typedef struct {
    _Alignas(UW_CACHE_LINE) uw_team *team;
    pthread_t thread;
    uw_hand hand;
    uw_machine machine;
    uw_expander expander;
    uw_reducer reducer;
    uw_gear gear;
    uw_recall recall;
    size_t base_size; /* of the stored state that it last loaded */
    bool is_searching, has_reported;
    /* If set, it takes out of each batch what other ranks will store. False if memory runs out. */
    bool (*sorts_out)(void *courier);
    void *courier;

    bool probes;
    unsigned looks_in_chunk;
    uint64_t work; /* bytes of states made since it last looked at the clock */
    double last_look, probe_credit, promising_until;

    /* With a claim */
    uw_product product;
    uw_sheet sheet;
    uint32_t ids[UW_BATCH];
    UW_BUFFER(uint32_t) successors; /* in a dive: the ids of all that it has stored or met */
} uw_worker;

/* What a dive knows of a state. */
typedef struct {
    uint32_t parent;
    uint32_t depth : 31; /* from 1 */
    bool is_expanded : 1;
} uw_descent;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): its first members have their own cache lines. */
struct uw_team {
    uw_store store;
    uw_frontier frontier;
    uw_search *search;
    uw_engine_room engine;
    UW_BUFFER(uw_worker) workers;
    _Atomic bool is_exploding; /* most stored states are still waiting */
    uw_graph graph;
    uw_thread_register threads;
    uint64_t most_memory;
    UW_BUFFER(uw_descent) descents; /* by id; only a dive has them, instead of the frontier's lineage */

    pthread_mutex_t lock; /* for the rest, and for what `search` collects */
    uw_verdict verdict;   /* of the first violation that the workers met, */
    uint32_t culprit;     /* in this state, */
    bool fails_moving;    /* or in a transition from it, */
    uw_cycles cycles;     /* or else on any of these */
    uw_verdict probe_verdict;
    uw_path probe_path;
    double probe_found_at;
    uw_probe probe; /* the first worker's alone; */
    uw_dive *dive;  /* and with a claim, this instead */
};

/* ---- team.c ---- */

/* Makes the workers, and stores the first state. If it cannot, `search` has the answer. The team must be all
 * zeros before, and be freed either way. */
bool uw_team_start(uw_team *team, uw_search *search);
/* While no worker is working: makes an accepted cycle the team's violation, if there is one so far. False if
 * that could not be found out. */
bool uw_team_seek_cycle(uw_team *team, uw_crew *crew);
/* Likewise: marks, by edge, those that its workers have taken. */
void uw_team_add_taken(const uw_team *team, uint8_t *taken);
void uw_team_free(uw_team *team);

/* ---- worker.c. Those that return false have stopped the frontier, or found it stopped. ---- */

/* A thread's whole life. */
void *uw_work(void *worker);
/* Expands the states in its hand, and stores the batch. */
void uw_work_on_chunk(uw_worker *worker);
/* Counts and batches the bytes in the machine's `state`, which need not have been loaded, nor be a successor
 * of the state that uw_load_stored last put there. */
bool uw_take_in(uw_worker *worker);
/* Without a claim: batches the state's successors. */
bool uw_expand_stored(uw_worker *worker, uint32_t id);
/* With a claim: batches the state's successors, and notes on the sheet those that may lie on a cycle. */
bool uw_expand_in_product(uw_worker *worker, uint32_t id);
/* Stores the batch. */
bool uw_flush(uw_worker *worker);
/* Puts a stored state in the worker's machine. False on a fault. */
bool uw_load_stored(uw_worker *worker, uint32_t id);

/* ---- findings.c. Each returns whether to go on. ---- */

bool uw_give_up(uw_worker *w, uw_limit limit);
bool uw_found_violation(uw_worker *w, uw_verdict verdict, uint32_t id, bool fails_moving);
/* The machine has the fault, or holds the state. */
bool uw_found_fault(uw_worker *w, uint32_t id);
bool uw_found_last_state(uw_worker *w, uint32_t id);

/* ---- sharing.c ---- */

/* Gives the probe the time that it has earned since the last look. */
void uw_share_time(uw_worker *worker);
/* For the supervising thread. The probe gets more time while most stored states are still waiting. */
void uw_note_growth(uw_team *team, const uw_progress *totals);
/* Likewise: whether the probe has found a violation, and the search has had its chance of a shorter trail. */
bool uw_is_probe_finding_due(uw_team *team, double now);
/* Whether the worker's machine may go on with a long step. */
bool uw_worker_keeps_going(void *worker);

/* ---- recall.c ---- */

/* What uw_expand_stored does for each of them, from the memo if that is faster. */
bool uw_expand_chunk(uw_worker *worker, uw_range parents);

/* ---- trace_back.c ---- */

/* After the threads have ended: the path to the team's violation. False if memory runs out. */
bool uw_trace_back(uw_worker *worker, uw_path *path);

#endif
