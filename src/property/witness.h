/* witness.h: from what a search found against a claim, to a trail. */
#ifndef UW_WITNESS_H
#define UW_WITNESS_H

#include "history/trail.h"
#include "machine/transition.h"
#include "property/claim.h"

/* A path through the product of a model and a claim. */
typedef struct {
    uw_decisions decisions;
    uint64_t transitions;
    uint64_t cycle_length; /* the last so many transitions repeat; 0 if none do */
} uw_path;

/* The trail lives in the arena. Its cycle is as short, and starts as early, as the same endless run allows.
 */
uw_trail uw_trail_along(uw_arena *arena, const uw_model *model, const uw_claim *claim, const uw_path *path,
                        bool fair, uw_diagnostics *diagnostics);

typedef struct {
    uint32_t pid;
    const uw_point *point; /* NULL if there is none */
} uw_parked;

/* A process that stands at a progress label where the path ends. */
uw_parked uw_find_parked(uw_arena *arena, const uw_claim *claim, const uw_path *path,
                         uw_diagnostics *diagnostics);

#endif
