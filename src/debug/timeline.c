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

void uw_listen_to_live(uw_session *s) {
    s->live.machine.observer = (uw_observer){.printed = printed, .writing = uw_note_write, .context = s};
    s->live.machine.listener = (uw_listener){0};
}

void uw_drop_future(uw_session *s) {
    if (s->claim_end > s->position)
        s->is_judged = false;
    if (s->position < s->index.end)
        uw_cut_index(s);
    s->edition++;
    s->acts.count = s->position;
    s->looks_ahead = false;
    s->recorded = s->live.steps;
}

void uw_record_next(uw_session *s, uw_act act) {
    if (s->position < s->acts.count && memcmp(&s->acts.items[s->position], &act, sizeof act) == 0)
        return;
    uw_drop_future(s);
    uw_require_room_for_act(&s->live, &s->arena, s->acts);
    UW_PUSH(&s->arena, s->acts, act);
    s->recorded += !uw_is_edit(act);
}

/* `choice` is the next act's, unless that is an edit. */
static void play_found(uw_session *s, uw_choice choice) {
    uw_act act = s->acts.items[s->position];
    s->is_mid_step = true;
    if (s->position == s->index.end)
        uw_play_first_time(s, choice);
    else if (uw_is_edit(act))
        uw_play(&s->live, act);
    else
        uw_play_choice(&s->live, choice);
    s->is_mid_step = false;
    s->position++;
    s->edition += s->looks_ahead && s->position == s->acts.count;
    s->looks_ahead &= s->position < s->acts.count;
}

bool uw_play_recorded(uw_session *s) {
    uw_act act = s->acts.items[s->position];
    uw_choice choice = {0};
    if (s->live.has_failed ||
        !(uw_is_edit(act) || (uw_player_offer(&s->live) && uw_find_act(&s->live, act, &choice)))) {
        uw_drop_future(s);
        return false;
    }
    play_found(s, choice);
    return true;
}

bool uw_play_scheduled(const uw_request *r) {
    uw_session *s = r->s;
    uw_choice choice;
    s->live.scheduler.step = s->live.steps;
    uw_choice_status status =
        s->live.has_failed ? UW_NOTHING_ENABLED : uw_choose(&s->live.scheduler, false, &choice);
    if (status == UW_CANNOT_FOLLOW)
        uw_arena_escape(r->scratch);
    uw_player_require(&s->live, status != UW_CANNOT_OFFER);
    if (status != UW_CHOSEN)
        return false;
    uw_record_next(s, uw_act_of(&s->live, choice));
    play_found(s, choice);
    return true;
}

void uw_record_trail(const uw_request *r, const uw_trail *trail) {
    enum { STEPS_BETWEEN_POLLS = 1 << 14 }; /* Nothing is left of a run that is stopped here. */
    uw_session *s = r->s;
    if (!uw_schedule_is_well_formed(r->scratch, trail->schedule, r->diagnostics))
        uw_arena_escape(r->scratch);
    s->live.scheduler.schedule = (uw_schedule_reader){.schedule = trail->schedule};
    s->is_quiet = true;
    uint32_t edits = 0;
    do {
        if (s->position % STEPS_BETWEEN_POLLS == STEPS_BETWEEN_POLLS - 1 && uw_is_asked_to_stop(s))
            uw_turn_down(r, "it was interrupted");
        while (!s->live.has_failed && edits < trail->edits.count &&
               trail->edits.items[edits].step <= s->live.steps) {
            uw_record_next(s, uw_edit_act(&s->cast, trail->edits.items[edits++]));
            uw_play_recorded(s);
        }
    } while (uw_play_scheduled(r));
    s->is_quiet = false;
    s->live.scheduler.schedule.schedule = NULL;
}

static void play_quietly(uw_session *s, uint32_t position) {
    bool was_quiet = s->is_quiet;
    s->is_quiet = true;
    while (s->position < position && s->position < s->acts.count && uw_play_recorded(s))
        continue;
    s->is_quiet = was_quiet;
}

/* Comes back to here from the last landmark at or before that act. */
static void save_past_from(uw_session *s, uint32_t act) {
    uint32_t position = s->position;
    uw_enter_landmark(s, uw_landmark_before(s, act));
    play_quietly(s, position);
}

void uw_recover_position(uw_session *s) {
    if (s->is_mid_step && uw_landmark_before(s, s->position)) { /* Without one, no step has begun. */
        s->live.machine.level = 0;
        save_past_from(s, s->position);
    }
    s->is_mid_step = false;
}

void uw_save_whole_past(const uw_request *r) {
    if (r->s->first_saved)
        save_past_from(r->s, 0);
}

void uw_undo_act(const uw_request *r) {
    uw_session *s = r->s;
    if (s->position == s->first_saved)
        save_past_from(s, s->position - 1);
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
    enum { COST_OF_A_JUMP = 1024 }; /* in acts, with the store that it loses */
    uw_session *s = r->s;
    const uw_landmark *landmark = uw_landmark_before(s, position);
    uint32_t distance = position < s->position ? s->position - position : position - s->position;
    if (landmark && !s->live.tells &&
        (position < s->first_saved || distance > position - landmark->position + COST_OF_A_JUMP))
        uw_enter_landmark(s, landmark);
    while (s->position > position)
        uw_undo_act(r);
    play_quietly(s, position);
}

const uw_step *uw_retell(const uw_request *r, uint32_t first, uint32_t end, size_t *count) {
    uw_session *s = r->s;
    uint32_t position = s->position;
    uw_seek(r, first);
    s->live.story = (uw_story){.arena = r->scratch, .machine = &s->live.machine};
    uw_story_listen(&s->live.story);
    s->live.tells = s->live.shows = true;
    uw_seek(r, end);
    s->live.tells = false;
    uw_listen_to_live(s);
    uw_seek(r, position);
    *count = s->live.story.steps.count;
    return s->live.story.steps.items;
}

uw_story uw_story_of_now(const uw_request *r) {
    uw_session *s = r->s;
    uw_story story = {.arena = r->scratch, .machine = &s->live.machine};
    uw_recall_locks(s, &story, s->position);
    return story;
}
