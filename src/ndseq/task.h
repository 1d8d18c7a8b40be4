/* task.h: what the parts of uw_ndseq share. */
#ifndef UW_NDSEQ_TASK_H
#define UW_NDSEQ_TASK_H

#include "ndseq/script.h"

/* Bounds on searches that nobody has asked to wait for, in a survey's units of work. */
enum { UW_GLANCE = 400000, UW_PATIENCE = 40000000 };

typedef struct {
    uw_ndseq_result result; /* first, so that the caller's pointer leads back to the rest */
    uw_arena arena;
    uw_model *sequential_model;
    uw_run_result *parallel, *sequential;
} uw_owned_ndseq;

typedef struct {
    const uw_model *model;
    uw_ndseq_options options; /* with its defaults filled in */
    uw_diagnostics *diagnostics;
    uw_owned_ndseq *owned;
    uw_ndseq_result *result;
    uw_arena *arena;  /* the result's */
    uw_arena scratch; /* for one run, or one mend; running out of it leaves `arena` */
    double started;
    uw_limit stop;     /* the time has run out, the caller has cancelled, or a state is too large */
    uint64_t patience; /* for a search that may not end; 0 for no bound */

    uw_observation observation;
    const bool *is_bag;
    uw_readings readings;
    uw_run_result *found; /* by comparing them */

    uw_recorder recorder;
    uw_budget budget;   /* without a limit, for the next few */
    uw_machine machine; /* of the sequential reading */
    uw_ending ending, replayed;
    uw_decisions decisions;
    uw_byte_set sampled; /* outcomes */

    const char *undecided; /* the schedule of the first sampled run that was neither explained nor a race */
    bool is_concluding;    /* a run is being made again, and stopping would lose what has been found */
    const uw_property *broken_block;
    bool is_proved;           /* by movers */
    bool lacked_memory;       /* for a search, a sampled run or a mend, whatever the verdict */
    bool is_beyond_reach;     /* the sequential reading is known not to end as `parallel` does */
    const uw_node **clashing; /* the two statements of each conflict in the result's cycle */
} uw_ndseq_task;

/* ---- ndseq.c ---- */

bool uw_ndseq_keep_going(void *task);
/* Empties the scratch arena. */
uw_arena *uw_fresh_scratch(uw_ndseq_task *t);
/* Returns the run. If there is none, or it ran out of memory, this frees it and leaves the arena. */
uw_run_result *uw_require_run(const uw_ndseq_task *t, uw_run_result *run);

/* ---- dynamic.c ---- */

/* Judges that many random runs. Returns the schedule of the first that is a race or ends in an error, or
 * NULL. */
const char *uw_sample_runs(uw_ndseq_task *t, uint64_t runs);
/* Makes the run the result's `parallel`, finds its sequential twin or its cycle, and returns its verdict. */
uw_verdict uw_examine_run(uw_ndseq_task *t, const char *schedule);

/* ---- mend.c ---- */

void uw_find_mends(uw_ndseq_task *t);

/* ---- summary.c ---- */

const char *uw_summarise(const uw_ndseq_task *t);

#endif
