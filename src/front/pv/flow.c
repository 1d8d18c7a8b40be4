/* Places to the model's points and edges. */
#include "front/pv/pv.h"

typedef struct {
    uw_model *model;
    uw_point **points; /* by place */
    const uw_type *counter;
} builder;

static uw_edge *add_edge(const builder *b, uw_point *from, const uw_node *node, const uw_point *to) {
    uw_edge *edge = uw_model_add_edge(b->model, from->unit, node);
    edge->target = to;
    UW_PUSH(&b->model->arena, from->options, (uw_option){.edge = edge});
    return edge;
}

static uw_edge *add_silent(const builder *b, uw_point *from, const uw_node *node, const uw_point *to) {
    uw_edge *edge = add_edge(b, from, node, to);
    edge->silent = edge->implied = true;
    return edge;
}

static uw_expr *compare(const builder *b, uw_expr_kind kind, const uw_variable *variable, int64_t value) {
    uw_arena *arena = &b->model->arena;
    return uw_expr_new(arena, kind, variable->at, uw_expr_variable(arena, variable->at, variable),
                       uw_expr_constant(arena, variable->at, value));
}

static const uw_variable *add_internal(const builder *b, uw_unit *unit, const char *name) {
    return uw_model_add_internal(b->model, unit, name, unit->at, b->counter);
}

static void add_step(const builder *b, uw_point *from, const uw_pv_place *step) {
    uw_edge *edge = add_edge(b, from, step->node, b->points[step->next->id]);
    UW_PUSH(&b->model->arena, edge->actions, step->node->action);
}

static uw_edge *add_commitment(const builder *b, uw_point *from, const uw_pv_place *choice,
                               const uw_pv_way *way) {
    uw_arena *arena = &b->model->arena;
    uint32_t number = (uint32_t)(way - choice->ways.items);
    uw_edge *edge = add_edge(b, from, choice->node, b->points[way->to->id]);
    edge->implied = true;
    edge->text = choice->kind == UW_PV_LOOP
                     ? uw_format(arena, "%s: %s", edge->text, number ? "leave" : "another turn")
                     : uw_format(arena, "%s: branch %u", edge->text, number + 1);
    return edge;
}

static void add_ways(const builder *b, uw_point *from, const uw_pv_place *choice) {
    UW_EACH (way, choice->ways) {
        if (way->takes_step) {
            add_commitment(b, from, choice, way);
        } else if (uw_pv_is_choice(way->to)) {
            add_ways(b, from, way->to);
        } else {
            add_step(b, from, way->to);
            const uw_variable *lock = b->model->globals.items[way->to->resource];
            if (way->to->kind == UW_PV_TAKE)
                add_commitment(b, from, choice, way)->guard =
                    compare(b, UW_EXPR_GREATER_EQUAL, lock, lock->capacity);
        }
    }
}

static void add_fork(const builder *b, uw_unit *unit, const uw_pv_place *fork) {
    uw_point *waiting = uw_model_add_point(b->model, unit);
    uw_edge *start = add_silent(b, b->points[fork->id], fork->node, waiting);
    UW_EACH (child, fork->children)
        UW_PUSH(&b->model->arena, start->actions,
                (uw_action){.kind = UW_DO_START, .unit = b->model->units.items[(*child)->id]});
    if (!unit->children)
        unit->children = add_internal(b, unit, "children");
    add_silent(b, waiting, fork->node, b->points[fork->next->id])->guard =
        compare(b, UW_EXPR_EQUAL, unit->children, 0);
}

void uw_pv_build_graphs(uw_model *model, const uw_skeleton *skeleton) {
    builder b = {model, UW_NEW_ARRAY(&model->arena, uw_point *, skeleton->places.count),
                 uw_scalar_type(&model->arena, "count", 32, true)};
    UW_EACH (place, skeleton->places)
        b.points[(*place)->id] = uw_model_add_point(model, model->units.items[(*place)->thread->id]);
    UW_EACH (thread, skeleton->threads) {
        uw_unit *unit = model->units.items[(*thread)->id];
        unit->entry = b.points[(*thread)->entry->id];
        if ((*thread)->fork)
            unit->number = add_internal(&b, unit, "number");
    }
    UW_PUSH(&model->arena, model->initial, model->units.items[0]);
    UW_EACH (at, skeleton->places) {
        const uw_pv_place *place = *at;
        uw_point *point = b.points[place->id];
        if (uw_pv_is_step(place)) {
            add_step(&b, point, place);
        } else if (uw_pv_is_choice(place)) {
            add_ways(&b, point, place);
        } else if (place->kind == UW_PV_FORK) {
            add_fork(&b, model->units.items[place->thread->id], place);
        } else {
            uw_edge *exit = add_silent(&b, point, place->node, NULL);
            UW_PUSH(&model->arena, exit->actions, (uw_action){.kind = UW_DO_EXIT});
        }
    }
}
