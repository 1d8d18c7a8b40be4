/* transition.h: the successors of a stored state. A transition is one move, or a whole atomic sequence;
 * the states inside one are never shown. */
#ifndef UW_TRANSITION_H
#define UW_TRANSITION_H

#include "base/byte_set.h"
#include "machine/machine.h"

/* Below this, every path through an atomic sequence is walked, and counted, as Spin does. */
enum { UW_FORKS_BEFORE_REMEMBERING = 512 };

/* An execution, as the number of the move taken wherever there was more than one. */
typedef UW_BUFFER(uint64_t) uw_decisions;

/* A state with a choice of moves, and how far through them we are. */
typedef struct {
    uw_snapshot state;
    size_t first, next, stop, end; /* in the machine's moves */
    uint64_t within;               /* the next value of the next move's span */
} uw_fork;

/* All zeros but for `machine` is ready for use. */
typedef struct {
    uw_machine *machine;
    UW_BUFFER(uw_fork) forks;
    uw_fork *fork;          /* the last of them */
    bool forgets;           /* the program has forgotten variables */
    uint64_t forks_met;     /* in this expansion */
    uw_byte_set seen;       /* forks inside a long atomic sequence, which may loop or join up again */
    uw_loop_watch watch;    /* a sequence without forks may loop too */
    bool watches_loops;     /* given: set `endless` for loops through forks too */
    bool names_receivers;   /* given: make each rendezvous a fork, so that uw_fork_move finds them all */
    bool remembers_at_once; /* given: never go round a loop inside an atomic sequence, whatever Spin would
                               count */
    const uw_point
        *endless; /* where an atomic sequence was found able to loop for ever; it is never cleared */
} uw_expander;

typedef enum {
    UW_SUCCESSOR, /* the machine holds it */
    UW_FAILURE,   /* a transition failed; the machine has the fault */
    UW_NO_MORE,
} uw_outcome;

/* Starts on the state that the machine has just loaded. False on a fault that is not the model's. */
bool uw_expand(uw_expander *x);
/* The same for only the moves that uw_offer_frames gives. */
bool uw_expand_frames(uw_expander *x, uint32_t first, uint32_t end);
/* Straight after uw_expand: whether the state has no move at all. */
static inline bool uw_is_stuck(const uw_expander *x) {
    return x->machine->moves.count == 0;
}

/* The parts of uw_next_transition. Only the commonest case is in line. */
uw_outcome uw_find_transition(uw_expander *x);
uw_outcome uw_finish_transition(uw_expander *x, uw_status status);

enum { UW_FUEL = 64 };

static inline void uw_return_to(uw_machine *m, const uw_fork *fork) {
    m->moves.count = fork->end;
    m->fuel = UW_FUEL;
    uw_restore(m, &fork->state);
}

/* After a UW_FAILURE that is no error of the model's, the expansion cannot go on. */
static inline __attribute__((always_inline)) uw_outcome uw_next_transition(uw_expander *x) {
    uw_machine *m = x->machine;
    uw_fork *fork = x->fork;
    const uw_move *move = &m->moves.items[fork->next];
    if (fork->next == fork->stop)
        return fork == x->forks.items ? UW_NO_MORE : uw_find_transition(x);
    if (move->special)
        return uw_find_transition(x);
    fork->next++;
    uw_return_to(m, fork);
    uw_status status = uw_make_plain_move(m, move);
    return status == UW_RELEASED && !x->forgets ? UW_SUCCESSOR : uw_finish_transition(x, status);
}

/* The move that the last transition took at one of its forks. */
static inline const uw_move *uw_fork_move(const uw_expander *x, const uw_fork *fork) {
    return &x->machine->moves.items[fork->next - !fork->within];
}

/* Goes back to the stored state, to give only the transitions of one move, from a value `within` its span. */
void uw_expand_only(uw_expander *x, size_t move, uint64_t within);
/* Appends the decisions that the last transition took. */
bool uw_note_decisions(const uw_expander *x, uw_decisions *decisions);
/* Turns round those from `first` on. */
void uw_reverse_decisions(uw_decisions *decisions, size_t first);
void uw_expander_free(uw_expander *x);

#endif
