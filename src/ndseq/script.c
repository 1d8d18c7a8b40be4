#include "ndseq/script.h"

#include "history/values.h"

/* ---- Writing ---- */

/* Where the writing of a thread stands. */
typedef struct {
    uint32_t deed;
    uint32_t fork, child;           /* of the fork that it is in, the next child; 0 if none is left */
    uint32_t *asleep, asleep_count; /* that fork's children that are still dormant, by rank */
} position;

typedef struct {
    const uw_order *o;
    const uw_chronicle *r;
    uw_script script;
    bool *is_failing;  /* by thread: it, or a thread within it, made the step that failed */
    bool *is_declined; /* by deed: the test of an attempt that is not kept */
} writer;

/* The sequential reading leaves out the branches that take no step. */
static void enter_fork(writer *w, position *at, uint32_t fork) {
    const uw_fork_made *made = &w->r->forks.items[fork];
    bool *is_idle = UW_NEW_ARRAY(w->o->arena, bool, made->children);
    at->fork = fork;
    at->child = w->o->first_child[fork];
    at->asleep = UW_NEW_ARRAY(w->o->arena, uint32_t, made->children);
    at->asleep_count = 0;
    for (uint32_t child = at->child; child; child = w->o->next_sibling[child])
        is_idle[w->r->threads.items[child].rank] =
            w->r->threads.items[child].has_ended && !w->r->threads.items[child].has_steps;
    for (uint32_t rank = 0; made->queue == UW_NOBODY && rank < made->children; rank++)
        if (!is_idle[rank])
            at->asleep[at->asleep_count++] = rank;
}

static void wake(writer *w, position *at, uint32_t rank) {
    uint32_t index = 0;
    while (index < at->asleep_count && at->asleep[index] != rank)
        index++;
    if (index == at->asleep_count)
        return;
    if (at->asleep_count > 1)
        UW_PUSH(w->o->arena, w->script, (uw_cue){.is_pick = true, .value = index + 1});
    memmove(at->asleep + index, at->asleep + index + 1, (--at->asleep_count - index) * sizeof *at->asleep);
}

static void write_deed(writer *w, position *at) {
    const uw_recorded_deed *deed = &w->r->deeds.items[at->deed];
    const uw_edge *edge = deed->edge;
    bool is_declined = w->is_declined[at->deed];
    at->deed = deed->next;
    if (deed->attempt != UW_NOBODY && !w->o->is_kept[deed->attempt])
        return;
    if (edge && (!edge->silent || deed->value))
        UW_PUSH(w->o->arena, w->script,
                (uw_cue){.part = is_declined ? UW_PART_FALSE : edge->part,
                         .is_pick = edge->silent,
                         .value = deed->value,
                         .origin = deed->step});
    if (deed->fork != UW_NOBODY)
        enter_fork(w, at, deed->fork);
}

uw_script uw_write_script(const uw_order *o) {
    const uw_chronicle *r = o->record;
    writer w = {o,
                r,
                {0},
                UW_NEW_ARRAY(o->arena, bool, r->threads.count),
                UW_NEW_ARRAY(o->arena, bool, r->deeds.count)};
    for (uint32_t i = 0; i < r->attempts.count; i++)
        w.is_declined[r->attempts.items[i].test] = !o->is_kept[i];
    if (r->verdict != UW_OK && r->deeds.count)
        for (uint32_t t = r->deeds.items[r->deeds.count - 1].thread; t != UW_NOBODY;
             t = uw_parent_thread(r, t))
            w.is_failing[t] = true;
    UW_LIST(position) open = {0};
    UW_PUSH(o->arena, open, (position){.deed = r->threads.items[0].first});
    while (open.count) {
        position *at = &open.items[open.count - 1];
        uint32_t child = at->child;
        if (child) {
            at->child = w.is_failing[child] ? 0 : o->next_sibling[child];
            if (!r->threads.items[child].has_ended && !w.is_failing[child])
                continue;
            wake(&w, at, r->threads.items[child].rank);
            UW_PUSH(o->arena, open, (position){.deed = r->threads.items[child].first});
        } else if (at->deed != UW_NOBODY) {
            write_deed(&w, at);
        } else {
            open.count--;
        }
    }
    return w.script;
}

/* ---- Playing ----
 * Offering every choice of the next item would make a run take time in the square of its items or worse, so
 * the one that is wanted is made directly. */

static uint32_t active_frame(const uw_machine *m) {
    uint32_t frame = (uint32_t)m->frames.count - 1;
    while (uw_stand_of(m, frame)->point == uw_unit_of(m, frame)->dormant)
        frame--;
    return frame;
}

/* `fine` is what a call of the machine has just said. */
static uw_verdict verdict_after(uw_arena *arena, const uw_machine *m, bool fine) {
    if (!fine && m->fault.kind == UW_FAULT_MEMORY)
        uw_arena_escape(arena);
    return fine ? UW_OK : uw_fault_verdict(m->fault.kind);
}

static uw_verdict play_pick(uw_arena *arena, uw_machine *m, uint32_t frame, const uw_cue *cue) {
    const uw_edge *wake = uw_stand_of(m, frame)->point->options.items[0].edge;
    uint64_t child = frame + (uint64_t)cue->value;
    if (uw_edge_action(wake)->kind != UW_DO_WAKE || child >= m->frames.count ||
        m->frames.items[child].parent != frame)
        return UW_INCOMPLETE;
    if (!UW_RESERVE(m->budget, m->picks, 1))
        uw_arena_escape(arena);
    m->picks.items[0] = (uw_pick){frame, wake->id, (uint32_t)cue->value, 0};
    return verdict_after(arena, m, uw_make_picks(m, 1));
}

static bool find_take(const uw_machine *m, const uw_action *take, int64_t item, uw_move *move) {
    uw_cells queue = uw_cells_of(m, take->value->variable, 0);
    for (move->value = 0; move->value < queue.count; move->value++)
        if (uw_read_i64(queue.bytes + move->value * UW_QUEUE_ITEM) == item)
            return true;
    return false;
}

/* Where stars could go either way, one setting may fail and another not. */
static bool find_move(uw_arena *arena, uw_machine *m, uint32_t frame, const uw_cue *cue, bool should_fail,
                      uw_move *found) {
    const uw_edge *first = uw_stand_of(m, frame)->point->options.items[0].edge;
    if (cue->part == UW_PART_TAKE && first->part == UW_PART_TAKE && uw_edge_action(first)->anywhere) {
        *found = (uw_move){.frame = frame, .edge = first->id, .partner = UW_NOBODY, .special = true};
        return find_take(m, uw_edge_action(first), cue->value, found);
    }
    bool is_found = false;
    m->moves.count = m->picks.count = 0;
    if (first->silent || verdict_after(arena, m, uw_offer_frames(m, frame, frame + 1)) != UW_OK)
        return false;
    UW_EACH (move, m->moves) {
        if (m->program->model->edges.items[move->edge]->part == cue->part &&
            (!is_found || (move->fault != 0) == should_fail)) {
            *found = *move;
            is_found = true;
        }
    }
    return is_found;
}

static uw_verdict play_step(uw_arena *arena, uw_machine *m, uint32_t frame, uw_cue *cue, bool is_last) {
    uw_move move;
    if (!find_move(arena, m, frame, cue, is_last, &move))
        return UW_INCOMPLETE;
    cue->edge = move.edge;
    cue->move_value =
        move.span && (uint64_t)cue->value - (uint64_t)move.value <= move.span ? cue->value : move.value;
    return verdict_after(arena, m, uw_make_move(m, &move, cue->move_value) != UW_FAULTED);
}

uw_verdict uw_play_script(uw_arena *arena, uw_machine *m, uw_script *script) {
    uw_verdict verdict = verdict_after(arena, m, uw_machine_start(m));
    uint64_t shape = m->shape - 1;
    uint32_t frame = 0;
    uint32_t played = 0;
    for (; verdict == UW_OK && played < script->count && m->frames.count; played++) {
        uw_cue *cue = &script->items[played];
        frame = m->shape == shape ? frame : active_frame(m);
        shape = m->shape;
        verdict = cue->is_pick ? play_pick(arena, m, frame, cue)
                               : play_step(arena, m, frame, cue, played + 1 == script->count);
        if (cue->is_pick && verdict != UW_OK) /* A failure there would be a step that no cue stands for. */
            verdict = UW_INCOMPLETE;
    }
    script->count = played;
    return verdict == UW_OK && m->frames.count ? UW_INCOMPLETE : verdict;
}

/* `cue` is the first of the move's picks, or its step if it has none. */
static bool is_cued(const uw_machine *m, const uw_move *move, const uw_cue *cue) {
    uint32_t picks = move->picks;
    for (; picks && cue->is_pick && m->picks.items[picks - 1].value == cue->value; cue++)
        picks = m->picks.items[picks - 1].next;
    return !picks && !cue->is_pick && move->edge == cue->edge &&
           (uint64_t)cue->move_value - (uint64_t)move->value <= move->span;
}

bool uw_script_decisions(uw_arena *arena, uw_machine *m, uw_script script, uw_decisions *decisions) {
    uw_verdict verdict = verdict_after(arena, m, uw_machine_start(m));
    for (uint32_t at = 0; verdict == UW_OK && at < script.count; at++) {
        m->moves.count = m->picks.count = 0;
        if (verdict_after(arena, m, uw_offer_all(m)) != UW_OK)
            return false;
        if (!UW_RESERVE(m->budget, *decisions, decisions->count + 1))
            uw_arena_escape(arena);
        uint64_t number = 0;
        size_t index = 0;
        for (; index < m->moves.count && !is_cued(m, &m->moves.items[index], &script.items[at]); index++)
            number += m->moves.items[index].span + 1;
        if (index == m->moves.count)
            return false;
        while (script.items[at].is_pick)
            at++;
        uw_move move = m->moves.items[index];
        if (m->moves.count > 1 || move.span)
            decisions->items[decisions->count++] =
                number + ((uint64_t)script.items[at].move_value - (uint64_t)move.value);
        verdict = verdict_after(arena, m, uw_make_move(m, &move, script.items[at].move_value) != UW_FAULTED);
    }
    return verdict != UW_INCOMPLETE;
}
