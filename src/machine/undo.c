/* Undoing each kind of record. Nothing taken from the store is trusted. */
#include "machine/undo.h"

#include "machine/records.h"
#include "machine/runtime.h"

static bool require(uw_machine *m, bool holds) {
    return (holds && !m->store->broken) || uw_fail(m, UW_FAULT_SAVED_DATA, 0);
}

/* ---- Variables, channels and queues ---- */

static bool undo_write(uw_machine *m, uint64_t offset) {
    uint64_t size = uw_take_saved_number(m->store);
    if (!require(m, offset < m->frames_end))
        return false;
    uw_location at = uw_locate(m, (uint32_t)offset);
    bool shapes_the_state =
        at.variable && (at.variable->type->kind == UW_TYPE_QUEUE ||
                        (at.variable->owner && at.variable == at.variable->owner->children));
    if (!require(m, size <= at.room && !shapes_the_state))
        return false;
    uw_take_saved_words(m->store, m->state.items + offset, size);
    uw_touch(m, UW_TOUCH_RESTORE, (uint32_t)offset, (uint32_t)size);
    return true;
}

static bool undo_message(uw_machine *m, uint64_t number, bool was_sent) {
    uint64_t position = uw_take_saved_number(m->store);
    if (!require(m, number - 1 < m->channel_count))
        return false;
    const uw_channel *channel = &m->channels[number];
    uint32_t length = uw_channel_length(m, channel);
    if (!require(m, was_sent ? position < length : position <= length && length < channel->type->capacity))
        return false;
    if (was_sent)
        uw_close_slot(m, channel, (uint32_t)position);
    else
        uw_take_saved_words(m->store, uw_open_slot(m, channel, (uint32_t)position),
                            channel->type->message_size);
    if (!was_sent)
        uw_touch(m, UW_TOUCH_RECEIVE, (uint32_t)number, (uint32_t)position);
    return true;
}

static bool undo_item(uw_machine *m, uint64_t queue, bool was_appended) {
    if (!require(m, queue < m->program->layout.queues.count))
        return false;
    uint32_t length = uw_queue_length(m, (uint32_t)queue);
    uint64_t position = was_appended ? (uint64_t)length - 1 : uw_take_saved_number(m->store);
    if (!require(m, position <= length))
        return false;
    if (was_appended) {
        uw_remove_item(m, (uint32_t)queue, (uint32_t)position);
        return true;
    }
    if (!uw_insert_item(m, (uint32_t)queue, (uint32_t)position, uw_take_saved_value(m->store)))
        return false;
    uw_touch(m, UW_TOUCH_DROP, (uint32_t)queue, (uint32_t)position);
    return true;
}

/* Whether no channel is longer than it can be. One that is becomes empty. */
static bool check_channels(uw_machine *m, const uw_area *area, uint32_t offset) {
    bool possible = true;
    UW_EACH (channel, area->channels) {
        uint8_t *length = m->state.items + offset + channel->offset;
        if (channel->type->capacity && uw_read_u16(length) > channel->type->capacity) {
            uw_write_u16(length, 0);
            possible = false;
        }
    }
    return possible;
}

/* ---- Frames ---- */

static bool undo_start(uw_machine *m, uint64_t first, uint64_t count) {
    if (!require(m, count && first < m->frames.count && count <= m->frames.count - first))
        return false;
    const uw_frame *frames = m->frames.items + first;
    bool is_process = uw_unit_of(m, (uint32_t)first)->kind == UW_UNIT_PROCESS;
    bool are_leaves = uw_subtree_end(m, (uint32_t)(first + count - 1)) == first + count;
    for (uint64_t i = 1; i < count; i++)
        are_leaves &= !is_process && frames[i].parent == frames->parent;
    if (!require(m, are_leaves && (!is_process || first + 1 == m->frames.count)))
        return false;
    for (uint32_t i = (uint32_t)count; i-- > 0;)
        uw_touch(m, UW_TOUCH_END, (uint32_t)first + i, 0);
    uw_remove_frames(m, (uint32_t)first, (uint32_t)count);
    return true;
}

static bool can_be_child(const uw_machine *m, const uw_unit *unit, uint64_t index, uint64_t parent) {
    if (parent >= index || index > uw_subtree_end(m, (uint32_t)parent) ||
        (index < m->frames.count && m->frames.items[index].depth > m->frames.items[parent].depth + 1))
        return false;
    const uw_unit *around = uw_unit_of(m, (uint32_t)parent);
    bool has_children = around->children != NULL;
    while (around && around != unit->outer)
        around = around->outer;
    return has_children && around;
}

static bool undo_exit(uw_machine *m, uint64_t index) {
    const uw_program *program = m->program;
    uint64_t pc = uw_take_saved_number(m->store);
    if (!require(m, index <= m->frames.count && pc < program->layout.pc_count && m->stands[pc].point))
        return false;
    const uw_unit *unit = m->stands[pc].point->unit;
    const uw_area *area = &program->layout.frames[unit->id];
    bool is_process = unit->kind == UW_UNIT_PROCESS;
    uint64_t parent =
        is_process ? UW_NOBODY : index - (uw_is_call(unit) ? 1 : uw_take_saved_number(m->store));
    if (!require(m, is_process ? index == m->frames.count && index < program->model->most_processes &&
                                     m->channel_count + area->channels.count <= UW_MAX_CHANNELS
                               : can_be_child(m, unit, index, parent)))
        return false;
    uint32_t offset = uw_frame_offset(m, (uint32_t)index);
    if (!uw_insert_bytes(m, offset, area->size))
        return false;
    uint32_t pc_size = program->layout.pc_size;
    uw_write_sized(m->state.items + offset, pc_size, (int64_t)pc);
    uw_take_saved_words(m->store, m->state.items + offset + pc_size, area->size - pc_size);
    bool possible = check_channels(m, area, offset);
    if (unit->children)
        uw_write_u32(m->state.items + offset + program->layout.offsets[unit->children->id], 0);
    if (!is_process)
        uw_count_children(m, (uint32_t)parent, 1);
    if (!uw_scan_frames(m, (uint32_t)index, offset))
        return false;
    uw_touch(m, UW_TOUCH_BEGIN, (uint32_t)index, 0);
    UW_EACH (option, m->stands[pc].point->options)
        if (!option->edge->target)
            uw_touch(m, UW_TOUCH_EDGE, (uint32_t)index, option->edge->id);
    return require(m, possible);
}

static bool undo_wake(uw_machine *m, uint64_t frame) {
    if (!require(m, frame < m->frames.count && uw_unit_of(m, (uint32_t)frame)->dormant))
        return false;
    uw_put_frame_at(m, (uint32_t)frame, uw_unit_of(m, (uint32_t)frame)->dormant);
    return true;
}

static bool undo_failure(uw_machine *m, uint64_t frame) {
    uint64_t edge = uw_take_saved_number(m->store);
    if (frame < m->frames.count && edge < m->program->model->edges.count)
        uw_touch(m, UW_TOUCH_FAILURE, (uint32_t)frame, (uint32_t)edge);
    return true;
}

/* Runs the inverse routines of the frame's last `count` edges. */
static bool undo_edges(uw_machine *m, uint64_t frame, uint32_t count) {
    if (!require(m, frame < m->frames.count))
        return false;
    m->fuel = count;
    bool fine = uw_interpret(m, uw_stand_of(m, (uint32_t)frame)->arrivals, (uint32_t)frame, 0) != UW_FAULTED;
    m->fuel = 0;
    return require(m, fine);
}

/* ---- Records ---- */

static bool undo_change(uw_machine *m, uint64_t kind, uint64_t about) {
    switch (kind) {
    case UW_RECORD_WRITE: return undo_write(m, about);
    case UW_RECORD_SEND: return undo_message(m, about, true);
    case UW_RECORD_RECEIVE: return undo_message(m, about, false);
    case UW_RECORD_START: return undo_start(m, about, 1);
    case UW_RECORD_START_EACH: return undo_start(m, about, uw_take_saved_number(m->store));
    case UW_RECORD_EXIT: return undo_exit(m, about);
    case UW_RECORD_APPEND: return undo_item(m, about, true);
    case UW_RECORD_DROP: return undo_item(m, about, false);
    case UW_RECORD_WAKE: return undo_wake(m, about);
    case UW_RECORD_FAILURE: return undo_failure(m, about);
    default: return require(m, false);
    }
}

/* Undoes up to `most` of the steps in a row, and leaves a record for the rest. Returns how many; 0 on a
 * fault. */
static uint64_t undo_in_a_row(uw_machine *m, uint64_t frame, uint64_t most) {
    uint64_t count = uw_take_saved_number(m->store);
    uint64_t undone = count < most ? count : most;
    if (!require(m, count && count <= UW_MOST_STEPS_IN_A_ROW) || !undo_edges(m, frame, (uint32_t)undone))
        return 0;
    if (undone < count) {
        uw_save_number(m->store, count - undone);
        m->store->opening = UW_OPENS_STEP;
        uw_record(m->store, UW_RECORD_STEPS, frame);
        if (m->store->broken)
            return uw_fail(m, UW_FAULT_MEMORY, 0);
    }
    m->holder = UW_NOBODY; /* It runs alone, so control makes no difference. */
    return undone;
}

bool uw_undo_steps(uw_machine *m, uint64_t most, uint64_t *undone) {
    uw_aux_store *store = m->store;
    uint64_t mover = UW_NOBODY;
    m->fault = (uw_fault){0};
    for (*undone = 0; *undone < most && store->size;) {
        uint64_t tag = uw_take_saved_number(store);
        uint64_t opening = tag & 3;
        if (opening != UW_OTHER_RECORD) {
            if (!undo_edges(m, mover = tag >> 2, 1))
                return false;
        } else {
            uint64_t about = uw_take_saved_number(store);
            opening = tag >> 2 & 3;
            if (opening == UW_OPENS_HELD_STEP)
                mover = uw_take_saved_number(store);
            if (tag >> 4 == UW_RECORD_STEPS) {
                uint64_t steps = undo_in_a_row(m, about, most - *undone);
                if (!steps)
                    return false;
                *undone += steps;
                continue;
            }
            if (!undo_change(m, tag >> 4, about))
                return false;
        }
        if (opening == UW_OPENS_STEP || opening == UW_OPENS_HELD_STEP) {
            m->holder =
                opening == UW_OPENS_HELD_STEP && mover < m->frames.count ? (uint32_t)mover : UW_NOBODY;
            ++*undone;
        }
    }
    return require(m, true);
}

bool uw_undo_edit(uw_machine *m, bool *undone) {
    uw_aux_store *store = m->store;
    const unsigned tag = (UW_RECORD_WRITE << 2 | UW_OPENS_EDIT) << 2 | UW_OTHER_RECORD;
    *undone = store->size && store->bytes[store->size - 1] == tag;
    store->size -= *undone;
    return !*undone || (undo_change(m, UW_RECORD_WRITE, uw_take_saved_number(store)) && require(m, true));
}

bool uw_take_saved_state(uw_machine *m) {
    const uw_layout *layout = &m->program->layout;
    if (!uw_load(m, NULL, 0))
        return false;
    uw_take_saved_words(m->store, m->state.items, layout->globals.size);
    UW_EACH (queue, layout->queues)
        uw_write_u32(m->state.items + layout->offsets[(*queue)->id], 0);
    uint64_t undone = 0;
    return require(m, check_channels(m, &layout->globals, 0)) && uw_undo_steps(m, 1, &undone) &&
           require(m, undone);
}
