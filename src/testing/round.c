#include "testing/round.h"

#include "base/host.h"
#include "search/crew.h"

static const double report_interval = 0.05, longest_wait = 0.02;

static void stop(uw_rounds *r, uw_limit limit) {
    uw_limit none = UW_LIMIT_NONE;
    atomic_compare_exchange_strong(&r->limit, &none, limit);
}

static bool is_in_time(uw_rounds *r, double now) {
    if (r->options->timeout > 0 && now - r->started >= r->options->timeout)
        stop(r, UW_LIMIT_TIME);
    return r->limit == UW_LIMIT_NONE;
}

bool uw_rounds_go_on(uw_rounds *r) {
    double now = uw_clock();
    if (r->options->progress && now >= r->reported_at + report_interval) {
        uw_test_progress progress = *r->totals;
        progress.runs += r->runs_made;
        progress.steps += r->steps_made;
        progress.seconds = now - r->started;
        progress.coverage = r->covered->totals;
        r->reported_at = now;
        if (!r->options->progress(r->options->context, &progress))
            stop(r, UW_LIMIT_CANCELLED);
    }
    return is_in_time(r, now);
}

static bool keep_going(void *context) {
    const uw_runner *runner = context;
    uw_rounds *r = runner->rounds;
    return runner->index < r->end && (runner == r->runners ? uw_rounds_go_on(r) : is_in_time(r, uw_clock()));
}

static void end_after(uw_rounds *r, uint64_t index) {
    for (uint64_t end = r->end; end > index + 1 && !atomic_compare_exchange_weak(&r->end, &end, index + 1);)
        continue;
}

static void make_runs(void *context) {
    uw_runner *runner = context;
    uw_rounds *r = runner->rounds;
    const uw_walk *w = &runner->tester.walk;
    while ((runner->index = r->next++) < r->end && r->limit == UW_LIMIT_NONE) {
        uw_make_run(&runner->tester, &r->plans[runner->index]);
        if (w->limit == UW_LIMIT_MEMORY)
            stop(r, UW_LIMIT_MEMORY);
        if (w->limit == UW_LIMIT_MEMORY || w->limit == UW_LIMIT_CANCELLED)
            return;
        r->records[runner->index] = uw_record_run(&runner->tester);
        r->runs_made++;
        r->steps_made += w->steps;
        if (uw_is_failure(r->options, w->verdict) && !r->options->outcomes)
            end_after(r, runner->index);
    }
}

static void work(uw_runner *runner) {
    if (!uw_arena_try(&runner->tester.arena, make_runs, runner))
        stop(runner->rounds, UW_LIMIT_MEMORY);
}

static void *help(void *context) {
    uw_runner *runner = context;
    uw_rounds *r = runner->rounds;
    work(runner);
    pthread_mutex_lock(&r->lock);
    if (--r->busy == 0)
        pthread_cond_signal(&r->idle);
    pthread_mutex_unlock(&r->lock);
    return NULL;
}

/* The others' last runs may be long, and only this thread can hear that they should stop. */
static void wait_for_helpers(uw_rounds *r) {
    for (bool is_busy = true; is_busy; uw_rounds_go_on(r)) {
        struct timespec until = uw_deadline(longest_wait);
        pthread_mutex_lock(&r->lock);
        if (r->busy)
            pthread_cond_timedwait(&r->idle, &r->lock, &until);
        is_busy = r->busy > 0;
        pthread_mutex_unlock(&r->lock);
    }
}

void uw_make_round(uw_rounds *r, const uw_run_plan *plans, uint64_t size) {
    memset(r->records, 0, size * sizeof *r->records);
    r->plans = plans;
    r->next = 0;
    r->end = size;
    unsigned started = 1;
    for (unsigned i = 0; i < r->runner_count; i++)
        uw_forget_runs(&r->runners[i].tester);
    pthread_mutex_lock(&r->lock);
    for (; started < r->runner_count && started < size; started++, r->busy++)
        if (!uw_start_thread(&r->runners[started].thread, help, &r->runners[started]))
            break;
    pthread_mutex_unlock(&r->lock);
    work(r->runners);
    wait_for_helpers(r);
    while (--started > 0)
        pthread_join(r->runners[started].thread, NULL);
    r->runs_made = r->steps_made = r->runners->index = 0;
}

void uw_rounds_open(uw_rounds *r, uw_arena *arena, unsigned threads) {
    r->records = UW_NEW_ARRAY(arena, uw_run_record, UW_LARGEST_ROUND);
    r->runners = UW_NEW_ARRAY(arena, uw_runner, threads);
    r->runner_count = threads;
    r->reported_at = r->started;
    pthread_mutex_init(&r->lock, NULL);
    pthread_cond_init(&r->idle, NULL);
    for (uw_runner *runner = r->runners; runner < r->runners + threads; runner++) {
        uw_walk *w = &runner->tester.walk;
        runner->rounds = r;
        runner->tester.outcomes = r->outcomes;
        w->purse = (uw_purse){r->budget, &runner->tester.arena};
        w->facts = r->covered->facts;
        w->covered = r->covered;
        w->observer = (uw_observer){.keep_going = keep_going, .context = runner};
    }
}

void uw_rounds_close(uw_rounds *r) {
    if (!r->runner_count)
        return;
    for (unsigned i = 0; i < r->runner_count; i++)
        uw_tester_free(&r->runners[i].tester);
    pthread_mutex_destroy(&r->lock);
    pthread_cond_destroy(&r->idle);
    r->runner_count = 0;
}
