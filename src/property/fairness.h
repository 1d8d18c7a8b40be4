/* fairness.h: weak fairness. A cycle is fair if each thread moves in it, or is unable to move somewhere in
 * it. So a transition owes a turn to each thread that was able to move, and did not. */
#ifndef UW_FAIRNESS_H
#define UW_FAIRNESS_H

#include "machine/machine.h"

/* The frame that an offered move belongs to. One that begins with a silent choice is the chooser's. */
static inline uint32_t uw_mover(const uw_machine *m, const uw_move *move) {
    return move->picks ? m->picks.items[move->picks - 1].frame : move->frame;
}

/* Whether an offered move makes its mover able. As in Spin, a thread that waits for `timeout` is not; nor is
 * the receiver of a rendezvous, which is never a mover. */
static inline bool uw_deserves_turn(const uw_move *move) {
    return !move->timeout;
}

#endif
