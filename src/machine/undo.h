/* undo.h: running backwards from saved data, after Hoey and Ulidowski.
 *
 * A machine whose program was compiled with `saves` must have a `store`, and fills it as it moves. Undoing
 * empties it again, and evaluates no guard. The store may hold anything: what could not have been saved is a
 * UW_FAULT_SAVED_DATA, after which the state is still well formed. */
#ifndef UW_UNDO_H
#define UW_UNDO_H

#include "machine/machine.h"

/* Undoes the last `most` steps, or all that there are, with the edits made since. `undone` counts the steps.
 */
bool uw_undo_steps(uw_machine *m, uint64_t most, uint64_t *undone);

/* An edit changes a scalar from outside, between two steps. */
void uw_edit(uw_machine *m, uint32_t offset, const uw_type *type, int64_t value);
/* Undoes the last edit, if no step has been made since; `undone` says whether. */
bool uw_undo_edit(uw_machine *m, bool *undone);

/* Puts the whole state on top of the store, and takes it off into a machine that has just been made. */
void uw_save_state(uw_machine *m);
bool uw_take_saved_state(uw_machine *m);

#endif
