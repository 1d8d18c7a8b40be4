/* sliceable.h: random programs in which some statements matter and many do not. The same seed always gives
 * the same program. Each has the globals a and b, below 3, and asserts that they are not the pair `probe`. */
#ifndef SLICEABLE_H
#define SLICEABLE_H

#include "base/arena.h"

enum { PROBES = 9 };

/* Its first proctype is P0, and has the label `here`. */
const char *sliceable_promela(uw_arena *arena, uint64_t seed, unsigned probe);
const char *sliceable_par(uw_arena *arena, uint64_t seed, unsigned probe);

#endif
