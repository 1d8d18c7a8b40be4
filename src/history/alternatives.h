/* alternatives.h: the moves on offer, in the user's terms. */
#ifndef UW_ALTERNATIVES_H
#define UW_ALTERNATIVES_H

#include "history/scheduler.h"

/* One for each of the machine's moves from `first` on. Running out of memory leaves the arena. */
uw_alternative *uw_describe_moves(uw_arena *arena, uw_scheduler *s, size_t first);

#endif
