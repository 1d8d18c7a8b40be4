#include "lossy/stepper.h"

bool uw_stepper_init(uw_stepper *s, const uw_search *search) {
    s->expander.machine = &s->machine;
    s->product.expander = &s->expander;
    s->product.reader = (uw_claim_reader){.claim = search->claim, .machine = &s->machine};
    s->finds_deadlocks = !search->options->ignore_deadlocks;
    if (!uw_machine_init(&s->machine, search->program, search->budget))
        return false;
    uw_reducer_init(&s->reducer, search->reduction, &s->expander);
    s->product.reducer = s->reducer.orders ? &s->reducer : NULL;
    return true;
}

void uw_stepper_free(uw_stepper *s) {
    if (!s->expander.machine)
        return;
    UW_RELEASE(s->machine.budget, s->wanted);
    uw_product_free(&s->product);
    uw_reducer_free(&s->reducer);
    uw_native_free(&s->gear.native);
    uw_expander_free(&s->expander);
    uw_machine_free(&s->machine);
}

bool uw_stepper_start(uw_stepper *s) {
    if (!uw_machine_start(&s->machine))
        return false;
    uw_forget(&s->machine);
    return true;
}

bool uw_stepper_skip(uw_stepper *s, uint64_t skipped) {
    for (uint64_t i = 0; i <= skipped; i++)
        if (uw_stepper_next(s) != UW_SUCCESSOR)
            return false;
    return true;
}

static bool find_way(uw_stepper *s, bool failing) {
    const uw_machine *m = &s->machine;
    for (uw_outcome outcome = UW_SUCCESSOR; (outcome = uw_stepper_next(s)) != UW_NO_MORE;) {
        if (outcome == UW_FAILURE && (failing || !uw_fault_is_error(m->fault.kind)))
            return uw_fault_is_error(m->fault.kind);
        if (outcome == UW_SUCCESSOR && !failing && m->state.count == s->wanted.count &&
            memcmp(m->state.items, s->wanted.items, m->state.count) == 0)
            return true;
    }
    return false;
}

bool uw_stepper_note_way(uw_stepper *s, const uint8_t *state, size_t size, bool failing, uw_path *path) {
    /* A trail need not go round inside an atomic sequence. */
    s->expander.remembers_at_once = s->reducer.takes_notes = true;
    bool found = uw_stepper_expand(s, state, size) == UW_OK && find_way(s, failing);
    if (found && uw_reduced_is_stuck(&s->reducer)) /* The claim has moved by itself. */
        path->transitions++;
    else if (found)
        found = uw_reduced_note_decisions(&s->reducer, &path->decisions, &path->transitions);
    s->expander.remembers_at_once = s->reducer.takes_notes = false;
    return found;
}
