#include <errno.h>
#include <stdlib.h>

#include "cluster/snapshot.h"
#include "machine/screen.h"

/* States whose ids run on, both in the file and now. */
typedef struct {
    uw_range then;
    uint32_t now;
} piece;

typedef struct {
    uw_team *team;
    uw_post *post;
    uw_budget *budget;
    UW_BUFFER(piece) pieces;
    uw_bytes summary;
    uw_ancestors ancestors;
} restorer;

/* ---- Frames ---- */

/* A writer gives out ids in the order in which it is given the states. */
static int note_pieces(restorer *r, uw_range children) {
    const uw_store_writer *writer = &r->team->workers.items->hand.writer;
    if (writer->inserter.added != children.count)
        return UW_JOURNAL_DAMAGED;
    if (!UW_RESERVE(r->budget, r->pieces, r->pieces.count + writer->inserter.fresh.count))
        return ENOMEM;
    for (size_t i = 0; i < writer->inserter.fresh.count; i++) {
        uw_range now = writer->inserter.fresh.items[i];
        r->pieces.items[r->pieces.count++] = (piece){{children.first, now.count}, now.first};
        children.first += now.count;
    }
    return 0;
}

/* The lineage gets the parents' old ids, for now. */
static int restore_entry(restorer *r, uw_unread *in) {
    uw_worker *w = r->team->workers.items;
    uw_lineage entry;
    if ((size_t)(in->end - in->at) < sizeof entry)
        return UW_JOURNAL_DAMAGED;
    memcpy(&entry, in->at, sizeof entry);
    in->at += sizeof entry;
    for (uint32_t i = 0; i < entry.children.count; i++) {
        if (!uw_take_state(in, &w->machine))
            return UW_JOURNAL_DAMAGED;
        uw_screening screening = uw_screen_state(&w->machine, &r->ancestors);
        if (screening != UW_SCREEN_PASSED)
            return screening == UW_SCREEN_FAILED ? UW_JOURNAL_DAMAGED : ENOMEM;
        if (!uw_take_in(w))
            return ECANCELED;
    }
    int error = uw_flush(w) ? note_pieces(r, entry.children) : ECANCELED;
    w->hand.parents = entry.parents;
    uw_frontier_report(&r->team->frontier, &w->hand);
    w->hand.parents = (uw_range){0};
    return error;
}

static int restore_states(restorer *r, const uw_bytes *contents) {
    uw_machine *m = &r->team->workers.items->machine;
    uw_unread in = {contents->items, contents->items + contents->count};
    int error = 0;
    uw_resize_state(m->state.items, &m->state.count, 0);
    while (!error && in.at < in.end)
        error = restore_entry(r, &in);
    return error;
}

static int restore_frame(restorer *r, uint32_t kind, const uw_bytes *contents) {
    uw_post *post = r->post;
    size_t ranges = contents->count / sizeof(uw_range);
    switch (kind) {
    case UW_FRAME_STATES: return restore_states(r, contents);
    case UW_FRAME_SUMMARY: return UW_ASSIGN(r->budget, r->summary, *contents) ? 0 : ENOMEM;
    case UW_FRAME_CHUNKS:
        if (!UW_RESERVE(r->budget, post->chunks, post->chunks.count + ranges))
            return ENOMEM;
        uw_buffer_append(post->chunks.items, &post->chunks.count, contents->items, ranges, sizeof(uw_range));
        return 0;
    default: return UW_JOURNAL_DAMAGED;
    }
}

/* ---- New ids ---- */

static int compare_pieces(const void *left, const void *right) {
    const piece *a = left;
    const piece *b = right;
    return (a->then.first > b->then.first) - (a->then.first < b->then.first);
}

static int compare_id(const void *id, const void *element) {
    const piece *p = element;
    uint32_t wanted = *(const uint32_t *)id;
    return wanted < p->then.first ? -1 : wanted - p->then.first >= p->then.count;
}

/* From that id to the end of its piece, as it is numbered now; empty if no state had it. */
static uw_range renumber(const restorer *r, uint32_t id) {
    const piece *p = bsearch(&id, r->pieces.items, r->pieces.count, sizeof *p, compare_id);
    return p ? (uw_range){p->now + (id - p->then.first), p->then.count - (id - p->then.first)}
             : (uw_range){0};
}

/* Its states keep their order, but others may now lie between them. Those too were stored before the range's
 * children, which is all that a trail needs. */
static bool renumber_parents(const restorer *r, uw_range *parents) {
    uw_range first = renumber(r, parents->first);
    uw_range last = renumber(r, parents->first + parents->count - 1);
    *parents = (uw_range){first.first, last.first - first.first + 1};
    return first.count && last.count && first.first <= last.first && !uw_is_origin(*parents);
}

static int restore_queue(restorer *r, uw_unread in) {
    UW_BUFFER(uw_range) queue = {0};
    int error = (size_t)(in.end - in.at) % sizeof(uw_range) ? UW_JOURNAL_DAMAGED : 0;
    for (; !error && in.at < in.end; in.at += sizeof(uw_range)) {
        uw_range then;
        memcpy(&then, in.at, sizeof then);
        while (!error && then.count) {
            uw_range now = renumber(r, then.first);
            now.count = now.count < then.count ? now.count : then.count;
            error = !now.count                                      ? UW_JOURNAL_DAMAGED
                    : UW_RESERVE(r->budget, queue, queue.count + 1) ? 0
                                                                    : ENOMEM;
            if (!error)
                queue.items[queue.count++] = now;
            then = (uw_range){then.first + now.count, then.count - now.count};
        }
    }
    if (!error && !uw_frontier_replace_queue(&r->team->frontier, queue.items, queue.count))
        error = ENOMEM;
    UW_RELEASE(r->budget, queue);
    return error;
}

static int finish(restorer *r) {
    enum { COUNTS = 2 * sizeof(uint64_t) };
    uw_frontier *frontier = &r->team->frontier;
    uw_search *search = r->team->search;
    size_t edges = search->program->model->edges.count;
    if (r->summary.count < COUNTS + edges)
        return UW_JOURNAL_DAMAGED;
    pthread_mutex_lock(&frontier->lock);
    bool fine = frontier->totals.states == uw_read_u64(r->summary.items);
    frontier->totals.transitions = uw_read_u64(r->summary.items + sizeof(uint64_t));
    pthread_mutex_unlock(&frontier->lock);
    memcpy(search->taken, r->summary.items + COUNTS, edges);
    qsort(r->pieces.items, r->pieces.count, sizeof(piece), compare_pieces);
    for (size_t i = 1; fine && i < frontier->lineage.count; i++)
        fine = uw_is_origin(frontier->lineage.items[i].parents) ||
               renumber_parents(r, &frontier->lineage.items[i].parents);
    for (size_t i = 0; fine && i < r->post->chunks.count; i++)
        fine = renumber_parents(r, &r->post->chunks.items[i]);
    return fine ? restore_queue(
                      r, (uw_unread){r->summary.items + COUNTS + edges, r->summary.items + r->summary.count})
                : UW_JOURNAL_DAMAGED;
}

static bool may_go_on(uw_team *team) {
    uw_progress progress;
    uw_frontier_is_at_rest(&team->frontier, &progress);
    progress.memory = team->search->budget->used;
    progress.waiting = 0;
    uw_limit limit = uw_watch_limits(team->search, &progress);
    if (limit)
        uw_frontier_stop(&team->frontier, limit);
    return !uw_frontier_is_stopped(&team->frontier);
}

int uw_restore_search(uw_team *team, uw_post *post, uw_journal *journal, const uw_commit *commit) {
    restorer r = {.team = team, .post = post, .budget = team->search->budget};
    uw_bytes contents = {0};
    uint32_t kind = UW_FRAME_KEPT;
    int error = UW_RESERVE(r.budget, r.pieces, 1) ? 0 : ENOMEM;
    if (!error)
        r.pieces.items[r.pieces.count++] = (piece){{0, 1}, 0};
    while (!error && journal->at.end < commit->end) {
        error = may_go_on(team) ? uw_journal_read(journal, r.budget, commit, &kind, &contents) : ECANCELED;
        error = error ? error : restore_frame(&r, kind, &contents);
    }
    error = error ? error : kind == UW_FRAME_SUMMARY ? finish(&r) : UW_JOURNAL_DAMAGED;
    UW_RELEASE(r.budget, contents);
    UW_RELEASE(r.budget, r.pieces);
    UW_RELEASE(r.budget, r.summary);
    UW_RELEASE(r.budget, r.ancestors);
    return error;
}
