#include "machine/runtime.h"

bool uw_reserve_state(uw_machine *m, size_t size) {
    if (size > UW_MAX_STATE_SIZE)
        return uw_fail(m, UW_FAULT_STATE_SIZE, 0);
    return UW_RESERVE(m->budget, m->state, size + UW_STATE_SLACK) || uw_fail(m, UW_FAULT_MEMORY, 0);
}

bool uw_insert_bytes(uw_machine *m, size_t offset, size_t size) {
    if (!uw_reserve_state(m, m->state.count + size))
        return false;
    uint8_t *gap = m->state.items + offset;
    if (offset < m->state.count) {
        memmove(gap + size, gap, m->state.count - offset);
        memset(gap, 0, size);
    }
    m->state.count += size;
    return true;
}

void uw_remove_bytes(uw_machine *m, size_t offset, size_t size) {
    m->state.count -= size;
    memmove(m->state.items + offset, m->state.items + offset + size, m->state.count - offset);
    memset(m->state.items + m->state.count, 0, size);
}

/* ---- Scanning ---- */

static uint32_t child_count(const uw_machine *m, uint32_t frame) {
    const uw_variable *children = uw_unit_of(m, frame)->children;
    return children ? uw_read_u32(m->state.items + m->frames.items[frame].offset +
                                  m->program->layout.offsets[children->id])
                    : 0;
}

/* A frame is the first child of the one before it, or else the next child of that one's nearest ancestor with
 * more. */
static void place_in_tree(uw_machine *m, uint32_t index, const uw_unit *unit) {
    uw_frame *frames = m->frames.items;
    uw_frame *frame = &frames[index];
    uint32_t parent = index - 1;
    uint32_t rank = 0;
    while (parent != UW_NOBODY && rank == child_count(m, parent)) {
        rank = frames[parent].rank + 1;
        parent = frames[parent].parent;
    }
    *frame = (uw_frame){.offset = frame->offset, .parent = parent, .rank = rank, .outer = parent};
    if (parent == UW_NOBODY)
        return;
    frame->depth = frames[parent].depth + 1;
    frame->calls = frames[parent].calls + uw_is_call(unit);
    frame->in_atomic = frames[parent].in_atomic || uw_stand_of(m, parent)->point->in_atomic;
    while (uw_unit_of(m, frame->outer) != unit->outer)
        frame->outer = frames[frame->outer].outer;
}

static void number_channels(uw_machine *m) {
    const uw_layout *layout = &m->program->layout;
    m->channel_count = layout->globals.channels.count;
    for (uint32_t i = 0; i < m->frames.count; i++) {
        m->frames.items[i].first_channel = m->channel_count + 1;
        UW_EACH (channel, layout->frames[uw_unit_of(m, i)->id].channels) {
            m->channels[++m->channel_count] = *channel;
            m->channels[m->channel_count].offset += m->frames.items[i].offset;
        }
    }
}

bool uw_scan_frames(uw_machine *m, uint32_t first, uint32_t offset) {
    const uw_program *program = m->program;
    m->frames_end = 0; /* until the tables are right again */
    m->frames.count = first;
    for (uint32_t pc = 0; (pc = uw_read_u32(m->state.items + offset) & m->pc_mask) != 0;) {
        if (!UW_RESERVE(m->budget, m->frames, m->frames.count + 1))
            return uw_fail(m, UW_FAULT_MEMORY, 0);
        uw_frame *frame = &m->frames.items[m->frames.count++];
        frame->offset = offset;
        frame->pc = pc;
        frame->unit_bits = m->stands[pc].unit_bits;
        offset += m->stands[pc].frame_size;
        /* The zeros at the end of a state that has just been loaded may not all be there yet. */
        if ((size_t)offset + UW_STATE_SLACK > m->state.capacity && !uw_reserve_state(m, offset))
            return false;
    }
    m->frames_end = offset;
    m->shape = ++m->shapes;
    for (uint32_t i = first; program->has_children && i < m->frames.count; i++)
        place_in_tree(m, i, uw_unit_of(m, i));
    if (program->layout.has_local_channels)
        number_channels(m);
    return true;
}

/* ---- Loading and saving ---- */

/* Makes room for a state of that size, and clears what is left of the old one beyond it. */
static inline bool resize(uw_machine *m, size_t size) {
    if (size + UW_STATE_SLACK > m->state.capacity && !uw_reserve_state(m, size))
        return false;
    if (m->state.count > size)
        memset(m->state.items + size, 0, m->state.count - size);
    m->state.count = size;
    return true;
}

/* Whether the tables, made for the state before, happen to be right for this one. They usually are. */
static inline bool has_same_frames(const uw_machine *m) {
    const uint8_t *state = m->state.items;
    if (!m->program->is_flat || !m->frames_end)
        return false;
    uint32_t differences = uw_read_u32(state + m->frames_end) & m->pc_mask;
    for (const uw_frame *frame = m->frames.items; frame < m->frames.items + m->frames.count; frame++)
        differences |= (uw_read_u32(state + frame->offset) ^ frame->pc) & frame->unit_bits;
    return differences == 0;
}

static inline bool take_in(uw_machine *m) {
    const uw_layout *layout = &m->program->layout;
    m->holder = UW_NOBODY;
    m->moves.count = m->saved.count = m->picks.count = 0;
    if (has_same_frames(m)) {
        m->state.count = m->frames_end;
        return true;
    }
    if (!uw_scan_frames(m, 0, layout->globals.size))
        return false;
    m->state.count = layout->queues.count ? uw_queue_offset(m, layout->queues.count) : m->frames_end;
    return !layout->queues.count || uw_reserve_state(m, m->state.count);
}

bool uw_load(uw_machine *m, const uint8_t *bytes, size_t size) {
    if (!resize(m, size))
        return false;
    if (size)
        memcpy(m->state.items, bytes, size);
    return take_in(m);
}

bool uw_load_padded(uw_machine *m, const uint8_t *bytes, size_t size) {
    if (!resize(m, size))
        return false;
    uw_copy_chunks(m->state.items, bytes, size);
    return take_in(m);
}

bool uw_save(uw_machine *m, uw_snapshot *snapshot) {
    *snapshot = (uw_snapshot){m->saved.count, m->state.count, m->shape, m->holder};
    size_t end = snapshot->at + (snapshot->size / UW_COPY_CHUNK + 1) * UW_COPY_CHUNK;
    if (!UW_RESERVE(m->budget, m->saved, end))
        return uw_fail(m, UW_FAULT_MEMORY, 0);
    uw_copy_chunks(m->saved.items + snapshot->at, m->state.items, snapshot->size);
    m->saved.count = end;
    return true;
}

/* The machine had room for the saved state before, so none of this can fail. */
void uw_restore_shape(uw_machine *m, const uw_snapshot *snapshot) {
    resize(m, snapshot->size);
    if (m->shape != snapshot->shape)
        uw_scan_frames(m, 0, m->program->layout.globals.size);
    m->shape = snapshot->shape;
}

void uw_forget(uw_machine *m) {
    const uw_layout *layout = &m->program->layout;
    UW_EACH (variable, layout->forgotten)
        memset(m->state.items + layout->offsets[(*variable)->id], 0, 2 * (size_t)(*variable)->type->size);
}

bool uw_watch_for_loop(uw_machine *m, uw_loop_watch *watch, uint64_t position, bool *repeated) {
    enum { FIRST_SAVED_VISIT = 8 }; /* Most runs end before it is worth looking. */
    size_t size = m->state.count;
    *repeated = watch->visits >= FIRST_SAVED_VISIT && watch->position == position &&
                watch->state.count == size && memcmp(watch->state.items, m->state.items, size) == 0;
    if (++watch->visits < FIRST_SAVED_VISIT)
        return true;
    if ((watch->visits & (watch->visits - 1)) == 0) {
        if (!UW_RESERVE(m->budget, watch->state, size + 1))
            return uw_fail(m, UW_FAULT_MEMORY, 0);
        memcpy(watch->state.items, m->state.items, size);
        watch->state.count = size;
        watch->position = position;
    }
    return watch->visits % 256 != 0 || uw_may_go_on(m);
}
