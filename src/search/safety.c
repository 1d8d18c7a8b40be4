#include "search/safety.h"

#include <signal.h>

#include "base/host.h"
#include "search/worker.h"

/* In seconds. Once the probe has found a bug, the search gets a little longer to find a shorter way to one.
 */
static const double tick = 0.05, least_grace = 0.3, most_grace = 3;

typedef UW_BUFFER(uw_worker) worker_list;

static bool is_probe_finding_due(uw_team *team, double now) {
    pthread_mutex_lock(&team->lock);
    double grace = team->probe_found_at - team->search->started;
    grace = grace < least_grace ? least_grace : grace > most_grace ? most_grace : grace;
    bool due = team->probe_verdict != UW_OK && now > team->probe_found_at + grace;
    pthread_mutex_unlock(&team->lock);
    return due;
}

/* The caller's thread keeps the time and reports progress while the workers search. */
static void supervise(uw_team *team) {
    uw_safety_search *search = team->search;
    const uw_check_options *options = search->options;
    uw_progress totals;

    while (!uw_frontier_wait(&team->frontier, tick, &totals)) {
        double now = uw_clock();
        totals.memory = search->budget->used;
        totals.seconds = now - search->started;
        atomic_store(&team->is_exploding, totals.waiting >= totals.states - totals.states / 3);
        if (options->progress && !options->progress(options->context, &totals))
            uw_frontier_stop(&team->frontier, UW_LIMIT_CANCELLED);
        else if (options->timeout > 0 && totals.seconds >= options->timeout)
            uw_frontier_stop(&team->frontier, UW_LIMIT_TIME);
        else if (is_probe_finding_due(team, now))
            uw_frontier_stop(&team->frontier, UW_LIMIT_NONE);
    }
}

static void run_workers(uw_team *team, worker_list workers) {
    /* Signals are the caller's business, so the workers block them. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    size_t started = 0;
    while (started < workers.count &&
           pthread_create(&workers.items[started].thread, NULL, uw_work, &workers.items[started]) == 0)
        started++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started < workers.count)
        uw_frontier_stop(&team->frontier, UW_LIMIT_MEMORY);
    supervise(team);
    while (started > 0)
        pthread_join(workers.items[--started].thread, NULL);
}

static bool hire(uw_team *team, worker_list *workers) {
    uw_safety_search *search = team->search;
    if (!UW_RESERVE(search->budget, *workers, search->threads))
        return false;
    while (workers->count < search->threads) {
        uw_worker *w = &workers->items[workers->count];
        w->team = team;
        w->hand = (uw_hand){.index = (unsigned)workers->count++, .writer.store = &team->store};
        w->expander.machine = &w->machine;
        w->probes = w->hand.index == 0 && !search->options->outcomes;
        if (!uw_machine_init(&w->machine, search->program, search->budget))
            return false;
        w->machine.observer = (uw_observer){.keep_going = uw_worker_keeps_going, .context = w};
    }
    return uw_probe_init(&team->probe, search->program, search->budget);
}

static void dismiss(uw_safety_search *search, worker_list *workers) {
    for (uw_worker *w = workers->items; w && w < workers->items + workers->count; w++) {
        for (size_t edge = 0; edge < w->machine.taken.capacity && edge < search->program->model->edges.count;
             edge++)
            search->taken[edge] |= w->machine.taken.items[edge];
        uw_writer_free(&w->hand.writer);
        uw_expander_free(&w->expander);
        uw_machine_free(&w->machine);
    }
    UW_RELEASE(search->budget, *workers);
}

static void conclude(uw_team *team, uw_worker *worker) {
    uw_safety_search *search = team->search;
    search->totals = team->frontier.totals;
    search->totals.memory = search->budget->used;
    search->limit = team->frontier.limit;
    search->budget->limit = UINT64_MAX; /* A finding is not given up for the little that its trail needs. */
    if (team->verdict != UW_OK) {
        if (uw_trace_back(worker, &search->path))
            search->verdict = team->verdict;
        else
            search->limit = UW_LIMIT_MEMORY;
    } else if (team->probe_verdict != UW_OK) {
        search->verdict = team->probe_verdict;
        search->path = team->probe.path;
        team->probe.path = (uw_decisions){0};
    } else if (team->frontier.exhausted) {
        search->verdict = UW_OK;
    }
}

static void explore(uw_team *team, worker_list workers) {
    uw_safety_search *search = team->search;
    uw_worker *first = workers.items;
    uw_machine *m = &first->machine;
    if (!uw_machine_start(m)) {
        search->verdict = uw_fault_verdict(m->fault.kind);
        search->limit = uw_fault_is_error(m->fault.kind) ? UW_LIMIT_NONE : uw_fault_limit(m->fault.kind);
        if (m->fault.kind == UW_FAULT_FORGOTTEN)
            search->needed = search->program->model->variables.items[m->fault.value];
        return;
    }
    uw_forget(m);
    if (!uw_store_init(&team->store, search->budget, search->threads))
        return;
    for (size_t i = 0; i < workers.count; i++)
        if (!uw_writer_start(&workers.items[i].hand.writer, m->state.items, m->state.count))
            return;
    if (!uw_store_first_state(first))
        return;
    run_workers(team, workers);
    conclude(team, first);
}

void uw_search_safety(uw_safety_search *search) {
    uw_team team = {.store.budget = search->budget, .search = search, .lock = PTHREAD_MUTEX_INITIALIZER};
    worker_list workers = {0};
    uint64_t memory_limit = search->budget->limit;
    search->verdict = UW_INCOMPLETE;
    search->limit = UW_LIMIT_MEMORY;
    uw_frontier_init(&team.frontier, &team.store, search->threads);
    if (hire(&team, &workers) && workers.items)
        explore(&team, workers);
    dismiss(search, &workers);
    uw_probe_free(&team.probe, search->budget);
    uw_frontier_free(&team.frontier);
    uw_store_free(&team.store);
    search->budget->limit = search->budget->used < memory_limit ? memory_limit : search->budget->used;
}
