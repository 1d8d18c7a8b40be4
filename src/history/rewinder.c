#include "history/rewinder.h"

#include "history/run.h"
#include "machine/undo.h"

static void require(const uw_rewinder *r, bool holds) {
    if (holds)
        return;
    uw_fault_kind kind = r->machine.fault.kind;
    if (kind != UW_FAULT_MEMORY && kind != UW_FAULT_STATE_SIZE)
        uw_file_error(r->diagnostics, NULL, "this trail is damaged: its saved data does not fit its program");
    uw_arena_escape(r->arena);
}

void uw_rewinder_prepare(uw_rewinder *r, bool notes) {
    uw_compile_options variant = {.saves = true, .notes = notes};
    r->budget.limit = r->store.limit = UINT64_MAX;
    if (!uw_machine_init(&r->machine, uw_compile(r->arena, r->model, variant, r->diagnostics), &r->budget))
        uw_arena_escape(r->arena);
    r->machine.store = &r->store;
}

void uw_rewinder_load(uw_rewinder *r, const uw_trail *trail) {
    uw_run_result *run = NULL;
    r->was_annotated_afresh = !uw_trail_can_reverse(trail, r->machine.program);
    if (r->was_annotated_afresh) {
        run = uw_run_decisions(r->model, &(uw_run_options){.trail = trail, .keep_trail = true}, NULL,
                               r->diagnostics);
        trail = run ? run->trail : NULL;
    }
    bool copied = trail && uw_trail_can_reverse(trail, r->machine.program) &&
                  uw_aux_copy(&r->store, &trail->saved.store);
    r->steps = copied ? trail->saved.steps : 0;
    uw_run_result_free(run);
    if (!copied)
        uw_arena_escape(r->arena);
    require(r, uw_take_saved_state(&r->machine));
}

void uw_rewinder_copy(uw_rewinder *r, uw_machine *from, uint64_t steps) {
    uw_aux_store *own = from->store;
    r->steps = steps;
    if (!uw_aux_copy(&r->store, own))
        uw_arena_escape(r->arena);
    from->store = &r->store;
    uw_save_state(from);
    from->store = own;
    if (r->store.broken)
        uw_arena_escape(r->arena);
    require(r, uw_take_saved_state(&r->machine));
}

void uw_rewind(uw_rewinder *r, uint64_t steps) {
    uint64_t undone = 0;
    steps = steps < r->steps ? steps : r->steps;
    require(r, uw_undo_steps(&r->machine, steps, &undone) && undone == steps);
    r->steps -= steps;
    for (bool edited = r->steps == 0; edited;)
        require(r, uw_undo_edit(&r->machine, &edited));
}

void uw_rewinder_free(uw_rewinder *r) {
    uw_machine_free(&r->machine);
    uw_aux_free(&r->store);
}
