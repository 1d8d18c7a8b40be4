/* copies.h: the paper runs a fresh, renamed copy of a body for each turn of a loop and each call. The machine
 * needs none, so they are worked out from a run, with the stacks that record control flow. */
#ifndef UW_COPIES_H
#define UW_COPIES_H

#include "history/derived.h"
#include "history/past.h"

typedef struct uw_body_copy {
    const uw_derived *owner; /* a `while` or a call */
    struct uw_body_copy *outer;
    uint32_t activation;
    uint64_t turn;            /* from 1 */
    UW_LIST(uw_event) events; /* of its own statements, not those of copies within it */
    uw_ids *all_turns;
    uw_map names; /* of its constructs, once it has been printed */
} uw_body_copy;

typedef UW_LIST(uw_saved_entry) uw_saved_list;

typedef struct {
    UW_LIST(uw_body_copy *) copies;                    /* as they began */
    uw_saved_list branches, loops, loop_ids, call_ids; /* B, W, WI and Pr, the oldest first */
} uw_control_flow;

uw_control_flow uw_follow_control(uw_arena *arena, const uw_model *model, uw_derivation *derivation,
                                  const uw_past *past);
/* With no run: the first copy of each loop and call of the program's own text. */
uw_control_flow uw_first_copies(uw_arena *arena, const uw_derivation *derivation);
/* Appends the copies, as comments. */
void uw_print_copies(uw_text *text, const uw_model *model, uw_derivation *derivation,
                     const uw_control_flow *flow);

#endif
