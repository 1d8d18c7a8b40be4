/* dive.h: short depth-first searches of a product, to close a long cycle or meet a deep bug before the
 * breadth-first search can get there. Each is a small search of its own, in its own order of moves, and they
 * grow longer as time goes on. They prove nothing. */
#ifndef UW_DIVE_H
#define UW_DIVE_H

#include "search/worker.h"

/* NULL if memory runs out. */
uw_dive *uw_dive_new(const uw_search *search);
/* Expands a few states. Returns a violation, which `path` then leads to, or UW_INCOMPLETE. A transition that
 * is still going at the deadline ends its dive. */
uw_verdict uw_dive_on(uw_dive *dive, double deadline, uw_path *path);
/* Gives up the dive under way, and its memory. */
void uw_dive_end(uw_dive *dive);
/* `dive` may be NULL. */
void uw_dive_free(uw_dive *dive);

#endif
