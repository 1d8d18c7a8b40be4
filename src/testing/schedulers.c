#include "testing/schedulers.h"

enum {
    LONGEST_TURN = 1024, /* of a thread under noise, so that one that spins alone lets the others in */
    RAREST_NOISE = 7,    /* these two as powers of two */
    LONGEST_SLEEP = 11,
    STEPS_BETWEEN_LOOKS = 4
};

/* Asks the frames in a random order, so that each one that can move is as likely to be the first. */
static bool offer_anyone(uw_walk *w, bool wakes_sleepers, uw_offer *offer) {
    uw_list_movers(w->purse, &w->seats, &w->machine);
    uint32_t *movers = w->seats.movers.items;
    for (size_t left = w->seats.movers.count; left > 0; left--) {
        size_t drawn = uw_random_up_to(&w->random, left - 1);
        uint32_t frame = movers[drawn];
        movers[drawn] = movers[left - 1];
        movers[left - 1] = frame;
        if ((wakes_sleepers || w->seats.of_frame.items[frame].resumes <= w->steps) &&
            uw_walk_offer(w, frame, offer))
            return true;
    }
    return false;
}

static bool offer_or_wait(uw_walk *w, uw_offer *offer) {
    return !w->is_over && (offer_anyone(w, true, offer) || (uw_walk_wait(w) && offer_anyone(w, true, offer)));
}

void uw_step_at_random(uw_walk *w) {
    uw_offer offer;
    if (uw_walk_begin_step(w, &offer) || offer_or_wait(w, &offer))
        uw_walk_choose(w, offer);
}

void uw_walk_at_random(uw_walk *w) {
    while (!w->is_over)
        uw_step_at_random(w);
}

/* ---- Noise ---- */

static bool offer_with_noise(uw_walk *w, unsigned rarity, uint64_t longest_sleep, uw_offer *offer) {
    uint32_t frame = w->seats.current;
    if (w->is_over)
        return false;
    if (frame != UW_NOBODY) {
        uw_seat *seat = &w->seats.of_frame.items[frame];
        if (++seat->burst % LONGEST_TURN == 0 ||
            (uw_plan_at(w->facts, &w->machine, frame)->is_shared && uw_one_in(&w->random, rarity)))
            seat->resumes = w->steps + 1 + uw_random_up_to(&w->random, longest_sleep);
        else if (seat->resumes <= w->steps && uw_walk_offer(w, frame, offer))
            return true;
    }
    return offer_anyone(w, false, offer) || offer_or_wait(w, offer);
}

void uw_walk_with_noise(uw_walk *w) {
    unsigned rarity = 1 + (unsigned)uw_random_up_to(&w->random, RAREST_NOISE - 1);
    uint64_t longest_sleep = UINT64_C(1) << uw_random_up_to(&w->random, LONGEST_SLEEP);
    for (uw_offer offer; !w->is_over;)
        if (uw_walk_begin_step(w, &offer) || offer_with_noise(w, rarity, longest_sleep, &offer))
            uw_walk_choose(w, offer);
}

/* ---- PCT ---- */

typedef struct {
    uint64_t changes[UW_DEEPEST_PCT - 1]; /* after that many shared steps; 0 for never */
    int64_t lowest;
    uint64_t patience;
    uint64_t steps_unchanged; /* since a rank was last lowered */
    uw_loop_watch *watch;
} priorities;

static bool offer_highest(uw_walk *w, uw_offer *offer) {
    uw_list_movers(w->purse, &w->seats, &w->machine);
    const uw_seat *seats = w->seats.of_frame.items;
    uint32_t current = w->seats.current;
    bool found = current != UW_NOBODY && uw_walk_offer(w, current, offer);
    UW_EACH (frame, w->seats.movers) {
        uw_offer higher;
        if (*frame != current && (!found || seats[*frame].rank > seats[offer->frame].rank) &&
            uw_walk_offer(w, *frame, &higher)) {
            *offer = higher;
            found = true;
        }
    }
    return found && !w->is_over;
}

/* With fixed ranks, a state that comes round again would do so for ever, unless a choice gets it out. */
static bool is_spinning(uw_walk *w, priorities *p) {
    bool repeated = false;
    if (++p->steps_unchanged % STEPS_BETWEEN_LOOKS == 0 &&
        !uw_watch_for_loop(&w->machine, p->watch, 0, &repeated))
        uw_walk_fail(w, w->machine.fault.kind);
    return repeated || p->steps_unchanged >= p->patience;
}

static void adjust_rank(uw_walk *w, priorities *p) {
    int64_t rank = 0;
    for (unsigned i = 0; i < UW_COUNT(p->changes); i++)
        if (p->changes[i] && p->changes[i] <= w->shared_steps) {
            p->changes[i] = 0;
            rank = i + 1;
        }
    if (!rank && is_spinning(w, p))
        rank = --p->lowest;
    if (!rank || w->seats.current == UW_NOBODY)
        return;
    w->seats.of_frame.items[w->seats.current].rank = rank;
    p->steps_unchanged = p->watch->visits = 0;
}

void uw_walk_by_priority(uw_walk *w, unsigned depth, uint64_t shared_steps, uint64_t patience) {
    priorities p = {.patience = patience, .watch = &w->watch};
    w->watch.visits = 0;
    for (unsigned i = 0; i + 1 < depth && shared_steps; i++)
        p.changes[i] = 1 + uw_random_up_to(&w->random, shared_steps - 1);
    for (uw_offer offer; !w->is_over;) {
        if (uw_walk_begin_step(w, &offer) ||
            (!w->is_over && (offer_highest(w, &offer) || (uw_walk_wait(w) && offer_highest(w, &offer)))))
            uw_walk_choose(w, offer);
        if (!w->is_over)
            adjust_rank(w, &p);
    }
}
