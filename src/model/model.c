#include "model/model.h"

#include <stdlib.h>

uw_node *uw_node_new(uw_arena *arena, uw_node_kind kind, uw_position at) {
    uw_node *node = UW_NEW(arena, uw_node);
    node->kind = kind;
    node->at = at;
    node->text = "";
    return node;
}

uw_unit *uw_model_add_unit(uw_model *model, uw_unit_kind kind, const char *name, uw_position at) {
    uw_unit *unit = UW_NEW(&model->arena, uw_unit);
    *unit = (uw_unit){.id = model->units.count, .kind = kind, .name = name, .at = at, .priority = 1};
    UW_PUSH(&model->arena, model->units, unit);
    return unit;
}

uw_variable *uw_model_add_variable(uw_model *model, uw_unit *owner, const char *name, uw_position at,
                                   const uw_type *type) {
    uw_variable *variable = UW_NEW(&model->arena, uw_variable);
    *variable =
        (uw_variable){.name = name, .at = at, .type = type, .id = model->variables.count, .owner = owner};
    uw_variable_list *siblings = owner ? &owner->variables : &model->globals;
    UW_PUSH(&model->arena, model->variables, variable);
    UW_PUSH(&model->arena, *siblings, variable);
    return variable;
}

uw_variable *uw_model_add_internal(uw_model *model, uw_unit *owner, const char *name, uw_position at,
                                   const uw_type *type) {
    uw_variable *variable = uw_model_add_variable(model, owner, name, at, type);
    variable->internal = true;
    return variable;
}

uw_variable *uw_model_add_lock(uw_model *model, const char *name, uw_position at, int64_t count) {
    uw_type *type = uw_scalar_type(&model->arena, "semaphore", 32, true);
    type->role = UW_ROLE_LOCK;
    if (count)
        type = uw_array_type(&model->arena, type, count);
    uw_variable *lock = type ? uw_model_add_variable(model, NULL, name, at, type) : NULL;
    if (lock)
        lock->capacity = 1;
    return lock;
}

uw_point *uw_model_add_point(uw_model *model, uw_unit *unit) {
    uw_point *point = UW_NEW(&model->arena, uw_point);
    *point = (uw_point){.id = model->points.count, .unit = unit};
    UW_PUSH(&model->arena, model->points, point);
    UW_PUSH(&model->arena, unit->points, point);
    return point;
}

uw_edge *uw_model_add_edge(uw_model *model, const uw_unit *unit, const uw_node *node) {
    uw_edge *edge = UW_NEW(&model->arena, uw_edge);
    *edge = (uw_edge){
        .id = model->edges.count, .node = node, .unit = unit, .text = node->text, .implied = node->implied};
    UW_PUSH(&model->arena, model->edges, edge);
    return edge;
}

const uw_action *uw_edge_action(const uw_edge *edge) {
    static const uw_action nothing = {.kind = UW_DO_NOTHING};
    return edge->actions.count ? edge->actions.items : &nothing;
}

bool uw_point_is_silent(const uw_point *point) {
    return point->options.count && point->options.items[0].edge->silent;
}

void uw_each_edge_expr(const uw_edge *edge, uw_expr_visitor *visit, void *context) {
    if (edge->guard)
        visit(context, edge->guard);
    UW_EACH (action, edge->actions) {
        const uw_expr *parts[] = {action->target, action->value, action->limit};
        for (size_t i = 0; i < UW_COUNT(parts); i++)
            if (parts[i])
                visit(context, parts[i]);
        UW_EACH (argument, action->arguments)
            visit(context, *argument);
    }
}

void uw_each_initial_expr(const uw_variable *variable, uw_expr_visitor *visit, void *context) {
    UW_EACH (value, variable->initial)
        visit(context, *value);
    if (variable->type->has_defaults && !variable->is_parameter)
        UW_EACH (field, uw_element_type(variable->type)->fields)
            uw_each_initial_expr(*field, visit, context);
}

bool uw_model_is_skeleton(const uw_model *model) {
    return model->skeleton != NULL;
}

bool uw_model_has_sequential_reading(const uw_model *model) {
    return model->has_sequential_reading;
}

const char *uw_model_path(const uw_model *model) {
    return model->inputs.sources.items[0]->path;
}

bool uw_model_is_sequential(const uw_model *model) {
    return model->inputs.sequential;
}

void uw_model_free(uw_model *model) {
    if (model)
        uw_arena_free(&model->arena);
    free(model);
}
