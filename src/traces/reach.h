/* reach.h: whether some run leads to a position, and the positions from which none leads on. */
#ifndef UW_REACH_H
#define UW_REACH_H

#include "traces/strands.h"

typedef struct uw_reacher uw_reacher;

uw_reacher *uw_reacher_new(uw_pool *pool, const uw_strands *variant);
/* `target` has each strand's next op. The course lasts until the next call. */
bool uw_reach(uw_reacher *r, const uint32_t *target, uw_course *course);

/* Each visits a run into every such position that can be reached (deadlocks.c). */
bool uw_each_deadlock(uw_task *task, const uw_strands *variant, uw_course_visitor visitor);
bool uw_each_end(uw_task *task, const uw_strands *variant, uw_course_visitor visitor);

#endif
