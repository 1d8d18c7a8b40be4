/* Finding the way to a stored state again. No state has a link to its parent; the lineage narrows each parent
 * down to one chunk, and expanding that chunk again finds it. */
#include "search/worker.h"

typedef struct {
    uw_worker *worker;
    UW_BUFFER(uint8_t) wanted;
    uw_decisions *reversed;
} tracer;

static void reverse(uw_decisions *decisions, size_t first) {
    for (size_t end = decisions->count; first + 1 < end; first++, end--) {
        uint64_t held = decisions->items[first];
        decisions->items[first] = decisions->items[end - 1];
        decisions->items[end - 1] = held;
    }
}

static bool note_transition(tracer *t) {
    size_t first = t->reversed->count;
    bool noted = uw_note_decisions(&t->worker->expander, t->reversed);
    reverse(t->reversed, first);
    return noted;
}

/* Leaves the expander at the transition from `id` that fails, or else at the one that gives `wanted`. */
static bool find_transition(tracer *t, uint32_t id, bool failing) {
    uw_expander *x = &t->worker->expander;
    const uw_machine *m = x->machine;
    if (!uw_load_stored(t->worker, id) || !uw_expand(x))
        return false;
    for (uw_outcome outcome = UW_SUCCESSOR; (outcome = uw_next_transition(x)) != UW_NO_MORE;) {
        if (outcome == UW_FAILURE && (failing || !uw_fault_is_error(m->fault.kind)))
            return uw_fault_is_error(m->fault.kind);
        if (outcome == UW_SUCCESSOR && !failing && m->state.count == t->wanted.count &&
            memcmp(m->state.items, t->wanted.items, m->state.count) == 0)
            return true;
    }
    return false;
}

static bool step_back(tracer *t, uw_range parents, uint32_t *id) {
    uw_machine *m = &t->worker->machine;
    if (!uw_load_stored(t->worker, *id) || !UW_ASSIGN(m->budget, t->wanted, m->state))
        return false;
    for (*id = parents.first; *id < parents.first + parents.count; ++*id)
        if (find_transition(t, *id, false))
            return note_transition(t);
    return false;
}

bool uw_trace_back(uw_worker *worker, uw_decisions *path) {
    const uw_team *team = worker->team;
    tracer t = {.worker = worker, .reversed = path};
    uint32_t id = team->culprit;
    bool fine = uw_writer_refresh(&worker->hand.writer) &&
                (team->verdict == UW_DEADLOCK || (find_transition(&t, id, true) && note_transition(&t)));
    for (size_t i = team->frontier.lineage.count; fine && id != 0 && i-- > 0;) {
        uw_lineage lineage = team->frontier.lineage.items[i];
        if (id - lineage.children.first < lineage.children.count)
            fine = step_back(&t, lineage.parents, &id);
    }
    reverse(path, 0);
    UW_RELEASE(worker->machine.budget, t.wanted);
    return fine;
}
