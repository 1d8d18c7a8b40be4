#include "search/probe.h"

#include "base/hash.h"

enum {
    VISITED_BITS = 1 << 20,
    SHORTEST_LIMIT = 1000,
    MOST_STALE_STEPS = 100,
    MOST_SUCCESSORS = 1024, /* looked at from one state */
    STEPS_PER_TURN = 256    /* how long some walks stay with one order of threads */
};

/* A walk may be a quarter as long as all before it, so every depth gets its tries and none takes all the
 * time. */
static bool begin_walk(uw_probe *probe, uw_machine *m) {
    probe->walks++;
    probe->length = probe->stale = probe->path.count = 0;
    probe->most = SHORTEST_LIMIT + probe->steps / 4;
    probe->habits = uw_random_next(&probe->random);
    if (!UW_RESERVE(m->budget, probe->visited, VISITED_BITS / 64) || !uw_machine_start(m))
        return false;
    uw_forget(m);
    return UW_ASSIGN(m->budget, probe->state, m->state);
}

static size_t visited_bit(const uw_probe *probe, const uint8_t *state, size_t size) {
    return uw_scramble(uw_hash(state, size) + probe->walks) % VISITED_BITS;
}

static void mark_visited(uw_probe *probe, size_t bit) {
    if (++probe->marks > VISITED_BITS / 256) {
        memset(probe->visited.items, 0, VISITED_BITS / 8);
        probe->marks = 0;
    }
    probe->visited.items[bit / 64] |= UINT64_C(1) << bit % 64;
}

/* The walk takes the successor that scores highest. A state that it has not seen beats any that it has. */
static uint64_t score(uw_probe *probe, const uw_move *move, size_t bit) {
    uint64_t chance = uw_random_next(&probe->random) >> 44;
    uint64_t statement = uw_scramble(probe->habits + move->edge) >> 44;
    uint64_t thread = uw_scramble(~probe->habits + move->frame) >> 44;
    uint64_t turn = uw_scramble(probe->habits + move->frame + (probe->length / STEPS_PER_TURN << 32)) >> 44;
    if (probe->visited.items[bit / 64] >> bit % 64 & 1)
        return chance;
    uint64_t liking = 0;
    switch (probe->walks % 6) {
    case 0: liking = chance; break;
    case 1: liking = thread << 40 | statement << 20 | chance; break;
    case 2: liking = turn << 20 | chance; break;
    case 3: liking = statement + chance; break;
    default: liking = statement << 20 | chance;
    }
    return UINT64_C(1) << 63 | liking;
}

/* Returns a violation; UW_OK if the walk has moved on; UW_INCOMPLETE if it is over. */
static uw_verdict take_step(uw_probe *probe, uw_expander *x, bool find_deadlocks) {
    uw_machine *m = x->machine;
    if (!uw_load(m, probe->state.items, probe->state.count) || !uw_expand(x))
        return UW_INCOMPLETE;
    if (uw_is_stuck(x))
        return find_deadlocks && !uw_is_proper_end(m) ? UW_DEADLOCK : UW_INCOMPLETE;
    uint64_t best = 0;
    size_t best_bit = 0;
    uw_outcome outcome = UW_SUCCESSOR;
    for (unsigned seen = 0; seen < MOST_SUCCESSORS && (outcome = uw_next_transition(x)) == UW_SUCCESSOR;
         seen++) {
        size_t bit = visited_bit(probe, m->state.items, m->state.count);
        uint64_t points = score(probe, uw_first_move(x), bit) | 1;
        if (points <= best)
            continue;
        best = points;
        best_bit = bit;
        probe->best_decisions.count = 0;
        if (!UW_ASSIGN(m->budget, probe->best, m->state) || !uw_note_decisions(x, &probe->best_decisions))
            return UW_INCOMPLETE;
    }
    if (outcome == UW_FAILURE) {
        uw_verdict verdict = uw_fault_verdict(m->fault.kind);
        return uw_note_decisions(x, &probe->path) ? verdict : UW_INCOMPLETE;
    }
    mark_visited(probe, best_bit);
    probe->stale = best >> 63 ? 0 : probe->stale + 1;
    bool goes_on = best && ++probe->length < probe->most && probe->stale < MOST_STALE_STEPS &&
                   UW_ASSIGN(m->budget, probe->state, probe->best) &&
                   UW_APPEND(m->budget, probe->path, probe->best_decisions);
    return goes_on ? UW_OK : UW_INCOMPLETE;
}

uw_verdict uw_probe_walk(uw_probe *probe, uw_expander *expander, bool find_deadlocks, unsigned steps) {
    for (; steps > 0; steps--, probe->steps++) {
        bool is_walking = probe->most || begin_walk(probe, expander->machine);
        uw_verdict verdict = is_walking ? take_step(probe, expander, find_deadlocks) : UW_INCOMPLETE;
        if (verdict != UW_OK)
            probe->most = 0;
        if (uw_verdict_is_violation(verdict))
            return verdict;
    }
    return UW_INCOMPLETE;
}

void uw_probe_free(uw_probe *probe, uw_budget *budget) {
    UW_RELEASE(budget, probe->state);
    UW_RELEASE(budget, probe->best);
    UW_RELEASE(budget, probe->path);
    UW_RELEASE(budget, probe->best_decisions);
    UW_RELEASE(budget, probe->visited);
}
