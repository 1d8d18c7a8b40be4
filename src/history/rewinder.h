/* rewinder.h: a machine at the end of a run, with that run's auxiliary store, ready to go backwards. */
#ifndef UW_REWINDER_H
#define UW_REWINDER_H

#include "history/trail.h"

/* Start with the first three. Errors leave the arena; it must be freed either way. */
typedef struct {
    uw_arena *arena;
    const uw_model *model;
    uw_diagnostics *diagnostics;
    uw_budget budget;
    uw_machine machine;
    uw_aux_store store;
    uint64_t steps; /* still to undo */
    bool was_annotated_afresh;
} uw_rewinder;

/* With `notes`, an observer and a listener can follow the undoing. */
void uw_rewinder_prepare(uw_rewinder *r, bool notes);
/* Each enters a last state: a trail's, or that of another machine, which has made `steps`. */
void uw_rewinder_load(uw_rewinder *r, const uw_trail *trail);
void uw_rewinder_copy(uw_rewinder *r, uw_machine *from, uint64_t steps);
/* Undoes that many, if it has them. With the first step go any edits made before it. */
void uw_rewind(uw_rewinder *r, uint64_t steps);
void uw_rewinder_free(uw_rewinder *r);

#endif
