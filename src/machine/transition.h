/* transition.h: the successors of a stored state. A transition is one move, or a whole atomic sequence;
 * the states inside one are never shown. */
#ifndef UW_TRANSITION_H
#define UW_TRANSITION_H

#include "base/byte_set.h"
#include "machine/machine.h"

/* An execution, as the number of the move taken wherever there was more than one. */
typedef UW_BUFFER(uint64_t) uw_decisions;

/* A state with a choice of moves, and how far through them we are. */
typedef struct {
    uw_snapshot state;
    size_t first, next, end; /* in the machine's moves */
    uint64_t within;         /* the next value of the next move's span */
    uint64_t made;
} uw_fork;

/* All zeros but for `machine` is ready for use. */
typedef struct {
    uw_machine *machine;
    UW_BUFFER(uw_fork) forks;
    bool at_fork;        /* the machine still holds the last fork's state */
    uint64_t forks_met;  /* in this expansion */
    uw_byte_set seen;    /* forks inside a long atomic sequence, which may loop or join up again */
    uw_loop_watch watch; /* a sequence without forks may loop too */
} uw_expander;

typedef enum {
    UW_SUCCESSOR, /* the machine holds it */
    UW_FAILURE,   /* a transition failed; the machine has the fault */
    UW_NO_MORE,
} uw_outcome;

/* Starts on the state that the machine has just loaded. False on a fault that is not the model's. */
bool uw_expand(uw_expander *x);
/* Straight after uw_expand: whether the state has no move at all. */
static inline bool uw_is_stuck(const uw_expander *x) {
    return x->machine->moves.count == 0;
}
/* After a UW_FAILURE that is no error of the model's, the expansion cannot go on. */
uw_outcome uw_next_transition(uw_expander *x);
/* The move that began the last transition. */
const uw_move *uw_first_move(const uw_expander *x);
/* Appends the decisions that the last transition took. */
bool uw_note_decisions(const uw_expander *x, uw_decisions *decisions);
void uw_expander_free(uw_expander *x);

#endif
