/* Breakpoints and watchpoints. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/hash.h"
#include "debug/debugger.h"
#include "history/values.h"

static uw_compiled_query compile(uw_session *s, const uw_unit *unit, const uw_expr *expr) {
    uw_compiled_query query = {0};
    query.code = uw_compile_query(&s->arena, s->live.machine.program, unit, expr, &query.registers);
    return query;
}

/* Returns why it has no value, if it has none. */
static uw_fault_kind evaluate(uw_session *s, uw_compiled_query query, uint32_t frame, int64_t *value) {
    uw_machine *m = &s->live.machine;
    uw_fault fault = m->fault;
    bool known = uw_run_query(m, query.code, query.registers, frame == UW_NOBODY ? 0 : frame, value);
    uw_fault_kind why = known ? UW_FAULT_NONE : m->fault.kind;
    m->fault = fault;
    return why;
}

static bool has_value(uw_session *s, uw_fault_kind fault) {
    if (fault == UW_FAULT_MEMORY)
        uw_arena_escape(&s->arena);
    return fault == UW_FAULT_NONE;
}

static void add_point(uw_request *r, uw_point_of_stop *point) {
    uw_session *s = r->s;
    point->shown.number = ++s->last_point;
    point->shown.what = uw_format(&s->arena, "%s", r->text);
    point->shown.condition = r->more_text ? uw_format(&s->arena, "%s", r->more_text) : NULL;
    UW_PUSH(&s->arena, s->points, point);
    r->result = &point->shown;
}

/* ---- Where a breakpoint is ---- */

static bool can_stop_at(const uw_edge *edge) {
    return !edge->silent && !edge->inner && edge->unit->kind < UW_UNIT_CLAIM;
}

static const uw_source *find_source(const uw_request *r, const char *name) {
    UW_EACH (source, r->s->model->inputs.sources)
        if (strcmp((*source)->path, name) == 0 ||
            uw_ends_with((*source)->path, uw_format(r->scratch, "/%s", name)) ||
            uw_file_is_same((*source)->path, name))
            return *source;
    uw_turn_down(r, "the model has no file '%s'", name);
}

static uint32_t line_in(const uw_source *source, uw_position at) {
    at = uw_position_shown(at);
    return at.source == source ? uw_position_line(at) : 0;
}

/* Whether the edge is the first of that inline call. */
static bool opens_call(const uw_model *model, const uw_edge *edge, const uw_expansion *call) {
    const uw_expansion *before = edge->id ? model->edges.items[edge->id - 1]->node->at.call : NULL;
    while (before && before != call)
        before = before->use.call;
    return !before;
}

/* The line of the inline call that the edge is the first of, or of a statement inside it if it is a d_step.
 */
static bool stands_for_line(const uw_model *model, const uw_edge *edge, const uw_source *source,
                            uint32_t line) {
    for (const uw_expansion *call = edge->node->at.call; call; call = call->use.call)
        if (opens_call(model, edge, call) && line_in(source, call->use) == line)
            return true;
    const uw_node *last = edge->node;
    while (edge->node->kind == UW_NODE_D_STEP && last->children.count && last->kind != UW_NODE_INLINE)
        last = last->children.items[last->children.count - 1];
    return line_in(source, edge->node->at) < line && line <= line_in(source, last->at);
}

/* The close of an `if` and a call's return are on the line of its start, but only the start is a stop. */
static bool begins_statement(const uw_edge *edge) {
    if (edge->node->kind == UW_NODE_IF)
        return edge->guard || edge->otherwise;
    return edge->node->kind != UW_NODE_CALL || !edge->guard || !edge->node->action.arguments.count;
}

/* A line without a statement stands for the next that has one. */
static void mark_line(const uw_request *r, const uw_source *source, uint32_t line, bool *edges) {
    const uw_model *model = r->s->model;
    uint32_t nearest = UINT32_MAX;
    UW_EACH (edge, model->edges) {
        uint32_t own = can_stop_at(*edge) ? line_in(source, (*edge)->node->at) : 0;
        edges[(*edge)->id] = can_stop_at(*edge) && stands_for_line(model, *edge, source, line);
        own = edges[(*edge)->id] ? line : own;
        nearest = own >= line && own < nearest ? own : nearest;
    }
    UW_EACH (edge, model->edges)
        edges[(*edge)->id] |=
            can_stop_at(*edge) && begins_statement(*edge) && line_in(source, (*edge)->node->at) == nearest;
}

static void mark_point(const uw_point *point, bool *edges) {
    for (uint32_t i = 0; point && i < point->options.count; i++)
        edges[point->options.items[i].edge->id] = can_stop_at(point->options.items[i].edge);
}

static void mark_labels(const uw_node *node, const char *name, bool *edges) {
    UW_EACH (label, node->labels)
        if (strcmp((*label)->name, name) == 0)
            mark_point((*label)->point, edges);
    UW_EACH (child, node->children)
        mark_labels(*child, name, edges);
}

static void mark_location(const uw_request *r, bool *edges) {
    const uw_model *model = r->s->model;
    const char *colon = strrchr(r->text, ':');
    const char *digits = colon ? colon + 1 : r->text;
    char *end = NULL;
    unsigned long line = strtoul(digits, &end, 10);
    if (isdigit((unsigned char)*digits) && !*end && line && line < UINT32_MAX) {
        mark_line(r,
                  colon ? find_source(r, uw_copy(r->scratch, r->text, (size_t)(colon - r->text)))
                        : model->inputs.sources.items[0],
                  (uint32_t)line, edges);
        return;
    }
    UW_EACH (unit, model->units) {
        if (strcmp((*unit)->name, r->text) == 0)
            mark_point((*unit)->entry, edges);
        if (!(*unit)->outer && (*unit)->body)
            mark_labels((*unit)->body, r->text, edges);
    }
    UW_EACH (edge, model->edges)
        for (const uw_expansion *call = (*edge)->node->at.call; call; call = call->use.call)
            edges[(*edge)->id] |=
                can_stop_at(*edge) && strcmp(call->name, r->text) == 0 && opens_call(model, *edge, call);
}

void uw_add_breakpoint(uw_request *r) {
    uw_session *s = r->s;
    uw_point_of_stop *point = UW_NEW(&s->arena, uw_point_of_stop);
    point->edges = UW_NEW_ARRAY(&s->arena, bool, s->model->edges.count);
    point->conditions =
        r->more_text ? UW_NEW_ARRAY(&s->arena, uw_compiled_query, s->model->edges.count) : NULL;
    mark_location(r, point->edges);
    UW_EACH (item, s->model->edges) {
        const uw_edge *edge = *item;
        if (!point->edges[edge->id])
            continue;
        uw_place place = uw_position_place(&s->arena, uw_position_shown(edge->node->at));
        if (!point->shown.place.line || place.line < point->shown.place.line)
            point->shown.place = place;
        if (!point->conditions)
            continue;
        const uw_expr *condition =
            uw_parse_query(&s->arena, s->model, (uw_viewpoint){edge->unit, edge->node->visible}, r->more_text,
                           r->diagnostics);
        if (condition->type && condition->type->kind != UW_TYPE_SCALAR)
            uw_turn_down(r, "a condition must be a number, and '%s' is not", r->more_text);
        point->conditions[edge->id] = compile(s, edge->unit, condition);
    }
    if (!point->shown.place.line)
        uw_turn_down(r,
                     "there is no statement at '%s'; give a line, FILE:LINE, a label, a procedure, an inline "
                     "or a proctype",
                     r->text);
    add_point(r, point);
}

/* A condition that cannot be evaluated stops it too. */
static bool holds_for(uw_session *s, const uw_point_of_stop *point, uw_act act, bool as_partner) {
    uw_machine *m = &s->live.machine;
    uw_choice choice;
    uw_snapshot before = {0};
    if (!point->conditions)
        return true;
    if (!uw_player_offer(&s->live) || !uw_find_act(&s->live, act, &choice))
        return false;
    uw_move move = m->moves.items[choice.move];
    if (move.picks && !uw_save(m, &before))
        uw_arena_escape(&s->arena);
    uw_observer observer = m->observer;
    m->observer = (uw_observer){0};
    int64_t value = 0;
    uw_fault_kind fault = uw_try_picks(m, move.picks) ? UW_FAULT_NONE : m->fault.kind;
    if (fault == UW_FAULT_NONE)
        fault = evaluate(s, point->conditions[as_partner ? move.partner_edge : move.edge],
                         as_partner ? move.partner : move.frame, &value);
    m->observer = observer;
    if (move.picks) {
        uw_restore(m, &before);
        uw_discard(m, &before);
    }
    return !has_value(s, fault) || value;
}

uw_point_of_stop *uw_breakpoint_ahead(const uw_request *r) {
    uw_session *s = r->s;
    uw_act act = s->acts.items[s->position];
    const uw_act_detail *detail = &s->cast.details.items[act.detail];
    for (uint32_t i = 0; !uw_is_edit(act) && i < s->points.count; i++) {
        uw_point_of_stop *point = s->points.items[i];
        if (point->edges && ((point->edges[act.edge] && holds_for(s, point, act, false)) ||
                             (detail->partner != UW_NOBODY && point->edges[detail->partner_edge] &&
                              holds_for(s, point, act, true))))
            return point;
    }
    return NULL;
}

/* ---- Watchpoints ---- */

/* Sets the frame that it is read in; false if that call is not under way. */
static bool find_watched_frame(uw_session *s, const uw_point_of_stop *watch, uint32_t *frame) {
    const uw_machine *m = &s->live.machine;
    *frame = watch->thread ? uw_frame_named(&s->live.scheduler.thread, m, watch->thread, 0) : UW_NOBODY;
    while (*frame != UW_NOBODY && m->frames.items[*frame].depth > watch->depth)
        *frame = m->frames.items[*frame].parent;
    return !watch->thread || (*frame != UW_NOBODY && uw_unit_of(m, *frame) == watch->unit &&
                              m->frames.items[*frame].depth == watch->depth);
}

static uint32_t watched_offset(const uw_machine *m, const uw_point_of_stop *watch, uint32_t frame) {
    return uw_variable_offset(m, uw_place_variable(watch->expr), frame) + watch->within;
}

static uint64_t hash_whole(const uw_machine *m, const uw_type *type, uint32_t offset) {
    const uint8_t *at = m->state.items + offset;
    uint64_t hash = uw_hash(at, type->size);
    for (uint32_t queue = 0; type->kind == UW_TYPE_QUEUE && queue < m->program->layout.queues.count; queue++)
        if (m->program->layout.queues.items[queue]->type == type)
            hash += uw_hash(m->state.items + uw_queue_offset(m, queue),
                            (size_t)uw_queue_length(m, queue) * UW_QUEUE_ITEM);
    for (uint32_t i = 0; uw_has_role(uw_element_type(type), UW_ROLE_CHANNEL) && i < type->size; i++) {
        const uw_channel *channel = at[i] && at[i] <= m->channel_count ? &m->channels[at[i]] : NULL;
        if (channel && channel->type->capacity)
            hash = uw_scramble(hash) + uw_hash(m->state.items + channel->offset,
                                               UW_CHANNEL_HEADER + (size_t)uw_channel_length(m, channel) *
                                                                       channel->type->message_size);
    }
    return hash;
}

static bool read_watched(uw_session *s, const uw_point_of_stop *watch, uint64_t *value) {
    const uw_machine *m = &s->live.machine;
    uint32_t frame = 0;
    if (!find_watched_frame(s, watch, &frame))
        return false;
    if (watch->query.code)
        return has_value(s, evaluate(s, watch->query, frame, (int64_t *)value));
    *value = hash_whole(m, watch->expr->type, watched_offset(m, watch, frame));
    return true;
}

uw_point_of_stop *uw_changed_watchpoint(const uw_request *r) {
    uw_point_of_stop *changed = NULL;
    UW_EACH (item, r->s->points) {
        uw_point_of_stop *watch = *item;
        uint64_t value = 0;
        bool known = watch->expr && read_watched(r->s, watch, &value);
        if (!changed && known && watch->is_known && value != watch->value)
            changed = watch;
        watch->is_known = known;
        watch->value = value;
    }
    return changed;
}

const char *uw_watched_text(const uw_request *r, const uw_point_of_stop *watch) {
    const uw_machine *m = &r->s->live.machine;
    uint32_t frame = 0;
    uint64_t value = 0;
    if (!find_watched_frame(r->s, watch, &frame) || !read_watched(r->s, watch, &value))
        return "unknown";
    if (watch->query.code)
        return uw_scalar_text(r->scratch, m, watch->expr->type, (int64_t)value);
    uw_value whole = uw_value_at(r->scratch, m, watch->expr->type, watched_offset(m, watch, frame));
    return uw_value_text(r->scratch, &whole);
}

void uw_add_watchpoint(uw_request *r) {
    uw_session *s = r->s;
    uw_machine *m = &s->live.machine;
    uint32_t frame = uw_focus_frame(r);
    uw_point_of_stop *watch = UW_NEW(&s->arena, uw_point_of_stop);
    const uw_expr *expr = watch->expr = uw_parse_in_focus(r, &s->arena, r->text);
    watch->shown.is_watch = true;
    if (uw_reads_locals(expr)) {
        watch->thread = s->cast.threads.items[s->focus];
        watch->unit = uw_unit_of(m, frame);
        watch->depth = m->frames.items[frame].depth;
    }
    if (uw_expr_is_place(expr) && (expr->type->kind != UW_TYPE_SCALAR || expr->type->role == UW_ROLE_CHANNEL))
        watch->within = uw_require_offset(r->scratch, m, expr, frame, r->diagnostics) -
                        uw_variable_offset(m, uw_place_variable(expr), frame);
    else
        watch->query = compile(s, watch->unit, expr);
    add_point(r, watch);
}

/* ---- The public face ---- */

const uw_stop_point *uw_debug_break(uw_debugger *debugger, const char *location, const char *condition,
                                    uw_diagnostics *diagnostics) {
    return uw_serve(debugger, &(uw_request){.text = location, .more_text = condition}, uw_add_breakpoint,
                    diagnostics);
}

const uw_stop_point *uw_debug_watch(uw_debugger *debugger, const char *expression,
                                    uw_diagnostics *diagnostics) {
    return uw_serve(debugger, &(uw_request){.text = expression}, uw_add_watchpoint, diagnostics);
}

bool uw_debug_delete(uw_debugger *debugger, uint32_t number) {
    uw_session *s = debugger->session;
    uint32_t kept = 0;
    UW_EACH (point, s->points)
        if ((*point)->shown.number != number)
            s->points.items[kept++] = *point;
    bool found = kept < s->points.count;
    s->points.count = kept;
    return found;
}

const uw_stop_point *uw_debug_stop_point(const uw_debugger *debugger, size_t index) {
    return index < debugger->session->points.count ? &debugger->session->points.items[index]->shown : NULL;
}
