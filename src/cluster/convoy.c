/* Each rank runs a team of the usual workers, whose frontier is held open. The callers' threads keep in step
 * by waves: every rank tells every other how it stands, so all draw the same conclusion at once.
 *
 * Everything is at rest if each rank was in one wave, and the parcels stored by then are as many as those
 * begun by the next (Mattern's four counters). With no state waiting, the search is complete. With the
 * workers told to take no more, that is a moment at which it can be saved. */
#include "cluster/convoy.h"

#include <math.h>

#include "base/host.h"
#include "cluster/answer.h"
#include "cluster/retrace.h"
#include "search/crew.h"

/* In seconds. */
static const double shortest_tick = 0.001, longest_tick = 0.02, report_interval = 0.04;
static const double usual_interval = 60, longest_wait_for_rest = 5;
static const double nearly_full = 0.85;

/* One rank's part in a wave, or the sum of all. */
typedef struct {
    uw_progress totals;
    uint64_t begun, stored;
    uw_limit limit; /* of time, or a cancellation */
    bool is_at_rest, must_end, wants_to_save;
} standing;

typedef struct convoy convoy;

typedef struct {
    _Alignas(UW_CACHE_LINE) convoy *convoy;
    uw_courier courier;
} member;

struct convoy {
    uw_team team;
    uw_post post;
    uw_search *search;
    uw_cluster *cluster;
    uw_checkpoint *checkpoint;
    UW_BUFFER(member) members;
    size_t first_running; /* the threads from here on have been started */
    standing all;         /* in the last wave */
    uw_limit limit;
    double reported_at, limit_met_at, saved_at;
    bool is_pausing, has_saved_nearly_full;
};

/* ---- Workers ---- */

static void *work(void *context) {
    member *m = context;
    uw_worker *w = m->courier.worker;
    uw_checkpoint *checkpoint = m->convoy->checkpoint;
    w->is_searching = true;
    for (unsigned naps = 0; uw_frontier_next(&w->team->frontier, &w->hand);) {
        if (uw_courier_work(&m->courier)) {
            naps = 0;
            continue;
        }
        if (checkpoint && checkpoint->saving.wants_help)
            uw_help_save(&checkpoint->saving, w);
        uw_nap(&naps);
        w->last_look = 0; /* The probe earns no time while nothing is done. */
    }
    w->is_searching = false;
    return NULL;
}

static void start_threads(convoy *c, size_t first) {
    for (; c->first_running > first; c->first_running--) {
        size_t i = c->first_running - 1;
        if (!uw_start_thread(&c->team.workers.items[i].thread, work, &c->members.items[i])) {
            uw_frontier_stop(&c->team.frontier, UW_LIMIT_MEMORY);
            return;
        }
    }
}

static bool prepare(convoy *c) {
    uw_team *team = &c->team;
    uw_search *search = c->search;
    unsigned rank = uw_cluster_rank(c->cluster);
    if (!uw_team_start(team, search) || !UW_RESERVE(search->budget, c->members, search->threads))
        return false;
    uw_post_open(&c->post, c->cluster, team);
    while (c->members.count < search->threads) {
        member *m = &c->members.items[c->members.count];
        m->convoy = c;
        if (!uw_courier_init(&m->courier, &c->post, &team->workers.items[c->members.count++]))
            return false;
    }
    c->first_running = c->members.count;
    team->frontier.polls = true;
    team->probe.random.state = rank;
    uw_frontier_hold_open(&team->frontier);
    uw_frontier_set_goal(&team->frontier, 1);
    return (rank == 0 || uw_frontier_replace_queue(&team->frontier, NULL, 0)) &&
           (search->claim || uw_probe_init(&team->probe, search->program, search->budget));
}

/* ---- Waves ---- */

/* Every rank stores the first state, but only one owns it. */
static uw_progress own_part(const convoy *c, uw_progress totals) {
    uint64_t borrowed = uw_cluster_rank(c->cluster) > 0 && totals.states > 0;
    totals.states -= borrowed;
    totals.transitions -= borrowed;
    totals.memory = c->search->budget->used;
    return totals;
}

static bool is_nearly_full(const convoy *c) {
    return (double)c->search->budget->used > nearly_full * (double)c->search->budget->limit;
}

static bool is_time_to_save(const convoy *c, double now) {
    double interval = c->search->options->checkpoint_interval;
    return now > c->saved_at + (interval > 0 ? interval : usual_interval) ||
           (!c->has_saved_nearly_full && is_nearly_full(c));
}

static standing take_stock(convoy *c) {
    double now = uw_clock();
    if (!c->limit && now >= c->reported_at + fmin(report_interval, (now - c->search->started) / 4)) {
        c->reported_at = c->limit_met_at = now;
        c->limit = uw_watch_limits(c->search, &c->all.totals);
    }
    standing mine = {.stored = c->post.stored, .limit = c->limit};
    mine.is_at_rest = uw_frontier_is_at_rest(&c->team.frontier, &mine.totals);
    mine.begun = c->post.begun;
    mine.totals = own_part(c, mine.totals);
    mine.must_end = uw_frontier_is_stopped(&c->team.frontier) || uw_is_probe_finding_due(&c->team, now) ||
                    (c->limit && (!c->checkpoint || now > c->limit_met_at + longest_wait_for_rest));
    mine.wants_to_save = c->checkpoint && (c->limit || is_time_to_save(c, now));
    return mine;
}

static bool make_wave(convoy *c) {
    standing mine = take_stock(c);
    const standing *each = uw_gather(c->cluster, &mine, sizeof mine, UW_PROMPTLY);
    standing *all = &c->all;
    *all = (standing){.is_at_rest = true};
    for (const standing *s = each; each && s < each + uw_rank_count(c->cluster); s++) {
        uw_add_progress(&all->totals, &s->totals);
        all->begun += s->begun;
        all->stored += s->stored;
        all->limit = all->limit ? all->limit : s->limit;
        all->is_at_rest &= s->is_at_rest;
        all->must_end |= s->must_end;
        all->wants_to_save |= s->wants_to_save;
    }
    return each && !all->must_end;
}

static void set_pausing(convoy *c, bool is_pausing) {
    c->is_pausing = is_pausing;
    c->all.is_at_rest = false; /* It was said of other orders. */
    uw_frontier_set_goal(&c->team.frontier, is_pausing);
}

/* Returns whether every state has been expanded. */
static bool supervise(convoy *c) {
    uw_team *team = &c->team;
    c->saved_at = uw_clock();
    set_pausing(c, false);
    for (standing before = c->all; make_wave(c); before = c->all) {
        const uw_progress *totals = &c->all.totals;
        bool is_at_rest = before.is_at_rest && c->all.is_at_rest && before.stored == c->all.begun;
        if (is_at_rest && !totals->waiting)
            return true;
        if (is_at_rest && c->is_pausing) {
            uw_checkpoint_save(c->checkpoint, team, &c->post, totals->states);
            if (c->all.limit)
                return false;
            c->saved_at = uw_clock();
            c->has_saved_nearly_full |= is_nearly_full(c);
            set_pausing(c, false);
        } else if (c->all.wants_to_save && !c->is_pausing) {
            set_pausing(c, true);
        }
        uw_engine_tend(&team->engine, c->search, totals);
        uw_note_growth(team, totals);
        double tick = c->all.is_at_rest || c->is_pausing ? 0 : (uw_clock() - c->search->started) / 100;
        uw_frontier_wait(&team->frontier, fmin(fmax(tick, shortest_tick), longest_tick), &(uw_progress){0});
    }
    return false;
}

/* ---- The answer ---- */

static void add_traffic(const convoy *c, uw_traffic *traffic) {
    uw_traffic mine = c->post.traffic;
    mine.most_states = c->search->totals.states;
    mine.most_memory = c->search->totals.memory;
    const uw_traffic *each = c->cluster ? uw_gather(c->cluster, &mine, sizeof mine, UW_AT_LEISURE) : NULL;
    for (const uw_traffic *t = each; each && t < each + uw_rank_count(c->cluster); t++) {
        traffic->most_states = t->most_states > traffic->most_states ? t->most_states : traffic->most_states;
        traffic->most_memory = t->most_memory > traffic->most_memory ? t->most_memory : traffic->most_memory;
        traffic->sent_states += t->sent_states;
        traffic->messages += t->messages;
        traffic->bytes += t->bytes;
    }
}

static void conclude(convoy *c, bool is_covered, uw_traffic *traffic) {
    uw_team *team = &c->team;
    uw_search *search = c->search;
    bool is_in_store = team->verdict != UW_OK;
    search->limit = team->frontier.limit || is_covered ? team->frontier.limit : c->all.limit;
    search->verdict = is_in_store                    ? team->verdict
                      : team->probe_verdict != UW_OK ? team->probe_verdict
                      : is_covered && !search->limit ? UW_OK
                                                     : UW_INCOMPLETE;
    add_traffic(c, traffic);
    unsigned finder = uw_agree_on_answer(search, c->cluster, is_in_store);
    if (!uw_verdict_is_violation(search->verdict))
        return;
    bool is_traced = uw_broadcast(c->cluster, finder, &is_in_store, sizeof is_in_store);
    if (is_in_store) {
        is_traced = is_traced && uw_retrace(team, &c->post, finder, &search->path);
    } else {
        search->path = team->probe_path;
        team->probe_path = (uw_path){0};
        is_traced = is_traced && uw_share_path(search, c->cluster, finder);
    }
    if (!is_traced) {
        search->verdict = UW_INCOMPLETE;
        search->limit = UW_LIMIT_MEMORY;
    }
}

static bool run(convoy *c, uw_traffic *traffic) {
    uw_team *team = &c->team;
    uw_search *search = c->search;
    uw_engine_warm_up(&team->engine, search, uw_is_within_limits, search);
    start_threads(c, 1);
    bool is_fine = !c->checkpoint || uw_checkpoint_restore(c->checkpoint, team, &c->post);
    team->workers.items[0].probes = !search->claim;
    start_threads(c, 0);
    if (c->checkpoint)
        uw_checkpoint_rewrite(c->checkpoint, team, &c->post);
    bool is_covered = uw_all_agree(c->cluster, is_fine) && supervise(c);
    uw_frontier_stop(&team->frontier, UW_LIMIT_NONE);
    for (size_t i = c->first_running; i < c->members.count; i++)
        pthread_join(team->workers.items[i].thread, NULL);
    search->totals = own_part(c, team->frontier.totals);
    uw_suspend_limit(search->budget);
    uw_post_close(&c->post);
    conclude(c, is_covered, traffic);
    return is_fine;
}

bool uw_run_convoy(uw_search *search, uw_cluster *cluster, uw_checkpoint *checkpoint, uw_traffic *traffic) {
    convoy c = {
        .search = search, .cluster = cluster, .checkpoint = checkpoint, .post.budget = search->budget};
    uint64_t memory_limit = search->budget->limit;
    bool is_ready = prepare(&c);
    bool is_fine = true;
    if (uw_all_agree(cluster, is_ready))
        is_fine = run(&c, traffic);
    else
        uw_agree_on_answer(search, cluster, false);
    for (size_t i = 0; i < c.members.count; i++)
        uw_courier_free(&c.members.items[i].courier);
    UW_RELEASE(search->budget, c.members);
    uw_post_free(&c.post);
    uw_probe_free(&c.team.probe, search->budget);
    uw_team_free(&c.team);
    uw_restore_limit(search->budget, memory_limit);
    if (search->verdict == UW_OK && search->taken &&
        !uw_merge_bytes(cluster, search->taken, search->program->model->edges.count))
        search->verdict = UW_INCOMPLETE;
    return is_fine;
}
