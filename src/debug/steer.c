/* Changing the run by hand: which move is made, and what a variable holds. */
#include <inttypes.h>

#include "debug/debugger.h"
#include "history/alternatives.h"
#include "history/values.h"

/* ---- Choices ---- */

void uw_debug_choose_by_hand(uw_debugger *debugger, bool by_hand) {
    debugger->session->by_hand = by_hand;
}

void uw_debug_seed(uw_debugger *debugger, uint64_t seed) {
    debugger->session->random.state = seed;
}

void uw_debug_forget(uw_debugger *debugger) {
    uw_drop_future(debugger->session);
}

static void list_moves(uw_request *r) {
    uw_session *s = r->s;
    uw_choice choice;
    r->count = uw_player_offer(&s->live);
    r->number = s->position < s->acts.count && uw_find_act(&s->live, s->acts.items[s->position], &choice)
                    ? choice.move
                    : SIZE_MAX;
    r->result = uw_describe_moves(r->scratch, &s->live.scheduler, 0);
}

const uw_alternative *uw_debug_moves(uw_debugger *debugger, size_t *count, size_t *recorded,
                                     uw_diagnostics *diagnostics) {
    uw_request request = {0};
    const uw_alternative *moves = uw_serve(debugger, &request, list_moves, diagnostics);
    *count = request.count;
    *recorded = (size_t)request.number;
    return moves;
}

static void take(uw_request *r) {
    uw_session *s = r->s;
    uw_scheduler *scheduler = &s->live.scheduler;
    uint32_t from = s->position;
    uint64_t steps_before = s->live.steps;
    if (!uw_schedule_is_well_formed(r->scratch, r->text, r->diagnostics))
        uw_arena_escape(r->scratch);
    if (!uw_player_offer(&s->live))
        uw_turn_down(r, "no thread can move: the run has ended");
    scheduler->schedule = (uw_schedule_reader){.schedule = r->text};
    uw_stop_reason reason = UW_STOP_ARRIVED;
    while (reason == UW_STOP_ARRIVED && uw_play_scheduled(r)) {
        s->focus = s->acts.items[s->position - 1].thread;
        s->level = 0;
        if (s->position % UW_ACTS_BETWEEN_POLLS == 0 && uw_is_asked_to_stop(s))
            reason = UW_STOP_INTERRUPTED;
        else if (s->position - from == UW_MOST_NEW_STEPS)
            reason = UW_STOP_LONG_RUN;
    }
    r->result = uw_report_motion(r, reason, from, steps_before, UW_MOST_STEPS_TOLD);
}

const uw_debug_stop *uw_debug_take(uw_debugger *debugger, const char *schedule, uw_diagnostics *diagnostics) {
    return uw_serve(debugger, &(uw_request){.text = schedule}, take, diagnostics);
}

/* ---- Edits ---- */

static bool edits_a_local(const uw_session *s, uw_act act) {
    return uw_is_edit(act) && *s->cast.threads.items[act.thread];
}

/* A later edit of a local may no longer find its variable, so the recording is cut there. */
static void keep_future_after(const uw_request *r, uw_act edit) {
    uw_session *s = r->s;
    uint32_t end = s->position;
    for (s->recorded = s->live.steps;
         end + s->looks_ahead < s->acts.count && !edits_a_local(s, s->acts.items[end]); end++)
        s->recorded += !uw_is_edit(s->acts.items[end]);
    uw_cut_index(s);
    s->edition++;
    s->acts.count = end;
    s->looks_ahead = false;
    UW_PUSH(&s->arena, s->acts, edit);
    memmove(s->acts.items + s->position + 1, s->acts.items + s->position, (end - s->position) * sizeof edit);
    s->acts.items[s->position] = edit;
    s->is_judged = false;
    uint32_t position = s->position + 1;
    uw_seek(r, s->acts.count); /* which drops what no longer fits */
    uw_seek(r, position);
}

static void set(uw_request *r) {
    uw_session *s = r->s;
    uw_machine *m = &s->live.machine;
    if (s->live.has_failed)
        uw_turn_down(r, "the last step has failed; undo it first, with reverse-step");
    uint32_t frame = uw_focus_frame(r);
    const uw_expr *place = uw_parse_in_focus(r, r->scratch, r->text);
    int64_t value = uw_require_value(r->scratch, m, uw_parse_in_focus(r, r->scratch, r->more_text), frame,
                                     r->diagnostics);
    uw_location at = uw_locate(m, uw_require_settable(r->scratch, m, place, value, frame, r->diagnostics));
    bool is_local = at.frame != UW_NOBODY;
    /* Named without expressions, and a global without a thread, so that it means the same wherever it is
     * moved. */
    uw_edit_request edit = {.thread = is_local ? s->cast.threads.items[s->focus] : "",
                            .level = is_local ? s->level : 0,
                            .place = uw_part_name(r->scratch, at.variable, at.within, place->type),
                            .value = uw_truncate(place->type, value)};
    uint32_t from = s->position;
    uint32_t recorded = s->acts.count - s->looks_ahead;
    keep_future_after(r, uw_edit_act(&s->cast, edit));
    uw_debug_stop *stop = uw_report_motion(r, UW_STOP_ARRIVED, from, s->live.steps, 1);
    if (edit.value != value)
        stop->note =
            uw_format(r->scratch, "%" PRId64 " does not fit, and is cut to %" PRId64 ".", value, edit.value);
    else if (s->acts.count <= recorded)
        stop->note = "The end of the recording no longer fits, and is dropped.";
    r->result = stop;
}

const uw_debug_stop *uw_debug_set(uw_debugger *debugger, const char *place, const char *value,
                                  uw_diagnostics *diagnostics) {
    return uw_serve(debugger, &(uw_request){.text = place, .more_text = value}, set, diagnostics);
}
