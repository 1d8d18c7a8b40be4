#include "history/inspect.h"

#include <inttypes.h>

#include "machine/undo.h"

const char *uw_thread_name(uw_arena *arena, const uw_machine *m, uint32_t frame) {
    uw_text name = {.arena = arena};
    uw_name_thread(m, frame, &name);
    return uw_text_string(&name);
}

uint32_t uw_innermost_frame(const uw_machine *m, uint32_t thread_frame) {
    uint32_t innermost = thread_frame;
    uint32_t end = uw_subtree_end(m, thread_frame);
    for (uint32_t frame = thread_frame + 1; frame < end; frame++) {
        const uw_point *point = uw_stand_of(m, frame)->point;
        if (m->frames.items[frame].parent == innermost && point->unit->kind == UW_UNIT_PROCEDURE &&
            point != point->unit->dormant)
            innermost = frame;
    }
    return innermost;
}

uint32_t uw_find_frame(uw_arena *arena, const uw_machine *m, const char *thread, uint32_t level) {
    return uw_frame_named(&(uw_text){.arena = arena}, m, thread, level);
}

uint32_t uw_frame_named(uw_text *name, const uw_machine *m, const char *thread, uint32_t level) {
    for (uint32_t first = 0; first < m->frames.count; first++) {
        name->size = 0;
        if (uw_unit_of(m, first)->kind == UW_UNIT_PROCEDURE)
            continue;
        uw_name_thread(m, first, name);
        if (strcmp(name->bytes, thread) != 0)
            continue;
        uint32_t frame = uw_innermost_frame(m, first);
        for (; level && frame != first; level--)
            frame = m->frames.items[frame].parent;
        return level ? UW_NOBODY : frame;
    }
    return UW_NOBODY;
}

const uw_edge *uw_next_edge(const uw_machine *m, uint32_t frame) {
    const uw_point *point = uw_stand_of(m, frame)->point;
    return point->options.count ? point->options.items[0].edge : NULL;
}

bool uw_is_waiting(const uw_machine *m, uint32_t frame) {
    return !(uw_stand_of(m, frame)->point->marks & UW_MARK_END) && uw_subtree_end(m, frame) == frame + 1 &&
           uw_next_edge(m, frame);
}

uw_viewpoint uw_viewpoint_of(const uw_machine *m, uint32_t frame) {
    if (frame >= m->frames.count)
        return (uw_viewpoint){0};
    const uw_edge *next = uw_next_edge(m, frame);
    return (uw_viewpoint){uw_unit_of(m, frame), next ? next->node->visible : NULL};
}

static bool is_local(const uw_expr *part) {
    return part->kind == UW_EXPR_PID || (part->kind == UW_EXPR_VARIABLE && part->variable->owner);
}

bool uw_reads_locals(const uw_expr *expr) {
    if (expr && expr->kind == UW_EXPR_REMOTE) /* It names its own process. */
        return uw_reads_locals(expr->left);
    if (!expr || is_local(expr))
        return expr != NULL;
    UW_EACH (argument, expr->arguments)
        if (uw_reads_locals(*argument))
            return true;
    return uw_reads_locals(expr->left) || uw_reads_locals(expr->right) || uw_reads_locals(expr->third);
}

static _Noreturn void refuse(uw_arena *arena, uw_diagnostics *diagnostics, const uw_expr *expr,
                             const char *why) {
    uw_error(diagnostics, expr->at, "%s", why);
    uw_arena_escape(arena);
}

static _Noreturn void refuse_index(uw_arena *arena, const uw_machine *m, const uw_expr *element,
                                   int64_t index, uw_diagnostics *diagnostics) {
    uw_fault fault = {.kind = UW_FAULT_INDEX, .value = index, .site = &(uw_site){.expr = element}};
    refuse(arena, diagnostics, element, uw_fault_message(arena, m->program->model, &fault));
}

typedef struct {
    uw_arena *arena;
    uw_machine *machine;
    uint32_t frame;
    int64_t index;
} bad_index;

static bool has_bad_index(const uw_expr *part, void *context) {
    const bad_index *bad = context;
    int64_t index = 0;
    return part->kind == UW_EXPR_INDEX && (uint64_t)bad->index >= part->left->type->length &&
           uw_evaluate(bad->machine, bad->arena, part->right, bad->frame, &index) && index == bad->index;
}

int64_t uw_require_value(uw_arena *arena, uw_machine *m, const uw_expr *expr, uint32_t frame,
                         uw_diagnostics *diagnostics) {
    if (expr->type && expr->type->kind != UW_TYPE_SCALAR)
        refuse(arena, diagnostics, expr, "this is not a single number");
    uint32_t registers = 0;
    const uw_unit *unit = frame < m->frames.count ? uw_unit_of(m, frame) : NULL;
    const uw_instruction *query = uw_compile_query(arena, m->program, unit, expr, &registers);
    uw_fault before = m->fault;
    int64_t value = 0;
    bool known = uw_run_query(m, query, registers, unit ? frame : 0, &value);
    uw_fault fault = m->fault;
    m->fault = before;
    if (known)
        return value;
    if (!uw_fault_is_error(fault.kind))
        uw_arena_escape(arena);
    if (fault.kind != UW_FAULT_INDEX)
        refuse(arena, diagnostics, expr, uw_fault_message(arena, m->program->model, &fault));
    /* A query's fault has no site. */
    const uw_expr *element = uw_expr_find(expr, has_bad_index, &(bad_index){arena, m, frame, fault.value});
    if (element)
        refuse_index(arena, m, element, fault.value, diagnostics);
    refuse(arena, diagnostics, expr, uw_format(arena, "index %" PRId64 " is outside its array", fault.value));
}

uint32_t uw_require_offset(uw_arena *arena, uw_machine *m, const uw_expr *place, uint32_t frame,
                           uw_diagnostics *diagnostics) {
    if (!uw_expr_is_place(place))
        refuse(arena, diagnostics, place, "expected a variable, or an element or field of one");
    if (place->kind == UW_EXPR_VARIABLE)
        return uw_variable_offset(m, place->variable, frame);
    uint32_t whole = uw_require_offset(arena, m, place->left, frame, diagnostics);
    if (place->kind == UW_EXPR_FIELD)
        return whole + place->variable->offset;
    int64_t index = uw_require_value(arena, m, place->right, frame, diagnostics);
    if (index < 0 || index >= place->left->type->length)
        refuse_index(arena, m, place, index, diagnostics);
    return whole + (uint32_t)index * place->type->size;
}

uint32_t uw_require_settable(uw_arena *arena, uw_machine *m, const uw_expr *place, int64_t value,
                             uint32_t frame, uw_diagnostics *diagnostics) {
    uint32_t offset = uw_require_offset(arena, m, place, frame, diagnostics);
    if (place->type->kind != UW_TYPE_SCALAR)
        refuse(arena, diagnostics, place, "only a single number can be set");
    if (place->type->role == UW_ROLE_LOCK && (value < 0 || value > uw_place_variable(place)->capacity))
        refuse(arena, diagnostics, place, "a lock's value is its number of holders, from 0 to its capacity");
    return offset;
}

uint32_t uw_apply_edit(uw_arena *arena, uw_machine *m, const uw_edit_request *edit,
                       uw_diagnostics *diagnostics) {
    uint32_t frame = uw_find_frame(arena, m, edit->thread, edit->level);
    const uw_expr *place =
        uw_parse_query(arena, m->program->model, uw_viewpoint_of(m, frame), edit->place, diagnostics);
    uint32_t offset = uw_require_settable(arena, m, place, edit->value, frame, diagnostics);
    /* An edit that unblocks the holder must not depend on whether anyone has looked for its moves. */
    size_t moves = m->moves.count;
    if (m->holder != UW_NOBODY && !uw_offer_held(m))
        uw_arena_escape(arena);
    m->moves.count = moves;
    if (m->observer.writing)
        m->observer.writing(m->observer.context, &(uw_site){.expr = place}, offset, edit->value);
    uw_edit(m, offset, place->type, edit->value);
    return offset;
}
