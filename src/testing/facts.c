#include "testing/facts.h"

#include "base/ids.h"
#include "base/map.h"
#include "base/random.h"
#include "history/values.h"
#include "model/instances.h"
#include "model/regions.h"
#include "property/determinism.h"

/* What one edge names. */
typedef struct {
    UW_LIST(const uw_variable *) reads;
    UW_LIST(const uw_expr *) writes;
    bool uses_channels, asks_system, asks_of_others, spawns;
} mentions;

typedef struct {
    uw_arena *arena;
    const uw_model *model;
    uw_test_facts *facts;
    mentions *of_edge, *current;
    uint32_t *sections; /* disjoint sets of edges */
} finder;

static bool is_code(const uw_unit *unit) {
    return unit->kind != UW_UNIT_CLAIM && unit->kind != UW_UNIT_MONITOR;
}

static uw_variable_plan *plan_of(const finder *s, const uw_variable *variable) {
    return &s->facts->variables[variable->id];
}

uint32_t uw_fixed_offset(const uw_model *model, const uw_expr *place) {
    uint32_t offset = 0;
    for (int64_t index = 0; place->kind != UW_EXPR_VARIABLE; place = place->left) {
        if (place->kind == UW_EXPR_FIELD)
            offset += place->variable->offset;
        else if (uw_fold(place->right, model->arithmetic, false, &index) && index >= 0 &&
                 index < place->left->type->length)
            offset += (uint32_t)index * place->type->size;
        else
            return UW_NOBODY;
    }
    return offset;
}

/* ---- What each edge names ---- */

static bool note_part(const uw_expr *part, void *context) {
    finder *s = context;
    mentions *named = s->current;
    if (part->kind == UW_EXPR_VARIABLE)
        UW_PUSH(s->arena, named->reads, part->variable);
    if (part->kind == UW_EXPR_REMOTE)
        plan_of(s, uw_place_variable(part->right))->is_shared = true;
    if (part->kind >= UW_EXPR_LENGTH && part->kind <= UW_EXPR_POLL)
        named->uses_channels |= part->left->type->kind != UW_TYPE_QUEUE;
    named->asks_system |= part->kind > UW_EXPR_PID && part->kind <= UW_EXPR_SPAWN;
    named->asks_of_others |= part->kind == UW_EXPR_NO_PROGRESS;
    named->spawns |= part->kind == UW_EXPR_SPAWN;
    return false;
}

static void note_read(finder *s, const uw_expr *expr) {
    uw_expr_find(expr, note_part, s);
}

static void note_written(finder *s, const uw_expr *place) {
    if (!place || !uw_expr_is_place(place)) {
        note_read(s, place);
        return;
    }
    UW_PUSH(s->arena, s->current->writes, place);
    for (; place; place = place->left)
        note_read(s, place->right);
}

static void note_action(finder *s, const uw_action *action) {
    bool passes_message = action->kind == UW_DO_SEND || action->kind == UW_DO_RECEIVE;
    s->current->uses_channels |= passes_message;
    (passes_message ? note_read : note_written)(s, action->target);
    (action->kind == UW_DO_TAKE ? note_written : note_read)(s, action->value);
    note_read(s, action->limit);
    UW_EACH (argument, action->arguments)
        (action->kind == UW_DO_RECEIVE ? note_written : note_read)(s, *argument);
}

static void note_mentions(finder *s) {
    UW_EACH (edge, s->model->edges) {
        if (!is_code((*edge)->unit))
            continue;
        s->current = &s->of_edge[(*edge)->id];
        note_read(s, (*edge)->unit->provided);
        note_read(s, (*edge)->guard);
        UW_EACH (action, (*edge)->actions)
            note_action(s, action);
    }
}

/* ---- Variables ---- */

/* The uses of a variable by units that can run side by side. */
typedef struct {
    const uw_unit *first;
    bool has_rivals, is_written;
} crowd_use;

static void note_use(finder *s, uw_map *uses, const uw_instances *instances, const uw_unit *unit,
                     const uw_variable *variable, bool writes) {
    if (!instances->crowd)
        return;
    uw_entry *entry = uw_map_at(s->arena, uses, (uint64_t)variable->id << 32 | instances->crowd);
    if (!entry->pointer)
        entry->pointer = UW_NEW(s->arena, crowd_use);
    crowd_use *use = entry->pointer;
    use->first = use->first ? use->first : unit;
    use->has_rivals |= use->first != unit || (instances->count == UW_MANY && variable->owner != unit);
    use->is_written |= writes;
    plan_of(s, variable)->is_shared |= use->has_rivals && use->is_written;
}

static bool is_ordered(const uw_variable *variable) {
    return variable->type->kind == UW_TYPE_QUEUE || uw_is_lock(variable);
}

static void find_shared_variables(finder *s) {
    /* A skeleton has only locks, so it does not matter who runs beside whom. */
    const uw_instances *instances = s->model->skeleton
                                        ? UW_NEW_ARRAY(s->arena, uw_instances, s->model->units.count)
                                        : uw_count_instances(s->arena, s->model);
    uw_map uses = {0};
    UW_EACH (edge, s->model->edges) {
        const uw_unit *unit = (*edge)->unit;
        UW_EACH (variable, s->of_edge[(*edge)->id].reads)
            note_use(s, &uses, &instances[unit->id], unit, *variable, false);
        UW_EACH (place, s->of_edge[(*edge)->id].writes) {
            note_use(s, &uses, &instances[unit->id], unit, uw_place_variable(*place), true);
            plan_of(s, uw_place_variable(*place))->is_item |= (*edge)->silent;
        }
    }
    UW_EACH (variable, s->model->variables) {
        uw_variable_plan *plan = plan_of(s, *variable);
        plan->is_uncertain = plan->is_shared = plan->is_shared && !is_ordered(*variable);
        plan->role = is_ordered(*variable) ? UW_BYTE_ORDERED : UW_BYTE_PRIVATE;
        s->facts->has_shared_locals |= plan->is_shared && (*variable)->owner;
    }
}

/* Whether the step could be made again with other values, and nothing but what it stores would differ. */
static bool could_stay_raw(const finder *s, const uw_edge *edge) {
    const mentions *named = &s->of_edge[edge->id];
    const uw_action *action = uw_edge_action(edge);
    if (edge->actions.count != 1 || edge->guard || edge->otherwise || edge->silent || edge->inner ||
        edge->keeps_control || !edge->target || edge->unit->provided || named->uses_channels ||
        named->asks_system)
        return false;
    UW_EACH (variable, named->reads)
        if (is_ordered(*variable))
            return false;
    if (action->kind == UW_DO_START)
        return uw_is_call(action->unit);
    return action->kind == UW_DO_ASSIGN && action->target->type->kind == UW_TYPE_SCALAR &&
           uw_fixed_offset(s->model, action->target) != UW_NOBODY;
}

typedef UW_LIST(const uw_edge *) edge_list;

static void make_uncertain(finder *s, const uw_expr *place, uw_id_list *waiting) {
    const uw_variable *variable = uw_place_variable(place);
    if (!plan_of(s, variable)->is_uncertain)
        UW_PUSH(s->arena, *waiting, variable->id);
    plan_of(s, variable)->is_uncertain = true;
}

static void defer_edge(finder *s, const uw_edge *edge, uw_id_list *waiting) {
    uw_test_facts *facts = s->facts;
    const uw_action *action = uw_edge_action(edge);
    bool is_call = action->kind == UW_DO_START;
    uint32_t count = is_call ? action->arguments.count : 1;
    uw_query *values = UW_NEW_ARRAY(s->arena, uw_query, count);
    for (uint32_t i = 0; i < count; i++) {
        values[i].code =
            uw_compile_query(s->arena, facts->traced, edge->unit,
                             is_call ? action->arguments.items[i] : action->value, &values[i].register_count);
        make_uncertain(s, is_call ? action->unit->parameters.items[i] : action->target, waiting);
    }
    facts->edges[edge->id].values = values;
    facts->edges[edge->id].value_count = count;
    UW_EACH (variable, s->of_edge[edge->id].reads)
        plan_of(s, *variable)->role = UW_BYTE_DATA;
    facts->deferring.effects[edge->id] = uw_compile_bare_step(s->arena, facts->traced, edge);
}

/* A step that reads nothing uncertain has one value, so nothing is gained by putting it off. */
static void find_raw_edges(finder *s) {
    edge_list *readers = UW_NEW_ARRAY(s->arena, edge_list, s->model->variables.count);
    uw_id_list waiting = {0};
    UW_EACH (edge, s->model->edges)
        if (is_code((*edge)->unit) && could_stay_raw(s, *edge))
            UW_EACH (variable, s->of_edge[(*edge)->id].reads)
                UW_PUSH(s->arena, readers[(*variable)->id], *edge);
    UW_EACH (variable, s->model->variables)
        if (plan_of(s, *variable)->is_uncertain)
            UW_PUSH(s->arena, waiting, (*variable)->id);
    while (waiting.count) {
        uint32_t id = waiting.items[--waiting.count];
        s->facts->variables[id].role = UW_BYTE_DATA;
        UW_EACH (edge, readers[id])
            if (!s->facts->edges[(*edge)->id].values)
                defer_edge(s, *edge, &waiting);
    }
}

static void compile_assertions(const finder *s) {
    UW_EACH (edge, s->model->edges) {
        const uw_action *action = uw_edge_action(*edge);
        uw_query *query = &s->facts->edges[(*edge)->id].assertion;
        if (action->kind != UW_DO_ASSERT || (*edge)->inner || s->of_edge[(*edge)->id].asks_system)
            continue;
        UW_EACH (variable, s->of_edge[(*edge)->id].reads)
            if (!query->code && plan_of(s, *variable)->is_uncertain)
                query->code = uw_compile_query(s->arena, s->facts->traced, (*edge)->unit, action->value,
                                               &query->register_count);
    }
}

static const uint8_t *map_roles(const finder *s, uw_variable_list variables, uint32_t size) {
    uint8_t *roles = UW_NEW_ARRAY(s->arena, uint8_t, (size_t)size + 1);
    UW_EACH (variable, variables)
        memset(roles + s->facts->traced->layout.offsets[(*variable)->id], (int)plan_of(s, *variable)->role,
               (*variable)->type->size);
    return roles;
}

/* ---- Sections ---- */

static void join_section(const finder *s, const uw_edge *edge, const uw_point *next) {
    if (next)
        UW_EACH (option, next->options)
            uw_unite(s->sections, edge->id, option->edge->id);
}

static void note_touch(const finder *s, uw_section *section, const uw_variable *variable) {
    const uw_variable_plan *plan = plan_of(s, variable);
    section->touches_shared |= plan->is_shared;
    section->touches_graph |= plan->role != UW_BYTE_PRIVATE;
    section->is_ordered |= plan->role == UW_BYTE_ORDERED;
}

static void add_target(finder *s, uw_map *listed, uw_section *section, uw_target_cell cell) {
    uint64_t key = uw_scramble((uintptr_t)section) ^ ((uint64_t)cell.variable->id << 32 | cell.within);
    if (plan_of(s, cell.variable)->role != UW_BYTE_PRIVATE && !uw_map_at(s->arena, listed, key)->number++)
        UW_PUSH(s->arena, section->targets, cell);
}

static void add_to_section(finder *s, uw_map *listed, uw_section *section, const uw_edge *edge) {
    const mentions *named = &s->of_edge[edge->id];
    bool exits =
        uw_edge_action(edge)->kind == UW_DO_EXIT && edge->unit->kind == UW_UNIT_PROCESS && !edge->silent;
    section->size++;
    section->uses_channels |= named->uses_channels;
    section->is_ordered |= named->uses_channels;
    section->touches_shared |= named->asks_system;
    section->spawns |= named->spawns;
    section->is_barrier |= named->spawns || exits || named->asks_of_others;
    UW_EACH (variable, named->reads) {
        note_touch(s, section, *variable);
        section->reads_uncertain |= plan_of(s, *variable)->is_uncertain;
        if ((*variable)->type->kind == UW_TYPE_QUEUE)
            add_target(s, listed, section, (uw_target_cell){*variable, 0});
        s->facts->edges[edge->id].joins |= *variable == edge->unit->children;
    }
    UW_EACH (place, named->writes) {
        const uw_variable *variable = uw_place_variable(*place);
        bool is_cell = (*place)->type->kind == UW_TYPE_SCALAR || (*place)->type->kind == UW_TYPE_QUEUE;
        note_touch(s, section, variable);
        add_target(s, listed, section,
                   (uw_target_cell){variable, is_cell ? uw_fixed_offset(s->model, *place) : UW_NOBODY});
    }
}

static void find_sections(finder *s) {
    uw_section *sections = UW_NEW_ARRAY(s->arena, uw_section, s->model->edges.count);
    uw_map listed = {0};
    s->sections = uw_new_sets(s->arena, s->model->edges.count);
    UW_EACH (edge, s->model->edges) {
        join_section(s, *edge, (*edge)->keeps_control || (*edge)->inner ? (*edge)->target : NULL);
        join_section(s, *edge, uw_edge_action(*edge)->body);
    }
    UW_EACH (edge, s->model->edges) {
        uw_section *section = &sections[uw_leader(s->sections, (*edge)->id)];
        s->facts->edges[(*edge)->id].section = section;
        add_to_section(s, &listed, section, *edge);
    }
}

/* ---- Points ---- */

static void plan_point(const finder *s, const uw_point *point) {
    uw_point_plan *plan = &s->facts->points[point->id];
    uint32_t silent_rivals = 0;
    plan->is_inert = true;
    UW_EACH (option, point->options) {
        const uw_edge *edge = option->edge;
        const uw_edge_plan *step = &s->facts->edges[edge->id];
        const uw_section *section = step->section;
        bool calls = uw_edge_action(edge)->kind == UW_DO_START;
        bool is_open_ended = edge->keeps_control && s->model->most_calls; /* It may call anything. */
        plan->is_shared |= section->touches_shared || section->is_ordered || is_open_ended;
        plan->is_decisive |=
            (section->reads_uncertain && !step->values) || section->is_ordered || is_open_ended;
        plan->is_inert &= !section->touches_graph && !section->touches_shared && !section->is_ordered &&
                          !edge->keeps_control && !calls && !step->joins;
        plan->is_barrier |= s->of_edge[edge->id].asks_of_others;
        plan->spawns |= section->spawns;
        if (edge->silent && !edge->otherwise)
            silent_rivals += uw_edge_action(edge)->kind == UW_DO_WAKE ? 2 : 1;
    }
    plan->is_barrier |= silent_rivals > 1;
    plan->spawns |= silent_rivals > 1;
}

/* The expansions of one inline share their branches, as they do their statements. */
static void number_branches(const finder *s, uw_map *numbers, const uw_point *point) {
    uw_test_facts *facts = s->facts;
    const uw_option *options = point->options.items;
    for (uint32_t i = 0, rank = 0; i < point->options.count; i++) {
        const uw_edge *edge = options[i].edge;
        bool follows = i > 0 && options[i - 1].tier == options[i].tier;
        bool leads = i + 1 < point->options.count && options[i + 1].tier == options[i].tier;
        rank = follows && options[i - 1].edge->node == edge->node ? rank + 1 : 0;
        if (edge->implied || edge->silent || !(follows || leads))
            continue;
        uw_entry *entry =
            uw_map_at(s->arena, numbers, (uint64_t)facts->statements.of_edge[edge->id] << 32 | rank);
        if (!entry->number) {
            UW_PUSH(s->arena, facts->branches, edge);
            entry->number = facts->branches.count;
        }
        facts->edges[edge->id].branch = (uint32_t)entry->number - 1;
    }
}

const uw_test_facts *uw_find_test_facts(uw_arena *arena, const uw_model *model, bool ignore_assertions,
                                        uw_diagnostics *diagnostics) {
    uw_test_facts *facts = UW_NEW(arena, uw_test_facts);
    uw_compile_options options = {.ignore_assertions = ignore_assertions};
    *facts = (uw_test_facts){.model = model,
                             .plain = uw_compile(arena, model, options, diagnostics),
                             .statements = uw_number_statements(arena, model),
                             .variables = UW_NEW_ARRAY(arena, uw_variable_plan, model->variables.count),
                             .edges = UW_NEW_ARRAY(arena, uw_edge_plan, model->edges.count),
                             .points = UW_NEW_ARRAY(arena, uw_point_plan, model->points.count),
                             .frame_roles = UW_NEW_ARRAY(arena, const uint8_t *, model->units.count)};
    facts->has_blocks = uw_has_blocks(model);
    options.footprints = options.prints = true;
    facts->traced = uw_compile(arena, model, options, diagnostics);
    facts->deferring = *facts->traced;
    facts->deferring.effects = UW_NEW_ARRAY(arena, const uw_instruction *, model->edges.count);
    for (uint32_t id = 0; id < model->edges.count; id++) {
        facts->edges[id].branch = UW_NOBODY;
        facts->deferring.effects[id] = facts->traced->effects[id];
    }
    finder s = {arena, model, facts, .of_edge = UW_NEW_ARRAY(arena, mentions, model->edges.count)};
    note_mentions(&s);
    find_shared_variables(&s);
    find_raw_edges(&s);
    if (!ignore_assertions)
        compile_assertions(&s);
    find_sections(&s);
    const uw_layout *layout = &facts->traced->layout;
    facts->global_roles = map_roles(&s, model->globals, layout->globals.size);
    UW_EACH (unit, model->units)
        facts->frame_roles[(*unit)->id] = map_roles(&s, (*unit)->variables, layout->frames[(*unit)->id].size);
    uw_map branch_numbers = {0};
    UW_EACH (point, model->points) {
        if (!is_code((*point)->unit))
            continue;
        plan_point(&s, *point);
        number_branches(&s, &branch_numbers, *point);
    }
    return facts;
}
