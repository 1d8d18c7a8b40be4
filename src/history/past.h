/* past.h: a run, as its auxiliary store tells it. It is read by undoing the run with a listener. */
#ifndef UW_PAST_H
#define UW_PAST_H

#include "base/map.h"
#include "base/names.h"
#include "history/rewinder.h"

/* One life of a frame. */
typedef struct {
    uint32_t parent;      /* UW_NOBODY for a process */
    const uw_node *start; /* the statement at which its parent waited */
    bool is_call;
} uw_activation;

/* A statement's part in a step. */
typedef struct {
    uint64_t id;
    uint32_t edge, activation;
} uw_event;

typedef struct {
    const char *name;
    UW_LIST(uw_saved_entry) entries; /* the newest first */
} uw_value_stack;

typedef struct {
    UW_LIST(uw_event) events; /* in order */
    UW_LIST(uw_activation) activations;
    UW_LIST(uw_value_stack *) values; /* what was overwritten or removed, by name */
} uw_past;

/* The rewinder must have been prepared with notes, and have no state yet: it is given that of the trail, or
 * else of the machine, and ends in the first state. */
uw_past uw_read_past(uw_rewinder *r, const uw_trail *trail, uw_machine *machine, uint64_t steps,
                     bool with_values);

#endif
