/* Going forwards and backwards until something says stop. */
#include "debug/debugger.h"

typedef struct {
    uw_motion kind;
    bool backward;
    uint64_t count;
} wish;

typedef struct {
    const uw_request *r;
    wish wanted;
    uint32_t thread, depth; /* the focus, at the start */
    uint32_t began;
    uint64_t left, new_steps;
    bool follows_recording; /* it began inside it, and so stops at its end */
    uw_point_of_stop *point;
} journey;

/* In calls and inlines; UW_NOBODY if the thread is not there. */
static uint32_t depth_of(const uw_request *r, uint32_t thread) {
    const uw_machine *m = &r->s->live.machine;
    uint32_t frame = thread == UW_NOBODY ? UW_NOBODY
                                         : uw_frame_named(&r->s->live.scheduler.thread, m,
                                                          r->s->cast.threads.items[thread], 0);
    if (frame == UW_NOBODY)
        return UW_NOBODY;
    uint32_t depth = m->program->has_children ? m->frames.items[frame].calls : 0;
    const uw_edge *next = uw_next_edge(m, frame);
    depth += next && next->node->kind == UW_NODE_CALL && next->guard; /* Its return is part of a call. */
    for (const uw_expansion *call = next ? next->node->at.call : NULL; call; call = call->use.call)
        depth++;
    return depth;
}

static bool has_arrived(journey *j, uw_act act) {
    uw_session *s = j->r->s;
    bool is_its_own =
        !uw_is_edit(act) && (act.thread == j->thread || uw_partner_of(&s->cast, act) == j->thread);
    if (j->wanted.kind == UW_GO_TO)
        return s->live.steps == j->wanted.count;
    if (j->wanted.kind == UW_GO_STEP)
        return --j->left == 0;
    if (j->wanted.kind == UW_GO_CONTINUE || (!is_its_own && !j->wanted.backward))
        return false;
    uint32_t depth = depth_of(j->r, j->thread);
    if (depth == UW_NOBODY || !is_its_own)
        return depth == UW_NOBODY;
    if (j->wanted.kind == UW_GO_FINISH)
        return depth < j->depth;
    return (j->wanted.kind == UW_GO_STEP_THREAD || depth <= j->depth) && --j->left == 0;
}

/* Past a lasso's end, it goes round the cycle again, until some other move has been taken. */
static bool repeat_cycle(uw_session *s, uw_choice *choice) {
    if (!s->is_judged || !s->judged.has_cycle || s->position < s->claim_end)
        return false;
    const uw_act *next = s->acts.items + s->position;
    const uw_act *lap_before = next - (s->claim_end - s->judged.cycle_start);
    bool has_kept_to_it = s->position == s->claim_end || memcmp(next - 1, lap_before - 1, sizeof *next) == 0;
    return lap_before < next && has_kept_to_it && uw_find_act(&s->live, *lap_before, choice);
}

/* By hand, a motion of one thread takes that thread's move if it has just one. */
static bool choose_next(journey *j, uw_choice *choice) {
    uw_session *s = j->r->s;
    const uw_machine *m = &s->live.machine;
    if (!s->by_hand) {
        if (!repeat_cycle(s, choice))
            *choice = uw_choose_at_random(m, &s->random);
        return true;
    }
    bool is_of_thread = j->wanted.kind >= UW_GO_STEP_THREAD && j->wanted.kind <= UW_GO_FINISH;
    size_t candidates = 0;
    for (size_t i = 0; i < m->moves.count; i++) {
        if (m->moves.count == 1 || (is_of_thread && uw_thread_of_move(&s->live, i) == j->thread)) {
            *choice = (uw_choice){i, 0};
            candidates += m->moves.items[i].span ? 2 : 1;
        }
    }
    return candidates == 1;
}

/* Sees that the recording has a next act. Returns UW_STOP_ARRIVED if it has. */
static uw_stop_reason extend_recording(journey *j) {
    uw_session *s = j->r->s;
    uw_choice choice;
    if (j->follows_recording && s->is_judged && s->position == s->claim_end && j->began < s->position)
        return UW_STOP_END;
    if (s->position + (s->looks_ahead && j->follows_recording) < s->acts.count)
        return UW_STOP_ARRIVED;
    if (!uw_player_offer(&s->live))
        return UW_STOP_END;
    if (j->follows_recording)
        return UW_STOP_RECORD_END;
    if (j->new_steps++ == UW_MOST_NEW_STEPS)
        return UW_STOP_LONG_RUN;
    if (!choose_next(j, &choice))
        return UW_STOP_CHOICE;
    uw_record_next(s, uw_act_of(&s->live, choice));
    s->looks_ahead = true;
    return UW_STOP_ARRIVED;
}

static bool meets_breakpoint(journey *j) {
    j->point = j->wanted.kind == UW_GO_TO || j->wanted.kind == UW_GO_STEP ? NULL : uw_breakpoint_ahead(j->r);
    return j->point != NULL;
}

static uw_stop_reason travel(journey *j, uw_act *last) {
    uw_session *s = j->r->s;
    for (uint64_t made = 0;;) {
        if (made % UW_ACTS_BETWEEN_POLLS == UW_ACTS_BETWEEN_POLLS - 1 && uw_is_asked_to_stop(s))
            return UW_STOP_INTERRUPTED;
        uw_stop_reason reason = !j->wanted.backward ? extend_recording(j)
                                : s->position       ? UW_STOP_ARRIVED
                                                    : UW_STOP_START;
        if (reason != UW_STOP_ARRIVED)
            return reason;
        uw_act act = s->acts.items[s->position - j->wanted.backward];
        bool may_break = made || (act.thread != s->stopped_at && j->wanted.kind == UW_GO_CONTINUE);
        if (j->wanted.backward) {
            uw_undo_act(j->r);
        } else if (may_break && meets_breakpoint(j)) {
            *last = act;
            return UW_STOP_BREAKPOINT;
        } else if (!uw_play_recorded(s)) {
            j->follows_recording = false;
            continue;
        }
        made++;
        *last = act;
        if (s->points.count && j->wanted.kind != UW_GO_TO && (j->point = uw_changed_watchpoint(j->r)) != NULL)
            return UW_STOP_WATCHPOINT;
        if (has_arrived(j, act))
            return UW_STOP_ARRIVED;
        if (j->wanted.backward && meets_breakpoint(j))
            return UW_STOP_BREAKPOINT;
    }
}

/* The value on each side of the act that changed it, in the order of the run. */
static const char *change_text(const uw_request *r, const uw_point_of_stop *watch, bool backward) {
    uw_session *s = r->s;
    uint32_t position = s->position;
    const char *here = uw_watched_text(r, watch);
    uw_seek(r, backward ? position + 1 : position - 1);
    const char *there = uw_watched_text(r, watch);
    uw_seek(r, position);
    return uw_format(r->scratch, "%s: %s -> %s", watch->shown.what, backward ? here : there,
                     backward ? there : here);
}

static uint32_t after_edits(const uw_session *s) {
    uint32_t position = s->position;
    while (position < s->acts.count && uw_is_edit(s->acts.items[position]))
        position++;
    return position;
}

/* To a step short of the one wanted, as far as the recording goes. */
static void leap_towards(const uw_request *r, uint64_t step) {
    const uw_session *s = r->s;
    uint64_t recorded = s->recorded - s->looks_ahead;
    uint64_t last = step < recorded ? step : recorded;
    if (step < s->live.steps && step + 1 < s->live.steps)
        uw_seek(r, uw_act_of_step(s, step + 1));
    else if (last > s->live.steps + 1)
        uw_seek(r, uw_act_of_step(s, last - 1));
}

static void go(uw_request *r) {
    uw_session *s = r->s;
    journey j = {
        .r = r, .wanted = *(const wish *)r->options, .thread = s->focus, .depth = depth_of(r, s->focus)};
    uint32_t from = s->position;
    uint64_t steps_before = s->live.steps;
    if (s->level && j.depth != UW_NOBODY) /* It counts from the call in focus. */
        j.depth = s->live.machine.frames.items[uw_focus_frame(r)].calls;
    if (j.wanted.kind == UW_GO_TO) {
        j.wanted.backward = j.wanted.count < steps_before;
        leap_towards(r, j.wanted.count);
    }
    j.left = j.wanted.count;
    j.began = from;
    j.follows_recording = s->position + s->looks_ahead < s->acts.count && j.wanted.kind == UW_GO_CONTINUE &&
                          !s->options.schedule;
    s->is_quiet = j.wanted.kind == UW_GO_TO;
    uw_changed_watchpoint(r);
    uw_act last = {.edge = UW_NOBODY};
    bool is_there =
        j.wanted.kind == UW_GO_TO ? j.wanted.count == steps_before : j.wanted.kind < UW_GO_FINISH && !j.left;
    uw_stop_reason reason = is_there ? UW_STOP_ARRIVED : travel(&j, &last);
    /* The start is before any edit; a step is after them. */
    if (j.wanted.kind == UW_GO_TO && reason == UW_STOP_ARRIVED)
        uw_seek(r, j.wanted.count ? after_edits(s) : 0);
    bool keeps_focus =
        reason == UW_STOP_ARRIVED && j.wanted.kind >= UW_GO_STEP_THREAD && j.wanted.kind <= UW_GO_FINISH;
    s->focus = keeps_focus || uw_is_edit(last) ? s->focus : last.thread;
    s->level = 0;
    const char *note = reason == UW_STOP_WATCHPOINT ? change_text(r, j.point, j.wanted.backward) : NULL;
    uw_debug_stop *stop =
        uw_report_motion(r, reason, from, steps_before, j.wanted.kind <= UW_GO_NEXT ? UW_MOST_STEPS_TOLD : 1);
    stop->note = note;
    if (j.point) {
        j.point->shown.hits++;
        stop->point = j.point->shown.number;
    }
    r->result = stop;
}

const uw_debug_stop *uw_debug_go(uw_debugger *debugger, uw_motion motion, bool backward, uint64_t count,
                                 uw_diagnostics *diagnostics) {
    return uw_serve(debugger, &(uw_request){.options = &(wish){motion, backward, count}}, go, diagnostics);
}
