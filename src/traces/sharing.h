/* sharing.h: which threads may go first, because no other can interfere with their next steps.
 *
 * What threads touch is learnt during the search itself, guards that stay closed included. If an access turns
 * up that an earlier decision had ruled out, the search must be made again. One that needs no such correction
 * has missed nothing, provided that all runs end: the first conflicting access on a run that it left out
 * would also have been made, or tested for, after the steps that it preferred. */
#ifndef UW_SHARING_H
#define UW_SHARING_H

#include "traces/stepper.h"

uw_sharing *uw_sharing_new(uw_pool *pool);
/* `point` is where the mover stood. */
void uw_sharing_note(uw_sharing *sharing, const uw_footprint *footprint, const uw_point *point);
/* Notes what decides whether each frame of the machine's state can move. */
void uw_sharing_note_guards(uw_sharing *sharing, uw_stepper *s);
/* The same for the holder alone, part of the way through a transition that `frame` began in that state. */
void uw_sharing_note_inner_guards(uw_sharing *sharing, uw_stepper *s, uint32_t frame);

/* While a thread holds a mutex, no other can come before its release; unless the program lets one thread
 * release for another, or wait for a mutex inside an atomic section. To notice that, a vertex records who
 * holds what, as a number that is 0 at the start. This gives the number after a transition. */
uint32_t uw_holders_after(uw_sharing *sharing, const uw_stepper *s, uint32_t holders, const uw_transition *t);

/* By frame of the stepper's last state: whether its transitions must be tried. NULL means all. */
const bool *uw_find_movers(uw_sharing *sharing, uw_stepper *s);
/* Whether something seen since the last call has shown an answer of uw_find_movers to be unsafe. */
bool uw_sharing_was_misled(uw_sharing *sharing);

#endif
