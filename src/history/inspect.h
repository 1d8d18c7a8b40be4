/* inspect.h: a state, as a user asks about it: by thread name, and by expression. */
#ifndef UW_INSPECT_H
#define UW_INSPECT_H

#include "front/query.h"
#include "machine/machine.h"

/* A change made from outside, before the step with that number. */
typedef struct {
    uint64_t step;
    const char *thread; /* whose names `place` uses; "" for none */
    uint32_t level;     /* how many calls out from that thread's innermost */
    const char *place;
    int64_t value;
} uw_edit_request;

const char *uw_thread_name(uw_arena *arena, const uw_machine *m, uint32_t frame);
/* The innermost call of the thread whose first frame that is. */
uint32_t uw_innermost_frame(const uw_machine *m, uint32_t thread_frame);
/* The frame `level` calls out from the named thread's innermost; UW_NOBODY if there is none. */
uint32_t uw_find_frame(uw_arena *arena, const uw_machine *m, const char *thread, uint32_t level);
/* The same, with a text to work in. */
uint32_t uw_frame_named(uw_text *name, const uw_machine *m, const char *thread, uint32_t level);
/* In a deadlock, whether it is one of the frames to blame. */
bool uw_is_waiting(const uw_machine *m, uint32_t frame);
/* The first statement that a frame could go on with. NULL if there is none. */
const uw_edge *uw_next_edge(const uw_machine *m, uint32_t frame);
/* `frame` may be UW_NOBODY. */
uw_viewpoint uw_viewpoint_of(const uw_machine *m, uint32_t frame);

/* Whether it needs a frame to be evaluated in. */
bool uw_reads_locals(const uw_expr *expr);

/* These three report an error, such as an index out of range, and leave the arena. */
int64_t uw_require_value(uw_arena *arena, uw_machine *m, const uw_expr *expr, uint32_t frame,
                         uw_diagnostics *diagnostics);
uint32_t uw_require_offset(uw_arena *arena, uw_machine *m, const uw_expr *place, uint32_t frame,
                           uw_diagnostics *diagnostics);
uint32_t uw_require_settable(uw_arena *arena, uw_machine *m, const uw_expr *place, int64_t value,
                             uint32_t frame, uw_diagnostics *diagnostics);

/* Makes the edit, and returns its offset. The observer is told of a write whose site has no edge. One that
 * does not fit is an error, which leaves the arena. */
uint32_t uw_apply_edit(uw_arena *arena, uw_machine *m, const uw_edit_request *edit,
                       uw_diagnostics *diagnostics);

#endif
