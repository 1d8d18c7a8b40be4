/* Saying where the debugger stands, and how it got there. */
#include "debug/debugger.h"
#include "history/values.h"

void uw_conclude_here(const uw_request *r, uw_run_result *run) {
    uw_session *s = r->s;
    run->steps = s->live.steps;
    run->verdict = uw_player_verdict(&s->live);
    if (s->is_judged && s->position == s->claim_end && run->verdict != s->judged.verdict) {
        *run = s->judged;
        run->steps = s->live.steps;
    } else if (uw_verdict_is_violation(run->verdict)) {
        uw_story story = run->verdict == UW_DEADLOCK ? uw_story_of_now(r) : s->live.story;
        uw_story_conclude(&story, run);
    }
}

/* The focus stays on a thread that is there. */
static uint32_t settle_focus(const uw_request *r) {
    uw_session *s = r->s;
    const uw_machine *m = &s->live.machine;
    uint32_t frame = uw_focus_frame(r);
    if (frame != UW_NOBODY || !m->frames.count)
        return frame;
    frame = uw_player_offer(&s->live) ? m->moves.items[0].frame : 0;
    s->focus = uw_thread_number(&s->cast, uw_thread_name(r->scratch, m, frame));
    s->level = 0;
    return uw_focus_frame(r);
}

uw_debug_stop *uw_report_stop(const uw_request *r, uw_stop_reason reason) {
    uw_session *s = r->s;
    const uw_machine *m = &s->live.machine;
    uw_debug_stop *stop = UW_NEW(r->scratch, uw_debug_stop);
    stop->reason = reason;
    stop->recorded = s->recorded - s->looks_ahead;
    uw_conclude_here(r, &stop->run);
    if (reason == UW_STOP_ARRIVED && stop->run.verdict != UW_INCOMPLETE)
        stop->reason = UW_STOP_END;
    uint32_t frame = settle_focus(r);
    if (frame == UW_NOBODY)
        return stop;
    stop->thread = s->cast.threads.items[s->focus];
    stop->level = s->level;
    const uw_edge *edge = uw_edge_ahead(s, s->focus, frame);
    if (edge) {
        uw_statement *next = UW_NEW(r->scratch, uw_statement);
        *next = uw_describe_edge(r->scratch, m->program->model, edge);
        next->thread = stop->thread;
        next->text = edge->node->text[0] && uw_stand_of(m, frame)->point->options.count > 1 ? edge->node->text
                                                                                            : edge->text;
        stop->next = next;
    }
    return stop;
}

const uw_edge *uw_edge_ahead(const uw_session *s, uint32_t thread, uint32_t frame) {
    const uw_machine *m = &s->live.machine;
    const uw_act *next = s->position < s->acts.count ? &s->acts.items[s->position] : NULL;
    UW_EACH (option, uw_stand_of(m, frame)->point->options)
        if (next && next->thread == thread && next->edge == option->edge->id)
            return option->edge;
    return uw_next_edge(m, frame);
}

static void report_status(uw_request *r) {
    uw_session *s = r->s;
    uw_debug_stop *stop = uw_report_stop(r, s->fit && s->has_parted ? UW_STOP_PARTED : UW_STOP_ARRIVED);
    stop->note = s->fit;
    s->fit = NULL;
    r->result = stop;
}

const uw_debug_stop *uw_debug_status(uw_debugger *debugger, uw_diagnostics *diagnostics) {
    return uw_serve(debugger, &(uw_request){0}, report_status, diagnostics);
}

uw_debug_stop *uw_report_motion(const uw_request *r, uw_stop_reason reason, uint32_t from,
                                uint64_t steps_before, uint32_t most) {
    uw_session *s = r->s;
    bool backward = from > s->position;
    uint32_t distance = backward ? from - s->position : s->position - from;
    uint32_t told = distance < most ? distance : most;
    size_t count = 0;
    uw_step *steps = (uw_step *)(backward ? uw_retell(r, s->position, s->position + told, &count)
                                          : uw_retell(r, s->position - told, s->position, &count));
    for (size_t i = 0; backward && i < count / 2; i++) {
        uw_step later = steps[count - 1 - i];
        steps[count - 1 - i] = steps[i];
        steps[i] = later;
    }
    uw_debug_stop *stop = uw_report_stop(r, reason);
    s->stopped_at = s->position && reason != UW_STOP_RECORD_END ? s->focus : UW_NOBODY;
    if (reason == UW_STOP_BREAKPOINT) /* Its thread may be one that the step itself starts. */
        s->stopped_at = s->acts.items[s->position].thread;
    stop->steps = steps;
    stop->step_count = count;
    stop->backward = backward;
    stop->moved = backward ? steps_before - s->live.steps : s->live.steps - steps_before;
    return stop;
}
