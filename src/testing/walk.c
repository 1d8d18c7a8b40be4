#include "testing/walk.h"

#include "base/hash.h"

enum { STEPS_BETWEEN_POLLS = 256, STEPS_BETWEEN_SAMPLES = 7, LEAST_STALE_STEPS = 200 };

static void finish(uw_walk *w, uw_verdict verdict, uw_limit limit) {
    w->is_over = true;
    w->verdict = verdict;
    w->limit = limit;
}

void uw_walk_fail(uw_walk *w, uw_fault_kind kind) {
    finish(w, uw_fault_verdict(kind), uw_fault_is_error(kind) ? UW_LIMIT_NONE : uw_fault_limit(kind));
}

bool uw_walk_goes_on(uw_walk *w) {
    if (!w->is_over && w->observer.keep_going && !w->observer.keep_going(w->observer.context))
        finish(w, UW_INCOMPLETE, UW_LIMIT_CANCELLED);
    return !w->is_over;
}

/* ---- Who wrote what ---- */

static void open_writers(uw_walk *w, uint32_t offset, uint32_t size, uw_variable_list variables) {
    UW_ROOM(w->purse, w->writers, w->writers.count + size);
    uint32_t *gap = w->writers.items + offset;
    memmove(gap + size, gap, (w->writers.count - offset) * sizeof *gap);
    memset(gap, 0, size * sizeof *gap);
    w->writers.count += size;
    UW_EACH (variable, variables) {
        uint32_t *cells = gap + w->facts->traced->layout.offsets[(*variable)->id];
        for (uint32_t i = 0; w->facts->variables[(*variable)->id].is_shared && i < (*variable)->type->size;
             i++)
            cells[i] = UW_INITIAL_WRITER;
    }
}

static void enter(uw_walk *w, uint32_t frame) {
    const uw_machine *m = &w->machine;
    uw_seats_enter(w->purse, &w->seats, m, frame);
    if (w->facts->has_shared_locals)
        open_writers(w, m->frames.items[frame].offset, uw_stand_of(m, frame)->frame_size,
                     uw_unit_of(m, frame)->variables);
}

static void leave(uw_walk *w, uint32_t frame) {
    const uw_machine *m = &w->machine;
    uw_seats_leave(&w->seats, m, frame);
    if (!w->facts->has_shared_locals)
        return;
    uint32_t offset = m->frames.items[frame].offset;
    uint32_t size = uw_stand_of(m, frame)->frame_size;
    w->writers.count -= size;
    memmove(w->writers.items + offset, w->writers.items + offset + size,
            (w->writers.count - offset) * sizeof *w->writers.items);
}

static void note_pair(uw_walk *w, uint64_t pair) {
    uint64_t *known = &w->known_pairs[(pair * 0x9e3779b97f4a7c15U) >> 54];
    if (*known == pair)
        return;
    if (uw_has_pair(w->covered, pair))
        *known = pair;
    else if (uw_byte_set_add(w->purse.budget, &w->new_pairs, (const uint8_t *)&pair, sizeof pair) ==
             UW_SET_FULL)
        uw_arena_escape(w->purse.arena);
}

static void note_access(uw_walk *w, const uw_touch_event *event) {
    if (event->where >= w->writers.count || !w->writers.items[event->where] || !event->site->edge)
        return;
    uint32_t *writer = &w->writers.items[event->where];
    uint32_t statement = w->facts->statements.of_edge[event->site->edge->id];
    if (event->kind == UW_TOUCH_WRITE)
        *writer = statement + UW_FIRST_WRITER;
    else if (event->site->offer) /* A guard counts only if its thread goes on to move. */
        UW_ADD(w->purse, w->seen, (uw_seen_write){event->frame, uw_pair_key(*writer, statement)});
    else
        note_pair(w, uw_pair_key(*writer, statement));
}

static void touched(void *context, const uw_touch_event *event) {
    if (event->kind == UW_TOUCH_READ || event->kind == UW_TOUCH_WRITE)
        note_access(context, event);
    else if (event->kind == UW_TOUCH_BEGIN)
        enter(context, event->where);
    else if (event->kind == UW_TOUCH_END)
        leave(context, event->where);
}

static void touched_in_blocks(void *context, const uw_touch_event *event) {
    touched(context, event);
    uw_block_watch_touched(&((uw_walk *)context)->blocks, event);
}

static void listen_to_a_step(uw_walk *w) {
    w->blocks.steps = w->steps;
    w->machine.listener = (uw_listener){w->facts->has_blocks ? touched_in_blocks : touched, w};
}

/* ---- Steps ---- */

void uw_walk_start(uw_walk *w, uint64_t seed, uint64_t most_steps) {
    uw_machine *m = &w->machine;
    const uw_program *program = w->facts->traced;
    if (!m->program && !uw_machine_init(m, program, w->purse.budget))
        uw_arena_escape(w->purse.arena);
    w->random = (uw_random){seed};
    w->taste = (uw_taste){0};
    w->steps = w->shared_steps = w->log.count = w->writers.count = 0;
    w->most_steps = most_steps;
    w->is_over = false;
    uw_byte_set_clear(&w->new_pairs);
    uw_seats_reset(&w->seats, uw_random_next(&w->random));
    open_writers(w, 0, program->layout.globals.size, program->model->globals);
    memset(m->taken.items, 0, program->model->edges.count);
    m->observer = w->observer;
    w->blocks.machine = m;
    uw_block_watch_restart(&w->blocks);
    listen_to_a_step(w);
    if (!uw_machine_start(m))
        uw_walk_fail(w, m->fault.kind);
}

void uw_walk_free(uw_walk *w) {
    uw_budget *budget = w->purse.budget;
    if (w->blocks.machine)
        uw_block_watch_free(&w->blocks);
    if (w->machine.program)
        uw_machine_free(&w->machine);
    uw_seats_free(budget, &w->seats);
    uw_byte_set_free(budget, &w->new_pairs);
    UW_RELEASE(budget, w->log);
    UW_RELEASE(budget, w->writers);
    UW_RELEASE(budget, w->seen);
    UW_RELEASE(budget, w->watch.state);
}

/* To offer what follows a silent choice, the machine makes the choice and takes it back. */
static void listen_unless(uw_walk *w, bool tries_choices) {
    w->machine.listener.touched = tries_choices ? NULL : touched;
}

static void offer_all(uw_walk *w) {
    uw_machine *m = &w->machine;
    w->has_offered_all = true;
    listen_unless(w, m->program->has_picks);
    if (!uw_offer_all(m))
        uw_walk_fail(w, m->fault.kind);
}

bool uw_walk_begin_step(uw_walk *w, uw_offer *held) {
    uw_machine *m = &w->machine;
    m->moves.count = m->picks.count = w->seen.count = 0;
    w->has_offered_all = false;
    if (w->steps % STEPS_BETWEEN_POLLS == 0 || m->state.count > UW_LARGE_STATE)
        uw_walk_goes_on(w);
    if (w->is_over)
        return false;
    if (m->holder != UW_NOBODY) {
        listen_unless(w, uw_stand_of(m, m->holder)->silent);
        if (!uw_offer_held(m))
            uw_walk_fail(w, m->fault.kind);
        *held = (uw_offer){m->holder, 0, m->moves.count};
        if (w->is_over || m->moves.count)
            return !w->is_over;
    }
    if (m->program->model->has_priorities)
        offer_all(w);
    return false;
}

bool uw_walk_offer(uw_walk *w, uint32_t frame, uw_offer *offer) {
    uw_machine *m = &w->machine;
    if (w->is_over)
        return false;
    if (w->has_offered_all) {
        *offer = (uw_offer){frame, 0, 0};
        while (offer->first < m->moves.count && uw_origin_of(m, &m->moves.items[offer->first]) != frame)
            offer->first++;
        offer->end = offer->first;
        while (offer->end < m->moves.count && uw_origin_of(m, &m->moves.items[offer->end]) == frame)
            offer->end++;
        return offer->end > offer->first;
    }
    size_t first = m->moves.count;
    listen_unless(w, uw_stand_of(m, frame)->silent);
    if (!uw_offer_frames(m, frame, frame + 1))
        uw_walk_fail(w, m->fault.kind);
    *offer = (uw_offer){frame, first, m->moves.count};
    return !w->is_over && m->moves.count > first;
}

bool uw_walk_wait(uw_walk *w) {
    if (!w->is_over && !w->has_offered_all)
        offer_all(w);
    if (!w->is_over && !w->machine.moves.count)
        finish(w, uw_is_proper_end(&w->machine) ? UW_OK : UW_DEADLOCK, UW_LIMIT_NONE);
    return !w->is_over;
}

static bool is_stale(uw_walk *w) {
    const uw_machine *m = &w->machine;
    if (w->stops_when_stale && !w->steps) {
        memset(w->samples, 0, sizeof w->samples);
        w->fresh_at = 0;
    }
    if (!w->stops_when_stale || w->steps % STEPS_BETWEEN_SAMPLES || m->state.count > UW_LARGE_STATE)
        return false;
    uint64_t hash = uw_hash(m->state.items, m->state.count);
    uint16_t *sample = &w->samples[hash % UW_SAMPLES];
    if (*sample != (uint16_t)(hash >> 48))
        w->fresh_at = w->steps;
    *sample = (uint16_t)(hash >> 48);
    return w->steps - w->fresh_at > LEAST_STALE_STEPS + w->fresh_at / 8;
}

void uw_walk_move(uw_walk *w, uw_offer offer, size_t index, uint64_t within) {
    uw_machine *m = &w->machine;
    uw_move move = m->moves.items[index];
    if (w->steps == w->most_steps || is_stale(w)) {
        finish(w, UW_INCOMPLETE, UW_LIMIT_STEPS);
        return;
    }
    UW_EACH (seen, w->seen)
        if (seen->frame == offer.frame || seen->frame == move.partner)
            note_pair(w, seen->pair);
    UW_ADD(w->purse, w->log, (uw_logged_move){offer.frame, (uint32_t)(index - offer.first), within});
    w->steps++;
    w->shared_steps += uw_plan_at(w->facts, m, offer.frame)->is_shared;
    w->seats.current = offer.frame;
    listen_to_a_step(w);
    if (uw_make_move(m, &move, (int64_t)((uint64_t)move.value + within)) != UW_FAULTED)
        return;
    uw_walk_fail(w, m->fault.kind);
    m->taken.items[move.edge] = 1; /* A step that fails has been reached too. */
}

/* ---- Choices within a thread ---- */

/* It is curious only at times: a new edge that leads nowhere would otherwise take a whole round. */
static size_t favourite(uw_walk *w, const uw_machine *m, size_t first, size_t end) {
    uint64_t salt = uw_random_next(&w->random);
    bool is_curious = w->taste.is_curious && (salt & 3) != 0;
    bool is_loyal = w->taste.loyalty && !uw_one_in(&w->random, w->taste.loyalty);
    uint64_t best_score = 0;
    size_t best = first;
    for (size_t i = first; i < end; i++) {
        uint32_t edge = m->moves.items[i].edge;
        uint64_t is_new = is_curious && !w->covered->taken[edge] && !m->taken.items[edge];
        uint64_t liking = is_loyal ? uw_scramble(w->taste.likings + edge) >> 40 : 0;
        uint64_t score = is_new << 63 | liking << 32 | uw_scramble(salt + i - first) >> 32;
        if (score >= best_score) {
            best_score = score;
            best = i;
        }
    }
    return best;
}

size_t uw_pick_move(uw_walk *w, const uw_machine *m, size_t first, size_t end, uint64_t *within) {
    size_t index = end - first > 1 && (w->taste.is_curious || w->taste.loyalty)
                       ? favourite(w, m, first, end)
                       : first + uw_random_up_to(&w->random, end - first - 1);
    uint64_t span = m->moves.items[index].span;
    *within = uw_random_up_to(&w->random, span);
    if (span > 1 && w->taste.likes_ends && uw_one_in(&w->random, 1)) /* Bugs gather at a range's ends. */
        *within = uw_one_in(&w->random, 1) ? span : 0;
    return index;
}

void uw_walk_choose(uw_walk *w, uw_offer offer) {
    uint64_t within = 0;
    size_t index = uw_pick_move(w, &w->machine, offer.first, offer.end, &within);
    uw_walk_move(w, offer, index, within);
}
