/* A visibility graph's areas and locations. */
#include "history/values.h"
#include "testing/visibility.h"

enum { WORK_FOR_A_LOCATION = 4, ROOM_FOR_FRAMES = 4096 };

static uint32_t area_size(const uw_visibility *v, const uw_unit *unit) {
    const uw_layout *layout = &v->walk->facts->traced->layout;
    return unit ? layout->frames[unit->id].size : layout->globals.size;
}

uint32_t uw_add_area(uw_visibility *v, const uw_unit *unit) {
    const uw_test_facts *facts = v->walk->facts;
    uint32_t area = (uint32_t)v->areas.count;
    uint64_t end = v->address_end + (uint64_t)area_size(v, unit);
    if (end >= UINT32_MAX)
        uw_arena_escape(v->walk->purse.arena);
    UW_ADD(v->walk->purse, v->areas,
           (uw_graph_area){.unit = unit,
                           .roles = unit ? facts->frame_roles[unit->id] : facts->global_roles,
                           .base = v->address_end,
                           .thread = area,
                           .lane = UW_NOBODY});
    v->address_end = (uint32_t)end;
    UW_ROOM(v->walk->purse, v->at_address, area ? end : end + ROOM_FOR_FRAMES);
    return area;
}

void uw_copy_area(uw_visibility *v, uint32_t area, const uint8_t *bytes) {
    uint32_t size = area_size(v, v->areas.items[area].unit);
    UW_ROOM(v->walk->purse, v->copies, v->copies.count + size);
    memcpy(v->copies.items + v->copies.count, bytes, size);
    v->areas.items[area].copy = (uint32_t)v->copies.count + 1;
    v->copies.count += size;
}

static uint32_t add_location(uw_visibility *v, uw_graph_location location) {
    UW_ADD(v->walk->purse, v->locations, location);
    v->order.work += WORK_FOR_A_LOCATION;
    return (uint32_t)v->locations.count - 1;
}

/* A variable's first cell knows the location that stands for them all. */
static uint32_t whole_for(uw_visibility *v, const uw_graph_location *cell, const uint8_t *bytes) {
    const uw_variable *variable = cell->variable;
    if (!variable || (variable->type->kind != UW_TYPE_ARRAY && variable->type->kind != UW_TYPE_RECORD))
        return variable ? 0 : UW_ALL_CHANNELS;
    uint32_t start = v->walk->facts->traced->layout.offsets[variable->id];
    if (cell->offset == start)
        return add_location(v, (uw_graph_location){.address = UW_NOBODY, .variable = variable});
    uint32_t first = uw_location_at(v, cell->area, start, bytes);
    return v->locations.items[first].whole;
}

uint32_t uw_add_location(uw_visibility *v, uint32_t area, uint32_t offset, const uint8_t *bytes) {
    const uw_walk *w = v->walk;
    const uw_program *program = w->facts->traced;
    const uw_variable *variable = uw_variable_at(program, v->areas.items[area].unit, offset);
    uw_graph_location cell = {
        .address = v->areas.items[area].base + offset, .area = area, .offset = offset, .variable = variable};
    cell.whole = whole_for(v, &cell, bytes);
    if (variable && v->areas.items[area].roles[offset] == UW_BYTE_DATA) {
        cell.type = uw_scalar_at(variable->type, offset - program->layout.offsets[variable->id]);
        cell.first_value = uw_read_sized(bytes + offset, cell.type->size);
        cell.first_writer = area || !w->writers.items[offset] ? UW_INITIAL_WRITER : w->writers.items[offset];
    }
    return v->at_address.items[cell.address] = add_location(v, cell);
}

void uw_visibility_clear(uw_visibility *v) {
    uw_purse purse = v->order.purse = v->walk->purse;
    uw_precedence_clear(&v->order);
    v->nodes.count = v->areas.count = v->locations.count = v->slots.count = 0;
    v->strands.count = v->writes.count = v->copies.count = v->address_end = 0;
    v->trouble = UW_NO_TROUBLE;
    UW_ADD(purse, v->nodes, (uw_graph_node){0});
    UW_ADD(purse, v->strands, (uw_lane_writes){0});
    while (v->locations.count <= UW_ALL_CHANNELS)
        UW_ADD(purse, v->locations, (uw_graph_location){.address = UW_NOBODY});
    uw_add_area(v, NULL);
}

void uw_visibility_free(uw_visibility *v) {
    uw_budget *budget = v->order.purse.budget;
    uw_precedence_free(&v->order);
    if (v->bench.program)
        uw_machine_free(&v->bench);
    UW_RELEASE(budget, v->nodes);
    UW_RELEASE(budget, v->areas);
    UW_RELEASE(budget, v->locations);
    UW_RELEASE(budget, v->slots);
    UW_RELEASE(budget, v->at_address);
    UW_RELEASE(budget, v->strands);
    UW_RELEASE(budget, v->writes);
    UW_RELEASE(budget, v->copies);
    UW_RELEASE(budget, v->old_readers);
    UW_RELEASE(budget, v->newly_processed);
    UW_RELEASE(budget, v->stack);
}
