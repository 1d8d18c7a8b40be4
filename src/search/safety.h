/* safety.h: the exhaustive search for failing steps and deadlocks: breadth first, on several threads. */
#ifndef UW_SAFETY_H
#define UW_SAFETY_H

#include "machine/transition.h"

typedef struct {
    /* Given */
    const uw_program *program;
    const uw_check_options *options;
    uw_budget *budget;
    unsigned threads;
    size_t outcome_cost; /* memory to set aside for reporting each final state */
    double started;      /* by uw_clock */

    /* Found. The caller releases the buffers. */
    uw_verdict verdict; /* ok only if every reachable state was expanded */
    uw_limit limit;
    uw_progress totals;
    uw_decisions path;        /* to a violation */
    uint8_t *taken;           /* by edge; the caller provides it, zeroed */
    uw_byte_set final_states; /* if the options ask for outcomes */
    /* If set, nothing else counts: this variable was forgotten and then read, so search again keeping it. */
    const uw_variable *needed;
} uw_safety_search;

void uw_search_safety(uw_safety_search *search);

#endif
