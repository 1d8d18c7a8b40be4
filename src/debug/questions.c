/* Questions about the past: who wrote this, and why is it so? Each plays the run once or twice. */
#include "debug/debugger.h"
#include "history/values.h"

/* A variable or a part of one, named as footprints name it. */
typedef struct {
    const uw_type *type;
    uint64_t area;
    uint32_t offset;
    bool is_channel; /* then these two say where its messages are */
    uint64_t channel_key;
    uint32_t channel;
} target;

/* The tracing player must be in the live machine's state. */
static target find_target(const uw_request *r, const char *text, uint32_t frame) {
    uw_session *s = r->s;
    uw_machine *m = &s->tracing.machine;
    const uw_expr *place =
        uw_parse_query(r->scratch, s->model, uw_viewpoint_of(m, frame), text, r->diagnostics);
    uint32_t offset = uw_require_offset(r->scratch, m, place, frame, r->diagnostics);
    uw_access access;
    if (!uw_trace_offset(&s->tracing.tracer, offset, &access))
        uw_arena_escape(r->scratch);
    target t = {place->type, access.area, access.offset, false, 0, m->state.items[offset]};
    t.is_channel = uw_has_role(place->type, UW_ROLE_CHANNEL) && t.channel && t.channel <= m->channel_count;
    if (t.is_channel && !uw_trace_offset(&s->tracing.tracer, m->channels[t.channel].offset, &access))
        uw_arena_escape(r->scratch);
    t.channel_key = access.key;
    return t;
}

static bool changes(const uw_access *access, const target *t, bool only_puts) {
    if (!uw_access_changes(access) || (only_puts && access->kind != UW_PUTS))
        return false;
    return (access->area == t->area && access->offset - t->offset < t->type->size &&
            (!t->is_channel || access->kind == UW_WRITES)) ||
           (t->is_channel && access->kind != UW_WRITES && access->key == t->channel_key);
}

/* A rendezvous leaves nothing in its channel, so it is known by what its sender names. */
static bool sends_on(uw_player *p, const uw_request *r, uw_act act, const target *t) {
    const uw_act_detail *detail = &p->cast->details.items[act.detail];
    uw_choice choice;
    int64_t channel = 0;
    if (!t->is_channel || detail->partner == UW_NOBODY || !uw_player_offer(p) ||
        !uw_find_act(p, act, &choice))
        return false;
    const uw_expr *named = uw_edge_action(r->s->model->edges.items[act.edge])->target;
    return named &&
           uw_evaluate(&p->machine, r->scratch, named, p->machine.moves.items[choice.move].frame, &channel) &&
           channel == t->channel;
}

static target locate_now(const uw_request *r, const char *place, uint32_t frame) {
    uw_player *p = uw_new_causes(r).player;
    const uw_machine *live = &r->s->live.machine;
    if (!uw_load(&p->machine, live->state.items, live->state.count))
        uw_arena_escape(r->scratch);
    return find_target(r, place, frame);
}

/* Returns the act after the one that began the present life of the target's frame. */
static uint32_t mark_target(const uw_request *r, const target *t, uw_causes *causes, uw_acts acts,
                            bool only_puts, bool *marked) {
    uw_player *p = uw_new_causes(r).player;
    uint32_t born = 0;
    uw_player_restart(p);
    p->traces = true;
    for (uint32_t i = 0; i < acts.count; i++) {
        marked[i] = sends_on(p, r, acts.items[i], t);
        uw_play_again(p, acts.items[i]);
        if (causes)
            uw_link_played(causes, acts.items[i]);
        UW_EACH (access, p->tracer.footprint.accesses) {
            marked[i] |= changes(access, t, only_puts);
            born = access->kind == UW_BEGINS && access->area == t->area && i < r->s->position ? i + 1 : born;
        }
    }
    memset(marked, false, born);
    return born;
}

uw_causes uw_mark_changes(const uw_request *r, const char *place, uw_acts acts, bool only_puts,
                          bool *marked) {
    target t = locate_now(r, place, uw_focus_frame(r));
    uw_causes causes = uw_new_causes(r);
    if (only_puts && !t.is_channel && t.type->kind != UW_TYPE_QUEUE)
        uw_turn_down(r, "'%s' is not a channel or a queue", place);
    mark_target(r, &t, &causes, acts, only_puts, marked);
    return causes;
}

/* ---- history ---- */

static uw_value value_now(const uw_request *r, const target *t) {
    uw_player *p = &r->s->tracing;
    const uw_machine *m = &p->machine;
    uint32_t base = 0;
    for (uint32_t frame = 0; t->area && frame < m->frames.count; frame++) {
        uw_access access;
        if (!uw_trace_offset(&p->tracer, m->frames.items[frame].offset, &access))
            uw_arena_escape(r->scratch);
        if (access.area == t->area)
            base = m->frames.items[frame].offset;
    }
    return uw_value_at(r->scratch, m, t->type, base + t->offset);
}

static void tell_history(uw_request *r) {
    uw_acts acts = uw_past_acts(r->s);
    target t = locate_now(r, r->text, uw_focus_frame(r));
    bool *marked = UW_NEW_ARRAY(r->scratch, bool, acts.count);
    uint32_t first = mark_target(r, &t, NULL, acts, false, marked);
    uw_history *history = UW_NEW(r->scratch, uw_history);
    for (uint32_t i = acts.count; i-- > 0;) {
        history->total += marked[i];
        if (marked[i] && history->total == r->number + 1)
            first = i + 1;
        marked[i] &= history->total <= r->number;
    }
    uw_past_write *writes =
        UW_NEW_ARRAY(r->scratch, uw_past_write, history->total < r->number ? history->total : r->number);
    uw_player *p = uw_new_causes(r).player;
    uw_player_restart(p);
    uw_story_listen(&p->story);
    p->tells = true;
    for (uint32_t i = 0; i <= acts.count; i++) {
        if (i == first)
            history->first = value_now(r, &t);
        if (i == acts.count)
            break;
        p->shows = marked[i];
        uw_play_again(p, acts.items[i]);
        if (marked[i])
            writes[history->count++] =
                (uw_past_write){p->story.steps.items[p->story.steps.count - 1], value_now(r, &t)};
    }
    history->writes = writes;
    r->result = history;
}

const uw_history *uw_debug_history(uw_debugger *debugger, const char *place, size_t most,
                                   uw_diagnostics *diagnostics) {
    return uw_serve(debugger,
                    &(uw_request){.text = place, .number = most < UW_MOST_ACTS ? most : UW_MOST_ACTS},
                    tell_history, diagnostics);
}

/* A process's own channel is named "proctype[pid]:name". A local that no step has written got its value from
 * the one that began its frame. */
static void find_last_write(uw_request *r) {
    const uw_machine *m = &r->s->live.machine;
    const char *colon = r->more_text ? NULL : strchr(r->text, ':');
    const char *bracket = colon ? strchr(r->text, '[') : NULL;
    const char *thread = bracket ? uw_copy(r->scratch, bracket + 1, strcspn(bracket + 1, "]")) : r->more_text;
    uint32_t frame = thread ? uw_find_frame(r->scratch, m, thread, (uint32_t)r->number) : UW_NOBODY;
    target t = locate_now(r, bracket ? colon + 1 : r->text, frame);
    uw_acts acts = uw_past_acts(r->s);
    bool *marked = UW_NEW_ARRAY(r->scratch, bool, acts.count);
    uint32_t born = mark_target(r, &t, NULL, acts, false, marked);
    while (acts.count > born && !marked[acts.count - 1])
        acts.count--;
    r->number = acts.count ? uw_steps_before(r->s, acts.count) : UINT64_MAX;
    r->result = memcpy(UW_NEW(r->scratch, uint64_t), &r->number, sizeof r->number);
}

const uint64_t *uw_debug_last_write(uw_debugger *debugger, const char *place, const char *thread,
                                    uint32_t level, uw_diagnostics *diagnostics) {
    return uw_serve(debugger, &(uw_request){.text = place, .more_text = thread, .number = level},
                    find_last_write, diagnostics);
}

/* ---- why ---- */

static void tell_why(uw_request *r) {
    uw_session *s = r->s;
    uw_acts acts = uw_past_acts(s);
    const uw_expr *expr = r->text ? uw_parse_in_focus(r, r->scratch, r->text) : NULL;
    uw_causes causes = uw_new_causes(r);
    causes.links_skips = true;
    uw_link_acts(&causes, acts);
    const uw_machine *m = &s->tracing.machine;
    bool is_deadlock = !expr && uw_player_verdict(&s->tracing) == UW_DEADLOCK;
    if (expr)
        uw_link_expression(&causes, expr, uw_focus_frame(r));
    for (uint32_t frame = 0; is_deadlock && frame < m->frames.count; frame++)
        if (uw_is_waiting(m, frame))
            uw_link_guards(&causes, frame);
    if (!causes.acts.count)
        uw_turn_down(r, "no step has been made yet; say which expression to explain");
    bool *marked = UW_NEW_ARRAY(r->scratch, bool, causes.acts.count);
    uint32_t first = causes.acts.count > acts.count ? acts.count : acts.count - 1;
    memset(marked + first, true, causes.acts.count - first);

    r->result = uw_list_causes(&causes, acts, marked, &r->count);
}

const uw_cause *uw_debug_why(uw_debugger *debugger, const char *expression, size_t *count,
                             uw_diagnostics *diagnostics) {
    uw_request request = {.text = expression};
    const uw_cause *causes = uw_serve(debugger, &request, tell_why, diagnostics);
    *count = request.count;
    return causes;
}

static void explain(uw_request *r) {
    if (!uw_verdict_is_violation(uw_report_stop(r, UW_STOP_ARRIVED)->run.verdict))
        uw_turn_down(r, "the run has not failed here; 'why EXPRESSION' explains any value");
    uw_trail trail = uw_recorded_trail(r, uw_past_acts(r->s));
    uw_explain_options options = {
        .shown_steps = r->number, .keep_going = r->s->options.keep_going, .context = r->s->options.context};
    r->result = r->debugger->explanation = uw_explain(&trail, &options, r->diagnostics);
}

const uw_explanation *uw_debug_explain(uw_debugger *debugger, uint64_t shown_steps,
                                       uw_diagnostics *diagnostics) {
    return uw_serve(debugger, &(uw_request){.number = shown_steps}, explain, diagnostics);
}
