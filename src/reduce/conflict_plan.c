/* The slots, and for each point the variables from which its frame's uses can be worked out. */
#include "reduce/slots.h"

enum { MOST_ELEMENT_SLOTS = 16, MOST_GLOBAL_CHANNEL_SLOTS = 40, MOST_SELECTORS = 64, MOST_FUTURES = 256 };

_Static_assert(UW_FIRST_CHANNEL_BIT +
                       (MOST_GLOBAL_CHANNEL_SLOTS + UW_LOCAL_CHANNEL_SLOTS) * UW_BITS_PER_CHANNEL <=
                   (UW_USE_WORDS - 1) * 64,
               "a word must follow that of any channel's first bit");

/* ---- Slots ---- */

static void number_variable_slots(uw_conflict_plan *plan, uint32_t next) {
    const uw_study *s = plan->study;
    const uw_variable_region *regions = s->facts->regions.all.items;
    uint32_t count = s->facts->regions.all.count;
    plan->slots = UW_NEW_ARRAY(s->arena, uw_slots, count);
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        uint32_t width = 1;
        bool is_contested = false;
        for (; end < count && regions[end].variable == regions[first].variable &&
               regions[end].offset == regions[first].offset;
             end++) {
            const uw_expr *indexing = uw_outer_indexing(regions[end].example);
            width = indexing && indexing->left->type->length > width ? indexing->left->type->length : width;
            is_contested |= s->cells[end].is_contested;
        }
        width = !is_contested ? 0 : width < MOST_ELEMENT_SLOTS ? width : MOST_ELEMENT_SLOTS;
        for (uint32_t cell = first; cell < end; cell++)
            plan->slots[cell] = (uw_slots){next, width};
        next += width * UW_BITS_PER_VARIABLE;
    }
}

static uint64_t slots_of_site(const uw_conflict_plan *plan, const uw_variable_region *region) {
    uint64_t slots = !region || region->variable->owner ? plan->local_channels : 0;
    const uw_area *globals = &plan->program->layout.globals;
    for (uint32_t i = 0; i < globals->channels.count; i++) {
        const uw_channel *channel = &globals->channels.items[i];
        const uw_type *type = channel->variable->type;
        if (!region || (region->variable == channel->variable &&
                        (region->element == UW_OTHER_ELEMENTS || type->kind != UW_TYPE_ARRAY ||
                         region->element == channel->within / type->element->size)))
            slots |= UINT64_C(1) << i % plan->global_channel_slots;
    }
    return slots;
}

static void name_channels(const uw_conflict_plan *plan, const uint64_t *by_site, uw_usages uses) {
    const uw_study *s = plan->study;
    UW_EACH (use, uses) {
        if (use->subject != UW_OF_CHANNEL)
            continue;
        uw_id_list sites = uw_sites_of(s->arena, &s->facts->aliases, use->expr);
        UW_EACH (site, sites)
            use->channels |= by_site[*site];
    }
}

static void number_slots(uw_conflict_plan *plan) {
    const uw_study *s = plan->study;
    const uw_layout *layout = &plan->program->layout;
    uint32_t globals = layout->globals.channels.count;
    uint32_t locals = layout->has_local_channels ? UW_LOCAL_CHANNEL_SLOTS : 0;
    plan->global_channel_slots = globals < MOST_GLOBAL_CHANNEL_SLOTS ? globals : MOST_GLOBAL_CHANNEL_SLOTS;
    plan->local_channels = ((UINT64_C(1) << locals) - 1) << plan->global_channel_slots;
    number_variable_slots(plan,
                          UW_FIRST_CHANNEL_BIT + (plan->global_channel_slots + locals) * UW_BITS_PER_CHANNEL);
    const uw_aliases *aliases = &s->facts->aliases;
    uint64_t *by_site = UW_NEW_ARRAY(s->arena, uint64_t, aliases->sites.count);
    for (uint32_t site = 0; site < aliases->sites.count; site++)
        by_site[site] = slots_of_site(plan, aliases->sites.items[site].region);
    for (uint32_t edge = 0; edge < s->model->edges.count; edge++)
        name_channels(plan, by_site, s->steps[edge].uses);
    for (uint32_t unit = 0; unit < s->model->units.count; unit++)
        name_channels(plan, by_site, s->set_up_uses[unit]);
}

/* ---- Selectors ---- */

typedef struct {
    uw_conflict_plan *plan;
    const uw_unit *unit;
    uint64_t found;
} selector_finder;

static bool note_selector(const uw_expr *part, void *context) {
    selector_finder *f = context;
    const uw_study *s = f->plan->study;
    const uw_variable *variable = part->variable;
    if (part->kind != UW_EXPR_VARIABLE || variable->owner != f->unit ||
        variable->type->kind != UW_TYPE_SCALAR ||
        (s->variables[variable->id].is_shared && s->variables[variable->id].is_written) ||
        variable == f->unit->children)
        return false;
    uw_variable_list *selectors = &f->plan->selectors[f->unit->id];
    uint8_t *number = &f->plan->selector_numbers[variable->id];
    if (!*number && selectors->count < MOST_SELECTORS) {
        UW_PUSH(s->arena, *selectors, s->model->variables.items[variable->id]);
        *number = (uint8_t)selectors->count;
    }
    f->found |= *number ? UINT64_C(1) << (*number - 1) : 0;
    return false;
}

static uint64_t find_selectors(uw_conflict_plan *plan, const uw_edge *edge) {
    selector_finder f = {plan, edge->unit, 0};
    UW_EACH (use, plan->study->steps[edge->id].uses) {
        const uw_expr *indexing = use->subject == UW_OF_VARIABLE ? uw_outer_indexing(use->expr) : NULL;
        uw_expr_find(use->subject == UW_OF_CHANNEL ? use->expr
                     : indexing                    ? indexing->right
                                                   : NULL,
                     note_selector, &f);
    }
    uw_expr_find(uw_find_spawn(uw_edge_action(edge)), note_selector, &f);
    return f.found;
}

/* A new process's selectors may be worked out from its parameters. */
static void add_parameters(uw_conflict_plan *plan, const uw_unit *unit) {
    for (uint32_t i = 0; i < plan->selectors[unit->id].count; i++)
        UW_EACH (value, plan->selectors[unit->id].items[i]->initial)
            uw_expr_find(*value, note_selector, &(selector_finder){plan, unit, 0});
}

static uint64_t written_selectors(const uw_conflict_plan *plan, const uw_edge *edge) {
    uint64_t written = 0;
    UW_EACH (output, plan->study->facts->of_edge[edge->id].outputs) {
        const uw_variable *variable =
            output->place && !output->is_argument ? uw_place_variable(output->place) : NULL;
        if (variable && variable->owner == edge->unit && plan->selector_numbers[variable->id])
            written |= UINT64_C(1) << (plan->selector_numbers[variable->id] - 1);
    }
    return written;
}

/* By unit: its selectors in order of offset. */
static uw_variable_list *order_selectors(const uw_conflict_plan *plan) {
    const uw_study *s = plan->study;
    uw_variable_list *in_order = UW_NEW_ARRAY(s->arena, uw_variable_list, s->model->units.count);
    UW_EACH (unit, s->model->units)
        UW_EACH (variable, (*unit)->variables)
            if (plan->selector_numbers[(*variable)->id])
                UW_PUSH(s->arena, in_order[(*unit)->id], *variable);
    return in_order;
}

static uw_selection select_bytes(const uw_conflict_plan *plan, uw_variable_list in_order, uint32_t name,
                                 uint64_t wanted) {
    uw_selection selection = {.name = name + 1};
    uint8_t masks[2][sizeof(uint64_t)] = {0};
    uint32_t used = 0;
    UW_EACH (variable, in_order) {
        uint8_t number = plan->selector_numbers[(*variable)->id];
        if (!(wanted >> (number - 1) & 1))
            continue;
        uint32_t offset = plan->program->layout.offsets[(*variable)->id];
        if (!used || offset + (*variable)->type->size > selection.offsets[used - 1] + sizeof(uint64_t)) {
            if (used == UW_COUNT(masks))
                break;
            selection.offsets[used++] = offset;
        }
        memset(masks[used - 1] + (offset - selection.offsets[used - 1]), UINT8_MAX, (*variable)->type->size);
        selection.known |= UINT64_C(1) << (number - 1);
    }
    for (size_t i = 0; i < UW_COUNT(masks); i++)
        selection.masks[i] = (uint64_t)uw_read_i64(masks[i]);
    return selection;
}

/* ---- Points ---- */

enum { EXPOSED = 1, LOOPS = 2 };

static uint64_t traits_of(const uw_reach *now, const uw_edge *edge) {
    const uw_step_facts *step = &now->study->steps[edge->id];
    uint64_t traits = step->is_exposed ? EXPOSED : 0;
    UW_EACH (source, step->sources)
        if (uw_goes_on(now->study, edge, now->horizon) &&
            now->components.of[(*source)->id] == now->components.of[edge->target->id])
            traits |= LOOPS;
    return traits;
}

static bool waits_for_children(const uw_point *point) {
    const uw_expr *guard = point->options.count == 1 ? point->options.items[0].edge->guard : NULL;
    return guard && guard->kind == UW_EXPR_EQUAL && guard->left->kind == UW_EXPR_VARIABLE &&
           guard->left->variable == point->unit->children;
}

/* Points that are taken to have one future. */
typedef struct {
    uw_id_list points; /* one of each component */
    uint32_t name;
    uint64_t read, written; /* selectors */
} peer_group;

/* By component. Each future costs a walk of its unit, so in a long one, neighbouring components share theirs.
 */
static peer_group **group_peers(const uw_reach *future, const uint64_t *read, const uint64_t *written) {
    const uw_study *s = future->study;
    const uw_point **members = UW_NEW_ARRAY(s->arena, const uw_point *, future->components.count);
    uint32_t *counts = UW_NEW_ARRAY(s->arena, uint32_t, s->model->units.count);
    UW_EACH (point, s->model->points) {
        const uw_point **member = &members[future->components.of[(*point)->id]];
        if (!*member && !(*point)->inner) {
            *member = *point;
            counts[(*point)->unit->id]++;
        }
    }
    peer_group **latest = UW_NEW_ARRAY(s->arena, peer_group *, s->model->units.count);
    peer_group **groups = UW_NEW_ARRAY(s->arena, peer_group *, future->components.count);
    for (uint32_t component = 0; component < future->components.count; component++) {
        const uw_point *point = members[component];
        if (!point)
            continue;
        peer_group *group = latest[point->unit->id];
        if (!group || group->points.count > (counts[point->unit->id] - 1) / MOST_FUTURES) {
            group = latest[point->unit->id] = UW_NEW(s->arena, peer_group);
            group->name = component;
        }
        UW_PUSH(s->arena, group->points, point->id);
        group->read |= read[point->id];
        group->written |= written[point->id];
        groups[component] = group;
    }
    return groups;
}

static void plan_points(uw_conflict_plan *plan) {
    const uw_study *s = plan->study;
    const uw_model *model = s->model;
    uw_reach now = uw_find_reach(s, UW_IN_TRANSITION);
    uw_reach future = uw_find_reach(s, UW_IN_FUTURE);
    uint64_t *read = UW_NEW_ARRAY(s->arena, uint64_t, model->edges.count);
    uint64_t *written = UW_NEW_ARRAY(s->arena, uint64_t, model->edges.count);
    uint64_t *traits = UW_NEW_ARRAY(s->arena, uint64_t, model->edges.count);
    UW_EACH (edge, model->edges)
        read[(*edge)->id] = find_selectors(plan, *edge);
    UW_EACH (unit, model->units)
        add_parameters(plan, *unit);
    UW_EACH (edge, model->edges) {
        written[(*edge)->id] = written_selectors(plan, *edge);
        traits[(*edge)->id] = traits_of(&now, *edge);
        plan->ever_written[(*edge)->unit->id] |= written[(*edge)->id];
    }
    const uint64_t *read_now = uw_union_ahead(&now, read);
    const uint64_t *written_now = uw_union_ahead(&now, written);
    const uint64_t *traits_now = uw_union_ahead(&now, traits);
    peer_group **groups =
        group_peers(&future, uw_union_ahead(&future, read), uw_union_ahead(&future, written));
    const uw_variable_list *in_order = order_selectors(plan);
    UW_EACH (item, model->points) {
        const uw_point *point = *item;
        uint32_t id = point->id;
        if (point->inner)
            continue;
        const peer_group *group = groups[future.components.of[id]];
        uw_variable_list selectors = in_order[point->unit->id];
        plan->points[plan->program->layout.pcs[id]] = (uw_point_plan){
            .now = select_bytes(plan, selectors, id, read_now[id] & ~written_now[id]),
            .future = select_bytes(plan, selectors, group->name, group->read & ~group->written),
            .peers = &group->points,
            .is_exposed = traits_now[id] & EXPOSED,
            .may_loop = traits_now[id] & LOOPS,
            .waits_for_children = waits_for_children(point)};
    }
}

static bool include(uw_use_set *set, const uw_use_set *more) {
    uint64_t added = 0;
    for (size_t i = 0; i < UW_USE_WORDS; i++) {
        added |= more->words[i] & ~set->words[i];
        set->words[i] |= more->words[i];
    }
    return added != 0;
}

static void plan_offspring(uw_conflict_plan *plan) {
    const uw_study *s = plan->study;
    const uw_knowledge nothing = {0};
    UW_EACH (unit, s->model->units)
        uw_add_deeds(plan, &nothing, s->set_up_uses[(*unit)->id], &plan->blind[(*unit)->id]);
    UW_EACH (edge, s->model->edges)
        uw_add_deeds(plan, &nothing, s->steps[(*edge)->id].uses, &plan->blind[(*edge)->unit->id]);
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        UW_EACH (edge, s->model->edges) {
            uw_use_set *deeds = &plan->blind[(*edge)->unit->id];
            const uw_unit *process = s->facts->of_edge[(*edge)->id].starts;
            has_grown |= process && include(deeds, &plan->blind[process->id]);
            UW_EACH (action, (*edge)->actions)
                has_grown |= action->unit && include(deeds, &plan->blind[action->unit->id]);
        }
    }
}

void uw_plan_conflicts(uw_conflict_plan *plan, uw_study *study, const uw_program *program) {
    uw_arena *arena = study->arena;
    const uw_model *model = study->model;
    *plan = (uw_conflict_plan){.study = study,
                               .program = program,
                               .points = UW_NEW_ARRAY(arena, uw_point_plan, program->layout.pc_count),
                               .selectors = UW_NEW_ARRAY(arena, uw_variable_list, model->units.count),
                               .selector_numbers = UW_NEW_ARRAY(arena, uint8_t, model->variables.count),
                               .ever_written = UW_NEW_ARRAY(arena, uint64_t, model->units.count),
                               .blind = UW_NEW_ARRAY(arena, uw_use_set, model->units.count)};
    number_slots(plan);
    plan_points(plan);
    plan_offspring(plan);
}
