/* The present state: threads, variables, channels and locks. */
#include <inttypes.h>

#include "debug/debugger.h"
#include "history/annotate.h"
#include "history/values.h"

enum { MOST_LOCKS_SHOWN = 10000 };

typedef UW_LIST(uw_binding) binding_list;

static void add_local(const uw_request *r, uw_const_variable_list *locals, uw_names *nearer,
                      const uw_variable *variable) {
    if (uw_names_get(nearer, variable->name))
        return;
    uw_names_set(r->scratch, nearer, variable->name, (void *)variable);
    UW_PUSH(r->scratch, *locals, variable);
}

/* They are gathered from the innermost out, as names are looked up. */
uw_const_variable_list uw_visible_locals(const uw_request *r, uint32_t frame) {
    uw_viewpoint from = uw_viewpoint_of(&r->s->live.machine, frame);
    uw_const_variable_list locals = {0};
    uw_names nearer = {0};
    for (const uw_visible *visible = from.visible; visible; visible = visible->outer)
        add_local(r, &locals, &nearer, visible->variable);
    for (uint32_t i = r->s->model->named_by_pid ? from.unit->variables.count : 0; i-- > 0;)
        if (!from.unit->variables.items[i]->internal)
            add_local(r, &locals, &nearer, from.unit->variables.items[i]);
    for (uint32_t i = 0; i < locals.count / 2; i++) {
        const uw_variable *inner = locals.items[i];
        locals.items[i] = locals.items[locals.count - 1 - i];
        locals.items[locals.count - 1 - i] = inner;
    }
    return locals;
}

static uw_value locals_of(const uw_request *r, uint32_t frame) {
    const uw_machine *m = &r->s->live.machine;
    uw_const_variable_list locals = uw_visible_locals(r, frame);
    uw_value *values = UW_NEW_ARRAY(r->scratch, uw_value, locals.count);
    for (uint32_t i = 0; i < locals.count; i++) {
        const uw_variable *local = locals.items[i];
        values[i] = uw_value_at(r->scratch, m, local->type, uw_variable_offset(m, local, frame));
        values[i].name = local->name;
    }
    return (uw_value){.kind = UW_VALUE_RECORD, .items = values, .count = locals.count};
}

static const char *state_of(const uw_machine *m, uint32_t frame, const bool *can_move, bool has_failed) {
    if (has_failed)
        return m->fault.frame == frame ? "failed" : "stopped";
    if (can_move[uw_thread_frame(m, frame)])
        return m->holder == frame ? "has control" : "can move";
    if (uw_stand_of(m, frame)->point->marks & UW_MARK_END)
        return "at a valid end";
    if (m->holder != UW_NOBODY)
        return "kept out by an atomic section";
    bool has_threads = uw_subtree_end(m, frame) > frame + 1 &&
                       uw_stand_of(m, frame + 1)->point != uw_unit_of(m, frame + 1)->dormant;
    return has_threads ? "waits for its threads" : "blocked";
}

static uw_thread_view describe_thread(const uw_request *r, uint32_t first, const bool *can_move) {
    uw_session *s = r->s;
    const uw_machine *m = &s->live.machine;
    uint32_t frame = uw_innermost_frame(m, first);
    uw_thread_view thread = {.name = uw_thread_name(r->scratch, m, first),
                             .state = state_of(m, frame, can_move, s->live.has_failed)};
    UW_LIST(uw_call_view) calls = {0};
    for (;; frame = m->frames.items[frame].parent) {
        const uw_edge *edge = uw_edge_ahead(s, uw_thread_number(&s->cast, thread.name), frame);
        uw_call_view call = {.name = uw_unit_of(m, frame)->name,
                             .next = {.text = "", .place.file = uw_model_path(s->model)},
                             .locals = r->number ? locals_of(r, frame) : (uw_value){.kind = UW_VALUE_RECORD}};
        if (edge) {
            call.next = uw_describe_edge(r->scratch, s->model, edge);
            call.next.text = edge->node->text[0] ? edge->node->text : edge->text;
        }
        call.next.thread = thread.name;
        UW_PUSH(r->scratch, calls, call);
        if (frame == first)
            break;
    }
    thread.calls = calls.items;
    thread.call_count = calls.count;
    return thread;
}

static void list_threads(const uw_request *r, uw_state_view *picture) {
    const uw_machine *m = &r->s->live.machine;
    uw_player_offer(&r->s->live);
    bool *can_move = UW_NEW_ARRAY(r->scratch, bool, m->frames.count);
    UW_EACH (move, m->moves) {
        can_move[uw_thread_frame(m, move->picks ? m->picks.items[move->picks - 1].frame : move->frame)] =
            true;
        if (move->partner != UW_NOBODY)
            can_move[move->partner] = true;
    }
    UW_LIST(uw_thread_view) threads = {0};
    for (uint32_t frame = 0; frame < m->frames.count; frame++)
        if (uw_unit_of(m, frame)->kind != UW_UNIT_PROCEDURE)
            UW_PUSH(r->scratch, threads, describe_thread(r, frame, can_move));
    picture->threads = threads.items;
    picture->thread_count = threads.count;
}

static binding_list list_locks(const uw_request *r) {
    const uw_machine *m = &r->s->live.machine;
    uw_story story = uw_story_of_now(r);
    binding_list locks = {0};
    UW_EACH (global, r->s->model->globals) {
        const uw_type *type = uw_element_type((*global)->type);
        uint32_t offset = uw_variable_offset(m, *global, 0);
        for (uint32_t at = 0;
             uw_has_role(type, UW_ROLE_LOCK) && at < (*global)->type->size && locks.count < MOST_LOCKS_SHOWN;
             at += type->size)
            UW_PUSH(r->scratch, locks,
                    (uw_binding){uw_part_name(r->scratch, *global, at, NULL),
                                 uw_story_holders(&story, offset + at)});
    }
    return locks;
}

/* `number` says whether values are wanted. */
static void look(uw_request *r) {
    const uw_machine *m = &r->s->live.machine;
    uw_state_view *picture = UW_NEW(r->scratch, uw_state_view);
    list_threads(r, picture);
    r->result = picture;
    if (!r->number)
        return;
    picture->globals = uw_global_values(r->scratch, m);
    binding_list channels = {0};
    for (uint32_t number = 1; number <= m->channel_count; number++)
        UW_PUSH(r->scratch, channels,
                (uw_binding){uw_channel_name(r->scratch, m, number), uw_channel_text(r->scratch, m, number)});
    UW_EACH (queue, m->program->layout.queues)
        UW_PUSH(r->scratch, channels, (uw_binding){(*queue)->name, uw_queue_text(r->scratch, m, *queue)});
    picture->channels = channels.items;
    picture->channel_count = channels.count;
    binding_list locks = list_locks(r);
    picture->locks = locks.items;
    picture->lock_count = locks.count;
}

const uw_state_view *uw_debug_look(uw_debugger *debugger, uw_diagnostics *diagnostics) {
    return uw_serve(debugger, &(uw_request){.number = true}, look, diagnostics);
}

const uw_state_view *uw_debug_threads(uw_debugger *debugger, uw_diagnostics *diagnostics) {
    return uw_serve(debugger, &(uw_request){0}, look, diagnostics);
}

static const char *threads_text(const uw_request *r) {
    enum { MOST_LISTED = 8 };
    const uw_machine *m = &r->s->live.machine;
    uw_text text = {.arena = r->scratch};
    for (uint32_t frame = 0, listed = 0; frame < m->frames.count && listed <= MOST_LISTED; frame++) {
        if (uw_unit_of(m, frame)->kind == UW_UNIT_PROCEDURE)
            continue;
        uw_text_add(&text, listed ? ", " : "; the threads are ");
        uw_text_add(&text, listed++ < MOST_LISTED ? uw_thread_name(r->scratch, m, frame) : "...");
    }
    return uw_text_string(&text);
}

static void focus(uw_request *r) {
    uw_session *s = r->s;
    if (uw_find_frame(r->scratch, &s->live.machine, r->text, 0) == UW_NOBODY)
        uw_turn_down(r, "there is no thread '%s' now%s", r->text, threads_text(r));
    if (uw_find_frame(r->scratch, &s->live.machine, r->text, (uint32_t)r->number) == UW_NOBODY)
        uw_turn_down(r, "thread %s has no frame %" PRIu64, r->text, r->number);
    s->focus = uw_thread_number(&s->cast, r->text);
    s->level = (uint32_t)r->number;
    r->result = s;
}

bool uw_debug_focus(uw_debugger *debugger, const char *thread, uint32_t level, uw_diagnostics *diagnostics) {
    return uw_serve(debugger, &(uw_request){.text = thread, .number = level}, focus, diagnostics) != NULL;
}

static void evaluate(uw_request *r) {
    uw_machine *m = &r->s->live.machine;
    uint32_t frame = uw_focus_frame(r);
    const uw_expr *expr = uw_parse_in_focus(r, r->scratch, r->text);
    uw_value *value = UW_NEW(r->scratch, uw_value);
    if (uw_expr_is_place(expr)) {
        *value = uw_value_at(r->scratch, m, expr->type,
                             uw_require_offset(r->scratch, m, expr, frame, r->diagnostics));
    } else {
        value->number = uw_require_value(r->scratch, m, expr, frame, r->diagnostics);
        value->symbol = uw_symbol_name(expr->type, value->number);
    }
    r->result = value;
}

const uw_value *uw_debug_evaluate(uw_debugger *debugger, const char *expression,
                                  uw_diagnostics *diagnostics) {
    return uw_serve(debugger, &(uw_request){.text = expression}, evaluate, diagnostics);
}

static void list_steps(uw_request *r) {
    uint32_t end = r->s->position;
    const uw_step *steps = uw_retell(r, r->number < end ? end - (uint32_t)r->number : 0, end, &r->count);
    r->result = steps ? steps : UW_NEW(r->scratch, uw_step);
}

const uw_step *uw_debug_steps(uw_debugger *debugger, size_t most, size_t *count,
                              uw_diagnostics *diagnostics) {
    uw_request request = {.number = most};
    const uw_step *steps = uw_serve(debugger, &request, list_steps, diagnostics);
    *count = request.count;
    return steps;
}

static void annotate(uw_request *r) {
    uw_save_whole_past(r);
    r->result = r->debugger->annotation =
        uw_annotate_machine(&r->s->live.machine, r->s->live.steps, r->options, r->diagnostics);
}

const uw_annotation *uw_debug_annotate(uw_debugger *debugger, const uw_annotate_options *options,
                                       uw_diagnostics *diagnostics) {
    return uw_serve(debugger, &(uw_request){.options = options}, annotate, diagnostics);
}
