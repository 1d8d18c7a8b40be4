/* fault.h: the ways in which a step can fail. */
#ifndef UW_FAULT_H
#define UW_FAULT_H

#include "machine/program.h"

typedef enum {
    UW_FAULT_NONE,
    /* Errors of the model */
    UW_FAULT_ASSERTION,
    UW_FAULT_UNMATCHED_EVENT,
    UW_FAULT_AMBIGUOUS_EVENT,
    UW_FAULT_FORBIDDEN_EVENTS,
    UW_FAULT_INDEX,
    UW_FAULT_DIVISION,
    UW_FAULT_OVERFLOW,
    UW_FAULT_EMPTY_CHOICE,
    UW_FAULT_FREE_LOCK,
    UW_FAULT_NO_CHANNEL,
    UW_FAULT_FIELD_COUNT,
    UW_FAULT_POLLED_RENDEZVOUS,
    UW_FAULT_INNER_RENDEZVOUS,
    UW_FAULT_INNER_BLOCK,
    UW_FAULT_INNER_LOOP,
    UW_FAULT_SEVERAL_OPTIONS,
    UW_FAULT_TOO_MANY_PROCESSES,
    UW_FAULT_TOO_MANY_CHANNELS,
    UW_FAULT_TOO_MANY_CALLS,
    UW_FAULT_FORK_IN_ATOMIC,
    UW_FAULT_PRIORITY,
    UW_FAULT_CIRCULAR_ENABLED,
    /* Not the model's doing: the step could not be carried out */
    UW_FAULT_FORGOTTEN,  /* it read the variable `value`, whose value was not kept */
    UW_FAULT_SAVED_DATA, /* the auxiliary store does not fit the state */
    UW_FAULT_MEMORY,
    UW_FAULT_STATE_SIZE,
    UW_FAULT_INTERRUPTED
} uw_fault_kind;

typedef struct {
    uw_fault_kind kind;
    uint32_t frame;
    int64_t value;       /* the index, the channel's number, and so on */
    const uw_site *site; /* NULL if no instruction was to blame */
} uw_fault;

static inline bool uw_fault_is_error(uw_fault_kind kind) {
    return kind != UW_FAULT_NONE && kind < UW_FAULT_FORGOTTEN;
}

uw_verdict uw_fault_verdict(uw_fault_kind kind);
/* For a fault that is no error. */
uw_limit uw_fault_limit(uw_fault_kind kind);
/* One line for the user. */
const char *uw_fault_message(uw_arena *arena, const uw_model *model, const uw_fault *fault);

#endif
