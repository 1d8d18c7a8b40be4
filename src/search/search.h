/* search.h: the exhaustive search, breadth first, on several threads. By itself it seeks failing steps and
 * deadlocks. With a claim it searches the product, and seeks accepted cycles whenever that has grown
 * fourfold. */
#ifndef UW_SEARCH_H
#define UW_SEARCH_H

#include "reduce/reduction.h"

typedef struct {
    /* Given */
    const uw_program *program;
    const uw_claim *claim;         /* NULL for safety; else `program` is its program */
    const uw_reduction *reduction; /* that `program` was compiled with; may be NULL */
    const uw_check_options *options;
    uw_budget *budget;
    unsigned threads;
    size_t outcome_cost;    /* memory to set aside for reporting each final state */
    double started;         /* by uw_clock */
    bool takes_any_finding; /* it need not look for a shorter trail than the probe's */

    /* Found. The caller releases the buffers. */
    uw_verdict verdict; /* ok only if every reachable state was expanded, and every cycle weighed */
    uw_limit limit;
    uw_progress totals;
    bool went_native, went_to_tree;
    uw_path path;             /* to a violation; the safety probe does not count its transitions */
    uint8_t *taken;           /* by edge; the caller may provide it, zeroed */
    uw_byte_set final_states; /* if the options ask for outcomes */
    const uw_point *endless;  /* where an atomic sequence can loop for ever, if that matters to the claim */
    /* If set, nothing else counts: this variable was forgotten and then read, so search again keeping it. */
    const uw_variable *needed;
} uw_search;

void uw_run_search(uw_search *search);

/* ---- limits.c ---- */

/* Reports progress, and returns the limit that the search has met. It fills in `seconds`. */
uw_limit uw_watch_limits(const uw_search *search, uw_progress *progress);
/* The same, before there is any progress. */
bool uw_is_within_limits(void *search);
/* Makes the machine's fault, which is no error of the model's, the reason why the search ends. */
void uw_note_fault(uw_search *search, const uw_machine *m);
/* After a finding at that time, the seconds that may go on seeking a shorter way to one. */
double uw_grace(const uw_search *search, double found_at);
/* A finding is not given up for the little memory that its trail needs. Returns the limit, to be restored.
 * No other thread may be using the budget. */
uint64_t uw_suspend_limit(uw_budget *budget);
void uw_restore_limit(uw_budget *budget, uint64_t limit);

#endif
