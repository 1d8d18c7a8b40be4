#include "history/trail.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/host.h"
#include "machine/undo.h"

const uw_model *uw_trail_model(const uw_trail *trail) {
    return trail->model;
}

const char *uw_trail_schedule(const uw_trail *trail) {
    return trail->schedule;
}

const uw_trail *uw_trail_other(const uw_trail *trail) {
    return trail->other;
}

void uw_trail_free(uw_trail *trail) {
    if (trail) {
        uw_model_free(trail->own_model);
        uw_aux_free(&trail->saved.store);
        uw_arena_free(&trail->arena);
    }
    free(trail);
}

void uw_trail_add_edit(uw_trail *trail, uw_arena *arena, uw_edit_request edit) {
    edit.thread = uw_copy(arena, edit.thread, strlen(edit.thread));
    edit.place = uw_copy(arena, edit.place, strlen(edit.place));
    UW_PUSH(arena, trail->edits, edit);
}

uint64_t uw_store_limit(void) {
    return uw_free_memory() / 2;
}

static uint64_t fingerprint_of(const uw_trail *trail, const uw_program *program) {
    return program->fingerprint ^ uw_hash(trail->schedule, strlen(trail->schedule));
}

void uw_trail_take_store(uw_trail *trail, uw_machine *m, uint64_t steps) {
    uw_save_state(m);
    if (m->store->broken)
        uw_aux_free(m->store);
    trail->saved = (uw_trail_data){fingerprint_of(trail, m->program), steps, *m->store};
    *m->store = (uw_aux_store){.limit = m->store->limit};
}

bool uw_trail_can_reverse(const uw_trail *trail, const uw_program *program) {
    return trail->saved.store.size && trail->saved.fingerprint == fingerprint_of(trail, program);
}
