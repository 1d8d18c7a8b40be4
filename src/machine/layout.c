#include "machine/layout.h"

typedef struct {
    uw_arena *arena;
    const uw_model *model;
    uw_diagnostics *diagnostics;
    uw_area *area;
    const uw_variable *variable;
} planner;

static uint32_t claim(planner *p, uint64_t size) {
    if (p->area->size + size > UW_MAX_AREA_SIZE) {
        uw_error(p->diagnostics, p->variable->at, "with '%s', the variables here take more than %d MB",
                 p->variable->name, UW_MAX_AREA_SIZE >> 20);
        uw_arena_escape(p->arena);
    }
    p->area->size += (uint32_t)size;
    return p->area->size - (uint32_t)size;
}

static void place_channels(planner *p, const uw_variable *part, uint32_t within) {
    const uw_type *element = uw_element_type(part->type);
    if (part->is_parameter || (!part->channel && !element->has_defaults))
        return;
    for (uint32_t at = within; at < within + part->type->size; at += element->size) {
        UW_EACH (field, element->fields)
            place_channels(p, *field, at + (*field)->offset);
        if (!part->channel)
            continue;
        if (p->area->channels.count == p->model->most_channels) {
            uw_error(p->diagnostics, p->variable->at, "'%s' makes more than %u channels", p->variable->name,
                     (unsigned)p->model->most_channels);
            uw_arena_escape(p->arena);
        }
        uint64_t size = UW_CHANNEL_HEADER + (uint64_t)part->channel->capacity * part->channel->message_size;
        uint32_t offset = claim(p, part->channel->capacity ? size : 0);
        UW_PUSH(p->arena, p->area->channels, (uw_channel){offset, part->channel, p->variable, at});
    }
}

static void place_variables(planner *p, uw_layout *layout, uw_variable_list variables,
                            const bool *forgotten) {
    UW_EACH (item, variables) {
        const uw_variable *variable = p->variable = *item;
        bool is_forgotten = forgotten && forgotten[variable->id];
        layout->offsets[variable->id] = claim(p, (uint64_t)variable->type->size * (is_forgotten ? 2 : 1));
        if (is_forgotten)
            UW_PUSH(p->arena, layout->forgotten, variable);
        if (variable->type->kind == UW_TYPE_QUEUE)
            UW_PUSH(p->arena, layout->queues, variable);
    }
    UW_EACH (variable, variables) {
        p->variable = *variable;
        place_channels(p, *variable, 0);
    }
}

/* A unit's pcs share their high bits, so that few bits change as it runs and its states pack well. */
static void number_points(uw_layout *layout, const uw_unit *unit) {
    uint32_t count = 0;
    uint32_t alignment = 1;
    UW_EACH (point, unit->points)
        count += !(*point)->inner;
    while (alignment < count)
        alignment *= 2;
    uint32_t pc = (layout->pc_count + alignment - 1) / alignment * alignment;
    layout->pc_spans[unit->id] = alignment;
    layout->pc_count = pc + alignment;
    UW_EACH (point, unit->points)
        if (!(*point)->inner)
            layout->pcs[(*point)->id] = pc++;
}

uw_layout uw_lay_out(uw_arena *arena, const uw_model *model, const bool *forgotten,
                     uw_diagnostics *diagnostics) {
    uw_layout layout = {.pc_count = 1,
                        .pcs = UW_NEW_ARRAY(arena, uint32_t, model->points.count),
                        .pc_spans = UW_NEW_ARRAY(arena, uint32_t, model->units.count),
                        .offsets = UW_NEW_ARRAY(arena, uint32_t, model->variables.count),
                        .frames = UW_NEW_ARRAY(arena, uw_area, model->units.count)};
    UW_EACH (unit, model->units)
        number_points(&layout, *unit);
    layout.pc_size = layout.pc_count <= UINT16_MAX ? 2 : 4;
    layout.pc_mask = layout.pc_size == 2 ? UINT16_MAX : UINT32_MAX;

    planner p = {arena, model, diagnostics, &layout.globals, NULL};
    place_variables(&p, &layout, model->globals, forgotten);
    layout.last_offset = layout.globals.size;
    layout.monitor_offset = layout.last_offset + model->has_last;
    layout.globals.size = layout.monitor_offset + (model->monitor ? 4 : 0);
    UW_EACH (unit, model->units) {
        p.area = &layout.frames[(*unit)->id];
        p.area->size = layout.pc_size + model->has_priorities;
        place_variables(&p, &layout, (*unit)->variables, NULL);
        layout.has_local_channels |= p.area->channels.count > 0;
    }
    return layout;
}
