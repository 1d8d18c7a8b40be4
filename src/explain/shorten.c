/* A shorter run with the same failure. Links say what cannot matter; experiments find more. Each result is
 * played before it is believed. */
#include "base/hash.h"
#include "explain/inquiry.h"

typedef struct {
    uw_inquiry *q;
    uw_acts trial; /* with room for the whole run */
    bool *kept;
} shortener;

/* Plays the acts, passing over those that are not open, and keeps them if they fail as before. */
static bool attempt(uw_inquiry *q, uw_acts *trial) {
    uint32_t played = 0;
    uw_player_restart(&q->fast);
    q->effort -= trial->count + 1;
    for (uint32_t i = 0; i < trial->count && !q->fast.has_failed; i++)
        if (uw_play(&q->fast, trial->items[i]))
            trial->items[played++] = trial->items[i];
    trial->count = played;
    if (q->fast.has_failed && q->by_claim)
        return false;
    if (uw_judge_played(q, *trial) != q->verdict || (!q->by_claim && uw_failure_signature(q) != q->signature))
        return false;
    memcpy(q->acts.items, trial->items, played * sizeof *trial->items);
    q->acts.count = played;
    return true;
}

static bool attempt_kept(shortener *s) {
    const uw_acts *acts = &s->q->acts;
    s->trial.count = 0;
    for (uint32_t i = 0; i < acts->count; i++)
        if (s->kept[i])
            s->trial.items[s->trial.count++] = acts->items[i];
    return s->trial.count < acts->count && attempt(s->q, &s->trial);
}

static void drop_unneeded(shortener *s) {
    uw_inquiry *q = s->q;
    if (q->verdict == UW_DEADLOCK) /* Every thread must come to a stop. */
        return;
    uw_inquiry_clear(q);
    uw_linked_run run = uw_link_failure(q, 0, false);
    uw_mark_causes(&run.causes, run.marked, UW_LINKS_NEEDED, true);
    memcpy(s->kept, run.marked, q->acts.count);
    attempt_kept(s);
}

/* What lies between two visits to one state. */
static void drop_cycles(shortener *s) {
    uw_inquiry *q = s->q;
    const uw_machine *m = &q->fast.machine;
    uw_inquiry_clear(q);
    uint64_t *hashes = UW_NEW_ARRAY(&q->scratch, uint64_t, (size_t)q->acts.count + 1);
    uw_map lengths = {0}; /* of the trial, at each state */
    uw_player_restart(&q->fast);
    s->trial.count = 0;
    for (uint32_t i = 0; !q->fast.has_failed; i++) {
        uint64_t hash = uw_hash(m->state.items, m->state.count) + m->holder;
        uw_entry *seen = uw_map_at(&q->scratch, &lengths, hash);
        if (seen->number < s->trial.count && hashes[seen->number] == hash)
            s->trial.count = (uint32_t)seen->number;
        seen->number = s->trial.count;
        hashes[s->trial.count] = hash;
        if (i == q->acts.count)
            break;
        uw_play_again(&q->fast, s->trial.items[s->trial.count++] = q->acts.items[i]);
    }
    if (s->trial.count < q->acts.count)
        attempt(q, &s->trial);
}

/* Drops the acts from `first` to just before `end`: all, or one thread's. */
static bool drop_span(shortener *s, uint32_t first, uint32_t end, uint32_t thread) {
    const uw_acts *acts = &s->q->acts;
    s->q->effort -= acts->count / 32;
    for (uint32_t i = 0; i < acts->count; i++)
        s->kept[i] = i < first || i >= end || (thread != UW_NOBODY && acts->items[i].thread != thread);
    return uw_may_try(s->q) && attempt_kept(s);
}

static bool drop_ends_of_threads(shortener *s) {
    uw_inquiry *q = s->q;
    bool dropped = false;
    for (uint32_t thread = 0; thread < q->cast.threads.count && uw_may_try(q); thread++)
        for (uint32_t span = q->acts.count; span; span /= 2)
            if (span <= q->acts.count)
                dropped |= drop_span(s, q->acts.count - span, q->acts.count, thread);
    return dropped;
}

/* The act at which that act's thread is again at the same statement, `turns` times on; or at its last such.
 */
static uint32_t after_turns(const uw_inquiry *q, uint32_t act, uint32_t turns) {
    const uw_act *acts = q->acts.items;
    uw_edge *const *edges = q->trail->model->edges.items;
    uint32_t found = act;
    for (uint32_t i = act + 1; i < q->acts.count && turns; i++) {
        if (acts[i].thread == acts[act].thread && edges[acts[i].edge]->node == edges[acts[act].edge]->node) {
            found = i;
            turns--;
        }
    }
    return found;
}

static bool drop_turns_of_loops(shortener *s) {
    uw_inquiry *q = s->q;
    bool dropped = false;
    for (uint32_t act = 0; act < q->acts.count && uw_may_try(q); act++) {
        q->effort -= q->acts.count / 8;
        uint32_t thread = q->acts.items[act].thread;
        uint32_t last = after_turns(q, act, UINT32_MAX);
        uint32_t next = after_turns(q, act, 1);
        if (last > act &&
            (drop_span(s, act, last, thread) || (next < last && drop_span(s, act, next, thread)) ||
             drop_span(s, act, next, UW_NOBODY))) {
            dropped = true;
            act--;
        }
    }
    return dropped;
}

static bool has_edits(const uw_inquiry *q) {
    return q->trail->edits.count > 0;
}

void uw_shorten_run(uw_inquiry *q) {
    enum { LONGEST_TRIED = 200000 };
    shortener s = {q,
                   {UW_NEW_ARRAY(q->arena, uw_act, q->acts.count), 0, 0},
                   UW_NEW_ARRAY(q->arena, bool, q->acts.count)};
    drop_unneeded(&s);
    if (has_edits(q)) /* An experiment could leave an edit without its variable. */
        return;
    drop_cycles(&s);
    for (bool dropped = q->acts.count <= LONGEST_TRIED; dropped;) {
        dropped = drop_ends_of_threads(&s);
        dropped |= drop_turns_of_loops(&s);
        if (dropped)
            drop_unneeded(&s);
    }
}

/* ---- Reordering ---- */

/* A step continues the turn of the one before if they share a thread. */
uint64_t uw_count_switches(uw_inquiry *q) {
    uint64_t switches = 0;
    uint32_t last[2] = {UW_NOBODY, UW_NOBODY};
    UW_EACH (act, q->acts) {
        if (uw_is_edit(*act))
            continue;
        switches += last[0] != UW_NOBODY && act->thread != last[0] && act->thread != last[1];
        last[0] = act->thread;
        last[1] = uw_partner_of(&q->cast, *act);
    }
    return switches;
}

typedef struct {
    const uw_causes *causes;
    const uw_act *acts;
    uint32_t count;    /* of the acts to place: not the failing group, which goes last */
    uint32_t *next;    /* by group: its thread's next, or `count` */
    uint32_t *pending; /* by thread: its first group not yet placed */
    bool *placed;
} ordering;

/* Whether the group could come next, after its thread's earlier ones. */
static bool is_ready(const ordering *o, uint32_t group) {
    for (uint32_t act = group, end = uw_group_end(o->causes, group); act < end; act++) {
        uw_link_span links = uw_links_of(o->causes, act);
        UW_EACH (link, links)
            if (link->act < group && !o->placed[link->act])
                return false;
    }
    return true;
}

/* Places as many of a thread's groups as can go in a row. With no list it only counts, and puts them back. */
static uint32_t take_turn(const ordering *o, uint32_t thread, uw_acts *order) {
    uint32_t length = 0;
    uint32_t group = o->pending[thread];
    for (; group < o->count && is_ready(o, group); group = o->next[group]) {
        for (uint32_t act = group, end = uw_group_end(o->causes, group); act < end; act++, length++) {
            o->placed[act] = true;
            if (order)
                order->items[order->count++] = o->acts[act];
        }
    }
    for (uint32_t undone = o->pending[thread]; !order && undone != group; undone = o->next[undone])
        memset(o->placed + undone, false, uw_group_end(o->causes, undone) - undone);
    if (order)
        o->pending[thread] = group;
    return length + (length && group >= o->count ? o->count : 0); /* A thread that can finish is best. */
}

void uw_reorder_run(uw_inquiry *q) {
    enum { MOST_WORK = 200000000 };
    uint64_t switches = uw_count_switches(q);
    uint32_t threads = q->cast.threads.count;
    if (switches < 2 || switches * threads > MOST_WORK)
        return;
    uw_inquiry_clear(q);
    uw_linked_run run = uw_link_failure(q, 0, false);
    uw_acts before = q->acts;
    uint32_t count = q->verdict == UW_DEADLOCK ? before.count : uw_group_start(&run.causes, before.count - 1);
    ordering o = {&run.causes,
                  before.items,
                  count,
                  UW_NEW_ARRAY(&q->scratch, uint32_t, count),
                  UW_NEW_ARRAY(&q->scratch, uint32_t, threads),
                  UW_NEW_ARRAY(&q->scratch, bool, count)};
    for (uint32_t thread = 0; thread < threads; thread++)
        o.pending[thread] = count;
    for (uint32_t act = count; act-- > 0;) {
        o.next[act] = o.pending[before.items[act].thread];
        o.pending[before.items[act].thread] = run.causes.acts.items[act].held ? o.next[act] : act;
    }
    uint32_t failing = count < before.count ? before.items[count].thread : UW_NOBODY;
    uw_acts order = {UW_NEW_ARRAY(&q->scratch, uw_act, before.count), 0, 0};
    while (order.count < count) {
        uint32_t best = 0;
        for (uint32_t thread = 0, longest = 0; thread < threads; thread++) {
            uint32_t length = take_turn(&o, thread, NULL);
            length = thread == failing && length > count ? 1 : length; /* It has the last turn anyway. */
            best = length > longest ? thread : best;
            longest = length > longest ? length : longest;
        }
        take_turn(&o, best, &order);
    }
    memcpy(order.items + count, before.items + count, (before.count - count) * sizeof *order.items);
    q->acts = (uw_acts){order.items, order.count = before.count, 0};
    bool is_better = uw_count_switches(q) < switches;
    q->acts = before;
    if (is_better)
        attempt(q, &order);
}
