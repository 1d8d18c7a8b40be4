#include <errno.h>

#include "base/host.h"
#include "cluster/snapshot.h"

enum { FRAME_STATES = 16 << 10, FRAME_BYTES = 1 << 20 };

static bool put(uw_budget *budget, uw_bytes *out, const void *bytes, size_t size) {
    return UW_RESERVE(budget, *out, out->count + size) &&
           uw_buffer_append(out->items, &out->count, bytes, size, 1);
}

/* ---- States, on every worker ---- */

static int pack_states(uw_worker *w, size_t first, size_t end, uw_bytes *frame) {
    uw_budget *budget = w->machine.budget;
    uw_bytes contents = {0};
    uw_bytes last = {0};
    bool fine = uw_writer_refresh(&w->hand.writer);
    for (size_t i = first; fine && i < end; i++) {
        const uw_lineage *entry = &w->team->frontier.lineage.items[i];
        fine = put(budget, &contents, entry, sizeof *entry);
        for (uint32_t child = 0; fine && child < entry->children.count; child++)
            fine = uw_load_stored(w, entry->children.first + child) &&
                   uw_put_state(budget, &contents, &last, w->machine.state.items, w->machine.state.count);
    }
    int error = fine ? uw_pack_frame(budget, UW_FRAME_STATES, contents.items, contents.count, frame) : ENOMEM;
    UW_RELEASE(budget, contents);
    UW_RELEASE(budget, last);
    return error;
}

/* Frames are packed side by side, and written in order. */
void uw_help_save(uw_saving *saving, uw_worker *worker) {
    uw_saving *s = saving;
    uw_bytes frame = {0};
    pthread_mutex_lock(&s->lock);
    while (s->claimed < s->end) {
        size_t first = s->claimed;
        size_t size = worker->machine.state.count / 4;
        for (size_t states = 0; s->claimed < s->end && states < FRAME_STATES && states * size < FRAME_BYTES;)
            states += s->team->frontier.lineage.items[s->claimed++].children.count;
        size_t end = s->claimed;
        int error = s->error;
        pthread_mutex_unlock(&s->lock);
        error = error ? error : pack_states(worker, first, end, &frame);
        pthread_mutex_lock(&s->lock);
        while (s->written < first)
            pthread_cond_wait(&s->turn, &s->lock);
        s->error = s->error ? s->error : error ? error : uw_journal_append(s->journal, &frame);
        s->written = end;
        pthread_cond_broadcast(&s->turn);
    }
    s->wants_help = false;
    pthread_mutex_unlock(&s->lock);
    UW_RELEASE(worker->machine.budget, frame);
}

static int save_states(uw_saving *s, uw_team *team, uw_journal *journal, size_t first) {
    pthread_mutex_lock(&s->lock);
    s->team = team;
    s->journal = journal;
    s->claimed = s->written = first;
    s->end = team->frontier.lineage.count;
    s->error = 0;
    s->wants_help = true;
    /* Workers that have run out of memory are gone, and never claim the rest. */
    while (s->written < s->end && (s->written < s->claimed || !uw_frontier_is_stopped(&team->frontier))) {
        struct timespec deadline = uw_deadline(0.1);
        pthread_cond_timedwait(&s->turn, &s->lock, &deadline);
    }
    int error = s->written < s->end ? ENOMEM : s->error;
    s->end = 0;
    pthread_mutex_unlock(&s->lock);
    return error;
}

/* ---- The rest ---- */

static bool put_summary(uw_team *team, uw_bytes *out) {
    uw_frontier *frontier = &team->frontier;
    const uw_search *search = team->search;
    size_t edges = search->program->model->edges.count;
    uw_progress totals;
    uw_frontier_is_at_rest(frontier, &totals);
    uint64_t counts[] = {totals.states, totals.transitions};
    if (!put(search->budget, out, counts, sizeof counts) || !put(search->budget, out, search->taken, edges))
        return false;
    uw_team_add_taken(team, out->items + sizeof counts);
    return frontier->head == frontier->queue.count ||
           put(search->budget, out, frontier->queue.items + frontier->head,
               (frontier->queue.count - frontier->head) * sizeof(uw_range));
}

int uw_append_frame(uw_journal *journal, uw_budget *budget, uw_frame_kind kind, const void *bytes,
                    size_t size) {
    uw_bytes frame = {0};
    int error = uw_pack_frame(budget, kind, bytes, size, &frame);
    error = error ? error : uw_journal_append(journal, &frame);
    UW_RELEASE(budget, frame);
    return error;
}

int uw_save_search(uw_saving *saving, uw_team *team, const uw_post *post, uw_journal *journal,
                   uw_extent *extent) {
    uw_budget *budget = team->search->budget;
    uw_bytes summary = {0};
    /* The first entry is the first state, which every search starts with. */
    int error = save_states(saving, team, journal, extent->lineage ? extent->lineage : 1);
    if (!error && post->chunks.count > extent->chunks)
        error = uw_append_frame(journal, budget, UW_FRAME_CHUNKS, post->chunks.items + extent->chunks,
                                (post->chunks.count - extent->chunks) * sizeof(uw_range));
    if (!error)
        error = put_summary(team, &summary)
                    ? uw_append_frame(journal, budget, UW_FRAME_SUMMARY, summary.items, summary.count)
                    : ENOMEM;
    UW_RELEASE(budget, summary);
    *extent = (uw_extent){team->frontier.lineage.count, post->chunks.count};
    return error;
}
