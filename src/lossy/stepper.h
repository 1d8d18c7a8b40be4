/* stepper.h: the successors of a state, with or without a claim, for a search that keeps its own states. */
#ifndef UW_STEPPER_H
#define UW_STEPPER_H

#include "search/engine.h"
#include "search/product.h"

enum { UW_MOST_LISTED = 96 };

typedef struct {
    uw_machine machine;
    uw_expander expander;
    uw_reducer reducer;
    uw_product product;
    bool finds_deadlocks;
    uw_gear gear;
    bool is_listed; /* the gear has the successors as changes, and uw_stepper_next does not apply */
    UW_BUFFER(uint8_t) wanted; /* the state that uw_stepper_note_way looks for */
} uw_stepper;

/* It must be all zeros before, and be freed either way. A claim must have no cycles. */
bool uw_stepper_init(uw_stepper *s, const uw_search *search);
void uw_stepper_free(uw_stepper *s);
/* Puts the first state in the machine. False on a fault. */
bool uw_stepper_start(uw_stepper *s);

/* Returns UW_OK; a violation that the state itself is; or UW_INCOMPLETE after a fault. */
static inline uw_verdict uw_stepper_expand(uw_stepper *s, const uint8_t *state, size_t size) {
    s->is_listed = false;
    if (!uw_load(&s->machine, state, size))
        return UW_INCOMPLETE;
    if (s->product.reader.claim)
        return uw_product_expand(&s->product);
    uw_reducer *r = &s->reducer;
    if (r->orders && !uw_choose_frames(r))
        return UW_INCOMPLETE;
    s->is_listed = (!r->orders || (!r->ample.frames && !r->arrivers)) && uw_expand_natively(&s->gear, NULL) &&
                   s->gear.native.successors <= UW_MOST_LISTED;
    if (s->is_listed)
        return UW_OK;
    if (!(r->orders ? uw_expand_chosen(r) : uw_expand(&s->expander)))
        return UW_INCOMPLETE;
    return uw_reduced_is_stuck(r) && s->finds_deadlocks && !uw_is_proper_end(&s->machine) ? UW_DEADLOCK
                                                                                          : UW_OK;
}

static inline __attribute__((always_inline)) uw_outcome uw_stepper_next(uw_stepper *s) {
    return s->product.reader.claim ? uw_product_next(&s->product) : uw_reduced_next(&s->reducer);
}

/* Passes over `skipped` successors, and returns whether the machine holds the next. */
bool uw_stepper_skip(uw_stepper *s, uint64_t skipped);
/* If the state has a transition to `wanted`, or else one that fails if `failing`, adds it to the path.
 * The gear must not be native. */
bool uw_stepper_note_way(uw_stepper *s, const uint8_t *state, size_t size, bool failing, uw_path *path);

#endif
