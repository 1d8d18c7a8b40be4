/* Processing raw nodes. The machine evaluates them, on a state into which each read first puts its value.
 *
 * Chains of raw nodes are as long as the run, so there is no recursion: an evaluation that meets a raw source
 * is dropped, and made again once that is processed. Its reads then have only the same sources left to
 * choose. */
#include "machine/runtime.h"
#include "testing/visibility.h"

static bool has_value(const uw_visibility *v, uw_graph_write write) {
    return write.slot == UW_NOBODY || !v->slots.items[write.slot].waits || !v->nodes.items[write.node].is_raw;
}

static int64_t value_of(const uw_visibility *v, uint32_t location, uw_graph_write write) {
    return write.slot == UW_NOBODY ? v->locations.items[location].first_value
                                   : v->slots.items[write.slot].value;
}

static void supply(void *context, const uw_touch_event *event) {
    uw_visibility *v = context;
    if (v->missing || v->trouble)
        return;
    uw_node_id reader = UW_LAST(v->stack);
    const uw_graph_node *node = &v->nodes.items[reader];
    uint32_t area = event->where < v->bench_offsets[0] ? 0 : node->area;
    uint32_t start = 0;
    for (; area; area = v->areas.items[area].outer) {
        uint32_t unit = v->areas.items[area].unit->id;
        start = v->bench_offsets[unit];
        if (event->where >= start && event->where < v->bench_offsets[unit + 1])
            break;
    }
    const uint8_t *bytes =
        area ? v->copies.items + v->areas.items[area].copy - 1 : v->walk->machine.state.items;
    uint32_t location = uw_location_at(v, area, event->where - start, bytes);
    uw_graph_write source =
        uw_choose_source(v, location, reader, v->walk->facts->statements.of_edge[node->edge->id]);
    if (has_value(v, source))
        uw_write_sized(v->bench.state.items + event->where, v->locations.items[location].type->size,
                       value_of(v, location, source));
    else
        v->missing = source.node;
}

static void set_up_bench(uw_visibility *v) {
    uw_purse purse = v->walk->purse;
    const uw_program *program = v->walk->facts->traced;
    const uw_model *model = program->model;
    uint64_t size = program->layout.globals.size;
    v->bench_offsets = UW_NEW_ARRAY(purse.arena, uint32_t, (size_t)model->units.count + 1);
    for (uint32_t unit = 0; unit <= model->units.count && size <= UW_MAX_STATE_SIZE; unit++) {
        v->bench_offsets[unit] = (uint32_t)size;
        size += unit < model->units.count ? program->layout.frames[unit].size : 0;
    }
    if (!uw_machine_init(&v->bench, program, purse.budget) || !uw_reserve_state(&v->bench, size))
        uw_arena_escape(purse.arena);
    v->bench.listener = (uw_listener){supply, v};
}

/* The node's frame goes where its pid says, and those around it follow. */
static uint32_t seat_on_bench(uw_visibility *v, uint32_t area) {
    uw_machine *m = &v->bench;
    uint32_t first = v->areas.items[area].pid;
    for (uint32_t frame = first; area; area = v->areas.items[area].outer, frame++) {
        UW_ROOM(v->walk->purse, m->frames, (size_t)frame + 1);
        m->frames.items[frame].offset = v->bench_offsets[v->areas.items[area].unit->id];
        m->frames.items[frame].outer = frame + 1;
    }
    return first;
}

static void evaluate(uw_visibility *v, uw_node_id id) {
    uw_graph_node *node = &v->nodes.items[id];
    const uw_edge_plan *plan = &v->walk->facts->edges[node->edge->id];
    uint32_t frame = seat_on_bench(v, node->area);
    for (uint32_t i = 0; i < plan->value_count; i++) {
        int64_t value = 0;
        bool is_known =
            uw_run_query(&v->bench, plan->values[i].code, plan->values[i].register_count, frame, &value);
        if (v->missing || v->trouble)
            return;
        if (!is_known) {
            v->failed = id;
            uw_have_trouble(v, uw_fault_is_error(v->bench.fault.kind) ? UW_RAW_FAULT : UW_TOO_COSTLY);
            return;
        }
        uw_slot *slot = &v->slots.items[node->first_slot + i];
        slot->value = uw_truncate(v->locations.items[slot->location].type, value);
    }
    node->is_raw = false;
    if (v->order.marked_nodes)
        UW_ADD(v->walk->purse, v->newly_processed, id);
}

void uw_process(uw_visibility *v, uw_node_id node) {
    if (!v->bench.program)
        set_up_bench(v);
    v->stack.count = 0;
    UW_ADD(v->walk->purse, v->stack, node);
    while (v->stack.count && !v->trouble) {
        v->missing = 0;
        if (v->nodes.items[UW_LAST(v->stack)].is_raw)
            evaluate(v, UW_LAST(v->stack));
        if (v->missing)
            UW_ADD(v->walk->purse, v->stack, v->missing);
        else
            v->stack.count--;
    }
}

int64_t uw_read(uw_visibility *v, uint32_t location, uw_node_id reader, uint32_t statement) {
    uw_graph_write source = uw_choose_source(v, location, reader, statement);
    if (!has_value(v, source))
        uw_process(v, source.node);
    return value_of(v, location, source);
}
