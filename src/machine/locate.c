/* Finding things in a state. */
#include "machine/machine.h"

uint32_t uw_frame_at(const uw_machine *m, uint32_t offset) {
    uint32_t after = 0;
    for (uint32_t end = (uint32_t)m->frames.count; after < end;) {
        uint32_t middle = after + (end - after) / 2;
        if (m->frames.items[middle].offset <= offset)
            after = middle + 1;
        else
            end = middle;
    }
    return after - 1;
}

const uw_variable *uw_variable_at(const uw_program *program, const uw_unit *unit, uint32_t offset) {
    uw_variable_list variables = unit ? unit->variables : program->model->globals;
    for (uint32_t first = 0, end = variables.count; first < end;) {
        uint32_t middle = first + (end - first) / 2;
        uint32_t start = program->layout.offsets[variables.items[middle]->id];
        if (offset < start)
            end = middle;
        else if (offset - start >= variables.items[middle]->type->size)
            first = middle + 1;
        else
            return variables.items[middle];
    }
    return NULL;
}

uw_location uw_locate(const uw_machine *m, uint32_t offset) {
    const uw_layout *layout = &m->program->layout;
    uw_location at = {.frame = uw_frame_at(m, offset)};
    if (at.frame != UW_NOBODY) {
        offset -= m->frames.items[at.frame].offset;
        at.room = m->program->model->has_priorities && offset == layout->pc_size;
    } else if (offset >= layout->last_offset) {
        at.room = layout->globals.size - offset;
    }
    at.variable = uw_variable_at(m->program, at.frame == UW_NOBODY ? NULL : uw_unit_of(m, at.frame), offset);
    if (at.variable) {
        at.within = offset - layout->offsets[at.variable->id];
        at.room = at.variable->type->size - at.within;
    }
    return at;
}

uint32_t uw_thread_frame(const uw_machine *m, uint32_t frame) {
    while (uw_unit_of(m, frame)->kind == UW_UNIT_PROCEDURE)
        frame = m->frames.items[frame].parent;
    return frame;
}

/* Every other frame must be an ancestor, with nothing to do but wait for its children. */
bool uw_is_alone(const uw_machine *m, uint32_t frame) {
    if (frame + 1 != m->frames.count ||
        (frame && (!m->program->has_children || m->frames.items[frame].depth != frame)))
        return false;
    for (uint32_t above = 0; above < frame; above++)
        if (uw_stand_of(m, above)->point->options.count > 1)
            return false;
    return true;
}

uint32_t uw_subtree_end(const uw_machine *m, uint32_t frame) {
    uint32_t end = frame + 1;
    while (m->program->has_children && end < m->frames.count &&
           m->frames.items[end].depth > m->frames.items[frame].depth)
        end++;
    return end;
}

uint32_t uw_variable_offset(const uw_machine *m, const uw_variable *variable, uint32_t frame) {
    uint32_t offset = m->program->layout.offsets[variable->id];
    if (!variable->owner)
        return offset;
    while (uw_unit_of(m, frame) != variable->owner)
        frame = m->frames.items[frame].outer;
    return m->frames.items[frame].offset + offset;
}

uint32_t uw_queue_offset(const uw_machine *m, uint32_t index) {
    const uw_layout *layout = &m->program->layout;
    uint32_t offset = m->frames_end + UW_QUEUE_GAP;
    for (uint32_t i = 0; i < index; i++)
        offset += UW_QUEUE_ITEM * uw_read_u32(m->state.items + layout->offsets[layout->queues.items[i]->id]);
    return offset;
}

void uw_name_thread(const uw_machine *m, uint32_t frame, uw_text *name) {
    enum { LONGEST_PART = 11 };
    char digits[64];
    char *at = digits + sizeof digits;
    for (bool has_parent = true; has_parent; frame = m->frames.items[frame].parent) {
        if (at - digits < LONGEST_PART) {
            uw_name_thread(m, frame, name);
            break;
        }
        const uw_unit *unit = uw_unit_of(m, frame);
        if (unit->kind == UW_UNIT_PROCEDURE)
            continue;
        has_parent = unit->number != NULL;
        uint32_t number = has_parent ? uw_read_u32(m->state.items + m->frames.items[frame].offset +
                                                   m->program->layout.offsets[unit->number->id])
                                     : frame;
        do
            *--at = (char)('0' + number % 10);
        while (number /= 10);
        if (has_parent)
            *--at = '.';
    }
    uw_text_append(name, at, (size_t)(digits + sizeof digits - at));
}
