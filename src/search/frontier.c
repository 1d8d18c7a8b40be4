#include "search/frontier.h"

#include "base/host.h"

enum {
    /* Up to here one thread works alone, so a small model always gives the same, shortest trail. */
    STATES_BEFORE_SHARING = 20000,
    WAITING_BEFORE_SHARING = 64
};

void uw_frontier_init(uw_frontier *frontier, uw_store *store, unsigned threads) {
    *frontier = (uw_frontier){.lock = PTHREAD_MUTEX_INITIALIZER,
                              .wake = PTHREAD_COND_INITIALIZER,
                              .done = PTHREAD_COND_INITIALIZER,
                              .store = store,
                              .threads = threads};
}

void uw_frontier_free(uw_frontier *frontier) {
    UW_RELEASE(frontier->store->budget, frontier->queue);
    UW_RELEASE(frontier->store->budget, frontier->lineage);
}

/* The functions down to the public ones are called with the lock held. */

static void stop(uw_frontier *f, uw_limit limit) {
    if (!f->stopped)
        f->limit = limit;
    f->stopped = true;
    pthread_cond_broadcast(&f->wake);
    pthread_cond_broadcast(&f->done);
}

static bool enqueue(uw_frontier *f, uw_hand *hand, uw_range range) {
    uw_range *last = hand->last_entry >= f->head && hand->last_entry < f->queue.count
                         ? &f->queue.items[hand->last_entry]
                         : NULL;
    f->totals.waiting += range.count;
    if (last && last->first + last->count == range.first && range.first % UW_BLOCK_STATES) {
        last->count += range.count;
        return true;
    }
    if (f->queue.items && f->queue.count == f->queue.capacity && f->head > f->queue.count / 2) {
        f->queue.count -= f->head;
        memmove(f->queue.items, f->queue.items + f->head, f->queue.count * sizeof range);
        f->head = 0;
    }
    if (!UW_RESERVE(f->store->budget, f->queue, f->queue.count + 1))
        return false;
    hand->last_entry = f->queue.count;
    f->queue.items[f->queue.count++] = range;
    return true;
}

static void report(uw_frontier *f, uw_hand *hand) {
    uw_inserter *in = &hand->writer.inserter;
    for (size_t i = 0; i < in->fresh.count; i++) {
        uw_range range = in->fresh.items[i];
        if (UW_RESERVE(f->store->budget, f->lineage, f->lineage.count + 1) && enqueue(f, hand, range))
            f->lineage.items[f->lineage.count++] = (uw_lineage){range, hand->parents};
        else
            stop(f, UW_LIMIT_MEMORY);
    }
    f->totals.states += in->added;
    f->totals.transitions += hand->transitions;
    in->fresh.count = in->added = hand->transitions = 0;
}

/* The last thread to arrive begins the rebuild, and the last to finish its share ends it. */
static void rebuild(uw_frontier *f, uw_hand *hand) {
    uint64_t round = f->rebuilds_begun + 1;
    uw_writer_pause(&hand->writer);
    if (++f->paused == f->threads && !f->stopped) {
        pthread_mutex_unlock(&f->lock);
        bool has_begun = uw_store_begin_rebuild(f->store, &f->stopped);
        pthread_mutex_lock(&f->lock);
        if (has_begun && !f->stopped) {
            atomic_store(&f->store->wants_rebuild, false);
            f->rebuilds_begun = round;
            f->rebuilding = f->threads;
            f->paused = 0;
        } else {
            stop(f, UW_LIMIT_MEMORY);
        }
    }
    pthread_cond_broadcast(&f->wake);
    while (f->rebuilds_begun < round && !f->stopped)
        pthread_cond_wait(&f->wake, &f->lock);
    if (f->rebuilds_begun < round)
        return;
    pthread_mutex_unlock(&f->lock);
    uw_store_join_rebuild(f->store, &f->stopped);
    pthread_mutex_lock(&f->lock);
    if (--f->rebuilding == 0) {
        f->rebuilds_ended = round;
        pthread_cond_broadcast(&f->wake);
    }
    while (f->rebuilds_ended < round)
        pthread_cond_wait(&f->wake, &f->lock);
}

static bool is_worth_sharing(const uw_frontier *f) {
    return f->totals.states >= STATES_BEFORE_SHARING && f->totals.waiting >= WAITING_BEFORE_SHARING;
}

static bool has_met_goal(const uw_frontier *f) {
    return f->goal && f->totals.states >= f->goal;
}

static uw_range dequeue(uw_frontier *f) {
    uw_range *front = &f->queue.items[f->head];
    uw_range taken = {front->first, front->count < UW_CHUNK_STATES ? front->count : UW_CHUNK_STATES};
    front->first += taken.count;
    front->count -= taken.count;
    f->head += front->count == 0;
    f->totals.waiting -= taken.count;
    return taken;
}

void uw_frontier_report(uw_frontier *frontier, uw_hand *hand) {
    pthread_mutex_lock(&frontier->lock);
    report(frontier, hand);
    pthread_mutex_unlock(&frontier->lock);
}

bool uw_frontier_next(uw_frontier *frontier, uw_hand *hand) {
    uw_frontier *f = frontier;
    pthread_mutex_lock(&f->lock);
    report(f, hand);
    f->busy -= hand->parents.count > 0;
    hand->parents.count = 0;
    while (!f->stopped && !hand->parents.count) {
        if (!f->totals.waiting && !f->busy) {
            f->exhausted = true;
            stop(f, UW_LIMIT_NONE);
        } else if (atomic_load(&f->store->wants_rebuild)) {
            rebuild(f, hand);
        } else if (has_met_goal(f) && !f->busy) {
            f->is_on_break = true;
            stop(f, UW_LIMIT_NONE);
        } else if (f->totals.waiting && !has_met_goal(f) &&
                   (hand->index == 0 || f->totals.states >= STATES_BEFORE_SHARING)) {
            hand->parents = dequeue(f);
            f->busy++;
        } else if (f->polls) {
            break;
        } else {
            f->sleeping++;
            pthread_cond_wait(&f->wake, &f->lock);
            f->sleeping--;
        }
    }
    if (f->sleeping && is_worth_sharing(f))
        pthread_cond_signal(&f->wake);
    pthread_mutex_unlock(&f->lock);
    if (!uw_frontier_is_stopped(f) && !uw_writer_refresh(&hand->writer))
        uw_frontier_stop(f, UW_LIMIT_MEMORY);
    return !uw_frontier_is_stopped(f);
}

bool uw_frontier_pause(uw_frontier *frontier, uw_hand *hand) {
    if (atomic_load_explicit(&frontier->store->wants_rebuild, memory_order_relaxed)) {
        pthread_mutex_lock(&frontier->lock);
        rebuild(frontier, hand);
        pthread_mutex_unlock(&frontier->lock);
        if (!uw_frontier_is_stopped(frontier) && !uw_writer_refresh(&hand->writer))
            uw_frontier_stop(frontier, UW_LIMIT_MEMORY);
    }
    return !uw_frontier_is_stopped(frontier);
}

void uw_frontier_stop(uw_frontier *frontier, uw_limit limit) {
    pthread_mutex_lock(&frontier->lock);
    stop(frontier, limit);
    pthread_mutex_unlock(&frontier->lock);
}

void uw_frontier_resume(uw_frontier *frontier, uint64_t goal) {
    frontier->goal = goal;
    frontier->is_on_break = false;
    frontier->stopped = false;
}

bool uw_frontier_wait(uw_frontier *frontier, double seconds, uw_progress *totals) {
    struct timespec deadline = uw_deadline(seconds);
    pthread_mutex_lock(&frontier->lock);
    if (!frontier->stopped)
        pthread_cond_timedwait(&frontier->done, &frontier->lock, &deadline);
    *totals = frontier->totals;
    bool over = frontier->stopped;
    pthread_mutex_unlock(&frontier->lock);
    return over;
}

void uw_frontier_hold_open(uw_frontier *frontier) {
    frontier->busy++;
}

void uw_frontier_set_goal(uw_frontier *frontier, uint64_t goal) {
    pthread_mutex_lock(&frontier->lock);
    frontier->goal = goal;
    pthread_cond_broadcast(&frontier->wake);
    pthread_mutex_unlock(&frontier->lock);
}

bool uw_frontier_is_at_rest(uw_frontier *frontier, uw_progress *totals) {
    uw_frontier *f = frontier;
    pthread_mutex_lock(&f->lock);
    *totals = f->totals;
    bool is_at_rest = !f->stopped && f->busy == 1 && (!f->totals.waiting || has_met_goal(f)) &&
                      !atomic_load(&f->store->wants_rebuild) && f->rebuilds_ended == f->rebuilds_begun;
    pthread_mutex_unlock(&f->lock);
    return is_at_rest;
}

bool uw_frontier_replace_queue(uw_frontier *frontier, const uw_range *ranges, size_t count) {
    uw_hand nobody = {.last_entry = SIZE_MAX};
    bool fine = true;
    pthread_mutex_lock(&frontier->lock);
    frontier->head = frontier->queue.count = frontier->totals.waiting = 0;
    for (size_t i = 0; fine && i < count; i++)
        fine = enqueue(frontier, &nobody, ranges[i]);
    pthread_mutex_unlock(&frontier->lock);
    return fine;
}
