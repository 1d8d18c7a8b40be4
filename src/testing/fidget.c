/* The order in which a sketch's nodes are made. It still matters: a critical read sees only the writes that
 * have been made, so threads that can put off their decisions go first. */
#include "testing/fidget.h"

#include "testing/schedulers.h"

enum {
    FEW_STEPS = 8,       /* a graph that ends sooner was hardly worth making */
    LONGEST_PAUSE = 255, /* plain steps between such graphs */
    MOST_DOUBTS = 24,
    MOST_RIVALS = 16, /* for one step; a larger crowd is sampled */
    STEPS_BETWEEN_POLLS = 256
};

static const uint64_t barred = UINT64_MAX; /* as a seat's `resumes` */

/* Drawn for each run. Chances are one in a power of two. */
typedef struct {
    uint64_t most_steps;    /* in one graph */
    uint32_t longest_burst; /* of steps that decide nothing */
    unsigned fickleness; /* the chance that a thread gets a new rank after a decision; 0: nobody has a rank */
    unsigned haste;      /* the chance that a barred thread ends the graph at once */
    bool spawns_first;
} mood;

typedef struct {
    uw_sketch *sketch;
    uw_walk *walk;
    mood mood;
    uint64_t changes; /* steps in this graph that could have unblocked somebody */
    uint64_t waiter;  /* the key of a thread that the graph could not move, or 0 */
    uint64_t waiters;
} fidgeter;

static uint64_t up_to_power(uw_random *random, unsigned least, unsigned most) {
    return UINT64_C(1) << (least + uw_random_up_to(random, most - least));
}

static mood draw_mood(uw_sketch *s) {
    static const unsigned fickleness[] = {0, 0, 1, 3, 6, 6};
    uw_walk *w = s->graph.walk;
    uw_random *random = &w->random;
    bool is_patient = !uw_one_in(random, 2);
    uint64_t burst = is_patient             ? w->most_steps / 4 + 1
                     : uw_one_in(random, 1) ? 0
                                            : up_to_power(random, 0, 6);
    s->tries = uw_one_in(random, 3) ? (unsigned)uw_random_up_to(random, 1) : 3;
    s->graph.likes_fleeting = uw_random_up_to(random, 2) == 0;
    s->doubts = MOST_DOUBTS;
    s->graph.staleness = uw_one_in(random, 3) ? 1 + (unsigned)uw_random_up_to(random, 3) : 0;
    return (mood){.most_steps = uw_one_in(random, 3) ? up_to_power(random, 4, 10) : UINT64_MAX,
                  .longest_burst = burst < UINT32_MAX ? (uint32_t)burst : UINT32_MAX,
                  .fickleness = fickleness[uw_random_up_to(random, UW_COUNT(fickleness) - 1)],
                  .haste = uw_one_in(random, 1) ? (unsigned)uw_random_up_to(random, 3) : 16,
                  .spawns_first = !uw_one_in(random, 2)};
}

/* ---- Within a graph ---- */

static bool is_quiet(const fidgeter *f, const uw_seat *seat, const uw_point_plan *plan) {
    return !plan->is_decisive && !plan->spawns && seat->burst < f->mood.longest_burst;
}

static uint32_t choose_frame(fidgeter *f) {
    uw_sketch *s = f->sketch;
    const uw_test_facts *facts = f->walk->facts;
    const uw_seat *seats = s->seats.of_frame.items;
    uint32_t best = s->seats.current;
    if (best != UW_NOBODY && seats[best].resumes <= f->changes &&
        is_quiet(f, &seats[best], uw_plan_at(facts, &s->machine, best)))
        return best;
    best = UW_NOBODY;
    uint64_t best_score = 0;
    uint64_t salt = uw_random_next(&f->walk->random);
    uw_list_movers(f->walk->purse, &s->seats, &s->machine);
    size_t count = s->seats.movers.count;
    size_t at = count > MOST_RIVALS ? uw_random_up_to(&f->walk->random, count - 1) : 0;
    for (size_t asked = 0; asked < count && (asked < MOST_RIVALS || best == UW_NOBODY); asked++) {
        const uint32_t *frame = &s->seats.movers.items[at];
        const uw_seat *seat = &seats[*frame];
        at = at + 1 < count ? at + 1 : 0;
        if (seat->resumes > f->changes)
            continue;
        const uw_point_plan *plan = uw_plan_at(facts, &s->machine, *frame);
        uint64_t urgency = plan->spawns && f->mood.spawns_first ? 2 : is_quiet(f, seat, plan);
        uint64_t score =
            urgency << 62 | (f->mood.fickleness ? (uint64_t)seat->rank : uw_scramble(salt + *frame) >> 2);
        if (score >= best_score) {
            best_score = score;
            best = *frame;
        }
    }
    return best;
}

static void note_waiter(fidgeter *f, uint64_t key) {
    if (uw_random_up_to(&f->walk->random, f->waiters++) == 0)
        f->waiter = key;
}

static void note_step(fidgeter *f, const uw_point_plan *plan, uint64_t shape) {
    uw_sketch *s = f->sketch;
    f->changes += !plan->is_inert || s->machine.shape != shape;
    if (s->seats.current == UW_NOBODY)
        return;
    uw_seat *seat = &s->seats.of_frame.items[s->seats.current];
    if (!is_quiet(f, seat, plan) && f->mood.fickleness && uw_one_in(&f->walk->random, f->mood.fickleness))
        seat->rank = uw_rank_from(uw_random_next(&f->walk->random));
    seat->burst = plan->is_decisive ? 0 : seat->burst + 1;
}

/* Returns whether it stopped for a process to be started. */
static bool grow_graph(fidgeter *f) {
    uw_sketch *s = f->sketch;
    f->changes = f->waiter = f->waiters = 0;
    for (uint64_t turns = 1; s->moves.count < f->mood.most_steps; turns++) {
        uint32_t frame = choose_frame(f);
        if (frame == UW_NOBODY ||
            ((turns % STEPS_BETWEEN_POLLS == 0 || s->machine.state.count > UW_LARGE_STATE) &&
             !uw_walk_goes_on(f->walk)))
            break;
        const uw_point_plan *plan = uw_plan_at(f->walk->facts, &s->machine, frame);
        uint64_t key = s->seats.of_frame.items[frame].key;
        uint64_t shape = s->machine.shape;
        switch (uw_sketch_step(s, frame)) {
        case UW_SKETCH_STEPPED: note_step(f, plan, shape); break;
        case UW_SKETCH_BLOCKED: s->seats.of_frame.items[frame].resumes = f->changes + 1; break;
        case UW_SKETCH_CLOSED: f->waiter = key; return false;
        case UW_SKETCH_BARRED:
            s->seats.of_frame.items[frame].resumes = barred;
            note_waiter(f, key);
            if ((plan->spawns && f->mood.spawns_first) || uw_one_in(&f->walk->random, f->mood.haste)) {
                f->waiter = key;
                return plan->spawns;
            }
        }
    }
    return false;
}

/* ---- Between graphs ---- */

/* The machine says whether that step is open, and if nothing is, whether this is a deadlock or a timeout. */
static void step_plainly(uw_walk *w, uint64_t waiter) {
    uint32_t frame = waiter ? uw_find_seat(&w->seats, waiter) : UW_NOBODY;
    uw_offer offer;
    if (uw_walk_begin_step(w, &offer) || (frame != UW_NOBODY && uw_walk_offer(w, frame, &offer)))
        uw_walk_choose(w, offer);
    else
        uw_step_at_random(w);
}

static void leave_atomic_section(uw_walk *w) {
    for (uw_offer offer; w->machine.holder != UW_NOBODY && uw_walk_begin_step(w, &offer);)
        uw_walk_choose(w, offer);
}

void uw_fidget(uw_sketch *s, bool defers) {
    uw_walk *w = s->graph.walk;
    fidgeter f = {.sketch = s, .walk = w, .mood = draw_mood(s)};
    s->defers = defers;
    memset(s->graph.tried_pairs, 0, sizeof s->graph.tried_pairs);
    if (s->machine.program)
        memset(s->machine.taken.items, 0, w->facts->model->edges.count);
    if (w->facts->model->has_priorities) /* Each step then depends on what all others can do. */
        uw_walk_at_random(w);
    for (uint64_t pause = 0; !w->is_over; leave_atomic_section(w)) {
        uw_sketch_open(s);
        bool spawns = grow_graph(&f);
        uw_sketch_commit(s);
        step_plainly(w, f.waiter);
        pause = spawns || s->moves.count >= FEW_STEPS ? 0 : (2 * pause + 1) & LONGEST_PAUSE;
        for (uint64_t step = 1; step < pause && !w->is_over; step++)
            uw_step_at_random(w);
    }
}
