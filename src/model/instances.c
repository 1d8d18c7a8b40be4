#include "model/instances.h"

#include "base/ids.h"

typedef struct {
    const uw_unit *child;
    const uw_unit *sibling; /* the first branch of the same par, or NULL */
    bool repeats;
} start;

typedef UW_LIST(start) start_list;

typedef struct {
    uw_arena *arena;
    start_list *starts;   /* by unit */
    bool *jumps_back;     /* by unit */
    uint32_t labels_seen; /* labels are numbered in the order of the text */
} counter;

static bool is_spawn(const uw_expr *part, void *context) {
    (void)context;
    return part->kind == UW_EXPR_SPAWN;
}

const uw_expr *uw_find_spawn(const uw_action *action) {
    return uw_expr_find(action->value, is_spawn, NULL);
}

static void find_starts(counter *c, const uw_unit *unit, const uw_node *node, bool in_loop) {
    start_list *starts = &c->starts[unit->id];
    const uw_expr *spawn = uw_find_spawn(&node->action);
    UW_EACH (label, node->labels)
        c->labels_seen = (*label)->id >= c->labels_seen ? (*label)->id + 1 : c->labels_seen;
    if (spawn)
        UW_PUSH(c->arena, *starts, (start){.child = spawn->unit, .repeats = in_loop});
    switch (node->kind) {
    case UW_NODE_GOTO: c->jumps_back[unit->id] |= node->destination->id < c->labels_seen; return;
    case UW_NODE_PROCEDURE:
    case UW_NODE_REMOVAL: return;
    case UW_NODE_PARALLEL:
        UW_EACH (branch, node->children)
            UW_PUSH(c->arena, *starts, (start){(*branch)->unit, node->children.items[0]->unit, false});
        return;
    case UW_NODE_CALL:
    case UW_NODE_PARALLEL_FOR:
    case UW_NODE_ANY_ORDER_FOR:
        if (!node->unit)
            break;
        UW_PUSH(c->arena, *starts,
                (start){.child = node->unit, .repeats = node->kind == UW_NODE_PARALLEL_FOR});
        return;
    default: break;
    }
    UW_EACH (child, node->children)
        find_starts(c, unit, *child, in_loop || node->kind == UW_NODE_REPETITION);
}

static void add_instances(const counter *c, uw_instances *units, uw_id_list arrivals) {
    while (arrivals.count) {
        uint32_t id = arrivals.items[--arrivals.count];
        if (units[id].count == UW_MANY)
            continue;
        units[id].count++;
        UW_EACH (s, c->starts[id])
            for (int copies = s->repeats || c->jumps_back[id] ? UW_MANY : 1; copies > 0; copies--)
                UW_PUSH(c->arena, arrivals, s->child->id);
    }
}

/* The branches of an outermost par, and all that they start or call, are one crowd. */
static void find_crowds(const counter *c, const uw_model *model, uw_instances *units) {
    uw_id_list waiting = {0};
    uint32_t *crowds = uw_new_sets(c->arena, model->units.count);
    UW_EACH (unit, model->units) {
        UW_EACH (s, c->starts[(*unit)->id])
            if (s->sibling)
                uw_unite(crowds, s->child->id, s->sibling->id);
        if (model->named_by_pid)
            uw_unite(crowds, (*unit)->id, 0);
        if (model->named_by_pid || (*unit)->kind == UW_UNIT_BRANCH)
            UW_PUSH(c->arena, waiting, (*unit)->id);
    }
    while (waiting.count) {
        uint32_t id = waiting.items[--waiting.count];
        if (units[id].crowd)
            continue;
        units[id].crowd = 1;
        UW_EACH (s, c->starts[id]) {
            uw_unite(crowds, s->child->id, id);
            UW_PUSH(c->arena, waiting, s->child->id);
        }
    }
    for (uint32_t id = 0; id < model->units.count; id++)
        units[id].crowd *= uw_leader(crowds, id) + 1;
}

const uw_instances *uw_count_instances(uw_arena *arena, const uw_model *model) {
    uw_instances *units = UW_NEW_ARRAY(arena, uw_instances, model->units.count);
    counter c = {.arena = arena,
                 .starts = UW_NEW_ARRAY(arena, start_list, model->units.count),
                 .jumps_back = UW_NEW_ARRAY(arena, bool, model->units.count)};
    uw_id_list arrivals = {0};
    UW_EACH (unit, model->units) {
        find_starts(&c, *unit, (*unit)->body, false);
        if ((*unit)->kind == UW_UNIT_CLAIM)
            UW_PUSH(arena, arrivals, (*unit)->id);
    }
    for (uint32_t pid = 0; pid < model->initial.count; pid++) {
        UW_PUSH(arena, arrivals, model->initial.items[pid]->id);
        units[model->initial.items[pid]->id].last_pid = pid + 1;
    }
    UW_EACH (point, model->points)
        UW_EACH (option, (*point)->options)
            units[(*point)->unit->id].can_end |= uw_edge_action(option->edge)->kind == UW_DO_EXIT;
    add_instances(&c, units, arrivals);
    find_crowds(&c, model, units);
    return units;
}
