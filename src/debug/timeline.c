/* Moving the live machine along the recording. */
#include "debug/debugger.h"
#include "history/values.h"
#include "machine/undo.h"

static void printed(void *context, const uw_action *print, const int64_t *values) {
    uw_session *s = context;
    if (s->is_quiet || !s->options.print)
        return;
    s->output.size = 0;
    uw_format_print(&s->output, s->model, print, values);
    s->options.print(s->options.context, uw_text_string(&s->output), s->output.size);
}

static void writing(void *context, const uw_site *site, uint32_t offset, int64_t value) {
    uw_session *s = context;
    const uw_type *type = site->expr->type;
    if (s->is_retelling || type->role != UW_ROLE_LOCK)
        return;
    bool acquired = value > uw_read_sized(s->live.machine.state.items + offset, type->size);
    UW_PUSH(&s->arena, s->lock_events,
            (uw_lock_event){s->position, offset, s->acts.items[s->position].thread, acquired});
}

void uw_listen_to_live(uw_session *s) {
    s->live.machine.observer = (uw_observer){.printed = printed, .writing = writing, .context = s};
}

void uw_drop_future(uw_session *s) {
    if (s->claim_end > s->position)
        s->claim.property = NULL;
    s->acts.count = s->position;
    s->looks_ahead = false;
    s->recorded = s->live.steps;
}

void uw_record_next(uw_session *s, uw_act act) {
    if (s->position < s->acts.count && memcmp(&s->acts.items[s->position], &act, sizeof act) == 0)
        return;
    uw_drop_future(s);
    if (s->acts.count == UW_MOST_ACTS)
        uw_arena_escape(&s->arena);
    s->recorded += !uw_is_edit(act);
    UW_PUSH(&s->arena, s->acts, act);
}

bool uw_play_recorded(uw_session *s) {
    while (!s->is_retelling && s->lock_events.count &&
           s->lock_events.items[s->lock_events.count - 1].act >= s->position)
        s->lock_events.count--;
    uw_act act = s->acts.items[s->position];
    if (!uw_play(&s->live, act)) {
        uw_drop_future(s);
        return false;
    }
    s->position++;
    s->looks_ahead &= s->position < s->acts.count;
    return true;
}

void uw_undo_act(const uw_request *r) {
    uw_session *s = r->s;
    uw_machine *m = &s->live.machine;
    uw_act act = s->acts.items[s->position - 1];
    uint64_t steps = 0;
    bool was_edit = false;
    uw_observer observer = m->observer;
    m->observer = (uw_observer){0};
    bool undone =
        uw_is_edit(act) ? uw_undo_edit(m, &was_edit) && was_edit : uw_undo_steps(m, 1, &steps) && steps;
    m->observer = observer;
    if (!undone)
        uw_arena_escape(r->scratch);
    if (was_edit)
        m->holder = s->cast.details.items[act.detail].holder;
    s->live.steps -= steps;
    s->live.has_failed = false;
    s->position--;
}

void uw_seek(const uw_request *r, uint32_t position) {
    uw_session *s = r->s;
    s->is_quiet = true;
    while (s->position > position)
        uw_undo_act(r);
    while (s->position < position && s->position < s->acts.count && uw_play_recorded(s))
        continue;
    s->is_quiet = false;
}

const uw_step *uw_retell(const uw_request *r, uint32_t first, uint32_t end, size_t *count) {
    uw_session *s = r->s;
    uint32_t position = s->position;
    s->is_retelling = true;
    uw_seek(r, first);
    s->live.story = (uw_story){.arena = r->scratch, .machine = &s->live.machine};
    uw_story_listen(&s->live.story);
    s->live.tells = s->live.shows = true;
    uw_seek(r, end);
    s->live.tells = false;
    uw_listen_to_live(s);
    uw_seek(r, position);
    s->is_retelling = false;
    *count = s->live.story.steps.count;
    return s->live.story.steps.items;
}

uw_story uw_story_of_now(const uw_request *r) {
    uw_session *s = r->s;
    uw_story story = {.arena = r->scratch, .machine = &s->live.machine};
    for (uint32_t i = 0; i < s->lock_events.count && s->lock_events.items[i].act < s->position; i++) {
        const uw_lock_event *event = &s->lock_events.items[i];
        story.thread = s->cast.threads.items[event->thread];
        uw_story_note_hold(&story, event->offset, event->acquired);
    }
    return story;
}
