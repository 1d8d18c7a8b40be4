/* What is noted as each act is played for the first time, so that any part of a long run can be reached and
 * drawn without going through the rest. */
#include "debug/debugger.h"

/* Landmarks lie at least this many acts apart, and further where they would cost more than so many bytes an
 * act. */
enum { LANDMARK_SPACING = 256, LANDMARK_BYTES_PER_ACT = 4 };

void uw_cut_index(uw_session *s) {
    uw_index *x = &s->index;
    x->end = x->end < s->position ? x->end : s->position;
    while (x->locks.count && x->locks.items[x->locks.count - 1].act >= x->end)
        x->locks.count--;
    while (x->passes.count && x->passes.items[x->passes.count - 1].act >= x->end)
        x->passes.count--;
    while (x->entrances.count && x->entrances.items[x->entrances.count - 1].act >= x->end)
        x->entrances.count--;
    while (x->landmarks.count && x->landmarks.items[x->landmarks.count - 1].position > x->end) {
        const uw_landmark *last = &x->landmarks.items[--x->landmarks.count];
        x->states.size = last->state;
        x->holds.count = last->first_hold;
    }
}

/* ---- Landmarks ---- */

static const uw_landmark *last_landmark(const uw_index *x, uint64_t most, bool by_steps) {
    const uw_landmark *low = x->landmarks.items;
    if (!low || !x->landmarks.count)
        return NULL;
    for (const uw_landmark *high = low + x->landmarks.count; low + 1 < high;) {
        const uw_landmark *middle = low + (high - low) / 2;
        *((by_steps ? middle->steps : middle->position) <= most ? &low : &high) = middle;
    }
    return low;
}

const uw_landmark *uw_landmark_before(const uw_session *s, uint32_t position) {
    return last_landmark(&s->index, position, false);
}

uint32_t uw_act_of_step(const uw_session *s, uint64_t step) {
    const uw_landmark *landmark = last_landmark(&s->index, step, true);
    uint32_t act = landmark ? landmark->position : 0;
    for (uint64_t steps = landmark ? landmark->steps : 0; act < s->acts.count; act++)
        if (!uw_is_edit(s->acts.items[act]) && steps++ == step)
            break;
    return act;
}

uint64_t uw_steps_before(const uw_session *s, uint32_t act) {
    const uw_landmark *landmark = uw_landmark_before(s, act);
    uint64_t steps = landmark ? landmark->steps : 0;
    for (uint32_t i = landmark ? landmark->position : 0; i < act; i++)
        steps += !uw_is_edit(s->acts.items[i]);
    return steps;
}

uint32_t uw_follow_locks(const uw_session *s, uw_story *story, uint32_t event, uint32_t position) {
    for (; event < s->index.locks.count && s->index.locks.items[event].act < position; event++) {
        const uw_lock_event *change = &s->index.locks.items[event];
        uw_act act = s->acts.items[change->act];
        story->thread = s->cast.threads.items[act.thread];
        if (uw_is_edit(act))
            uw_story_set_holders(story, change->offset, s->cast.details.items[act.detail].edit.value);
        else
            uw_story_note_hold(story, change->offset, change->acquired);
    }
    return event;
}

uint32_t uw_recall_locks(const uw_session *s, uw_story *story, uint32_t position) {
    const uw_landmark *landmark = uw_landmark_before(s, position);
    for (uint32_t i = 0; landmark && i < landmark->hold_count; i++) {
        const uw_lock_hold *hold = &s->index.holds.items[landmark->first_hold + i];
        story->thread = hold->thread;
        uw_story_note_hold(story, hold->offset, true);
    }
    return uw_follow_locks(s, story, landmark ? landmark->lock_events : 0, position);
}

static void leave_landmark(uw_session *s) {
    uw_index *x = &s->index;
    const uw_machine *m = &s->live.machine;
    const uw_landmark *last = x->landmarks.count ? &x->landmarks.items[x->landmarks.count - 1] : NULL;
    if (last && (s->position - last->position < LANDMARK_SPACING ||
                 (size_t)(s->position - last->position) * LANDMARK_BYTES_PER_ACT <
                     m->state.count + last->hold_count * sizeof(uw_lock_hold)))
        return;
    uw_story story = {.arena = s->live.story.arena};
    uw_recall_locks(s, &story, s->position);
    uw_landmark landmark = {s->position,    m->holder,      s->live.steps,     x->states.size,
                            m->state.count, x->holds.count, story.holds.count, x->locks.count};
    UW_EACH (hold, story.holds) {
        uint32_t thread = uw_thread_number(&s->cast, hold->thread);
        UW_PUSH(&s->arena, x->holds, (uw_lock_hold){hold->offset, s->cast.threads.items[thread]});
    }
    uw_text_append(&x->states, m->state.items, m->state.count);
    UW_PUSH(&s->arena, x->landmarks, landmark);
}

void uw_enter_landmark(uw_session *s, const uw_landmark *landmark) {
    uw_machine *m = &s->live.machine;
    if (!uw_load(m, (const uint8_t *)s->index.states.bytes + landmark->state, landmark->size))
        uw_arena_escape(&s->arena);
    uw_aux_free(&s->store);
    m->holder = landmark->holder;
    m->fault = (uw_fault){0};
    s->live.steps = landmark->steps;
    s->live.has_failed = false;
    s->position = s->first_saved = landmark->position;
}

/* ---- Events ---- */

void uw_note_write(void *context, const uw_site *site, uint32_t offset, int64_t value) {
    uw_session *s = context;
    const uw_type *type = site->expr->type;
    bool is_first_time = site->edge ? s->live.machine.listener.touched != NULL : s->position == s->index.end;
    if (!is_first_time || type->role != UW_ROLE_LOCK)
        return;
    bool acquired = value > uw_read_sized(s->live.machine.state.items + offset, type->size);
    UW_PUSH(&s->arena, s->index.locks, (uw_lock_event){s->position, offset, acquired});
}

static void note_touch(void *context, const uw_touch_event *event) {
    uw_session *s = context;
    bool is_queue = event->kind == UW_TOUCH_APPEND || event->kind == UW_TOUCH_DROP;
    if (is_queue || event->kind == UW_TOUCH_SEND || event->kind == UW_TOUCH_RECEIVE)
        UW_PUSH(&s->arena, s->index.passes,
                (uw_pass){s->position, event->where + (is_queue ? UW_MAX_CHANNELS + 1 : 0), event->detail,
                          event->kind == UW_TOUCH_SEND || event->kind == UW_TOUCH_APPEND});
}

static void note_entrance(uw_session *s, uint32_t thread, uint32_t edge) {
    uw_index *x = &s->index;
    while (x->lanes.count <= thread)
        UW_PUSH(&s->arena, x->lanes, 0);
    uint32_t *lane = &x->lanes.items[thread];
    if (*lane < x->entrances.count && x->entrances.items[*lane].thread == thread)
        return;
    *lane = x->entrances.count;
    UW_PUSH(&s->arena, x->entrances, (uw_entrance){s->position, thread, edge});
}

void uw_play_first_time(uw_session *s, uw_choice choice) {
    uw_act act = s->acts.items[s->position];
    leave_landmark(s);
    if (uw_is_edit(act)) {
        uw_play(&s->live, act);
    } else {
        note_entrance(s, act.thread, act.edge);
        if (s->cast.details.items[act.detail].partner != UW_NOBODY)
            note_entrance(s, uw_partner_of(&s->cast, act), s->cast.details.items[act.detail].partner_edge);
        s->live.machine.listener = (uw_listener){note_touch, s};
        uw_play_choice(&s->live, choice);
        s->live.machine.listener = (uw_listener){0};
    }
    s->index.end++;
}
