#include "machine/screen.h"

static bool names_variable(const uw_expr *part, void *variable) {
    return part->kind == UW_EXPR_VARIABLE && part->variable == variable;
}

/* A frame with children stands where it waits for them, or wakes one. */
static bool attends_to_children(const uw_point *point) {
    UW_EACH (option, point->options)
        if (uw_edge_action(option->edge)->kind == UW_DO_WAKE ||
            uw_expr_find(option->edge->guard, names_variable, (void *)point->unit->children))
            return true;
    return false;
}

/* A skeleton's statements name no units; its threads are all alike. */
static bool may_start(const uw_node *statement, const uw_unit *unit) {
    if (statement->unit)
        return statement->unit == unit;
    bool names_units = false;
    UW_EACH (branch, statement->children) {
        if ((*branch)->unit == unit)
            return true;
        names_units |= (*branch)->unit != NULL;
    }
    return !names_units;
}

static bool channels_fit(const uint8_t *bytes, const uw_area *area) {
    UW_EACH (channel, area->channels)
        if (channel->type->capacity && uw_read_u16(bytes + channel->offset) > channel->type->capacity)
            return false;
    return true;
}

/* Counts it as the next child of the nearest ancestor that has more. */
static bool take_place(uw_ancestors *ancestors, const uw_unit *unit) {
    if (!ancestors->count)
        return unit->kind == UW_UNIT_PROCESS;
    struct uw_ancestor *parent = &ancestors->items[ancestors->count - 1];
    if (!may_start(parent->point->options.items[0].edge->node, unit))
        return false;
    const uw_unit *around = parent->point->unit;
    ancestors->count -= --parent->children_left == 0;
    while (around && around != unit->outer)
        around = around->outer;
    return around != NULL;
}

/* After the frames come only the queues' items, and then zeros. */
static bool rest_fits(const uw_machine *m, size_t offset) {
    const uw_layout *layout = &m->program->layout;
    uint64_t size = offset + (layout->queues.count ? UW_QUEUE_GAP : 0);
    for (uint32_t i = 0; i < layout->queues.count; i++)
        size += (uint64_t)uw_queue_length(m, i) * UW_QUEUE_ITEM;
    static const uint8_t zeros[UW_STATE_SLACK];
    return size == m->state.count && memcmp(m->state.items + size, zeros, sizeof zeros) == 0;
}

uw_screening uw_screen_state(const uw_machine *m, uw_ancestors *scratch) {
    const uw_layout *layout = &m->program->layout;
    const uint8_t *state = m->state.items;
    size_t offset = layout->globals.size;
    size_t processes = 0;
    size_t channels = layout->globals.channels.count;
    if (m->state.count < offset || !channels_fit(state, &layout->globals))
        return UW_SCREEN_FAILED;
    scratch->count = 0;
    for (uint32_t pc = 0; (pc = uw_read_u32(state + offset) & m->pc_mask) != 0;) {
        const uw_point *point = pc < layout->pc_count ? m->stands[pc].point : NULL;
        const uw_unit *unit = point ? point->unit : NULL;
        const uw_area *area = unit ? &layout->frames[unit->id] : NULL;
        if (!area || area->size > m->state.count - offset || !channels_fit(state + offset, area) ||
            !take_place(scratch, unit))
            return UW_SCREEN_FAILED;
        uint32_t children =
            unit->children ? uw_read_u32(state + offset + layout->offsets[unit->children->id]) : 0;
        if (children && !attends_to_children(point))
            return UW_SCREEN_FAILED;
        if (children && !UW_RESERVE(m->budget, *scratch, scratch->count + 1))
            return UW_SCREEN_NO_MEMORY;
        if (children)
            scratch->items[scratch->count++] = (struct uw_ancestor){point, children};
        processes += unit->kind == UW_UNIT_PROCESS;
        channels += area->channels.count;
        offset += area->size;
    }
    bool fits = !scratch->count && processes <= m->program->model->most_processes &&
                channels <= UW_MAX_CHANNELS && rest_fits(m, offset);
    return fits ? UW_SCREEN_PASSED : UW_SCREEN_FAILED;
}
