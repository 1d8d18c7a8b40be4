#include "lossy/rover.h"

enum {
    MOST_RECIPES = 16 << 10, /* words */
    ROUNDS_PER_GEAR = 32,
    LEAST_TWIGS = 4 * UW_WIDEST_ROUND, /* that a window holds, however long the states */
    MOST_UNREPORTED = 1 << 16,         /* transitions */
    /* Up to here one thread works alone, so a small model always gives the same trail. */
    STATES_BEFORE_SHARING = 20000
};

/* ---- With the lock held ---- */

static void stop(uw_hunt *hunt, uw_limit limit) {
    if (!hunt->stopped)
        hunt->search->limit = limit;
    hunt->stopped = true;
    pthread_cond_broadcast(&hunt->wake);
}

static void end_sweep(uw_rover *r) {
    r->sweep->is_over = true;
    pthread_cond_broadcast(&r->hunt->wake);
}

static void note_demand(uw_sweep *sweep) {
    bool wants_tasks = sweep->idle && !sweep->tasks && sweep->sieve.states >= STATES_BEFORE_SHARING;
    if (sweep->wants_tasks != wants_tasks)
        sweep->wants_tasks = wants_tasks;
}

static void report(uw_rover *r) {
    uw_hunt *hunt = r->hunt;
    uw_sweep *sweep = r->sweep;
    uint64_t used = hunt->search->budget->used;
    hunt->totals.states += r->additions.states;
    hunt->totals.transitions += r->transitions;
    hunt->totals.waiting +=
        r->additions.states - r->expanded - r->dropped; /* For a while it may be below 0. */
    hunt->totals.memory = used > hunt->totals.memory ? used : hunt->totals.memory;
    hunt->estimate.dropped += r->dropped;
    r->transitions = r->expanded = r->dropped = 0;
    uw_sieve_review(&sweep->sieve, &r->additions);
    if (uw_sieve_is_full(&sweep->sieve) || (sweep->may_be_outgrown && uw_sieve_is_outgrown(&sweep->sieve)))
        end_sweep(r);
    note_demand(sweep);
}

/* ---- Findings. Each returns false. ---- */

void uw_hunt_stop(uw_hunt *hunt, uw_limit limit) {
    pthread_mutex_lock(&hunt->lock);
    stop(hunt, limit);
    pthread_mutex_unlock(&hunt->lock);
}

static bool run_out(uw_rover *r) {
    uw_hunt_stop(r->hunt, UW_LIMIT_MEMORY);
    return false;
}

/* UW_INCOMPLETE stands for the machine's fault, if it has one; else memory has run out. */
static bool found(uw_rover *r, uw_verdict verdict, uint32_t twig, bool fails_moving) {
    uw_hunt *hunt = r->hunt;
    pthread_mutex_lock(&hunt->lock);
    if (verdict == UW_INCOMPLETE && !hunt->stopped) {
        uw_note_fault(hunt->search, &r->stepper.machine);
    } else if (verdict != UW_INCOMPLETE && !hunt->finder) {
        hunt->search->verdict = verdict;
        hunt->search->limit = UW_LIMIT_NONE;
        hunt->finder = r;
        hunt->culprit = twig;
        hunt->fails_moving = fails_moving;
    }
    stop(hunt, hunt->search->limit);
    pthread_mutex_unlock(&hunt->lock);
    return false;
}

static bool may_go_on(const uw_rover *r) {
    return !atomic_load_explicit(&r->hunt->stopped, memory_order_relaxed) &&
           !atomic_load_explicit(&r->sweep->is_over, memory_order_relaxed);
}

/* ---- Expanding ---- */

static bool adopt(uw_window *w, const uw_candidate_state *c, const uint32_t *recipe) {
    bool is_listed = c->size == UINT32_MAX;
    uw_twig twig = {.hash = c->hash,
                    .size = is_listed ? w->twigs.items[c->parent].size : c->size,
                    .parent = c->parent,
                    .ordinal = c->ordinal,
                    .note = c->liking,
                    .is_waiting = true};
    if (!uw_window_make_room(w, 1, twig.size))
        return false;
    w->waiting.items[w->waiting.count++] = (uint32_t)w->twigs.count;
    uint8_t *state =
        uw_window_add(w, twig, is_listed ? uw_twig_state(w, c->parent) : (const uint8_t *)recipe);
    if (is_listed)
        uw_flip_changes(state, recipe);
    return true;
}

/* Makes twigs of the candidates that are new. */
static bool sift(uw_rover *r) {
    uw_sieve *sieve = &r->sweep->sieve;
    uint8_t indexes[UW_MOST_CANDIDATES + 1];
    size_t count = uw_sieve_screen(sieve, r->marks, r->candidate_count, indexes);
    for (size_t i = 0; i < count; i++) {
        const uw_candidate_state *c = &r->candidates[indexes[i]];
        if (!uw_sieve_add(sieve, r->marks[indexes[i]], &r->additions))
            continue;
        if (!adopt(&r->window, c, r->recipes.items + c->at))
            return run_out(r);
        if (r->census)
            uw_census_add(r->census, uw_scramble(c->hash.place));
    }
    r->transitions += r->candidate_count;
    r->candidate_count = r->recipes.count = 0;
    if (r->additions.states >= uw_sieve_review_interval(sieve) || r->transitions >= MOST_UNREPORTED) {
        pthread_mutex_lock(&r->hunt->lock);
        report(r);
        pthread_mutex_unlock(&r->hunt->lock);
    }
    return may_go_on(r);
}

static bool has_many_candidates(const uw_rover *r) {
    return r->candidate_count >= UW_MOST_LISTED || r->recipes.count >= MOST_RECIPES;
}

/* How much a sweep likes a step, by numbers that stand for its thread and its statement. */
static uint32_t liking(const uw_sweep *sweep, uint32_t thread, uint32_t statement) {
    uint32_t first = sweep->order == UW_BY_STATEMENT ? 0 : (uint16_t)uw_scramble(sweep->sieve.seed + thread);
    uint32_t second =
        sweep->order == UW_BY_THREAD ? 0 : (uint16_t)uw_scramble(~sweep->sieve.seed + statement);
    return first << 16 | second;
}

/* The first loop has no branch that depends on the changes. Each successor's last is to the pc that moves. */
static bool offer_listed(uw_rover *r, uint32_t twig) {
    const uw_native *n = &r->stepper.gear.native;
    const uw_keys *keys = r->window.keys;
    size_t count = (size_t)(n->changes_end - n->changes.items);
    uint32_t at = (uint32_t)r->recipes.count;
    if (!UW_RESERVE(r->window.budget, r->recipes, at + count))
        return run_out(r);
    uw_candidate_state *first = r->candidates + r->candidate_count;
    uw_candidate_state *c = first;
    uint32_t *recipe = r->recipes.items;
    const uw_change *changes = n->changes.items;
    uw_key sum = {0};
    for (uint32_t i = 0; i < count; i++) {
        uw_change change = recipe[at + i] = changes[i];
        c->hash = sum = uw_combine(sum, uw_key_of_change(keys, change));
        c->at = at + i;
        c += change >> 31;
    }
    r->recipes.count += count;
    const uw_key parent = r->window.twigs.items[twig].hash;
    uw_key before = parent;
    for (uint32_t i = 0; i < n->successors; i++) {
        c = &first[i];
        uint32_t last = c->at;
        sum = c->hash;
        *c = (uw_candidate_state){uw_combine(before, sum), twig, i, at, UINT32_MAX, 0};
        if (r->sweep->order >= UW_BY_THREAD)
            c->liking = liking(r->sweep, uw_change_offset(recipe[last]) / 2, recipe[last]);
        r->marks[r->candidate_count++] = uw_sieve_locate(&r->sweep->sieve, c->hash);
        before = uw_combine(parent, sum);
        at = last + 1;
    }
    return !has_many_candidates(r) || sift(r);
}

/* Frames come last, so the last byte that has changed is most likely the mover's. */
static uint32_t liking_for_state(const uw_rover *r, uint32_t parent) {
    const uw_machine *m = &r->stepper.machine;
    const uint8_t *before = uw_twig_state(&r->window, parent);
    uint32_t at = r->window.twigs.items[parent].size;
    at = at < m->state.count ? at : (uint32_t)m->state.count;
    while (at > 0 && before[at - 1] == m->state.items[at - 1])
        at--;
    uint32_t frame = at > 0 && at <= m->frames_end ? uw_frame_at(m, at - 1) : UW_NOBODY;
    return frame == UW_NOBODY ? liking(r->sweep, ~at, ~at)
                              : liking(r->sweep, frame, uw_stand_of(m, frame)->point->id);
}

static bool offer_state(uw_rover *r, uint32_t twig, uint32_t ordinal) {
    const uw_machine *m = &r->stepper.machine;
    uw_candidate_state c = {uw_hash_successor(&r->window, twig, m),
                            twig,
                            ordinal,
                            (uint32_t)r->recipes.count,
                            uw_padded_size(m),
                            0};
    if (!UW_RESERVE(m->budget, r->recipes, c.at + (c.size + UW_COPY_CHUNK) / sizeof(uint32_t)))
        return run_out(r);
    uw_copy_chunks((uint8_t *)(r->recipes.items + c.at), m->state.items, c.size);
    r->recipes.count += c.size / sizeof(uint32_t);
    c.liking = r->sweep->order >= UW_BY_THREAD ? liking_for_state(r, twig) : 0;
    r->marks[r->candidate_count] = uw_sieve_locate(&r->sweep->sieve, c.hash);
    r->candidates[r->candidate_count++] = c;
    return !has_many_candidates(r) || sift(r);
}

/* One state may have more successors than there is room for. */
static bool has_room_for_more(const uw_rover *r) {
    const uw_budget *budget = r->window.budget;
    size_t size = uw_window_size(&r->window);
    return size < r->sweep->window_size || 8 * size < (budget->limit - budget->used) / r->hunt->rovers.count;
}

static bool expand(uw_rover *r, uint32_t twig) {
    uw_stepper *s = &r->stepper;
    uw_verdict verdict = uw_window_expand(&r->window, s, twig);
    r->window.twigs.items[twig].is_waiting = false;
    r->expanded++;
    if (verdict != UW_OK)
        return found(r, verdict, twig, false);
    if (s->is_listed)
        return offer_listed(r, twig);
    uint32_t ordinal = 0;
    for (uw_outcome outcome = UW_SUCCESSOR; (outcome = uw_stepper_next(s)) != UW_NO_MORE; ordinal++) {
        if (outcome == UW_FAILURE)
            return found(r, uw_fault_verdict(s->machine.fault.kind), twig, true);
        if (!offer_state(r, twig, ordinal))
            return false;
        if (ordinal > UW_MOST_CANDIDATES && (ordinal == INT32_MAX || !has_room_for_more(r))) {
            r->expanded--;
            r->dropped++;
            break;
        }
    }
    return true;
}

static void swap(uint32_t *a, uint32_t *b) {
    uint32_t held = *a;
    *a = *b;
    *b = held;
}

static void put_in_order(uw_rover *r, uint32_t *fresh, size_t count) {
    const uw_twig *twigs = r->window.twigs.items;
    uw_move_order order = r->sweep->order;
    for (size_t i = 0; order == UW_FIRST_FIRST && i < count / 2; i++)
        swap(&fresh[i], &fresh[count - 1 - i]);
    for (size_t i = 1; order >= UW_AT_RANDOM && i < count; i++)
        swap(&fresh[i], &fresh[uw_random_up_to(&r->random, i)]);
    for (size_t i = 0; order >= UW_BY_THREAD && i + 1 < count; i++)
        if (twigs[fresh[i]].note > twigs[fresh[count - 1]].note)
            swap(&fresh[i], &fresh[count - 1]);
}

static bool expand_round(uw_rover *r) {
    uw_window *w = &r->window;
    uint32_t round[UW_WIDEST_ROUND];
    size_t count = w->waiting.count < r->sweep->width ? w->waiting.count : r->sweep->width;
    size_t older = w->waiting.count -= count;
    memcpy(round, w->waiting.items + older, count * sizeof *round);
    if (r->rounds++ % ROUNDS_PER_GEAR == 0)
        uw_choose_gear(&r->stepper.gear, &r->hunt->engine, &r->stepper.machine);
    for (size_t i = 0; i < count; i++)
        if (!expand(r, round[i]))
            return false;
    if (!sift(r))
        return false;
    if (r->sweep->order != UW_LAST_FIRST)
        put_in_order(r, w->waiting.items + older, w->waiting.count - older);
    uw_window_trim(w);
    return true;
}

/* ---- Tasks ---- */

static void put_task(uw_rover *r, uw_task *task) {
    pthread_mutex_lock(&r->hunt->lock);
    task->next = r->sweep->tasks;
    r->sweep->tasks = task;
    note_demand(r->sweep);
    if (r->sweep->idle && r->sweep->sieve.states >= STATES_BEFORE_SHARING)
        pthread_cond_signal(&r->hunt->wake);
    pthread_mutex_unlock(&r->hunt->lock);
}

/* NULL when the sweep is over. */
static uw_task *take_task(uw_rover *r) {
    uw_sweep *sweep = r->sweep;
    pthread_mutex_lock(&r->hunt->lock);
    sweep->idle++;
    while (may_go_on(r) && !sweep->tasks) {
        note_demand(sweep);
        if (sweep->idle == sweep->rovers)
            end_sweep(r);
        else
            pthread_cond_wait(&r->hunt->wake, &r->hunt->lock);
    }
    sweep->idle--;
    uw_task *task = may_go_on(r) ? sweep->tasks : NULL;
    sweep->tasks = task ? task->next : sweep->tasks;
    note_demand(sweep);
    pthread_mutex_unlock(&r->hunt->lock);
    return task;
}

/* The state that has waited longest is likely to lead to the most. */
static void give_away(uw_rover *r) {
    uw_task *task = uw_task_for_oldest(&r->window);
    if (task) {
        uw_window_dismiss(&r->window, 0, 1);
        put_task(r, task);
    }
}

static bool is_larger(const uw_window *w, size_t size) {
    return uw_window_size(w) > size && w->twigs.count > LEAST_TWIGS;
}

/* With no room for a task or a stem, the deepest states are given up instead. */
static void shrink_window(uw_rover *r) {
    uw_window *w = &r->window;
    uw_window_prune(w);
    while (w->waiting.count && is_larger(w, r->sweep->window_size / 8 * 5)) {
        size_t half = (w->waiting.count + 1) / 2;
        uw_task *task = w->waiting.count > 1 ? uw_window_freeze(w, half) : NULL;
        uw_window_dismiss(w, task ? 0 : w->waiting.count - half, half);
        if (task)
            put_task(r, task);
        else
            r->dropped += half;
        uw_window_prune(w);
    }
}

static void work_on_window(uw_rover *r) {
    uw_window *w = &r->window;
    while (w->waiting.count && expand_round(r)) {
        if (is_larger(w, r->sweep->window_size))
            shrink_window(r);
        else if (atomic_load_explicit(&r->sweep->wants_tasks, memory_order_relaxed) &&
                 w->waiting.count > r->sweep->width)
            give_away(r);
    }
}

/* The first rover to come makes the first state. Returns whether this one has. */
static bool begin(uw_rover *r) {
    uw_machine *m = &r->stepper.machine;
    uw_window *w = &r->window;
    pthread_mutex_lock(&r->hunt->lock);
    bool is_first = !r->sweep->has_begun;
    r->sweep->has_begun = true;
    pthread_mutex_unlock(&r->hunt->lock);
    if (!is_first)
        return false;
    if (!uw_stepper_start(&r->stepper))
        return found(r, uw_fault_verdict(m->fault.kind), UW_NOBODY, false);
    if (!uw_window_plant(w, m))
        return run_out(r);
    uw_sieve_add(&r->sweep->sieve, uw_sieve_locate(&r->sweep->sieve, w->twigs.items->hash), &r->additions);
    if (r->census)
        uw_census_add(r->census, uw_scramble(w->twigs.items->hash.place));
    r->transitions++; /* Spin counts the way in. */
    w->twigs.items->is_waiting = true;
    w->waiting.items[w->waiting.count++] = 0;
    return true;
}

void uw_rove(uw_rover *rover) {
    uw_rover *r = rover;
    r->window.task_room = &r->sweep->task_room;
    r->candidate_count = r->recipes.count = 0;
    if (begin(r))
        work_on_window(r);
    for (uw_task *task = NULL; (task = take_task(r));) {
        bool is_thawed = uw_window_thaw(&r->window, &r->stepper, task) || found(r, UW_INCOMPLETE, 0, false);
        uw_task_free(&r->window, task);
        if (is_thawed)
            work_on_window(r);
    }
    pthread_mutex_lock(&r->hunt->lock);
    report(r);
    pthread_mutex_unlock(&r->hunt->lock);
}

void uw_sweep_free(uw_sweep *sweep, uw_rover *rover) {
    uw_window owner = {.budget = rover->window.budget, .task_room = &sweep->task_room};
    while (sweep->tasks) {
        uw_task *task = sweep->tasks;
        sweep->tasks = task->next;
        uw_task_free(&owner, task);
    }
    uw_sieve_free(&sweep->sieve, owner.budget);
}
