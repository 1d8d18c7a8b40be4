/* check.h: exhaustive model checking. Part of unweave.h. */
#ifndef UNWEAVE_CHECK_H
#define UNWEAVE_CHECK_H

typedef struct {
    uint64_t states, transitions, waiting; /* `waiting` states are stored but not yet expanded */
    uint64_t memory;                       /* bytes */
    double seconds;
} uw_progress;

/* How steps are made. `auto` starts in the interpreter, and changes to native code if the search lasts.
 * Without a C compiler, all three interpret. */
typedef enum { UW_ENGINE_AUTO, UW_ENGINE_INTERPRETER, UW_ENGINE_NATIVE } uw_engine;

/* How states are kept. `auto` packs them, and changes to the tree when memory runs short. The last two keep
 * only hashes, so they may pass over states, and never answer ok. */
typedef enum {
    UW_STORE_AUTO,
    UW_STORE_PACKED,
    UW_STORE_TREE,
    UW_STORE_HASHCOMPACT,
    UW_STORE_BITSTATE
} uw_store_kind;

/* The processes of an MPI job. Each must make the same calls with it, in the same order. */
typedef struct uw_cluster uw_cluster;

/* Joins the job if a launcher such as mpirun started this process; else sets NULL, and MPI is never loaded.
 * A process can join only once. */
bool uw_cluster_join(uw_cluster **cluster, uw_diagnostics *diagnostics);
/* These accept NULL, as a cluster of one. */
unsigned uw_cluster_rank(const uw_cluster *cluster);
/* Whether no rank has failed. If any has, `is_first` tells the lowest of those to say why. */
bool uw_cluster_all_succeed(uw_cluster *cluster, bool has_failed, bool *is_first);
void uw_cluster_leave(uw_cluster *cluster);

typedef struct {
    const char *property; /* "safety", "ltl:NAME", "never", ...; NULL for all that the model states */
    const char *formula;  /* an LTL formula to check instead, or besides `property` */
    bool ignore_deadlocks, ignore_assertions;
    bool outcomes;    /* go on past errors, and collect the final values of every run that ends well */
    unsigned threads; /* 0: every core */
    uint64_t memory;  /* bytes; 0: most of what is free */
    double timeout;   /* seconds; 0: none */
    uint64_t shown_steps;
    /* Called on the caller's thread about twenty times a second; false ends the search as incomplete. */
    bool (*progress)(void *context, const uw_progress *progress);
    void *context;
    bool no_reduce; /* search the whole model, and store every state */
    bool fair; /* weak fairness: a cycle counts only if each thread moves in it, or is unable to somewhere */
    uw_engine engine;
    uw_store_kind store;
    bool swarm;    /* many small lossy searches, each in its own order, until the timeout or for a minute */
    uint64_t seed; /* of a lossy search's order and hashes */
    const char *checkpoint;     /* the safety search saves itself in this file, which it removes when done */
    double checkpoint_interval; /* seconds; 0: a minute */
    bool resume;                /* go on from that file, if it exists */
    uw_cluster *cluster;        /* share the work with its other ranks; `threads` and `memory` are each's */
    /* The next three ask of a claim what Spin's verifier does. With any of them, no slice answers for it. */
    bool claims_assert; /* its search reports the failed assertions that it meets, unless they are ignored */
    bool ignore_cycles; /* only a finite run violates it */
    bool labels_optional; /* `property` is an exact name, and may be an unstated "accept" or "progress" */
} uw_check_options;

/* What a lossy search can say of the states that it has passed over. */
typedef struct {
    uint64_t table_size; /* bytes; in a swarm, the largest */
    double fill;         /* the share of its bits or slots that are in use */
    double coverage;     /* of the states that it met, the expected share that it knew to be new */
    double omission;     /* the chance that it took at least one new state for an old one */
    uint64_t dropped;    /* states that it had no room to go on from */
    uint64_t runs;       /* in a swarm: the searches begun, */
    uint64_t distinct;   /* and about how many different states they met */
} uw_estimate;

/* How the ranks of a cluster shared the searches. */
typedef struct {
    unsigned ranks;                    /* 0 without a cluster */
    uint64_t most_states, most_memory; /* that one rank held */
    uint64_t sent_states, messages, bytes;
} uw_traffic;

#define UW_MAX_THREADS 1024

typedef struct {
    const char *name;
    uw_verdict verdict;
    uw_limit limit;
    const char *note;           /* how the answer was reached, if that is worth saying; else NULL */
    const char *advice;         /* sentences that explain the verdict, or NULL */
    uint64_t states;            /* that its search stored */
    uint64_t steps;             /* in the run that violates it */
    bool is_vacuous;            /* it holds, but some of it only vacuously; a warning says why */
    bool has_stopped;           /* its cycle is the last state of a run that has stopped */
    const char *const *starved; /* the threads that could move all through its cycle, and never do */
    size_t starved_count;
    uw_verdict
        if_fair; /* with starved threads: the verdict under weak fairness, or incomplete if not known */
    const uw_estimate *estimate; /* after a lossy search */
} uw_property_result;

typedef struct {
    uw_verdict verdict; /* the first violation; else incomplete if any property is; else ok */
    uw_limit limit;     /* what cut the search short, even if it had found a violation by then */
    const uw_property_result *properties;
    size_t property_count;
    uw_progress totals;
    unsigned threads;
    const uw_run_result *counterexample; /* of the first violation, already replayed on the machine */
    const uw_statement *unreached;       /* after a complete search without errors */
    size_t unreached_count;
    const uw_value *outcomes; /* records, in ascending order */
    size_t outcome_count;
    uw_engine engine;    /* native if any search changed to it, else the interpreter */
    uw_store_kind store; /* tree if any search changed to it */
    uw_traffic traffic;
    uint64_t resumed_states; /* that came from a checkpoint */
    uint64_t saved_states;   /* in the checkpoint that is left; 0 if there is none */
} uw_check_result;

/* Returns NULL if the model has no such property, or a formula is wrong or too large. */
uw_check_result *uw_check(const uw_model *model, const uw_check_options *options,
                          uw_diagnostics *diagnostics);
void uw_check_result_free(uw_check_result *result);

#endif
