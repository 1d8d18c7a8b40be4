/* The recording as a sequence chart: its lanes, and any stretch of its steps with their messages and locks.
 */
#include <stdlib.h>

#include "debug/debugger.h"
#include "history/values.h"

enum { MOST_SAMPLES = 512, MOST_HOLDS = 32, MOST_LINKS = 32 };

static void finish_index(const uw_request *r) {
    uint32_t position = r->s->position;
    uint32_t end = r->s->acts.count - r->s->looks_ahead;
    if (r->s->index.end < end) {
        uw_seek(r, end);
        uw_seek(r, position);
    }
}

/* ---- The outline ---- */

/* Part by part: 0.2 comes before 0.10. */
static int compare_lanes(const void *a, const void *b) {
    char *left = (char *)((const uw_lane *)a)->thread;
    char *right = (char *)((const uw_lane *)b)->thread;
    while (*left && *right) {
        unsigned long first = strtoul(left + (*left == '.'), &left, 10);
        unsigned long second = strtoul(right + (*right == '.'), &right, 10);
        if (first != second)
            return first < second ? -1 : 1;
    }
    return *left - *right;
}

void uw_sort_lanes(uw_lane *lanes, size_t count) {
    if (count)
        qsort(lanes, count, sizeof *lanes, compare_lanes);
}

static uw_run_result ending_of(const uw_request *r) {
    uw_session *s = r->s;
    uint32_t position = s->position;
    uw_run_result ending = {0};
    uw_seek(r, s->acts.count - s->looks_ahead);
    uw_conclude_here(r, &ending);
    uw_seek(r, position);
    return ending;
}

const uw_outline *uw_make_outline(const uw_request *r) {
    uw_session *s = r->s;
    uw_outline *outline = UW_NEW(r->scratch, uw_outline);
    finish_index(r);
    outline->ending = ending_of(r);
    outline->ignores_assertions = s->options.ignore_assertions;
    uw_lane *lanes = UW_NEW_ARRAY(r->scratch, uw_lane, s->index.entrances.count);
    UW_EACH (entrance, s->index.entrances)
        lanes[outline->lane_count++] =
            (uw_lane){s->cast.threads.items[entrance->thread],
                      s->model->named_by_pid ? s->model->edges.items[entrance->edge]->unit->name : NULL};
    uw_sort_lanes(lanes, outline->lane_count);
    outline->lanes = lanes;
    uint64_t steps = outline->ending.steps;
    outline->sample_count = steps < MOST_SAMPLES ? steps : MOST_SAMPLES;
    const char **samples = UW_NEW_ARRAY(r->scratch, const char *, outline->sample_count);
    for (size_t i = 0; i < outline->sample_count; i++) {
        uint32_t act = uw_act_of_step(s, i * steps / outline->sample_count);
        samples[i] = s->cast.threads.items[s->acts.items[act].thread];
    }
    outline->samples = samples;
    return outline;
}

static void tell_outline(uw_request *r) {
    r->result = uw_make_outline(r);
}

const uw_outline *uw_debug_outline(uw_debugger *debugger, uw_diagnostics *diagnostics) {
    return uw_serve(debugger, &(uw_request){0}, tell_outline, diagnostics);
}

uint64_t uw_debug_edition(const uw_debugger *debugger) {
    return debugger->session->edition;
}

/* ---- Messages ---- */

/* Follows a message's place in its channel, onwards from a put or back from a take. Seen backwards, a take
 * is a put. Returns NULL if it is never taken. */
static const uw_pass *other_end(const uw_index *x, uint32_t index) {
    const uw_pass *own = &x->passes.items[index];
    uint32_t position = own->position;
    while ((index += own->is_put ? 1 : UINT32_MAX) < x->passes.count) {
        const uw_pass *other = &x->passes.items[index];
        if (other->channel != own->channel)
            continue;
        if (other->is_put == own->is_put)
            position += other->position <= position;
        else if (other->position == position)
            return other;
        else
            position -= other->position < position;
    }
    return NULL;
}

static uint32_t first_pass(const uw_index *x, uint32_t act) {
    uint32_t low = 0;
    for (uint32_t high = x->passes.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (x->passes.items[middle].act < act)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void link_messages(const uw_request *r, uint32_t act, uw_chart_row *row) {
    const uw_session *s = r->s;
    const uw_index *x = &s->index;
    UW_LIST(uw_message_link) links = {0};
    for (uint32_t i = first_pass(x, act);
         i < x->passes.count && x->passes.items[i].act == act && links.count < MOST_LINKS; i++) {
        const uw_pass *other = other_end(x, i);
        if (other || x->passes.items[i].is_put)
            UW_PUSH(r->scratch, links,
                    (uw_message_link){x->passes.items[i].is_put,
                                      other ? s->cast.threads.items[s->acts.items[other->act].thread] : NULL,
                                      other ? uw_steps_before(s, other->act) : 0});
    }
    row->links = links.items;
    row->link_count = links.count;
}

/* ---- Rows ---- */

static const char *lock_name(const uw_request *r, uint32_t offset) {
    uw_location at = uw_locate(&r->s->live.machine, offset);
    return uw_part_name(r->scratch, at.variable, at.within, NULL);
}

static uw_holds list_holds(const uw_request *r, const uw_story *story) {
    uw_holds holds = {.count = story->holds.count < MOST_HOLDS ? story->holds.count : MOST_HOLDS};
    uw_binding *items = UW_NEW_ARRAY(r->scratch, uw_binding, holds.count);
    for (size_t i = 0; i < holds.count; i++)
        items[i] = (uw_binding){lock_name(r, story->holds.items[i].offset), story->holds.items[i].thread};
    holds.items = items;
    return holds;
}

/* `lock m[i]` does not say which lock it has taken. */
static void name_lock(const uw_request *r, const uw_lock_event *event, uw_step *step) {
    const char *name = lock_name(r, event->offset);
    if (uw_ends_with(step->statement.text, name))
        return;
    uw_string_list effects = {0};
    UW_PUSH(r->scratch, effects, uw_format(r->scratch, event->acquired ? "holds %s" : "frees %s", name));
    for (size_t i = 0; i < step->effect_count; i++)
        UW_PUSH(r->scratch, effects, step->effects[i]);
    step->effects = effects.items;
    step->effect_count = effects.count;
}

const uw_chart_row *uw_make_rows(const uw_request *r, uint64_t first, uint64_t most, size_t *count) {
    uw_session *s = r->s;
    finish_index(r);
    uint64_t steps = s->recorded - s->looks_ahead;
    *count = first >= steps ? 0 : most < steps - first ? most : steps - first;
    uw_chart_row *rows = UW_NEW_ARRAY(r->scratch, uw_chart_row, *count);
    if (!*count)
        return rows;
    uint32_t act = first ? uw_act_of_step(s, first - 1) + 1 : 0;
    size_t told_count = 0;
    const uw_step *told = uw_retell(r, act, uw_act_of_step(s, first + *count - 1) + 1, &told_count);
    uw_story story = {.arena = r->scratch};
    uint32_t event = uw_recall_locks(s, &story, act);
    uw_holds holds = list_holds(r, &story);
    for (uw_chart_row *row = rows; row < rows + *count; row++, act++) {
        for (row->edits = told; uw_is_edit(s->acts.items[act]); act++, told++)
            row->edit_count++;
        row->step = *told++;
        link_messages(r, act, row);
        row->held_before = holds;
        uint32_t next = uw_follow_locks(s, &story, event, act + 1);
        row->held_after = holds = next == event ? holds : list_holds(r, &story);
        for (; event < next; event++)
            if (s->index.locks.items[event].act == act)
                name_lock(r, &s->index.locks.items[event], &row->step);
    }
    return rows;
}

static void tell_rows(uw_request *r) {
    r->result = uw_make_rows(r, r->number, r->count, &r->count);
}

const uw_chart_row *uw_debug_chart(uw_debugger *debugger, uint64_t first, size_t most, size_t *count,
                                   uw_diagnostics *diagnostics) {
    uw_request request = {.number = first, .count = most};
    const uw_chart_row *rows = uw_serve(debugger, &request, tell_rows, diagnostics);
    *count = rows ? request.count : 0;
    return rows;
}
