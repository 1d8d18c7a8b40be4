#include "search/probe.h"

#include "base/hash.h"
#include "base/host.h"

enum {
    VISITED_BITS = 1 << 20,
    SHORTEST_LIMIT = 5000,
    MOST_STALE_STEPS = 100,
    MOST_MOVES = 64, /* a state with more has only a sample of them tried */
    SAMPLED_MOVES = 2,
    MOST_PATHS = 64,       /* through one atomic sequence */
    WORK_AT_A_TIME = 2048, /* bytes of states */
    STEPS_PER_TURN = 256   /* how long some walks stay with one order of threads */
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

/* Scores the transitions of one move. Returns a violation; UW_OK; or UW_INCOMPLETE to end the walk. */
static uw_verdict try_move(uw_probe *probe, size_t index) {
    uw_expander *x = &probe->expander;
    uw_machine *m = &probe->machine;
    const uw_move move = m->moves.items[index];
    uw_expand_only(x, index, uw_random_up_to(&probe->random, move.span));
    for (unsigned seen = 0; seen < (move.span ? 1 : MOST_PATHS); seen++) {
        uw_outcome outcome = uw_next_transition(x);
        if (outcome == UW_NO_MORE)
            break;
        if (outcome == UW_FAILURE) {
            uw_verdict verdict = uw_fault_verdict(m->fault.kind);
            return uw_note_decisions(x, &probe->path) ? verdict : UW_INCOMPLETE;
        }
        size_t bit = visited_bit(probe, m->state.items, m->state.count);
        uint64_t points = score(probe, &move, bit) | 1;
        if (points <= probe->best_score)
            continue;
        probe->best_score = points;
        probe->best_bit = bit;
        probe->best_decisions.count = 0;
        if (!UW_ASSIGN(m->budget, probe->best, m->state) || !uw_note_decisions(x, &probe->best_decisions))
            return UW_INCOMPLETE;
    }
    return UW_OK;
}

/* Returns as try_move does. It starts at a random move, for one may never end, or there may be too many. */
static uw_verdict take_step(uw_probe *probe, bool find_deadlocks) {
    uw_machine *m = &probe->machine;
    if (!uw_load(m, probe->state.items, probe->state.count) || !uw_expand(&probe->expander))
        return UW_INCOMPLETE;
    if (uw_is_stuck(&probe->expander))
        return find_deadlocks && !uw_is_proper_end(m) ? UW_DEADLOCK : UW_INCOMPLETE;
    size_t moves = m->moves.count;
    size_t first = uw_random_up_to(&probe->random, moves - 1);
    probe->best_score = 0;
    for (size_t i = 0; i < (moves <= MOST_MOVES ? moves : SAMPLED_MOVES); i++) {
        uw_verdict verdict = try_move(probe, (first + i) % moves);
        if (verdict != UW_OK)
            return verdict;
    }
    mark_visited(probe, probe->best_bit);
    probe->stale = probe->best_score >> 63 ? 0 : probe->stale + 1;
    bool goes_on = probe->best_score && ++probe->length < probe->most && probe->stale < MOST_STALE_STEPS &&
                   UW_ASSIGN(m->budget, probe->state, probe->best) &&
                   UW_APPEND(m->budget, probe->path, probe->best_decisions);
    return goes_on ? UW_OK : UW_INCOMPLETE;
}

static bool is_in_time(void *probe) {
    return uw_clock() < ((uw_probe *)probe)->deadline;
}

bool uw_probe_init(uw_probe *probe, const uw_program *program, uw_budget *budget) {
    probe->expander.machine = &probe->machine;
    bool ready = uw_machine_init(&probe->machine, program, budget);
    probe->machine.observer = (uw_observer){.keep_going = is_in_time, .context = probe};
    return ready;
}

uw_verdict uw_probe_walk(uw_probe *probe, bool find_deadlocks, double deadline) {
    probe->deadline = deadline;
    for (size_t work = 0; work < WORK_AT_A_TIME; work += probe->state.count + 64, probe->steps++) {
        uw_verdict verdict = probe->most || begin_walk(probe, &probe->machine)
                                 ? take_step(probe, find_deadlocks)
                                 : UW_INCOMPLETE;
        if (verdict != UW_OK) {
            probe->most = 0;
            return verdict;
        }
    }
    return UW_INCOMPLETE;
}

void uw_probe_free(uw_probe *probe, uw_budget *budget) {
    if (probe->expander.machine)
        uw_expander_free(&probe->expander);
    uw_machine_free(&probe->machine);
    UW_RELEASE(budget, probe->state);
    UW_RELEASE(budget, probe->best);
    UW_RELEASE(budget, probe->path);
    UW_RELEASE(budget, probe->best_decisions);
    UW_RELEASE(budget, probe->visited);
}
