#include "search/search.h"

#include "base/host.h"
#include "search/dive.h"
#include "search/worker.h"

static const double tick = 0.05, short_tick = 0.005; /* seconds */

enum {
    FIRST_GOAL = 4096, /* states before the first look for cycles */
    GOAL_GROWTH = 4,
    NODES_BEFORE_SHARING = 50000
};

typedef struct {
    uw_team team;
    uw_progress totals;
    double reported_at;
    uw_limit limit; /* that the caller's thread has met */
} supervisor;

/* Keeps the time and reports progress. */
static bool may_go_on(void *context) {
    supervisor *s = context;
    const uw_search *search = s->team.search;
    double now = uw_clock();
    if (now < s->reported_at + tick / 2)
        return s->limit == UW_LIMIT_NONE;
    s->reported_at = now;
    s->totals.memory = search->budget->used;
    uw_limit limit = uw_watch_limits(search, &s->totals);
    s->limit = limit ? limit : s->limit;
    return s->limit == UW_LIMIT_NONE;
}

static void supervise(supervisor *s) {
    uw_team *team = &s->team;
    bool is_eager = true; /* to start the compiler, or to use its code */
    while (!uw_frontier_wait(&team->frontier, is_eager ? short_tick : tick, &s->totals)) {
        is_eager = uw_engine_tend(&team->engine, team->search, &s->totals) ||
                   (!team->engine.build.has_begun && s->totals.seconds < 1);
        uw_note_growth(team, &s->totals);
        if (!may_go_on(s) || uw_is_probe_finding_due(team, uw_clock()))
            uw_frontier_stop(&team->frontier, s->limit);
    }
}

static void run_workers(supervisor *s) {
    uw_team *team = &s->team;
    uw_worker *workers = team->workers.items;
    size_t started = 0;
    while (started < team->workers.count &&
           uw_start_thread(&workers[started].thread, uw_work, &workers[started]))
        started++;
    if (started < team->workers.count)
        uw_frontier_stop(&team->frontier, UW_LIMIT_MEMORY);
    supervise(s);
    while (started > 0)
        pthread_join(workers[--started].thread, NULL);
}

/* Returns whether it weighed every cycle that the search has closed so far. */
static bool seek_cycle(supervisor *s) {
    uw_team *team = &s->team;
    uw_crew crew = {.size = team->graph.nodes < NODES_BEFORE_SHARING ? 1 : team->search->threads,
                    .keep_going = may_go_on,
                    .context = s};
    if (!team->frontier.is_on_break) {
        team->most_memory = team->search->budget->used;
        uw_store_close(&team->store);
        uw_dive_end(team->dive);
    }
    bool is_done = uw_team_seek_cycle(team, &crew);
    s->limit = is_done || s->limit ? s->limit : UW_LIMIT_MEMORY;
    return is_done;
}

/* Returns whether it has covered everything. */
static bool explore(supervisor *s) {
    uw_team *team = &s->team;
    uw_frontier *frontier = &team->frontier;
    const uw_claim *claim = team->search->claim;
    bool seeks_cycles = claim && claim->has_cycles;
    uw_engine_warm_up(&team->engine, team->search, may_go_on, s);
    for (uint64_t goal = FIRST_GOAL;; goal = GOAL_GROWTH * frontier->totals.states) {
        uw_frontier_resume(frontier, seeks_cycles ? goal : 0);
        run_workers(s);
        if (!seeks_cycles)
            return frontier->exhausted;
        bool is_cut_short = s->limit && !frontier->exhausted;
        if (team->verdict != UW_OK || team->search->needed || is_cut_short || !seek_cycle(s))
            return false;
        if (team->verdict != UW_OK || !frontier->is_on_break)
            return frontier->exhausted;
    }
}

static void conclude(supervisor *s, bool is_covered) {
    uw_team *team = &s->team;
    uw_search *search = team->search;
    search->totals = team->frontier.totals;
    search->totals.memory =
        search->budget->used > team->most_memory ? search->budget->used : team->most_memory;
    search->limit = team->frontier.limit || is_covered ? team->frontier.limit : s->limit;
    uw_suspend_limit(search->budget);
    if (team->verdict != UW_OK) {
        if (uw_trace_back(team->workers.items, &search->path))
            search->verdict = team->verdict;
        else
            search->limit = UW_LIMIT_MEMORY;
    } else if (team->probe_verdict != UW_OK) {
        search->verdict = team->probe_verdict;
        search->path = team->probe_path;
        team->probe_path = (uw_path){0};
    } else if (is_covered) {
        search->verdict = UW_OK;
    }
}

static bool add_probe(uw_team *team) {
    const uw_search *search = team->search;
    team->workers.items[0].probes = !search->options->outcomes;
    if (!search->claim)
        return uw_probe_init(&team->probe, search->program, search->budget);
    team->dive = uw_dive_new(search);
    return team->dive != NULL;
}

void uw_run_search(uw_search *search) {
    supervisor s = {.reported_at = uw_clock()};
    uint64_t memory_limit = search->budget->limit;
    if (uw_team_start(&s.team, search) && add_probe(&s.team))
        conclude(&s, explore(&s));
    uw_dive_free(s.team.dive);
    uw_probe_free(&s.team.probe, search->budget);
    uw_team_free(&s.team);
    uw_restore_limit(search->budget, memory_limit);
}
