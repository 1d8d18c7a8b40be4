/* Sharing the first worker's time with the probe. */
#include "base/host.h"
#include "search/dive.h"

enum {
    MANY_LOOKS = 32, /* in one chunk: some expansion is very wide or long */
    DEEP_WALK = 500
};

/* In seconds, and as shares of the search's time. The probe gets more while it is clearly somewhere that the
 * breadth-first search is not: far from the start, among values that no stored state has; or while that
 * search is stuck near the start. It always gets more when cycles are sought, for a long one closes late. */
static const double probe_delay = 0.02, long_search = 1.0, longest_probe_step = 0.01;
static const double usual_share = 1.0 / 50, share_for_cycles = 1.0 / 12, promising_share = 1.0 / 3,
                    largest_share = 0.5;

static bool is_strange(uw_worker *w, const uw_machine *m) {
    return m && uw_writer_finds_strange(&w->hand.writer, m->state.items, m->state.count);
}

static bool is_probe_promising(uw_worker *w, double age) {
    const uw_probe *probe = &w->team->probe;
    if (w->team->dive && age > long_search / 4 && is_strange(w, uw_dive_far_out(w->team->dive)))
        return true;
    return age > long_search && (w->team->is_exploding || ++w->looks_in_chunk > MANY_LOOKS ||
                                 (probe->length > DEEP_WALK && is_strange(w, &probe->machine)));
}

void uw_share_time(uw_worker *worker) {
    uw_worker *w = worker;
    uw_team *team = w->team;
    const uw_search *search = team->search;
    double now = uw_clock();
    double age = now - search->started;
    if (is_probe_promising(w, age))
        w->promising_until = now + age / 2;
    double least_share = search->claim && search->claim->has_cycles ? share_for_cycles : usual_share;
    double share = (now < w->promising_until ? promising_share : least_share) * search->threads;
    share = share < largest_share ? share : largest_share;
    if (age > probe_delay && w->last_look > 0)
        w->probe_credit += (now - w->last_look) * share / (1 - share);
    uw_verdict verdict = UW_INCOMPLETE;
    /* Other threads may be waiting to rebuild the store. */
    while (w->probe_credit > 0 && verdict == UW_INCOMPLETE && !team->store.wants_rebuild &&
           !uw_frontier_is_stopped(&team->frontier)) {
        double patience = age * longest_probe_step;
        verdict = team->dive
                      ? uw_dive_on(team->dive, now + patience + probe_delay, &team->probe_path)
                      : uw_probe_walk(&team->probe, !search->options->ignore_deadlocks, now + patience);
        double later = uw_clock();
        w->probe_credit -= later - now;
        now = later;
    }
    w->last_look = now;
    w->work = 0;
    if (verdict != UW_INCOMPLETE) {
        w->probes = false;
        pthread_mutex_lock(&team->lock);
        if (!team->dive) {
            team->probe_path.decisions = team->probe.path;
            team->probe.path = (uw_decisions){0};
        }
        team->probe_verdict = verdict;
        team->probe_found_at = now;
        pthread_mutex_unlock(&team->lock);
    }
}

void uw_note_growth(uw_team *team, const uw_progress *totals) {
    atomic_store(&team->is_exploding, totals->waiting >= totals->states - totals->states / 3);
}

bool uw_is_probe_finding_due(uw_team *team, double now) {
    const uw_search *search = team->search;
    pthread_mutex_lock(&team->lock);
    bool is_due =
        team->probe_verdict != UW_OK &&
        (search->takes_any_finding || now > team->probe_found_at + uw_grace(search, team->probe_found_at));
    pthread_mutex_unlock(&team->lock);
    return is_due;
}

bool uw_worker_keeps_going(void *worker) {
    uw_worker *w = worker;
    if (w->is_searching && w->probes)
        uw_share_time(w);
    return !w->is_searching || !uw_frontier_is_stopped(&w->team->frontier);
}
