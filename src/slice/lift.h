/* lift.h: from a run of a slice to a run of the original that does the same. */
#ifndef UW_SLICE_LIFT_H
#define UW_SLICE_LIFT_H

#include "history/trail.h"
#include "slice/cut.h"

/* `cut` is faithful and made `for_replay`; `keep_going` is asked now and then. The new trail lives in the
 * cut's arena, and has the old one's claim. It has still to be replayed: it may end in another error on the
 * way, or in none. Its schedule is NULL if the run could not be followed, or its cycle does not close in
 * time. */
uw_trail uw_lift(const uw_cut *cut, const uw_trail *trail, bool (*keep_going)(void *context), void *context);

#endif
