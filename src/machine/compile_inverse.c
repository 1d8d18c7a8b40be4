/* The inverted program as bytecode, and what each forward edge must save for it.
 *
 * Each point has a routine that takes from the store which edge led to it (nothing, one bit or a number, as
 * one, two or more do), undoes that edge's actions last to first, and goes back to where the edge began. */
#include "base/hash.h"
#include "machine/compiler.h"
#include "machine/records.h"

static bool may_change(const uw_expr *part, void *written) {
    return part->variable == written || (part->kind > UW_EXPR_BIT_XOR && part->kind != UW_EXPR_PID);
}

/* Whether it is plain arithmetic, with the same value after the place has been written. */
static bool outlasts(const uw_expr *expr, const uw_expr *place) {
    return !uw_expr_find(expr, may_change, (void *)uw_place_variable(place));
}

static bool is_fixed_place(const uw_expr *place) {
    if (!uw_expr_is_place(place) || place->type->kind != UW_TYPE_SCALAR)
        return false;
    for (const uw_expr *part = place; part; part = part->left)
        if (!outlasts(part->right, place))
            return false;
    return true;
}

/* The other operand, if the value is the place with something added, subtracted or xor-ed. */
static uw_expr *change_of(const uw_action *assign) {
    const uw_expr *value = assign->value;
    if (value->kind != UW_EXPR_ADD && value->kind != UW_EXPR_SUBTRACT && value->kind != UW_EXPR_BIT_XOR)
        return NULL;
    uw_expr *other = uw_expr_equal(value->left, assign->target)    ? value->right
                     : uw_expr_equal(value->right, assign->target) ? value->left
                                                                   : NULL;
    return other && outlasts(other, assign->target) ? other : NULL;
}

static bool spawns(const uw_action *action) {
    UW_EACH (argument, action->arguments)
        if (uw_expr_contains(*argument, UW_EXPR_SPAWN))
            return true;
    return uw_expr_contains(action->value, UW_EXPR_SPAWN);
}

uw_saving uw_action_saving(const uw_edge *edge, const uw_action *action) {
    if (spawns(action))
        return UW_SAVES_RECORDS;
    switch (action->kind) {
    case UW_DO_NOTHING:
    case UW_DO_EVALUATE:
    case UW_DO_ASSERT:
    case UW_DO_PRINT: return UW_SAVES_NOTHING;
    case UW_DO_ACQUIRE:
    case UW_DO_RELEASE: return is_fixed_place(action->target) ? UW_SAVES_NOTHING : UW_SAVES_RECORDS;
    case UW_DO_ASSIGN:
    case UW_DO_CHOOSE:
        if (!is_fixed_place(action->target))
            return UW_SAVES_RECORDS;
        return edge->overwrites_zero || (action->kind == UW_DO_ASSIGN && change_of(action))
                   ? UW_SAVES_NOTHING
                   : UW_SAVES_OLD_VALUE;
    default: return UW_SAVES_RECORDS;
    }
}

/* It must also fail, if at all, before it has changed or saved anything. */
bool uw_has_inverse(const uw_compiler *c, const uw_edge *edge) {
    UW_EACH (action, edge->actions)
        if (uw_action_saving(edge, action) == UW_SAVES_RECORDS ||
            (action > edge->actions.items &&
             (action->kind != UW_DO_ASSIGN || uw_can_fail(c->model, action->target) ||
              uw_can_fail(c->model, action->value))))
            return false;
    return true;
}

/* ---- Which way a frame came ---- */

static bool is_run(const uw_point *point) {
    return !point->inner && point->unit->kind < UW_UNIT_CLAIM;
}

void uw_find_arrivals(uw_compiler *c) {
    c->ways = UW_NEW_ARRAY(c->arena, uw_way, c->model->edges.count);
    c->arrivals = UW_NEW_ARRAY(c->arena, uw_arrivals, c->model->points.count);
    UW_EACH (point, c->model->points) {
        UW_EACH (option, (*point)->options) {
            const uw_edge *edge = option->edge;
            uw_way *way = &c->ways[edge->id];
            if (!is_run(*point) || !edge->target)
                continue;
            if (!way->sources.count) {
                way->arrival = c->arrivals[edge->target->id].edges.count;
                UW_PUSH(c->arena, c->arrivals[edge->target->id].edges, edge);
            }
            UW_PUSH(c->arena, way->sources, *point);
        }
    }
}

void uw_compile_way(uw_compiler *c, const uw_edge *edge) {
    const uw_way *way = &c->ways[edge->id];
    uint32_t rivals = c->arrivals[edge->target->id].edges.count;
    if (way->sources.count > 1)
        uw_emit(c, (uw_instruction){.op = UW_OP_SAVE_PC});
    if (rivals > 1)
        uw_emit(c, (uw_instruction){.op = rivals == 2 ? UW_OP_SAVE_BIT : UW_OP_SAVE_NUMBER,
                                    .x = (int32_t)way->arrival});
}

/* ---- Inverse routines ---- */

static void assign_opposite(uw_compiler *c, uw_expr *place, uw_expr_kind kind, uw_expr *change) {
    uw_compile_assignment(c, place, uw_expr_new(c->arena, kind, place->at, place, change));
}

static void invert_action(uw_compiler *c, const uw_edge *edge, const uw_action *action) {
    c->next_register = UW_FIRST_TEMPORARY;
    if (action->kind == UW_DO_ACQUIRE || action->kind == UW_DO_RELEASE) {
        assign_opposite(c, action->target, action->kind == UW_DO_ACQUIRE ? UW_EXPR_SUBTRACT : UW_EXPR_ADD,
                        uw_expr_constant(c->arena, action->target->at, 1));
    } else if (uw_action_saving(edge, action) == UW_SAVES_OLD_VALUE) {
        uw_register old = uw_new_registers(c, 1);
        uw_emit(c, (uw_instruction){.op = UW_OP_TAKE_VALUE, .a = old});
        uw_compile_store(c, action->target, old);
    } else if (edge->overwrites_zero) {
        uw_compile_store(c, action->target, UW_ZERO);
    } else if (action->kind == UW_DO_ASSIGN) {
        uw_expr *change = change_of(action);
        if (action->value->kind == UW_EXPR_ADD)
            assign_opposite(c, action->target, UW_EXPR_SUBTRACT, change);
        else if (action->value->kind == UW_EXPR_SUBTRACT && change == action->value->right)
            assign_opposite(c, action->target, UW_EXPR_ADD, change);
        else /* x = e - x and x = x ^ e undo themselves. */
            uw_compile_assignment(c, action->target, action->value);
    }
}

static uw_target arrivals_of(uw_compiler *c, const uw_point *point) {
    uw_target *routine = &c->arrivals[point->id].routine;
    if (!*routine)
        *routine = uw_new_target(c);
    return *routine;
}

static void jump_unless(uw_compiler *c, uw_register taken, uint32_t value, uw_target to) {
    c->next_register = taken + 1U;
    uw_emit_jump(c, (uw_instruction){.op = UW_OP_IF_NE, .b = taken, .c = uw_constant(c, value)}, to);
}

static uw_register take_number(uw_compiler *c) {
    c->next_register = UW_FIRST_TEMPORARY;
    uw_register taken = uw_new_registers(c, 1);
    uw_emit(c, (uw_instruction){.op = UW_OP_TAKE_NUMBER, .a = taken});
    return taken;
}

static void invert_edge(uw_compiler *c, const uw_edge *edge) {
    const uw_way *way = &c->ways[edge->id];
    uw_register pc = way->sources.count > 1 ? take_number(c) : UW_ZERO;
    c->site = (uw_site){.edge = edge};
    UW_EACH (source, way->sources) {
        uw_target next = uw_new_target(c);
        if (source + 1 < way->sources.items + way->sources.count)
            jump_unless(c, pc, c->layout->pcs[(*source)->id], next);
        for (uint32_t i = uw_has_inverse(c, edge) ? edge->actions.count : 0; i-- > 0;)
            invert_action(c, edge, &edge->actions.items[i]);
        if (c->options.notes)
            uw_emit(c, (uw_instruction){
                           .op = UW_OP_TOUCH, .a = UW_TOUCH_EDGE, .b = UW_PID, .z = (int32_t)edge->id});
        uw_emit_jump(c, (uw_instruction){.op = UW_OP_UNSTEP, .x = (int32_t)c->layout->pcs[(*source)->id]},
                     arrivals_of(c, *source));
        uw_place_target(c, next);
    }
    c->site = (uw_site){0};
}

void uw_compile_arrivals(uw_compiler *c, const uw_point *point) {
    const uw_arrivals *arrivals = &c->arrivals[point->id];
    uint32_t count = arrivals->edges.count;
    uw_place_target(c, arrivals_of(c, point));
    if (!count)
        uw_emit_fault(c, NULL, UW_FAULT_SAVED_DATA, UW_ZERO);
    uw_register which = count > 2 ? take_number(c) : UW_ZERO;
    for (uint32_t i = 0; i < count; i++) {
        uw_target next = uw_new_target(c);
        if (count == 2 && i == 0)
            uw_emit_jump(c, (uw_instruction){.op = UW_OP_IF_TAKEN_BIT}, next);
        else if (i + 1 < count)
            jump_unless(c, which, i, next);
        invert_edge(c, arrivals->edges.items[i]);
        uw_place_target(c, next);
    }
}

/* ---- Telling one meaning of the saved data from another ---- */

static void mix(uint64_t *hash, uint64_t number) {
    uint64_t pair[] = {*hash, number};
    *hash = uw_hash(pair, sizeof pair);
}

uint64_t uw_saving_fingerprint(const uw_compiler *c) {
    const uw_layout *layout = c->layout;
    uint64_t hash = UW_RECORDS_VERSION;
    mix(&hash, layout->globals.size);
    UW_EACH (variable, c->model->variables)
        mix(&hash, layout->offsets[(*variable)->id]);
    UW_EACH (unit, c->model->units)
        mix(&hash, layout->frames[(*unit)->id].size);
    UW_EACH (edge, c->model->edges) {
        UW_EACH (source, c->ways[(*edge)->id].sources) {
            mix(&hash, (uint64_t)layout->pcs[(*source)->id] << 32 | layout->pcs[(*edge)->target->id]);
            mix(&hash, (uint64_t)c->ways[(*edge)->id].arrival << 1 | uw_has_inverse(c, *edge));
        }
        UW_EACH (action, (*edge)->actions)
            mix(&hash, uw_action_saving(*edge, action));
    }
    return hash;
}
