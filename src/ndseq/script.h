/* script.h: a recorded run, rearranged into what a sequential run should do. It is believed only once the
 * machine has played it. */
#ifndef UW_SCRIPT_H
#define UW_SCRIPT_H

#include "ndseq/order.h"

/* A step, or the silent choice of a child to wake. */
typedef struct {
    uw_edge_part part;
    bool is_pick;
    int64_t value;   /* the child, from 1; or the value to choose, or the item to take */
    uint64_t origin; /* the parallel step */
    /* Set by playing it */
    uint32_t edge;
    int64_t move_value;
} uw_cue;

typedef UW_LIST(uw_cue) uw_script;

/* For an order without a cycle. After a failure, threads that had not ended are left out, but for the one
 * that failed. */
uw_script uw_write_script(const uw_order *o);

/* These two leave the arena if memory runs out. */

/* Plays it from the start, on a machine of the sequential reading. Returns ok, the error at which it stopped,
 * or incomplete if it does not fit. It is cut to what was played. */
uw_verdict uw_play_script(uw_arena *arena, uw_machine *m, uw_script *script);
/* The run that was played, again, as decisions. False if that cannot be done. */
bool uw_script_decisions(uw_arena *arena, uw_machine *m, uw_script script, uw_decisions *decisions);

#endif
