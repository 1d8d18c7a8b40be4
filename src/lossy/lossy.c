#include "lossy/lossy.h"

#include "base/host.h"
#include "lossy/rover.h"
#include "search/crew.h"

static const double tick = 0.02; /* seconds */

enum {
    PAGE = 4096,
    SMALLEST_WINDOW = 16 << 10,
    LARGEST_WINDOW = 256 << 10,
    WINDOW_COST = 4,        /* times its size, as its buffers double */
    STACK_SHARE = 16,       /* one part in so many of the memory */
    ROVER_COST = 256 << 10, /* besides: its candidates, and native code's lists */
    USUAL_WIDTH = 8,
    /* A large table is costly to touch, so smaller ones are tried first. */
    LARGEST_FIRST_TABLE = 64 << 20,
    TABLE_GROWTH = 16,
    SMALLEST_SWARM_TABLE = 16 << 10,
    SHORT_PATH = 20 /* transitions */
};

/* How one sweep's memory is divided. */
typedef struct {
    size_t table, tasks, window;
} plan;

typedef struct {
    uw_hunt hunt;
    plan plan;
    UW_BUFFER(uw_sweep) sweeps;
    UW_BUFFER(uw_census) censuses;
} campaign;

static plan divide(uint64_t memory, size_t rovers) {
    size_t window = uw_clamp(memory / 128 / rovers, SMALLEST_WINDOW, LARGEST_WINDOW);
    size_t rest = memory / STACK_SHARE + (WINDOW_COST * window + ROVER_COST) * rovers;
    rest = rest < memory / 2 ? rest : memory / 2;
    return (plan){(memory - rest) / PAGE * PAGE, memory / STACK_SHARE, window};
}

static bool begin_sweep(campaign *c, uw_sweep *sweep, size_t table_size, unsigned rovers) {
    const uw_search *search = c->hunt.search;
    *sweep = (uw_sweep){
        .sieve = {.is_bitstate = search->options->store != UW_STORE_HASHCOMPACT, .is_shared = rovers > 1},
        .rovers = rovers,
        .window_size = c->plan.window,
        .task_room.limit = c->plan.tasks};
    return table_size > 0 && uw_sieve_init(&sweep->sieve, search->budget, table_size);
}

/* ---- Threads ---- */

static void *retire(uw_hunt *hunt) {
    pthread_mutex_lock(&hunt->lock);
    if (--hunt->running == 0)
        pthread_cond_signal(&hunt->done);
    pthread_mutex_unlock(&hunt->lock);
    return NULL;
}

/* Returns whether any rover is still at work. */
static bool wait_a_tick(uw_hunt *hunt, uw_progress *totals) {
    struct timespec deadline = uw_deadline(tick);
    pthread_mutex_lock(&hunt->lock);
    if (hunt->running)
        pthread_cond_timedwait(&hunt->done, &hunt->lock, &deadline);
    bool is_running = hunt->running > 0;
    *totals = hunt->totals;
    pthread_mutex_unlock(&hunt->lock);
    totals->waiting = totals->waiting > totals->states ? 0 : totals->waiting;
    return is_running;
}

static void run_rovers(uw_hunt *hunt, void *(*life)(void *rover)) {
    uw_rover *rovers = hunt->rovers.items;
    size_t started = 0;
    hunt->running = (unsigned)hunt->rovers.count;
    while (started < hunt->rovers.count && uw_start_thread(&rovers[started].thread, life, &rovers[started]))
        started++;
    for (size_t i = started; i < hunt->rovers.count; i++) {
        uw_hunt_stop(hunt, UW_LIMIT_MEMORY);
        retire(hunt);
    }
    for (uw_progress totals; wait_a_tick(hunt, &totals);) {
        uw_limit limit = uw_watch_limits(hunt->search, &totals);
        uw_engine_tend(&hunt->engine, hunt->search, &totals);
        if (limit)
            uw_hunt_stop(hunt, limit);
    }
    while (started > 0)
        pthread_join(rovers[--started].thread, NULL);
}

/* ---- One table for all ---- */

static void *rove_together(void *rover) {
    uw_rove(rover);
    return retire(((uw_rover *)rover)->hunt);
}

/* Returns whether to try a larger table. */
static bool sweep_together(campaign *c, size_t table_size) {
    uw_hunt *hunt = &c->hunt;
    uw_sweep *sweep = c->sweeps.items;
    if (!begin_sweep(c, sweep, table_size, (unsigned)hunt->rovers.count))
        return false;
    sweep->sieve.seed = uw_random_next(&(uw_random){hunt->seed});
    sweep->order = hunt->seed ? UW_AT_RANDOM : UW_LAST_FIRST;
    sweep->width = USUAL_WIDTH;
    sweep->may_be_outgrown = table_size < c->plan.table;
    hunt->totals = (uw_progress){0};
    hunt->estimate = (uw_estimate){0};
    for (size_t i = 0; i < hunt->rovers.count; i++)
        hunt->rovers.items[i].sweep = sweep;
    run_rovers(hunt, rove_together);
    uint64_t dropped = hunt->estimate.dropped;
    hunt->estimate = uw_sieve_estimate(&sweep->sieve);
    hunt->estimate.dropped = dropped;
    if (!hunt->stopped)
        hunt->search->limit = hunt->totals.waiting ? UW_LIMIT_MEMORY : UW_LIMIT_LOSSY;
    for (size_t i = 0; !hunt->finder && i < hunt->rovers.count; i++)
        uw_window_clear(&hunt->rovers.items[i].window);
    uw_sweep_free(sweep, hunt->rovers.items);
    return !hunt->stopped && hunt->totals.waiting && sweep->may_be_outgrown;
}

static void search_together(campaign *c) {
    size_t divisor = 1;
    while (c->plan.table / divisor > LARGEST_FIRST_TABLE)
        divisor *= TABLE_GROWTH;
    while (sweep_together(c, c->plan.table / divisor / PAGE * PAGE) && divisor > 1)
        divisor /= TABLE_GROWTH;
}

/* ---- A swarm (Holzmann, Joshi and Groce) ---- */

/* A table four times as large comes a quarter as often, so each size gets about the same time. */
static size_t swarm_table_size(const plan *p, uint64_t run) {
    unsigned doublings = (unsigned)__builtin_ctzll(run) / 2 * 2;
    return doublings < 32 ? uw_clamp((size_t)SMALLEST_SWARM_TABLE << doublings, 0, p->table) : p->table;
}

static void *rove_alone(void *rover) {
    static const unsigned widths[] = {1, 1, 2, USUAL_WIDTH};
    uw_rover *r = rover;
    uw_hunt *hunt = r->hunt;
    campaign *c = (campaign *)hunt;
    for (uint64_t run = 1; !hunt->stopped; run++) {
        uw_window_clear(&r->window);
        size_t table_size = swarm_table_size(&c->plan, run);
        if (!begin_sweep(c, r->sweep, table_size, 1)) {
            uw_hunt_stop(hunt, UW_LIMIT_MEMORY);
            break;
        }
        r->sweep->sieve.seed = uw_random_next(&r->random);
        r->sweep->order = (uw_move_order)uw_random_up_to(&r->random, UW_ORDER_COUNT - 1);
        r->sweep->width = widths[uw_random_up_to(&r->random, UW_COUNT(widths) - 1)];
        uw_rove(r);
        uw_sweep_free(r->sweep, r);
        pthread_mutex_lock(&hunt->lock);
        hunt->estimate.runs++;
        hunt->estimate.table_size = uw_clamp(hunt->estimate.table_size, table_size, SIZE_MAX);
        pthread_mutex_unlock(&hunt->lock);
    }
    return retire(hunt);
}

static void search_as_swarm(campaign *c, uw_census *census) {
    uw_hunt *hunt = &c->hunt;
    for (size_t i = 0; i < hunt->rovers.count; i++) {
        hunt->rovers.items[i].sweep = &c->sweeps.items[i];
        hunt->rovers.items[i].census = &c->censuses.items[i];
    }
    run_rovers(hunt, rove_alone);
    for (size_t i = 0; i < hunt->rovers.count; i++)
        uw_census_merge(census, &c->censuses.items[i]);
    hunt->estimate.distinct = uw_census_count(census);
    hunt->totals.waiting = 0;
}

/* ---- Either ---- */

static bool keeps_going(void *hunt) {
    return !((uw_hunt *)hunt)->stopped;
}

static bool prepare(campaign *c) {
    uw_hunt *hunt = &c->hunt;
    const uw_search *search = hunt->search;
    uw_budget *budget = search->budget;
    size_t sweeps = search->options->swarm ? search->threads : 1;
    uw_random seeds = {uw_scramble(hunt->seed)};
    if (!UW_RESERVE(budget, hunt->keys, 1) || !UW_RESERVE(budget, hunt->rovers, search->threads) ||
        !UW_RESERVE(budget, c->sweeps, sweeps) ||
        (search->options->swarm && !UW_RESERVE(budget, c->censuses, sweeps)))
        return false;
    uw_keys_init(hunt->keys.items);
    while (hunt->rovers.count < search->threads) {
        uw_rover *r = &hunt->rovers.items[hunt->rovers.count++];
        r->hunt = hunt;
        r->window = (uw_window){.keys = hunt->keys.items, .budget = budget};
        r->random.state = uw_random_next(&seeds);
        if (!uw_stepper_init(&r->stepper, search))
            return false;
        r->stepper.machine.observer = (uw_observer){.keep_going = keeps_going, .context = hunt};
    }
    c->plan = divide((budget->limit - budget->used) / sweeps, search->threads / sweeps);
    return true;
}

static void trace(uw_hunt *hunt) {
    uw_search *search = hunt->search;
    uw_rover *r = hunt->finder;
    uint64_t limit = uw_suspend_limit(search->budget);
    r->stepper.machine.observer.keep_going = NULL;
    if (hunt->culprit != UW_NOBODY &&
        !uw_window_trace(&r->window, &r->stepper, hunt->culprit, hunt->fails_moving, &search->path)) {
        search->verdict = UW_INCOMPLETE;
        search->limit = UW_LIMIT_MEMORY;
    }
    uw_restore_limit(search->budget, limit);
}

void uw_run_lossy(uw_search *search, uint64_t seed, uw_estimate *estimate, uw_census *census) {
    campaign c = {.hunt = {.search = search,
                           .seed = seed,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .wake = PTHREAD_COND_INITIALIZER,
                           .done = PTHREAD_COND_INITIALIZER}};
    uw_hunt *hunt = &c.hunt;
    search->verdict = UW_INCOMPLETE;
    search->limit = UW_LIMIT_MEMORY;
    bool is_ready = prepare(&c);
    uw_engine_warm_up(&hunt->engine, search, uw_is_within_limits, search);
    if (is_ready && search->options->swarm)
        search_as_swarm(&c, census);
    else if (is_ready)
        search_together(&c);
    if (hunt->finder)
        trace(hunt);
    search->totals = hunt->totals;
    *estimate = hunt->estimate;
    for (size_t i = 0; i < hunt->rovers.count; i++) {
        UW_RELEASE(search->budget, hunt->rovers.items[i].recipes);
        uw_window_free(&hunt->rovers.items[i].window);
        uw_stepper_free(&hunt->rovers.items[i].stepper);
    }
    uw_engine_close(&hunt->engine);
    UW_RELEASE(search->budget, hunt->keys);
    UW_RELEASE(search->budget, hunt->rovers);
    UW_RELEASE(search->budget, c.sweeps);
    UW_RELEASE(search->budget, c.censuses);
}

void uw_seek_shorter_path(uw_search *search) {
    if (!uw_verdict_is_violation(search->verdict) || search->needed || search->path.transitions <= SHORT_PATH)
        return;
    double now = uw_clock();
    uw_check_options options = *search->options;
    options.store = UW_STORE_AUTO;
    options.timeout = uw_grace(search, now);
    options.progress = NULL;
    uw_search exact = *search;
    exact.options = &options;
    exact.started = now;
    exact.path = (uw_path){0};
    exact.taken = NULL;
    uw_run_search(&exact);
    if (uw_verdict_is_violation(exact.verdict) && !exact.needed &&
        exact.path.decisions.count < search->path.decisions.count) {
        uw_path longer = search->path;
        search->verdict = exact.verdict;
        search->path = exact.path;
        exact.path = longer;
    }
    UW_RELEASE(search->budget, exact.path.decisions);
}
