/* layout.h: where everything lies in a state.
 *
 *   state = globals, their channels, [_last], [monitor's pc] | frame ... | [0, the queues' items]
 *   frame = pc, [priority], variables, their channels
 *
 * A pc names a point, and so its unit and the frame's size; no pc is 0. Frames stand in preorder: each is
 * followed by as many child frames as its `children` variable says. A channel is a 16-bit length and its
 * slots, with free ones zeroed. Nothing holds an address, and every byte past the end is zero, so equal
 * states are equal bytes, and a state's size can be worked out from it. */
#ifndef UW_LAYOUT_H
#define UW_LAYOUT_H

#include "base/diagnostics.h"
#include "model/model.h"

enum { UW_CHANNEL_HEADER = 2, UW_QUEUE_GAP = 4, UW_QUEUE_ITEM = 8 };

typedef struct {
    uint32_t offset; /* of its length; in a unit's list, from the frame's start */
    const uw_channel_type *type;
    const uw_variable *variable; /* the one that first holds its number, */
    uint32_t within;             /* at this offset */
} uw_channel;

typedef struct {
    uint32_t size;
    UW_LIST(uw_channel) channels;
} uw_area;

typedef struct {
    uint32_t pc_size, pc_mask, pc_count;
    uint32_t *pcs;      /* by point; 0 where no frame can stand */
    uint32_t *pc_spans; /* by unit: its pcs lie in an aligned range of this size, a power of two */
    uint32_t *offsets;  /* by variable */
    uw_area globals;
    uw_area *frames; /* by unit */
    uint32_t last_offset, monitor_offset;
    UW_LIST(const uw_variable *) queues;
    /* Each is followed by a mirror of its bytes, which says which of them this transition has written. */
    UW_LIST(const uw_variable *) forgotten;
    bool has_local_channels;
} uw_layout;

/* `forgotten` says, by variable, which globals are left out of stored states; it may be NULL.
 * A model that passes a limit is an error, which leaves the arena. */
uw_layout uw_lay_out(uw_arena *arena, const uw_model *model, const bool *forgotten,
                     uw_diagnostics *diagnostics);

#endif
