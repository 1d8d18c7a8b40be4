#include "machine/records.h"

#include "machine/undo.h"

void uw_save_words(uw_aux_store *store, const uint8_t *bytes, size_t size) {
    for (size_t at = 0; at < size; at += 8) {
        unsigned dropped =
            size - at < 8 ? 64 - 8 * (unsigned)(size - at) : 0; /* A state has slack to read. */
        uw_save_value(store, (int64_t)(uw_read_u64(bytes + at) << dropped) >> dropped);
    }
}

void uw_take_saved_words(uw_aux_store *store, uint8_t *bytes, size_t size) {
    while (size) {
        size_t part = (size - 1) % 8 + 1;
        int64_t word = uw_take_saved_value(store);
        size -= part;
        memcpy(bytes + size, &word, part);
    }
}

void uw_record(uw_aux_store *store, uw_record_kind kind, uint64_t about) {
    if (store->opening == UW_OPENS_HELD_STEP) /* This record does not say who had control. */
        uw_save_number(store, store->holder);
    uw_save_number(store, about);
    uw_save_number(store, ((uint64_t)kind << 2 | store->opening) << 2 | UW_OTHER_RECORD);
    store->opening = UW_OPENS_NOTHING;
}

void uw_record_failure(uw_aux_store *store, uint32_t frame, uint32_t edge) {
    uw_save_number(store, edge);
    uw_record(store, UW_RECORD_FAILURE, frame);
}

void uw_record_write(uw_machine *m, uint32_t offset, uint32_t size) {
    uw_save_words(m->store, m->state.items + offset, size);
    uw_save_number(m->store, size);
    uw_record(m->store, UW_RECORD_WRITE, offset);
}

void uw_record_receive(uw_machine *m, uint32_t channel, uint32_t position, const uint8_t *message) {
    uw_save_words(m->store, message, m->channels[channel].type->message_size);
    uw_save_number(m->store, position);
    uw_record(m->store, UW_RECORD_RECEIVE, channel);
}

void uw_record_exit(uw_machine *m, uint32_t frame) {
    const uw_stand *stand = uw_stand_of(m, frame);
    uint32_t pc_size = m->program->layout.pc_size;
    const uw_unit *unit = stand->point->unit;
    uw_save_words(m->store, m->state.items + m->frames.items[frame].offset + pc_size,
                  stand->frame_size - pc_size);
    if (unit->kind != UW_UNIT_PROCESS && !uw_is_call(unit))
        uw_save_number(m->store, frame - m->frames.items[frame].parent);
    uw_save_number(m->store, (uint64_t)(stand - m->stands));
    uw_record(m->store, UW_RECORD_EXIT, frame);
}

void uw_record_drop(uw_machine *m, uint32_t queue, uint32_t position) {
    uw_save_value(m->store,
                  uw_read_i64(m->state.items + uw_queue_offset(m, queue) + (size_t)position * UW_QUEUE_ITEM));
    uw_save_number(m->store, position);
    uw_record(m->store, UW_RECORD_DROP, queue);
}

void uw_edit(uw_machine *m, uint32_t offset, const uw_type *type, int64_t value) {
    if (m->store) {
        m->store->opening = UW_OPENS_EDIT;
        uw_record_write(m, offset, type->size);
    }
    uw_write_sized(m->state.items + offset, type->size, uw_truncate(type, value));
}

/* As if one step had taken the state apart: items, then frames, last to first, and then the globals. */
void uw_save_state(uw_machine *m) {
    const uw_layout *layout = &m->program->layout;
    m->store->opening = UW_OPENS_STEP;
    uw_record_failure(m->store, UW_NOBODY, 0);
    for (uint32_t queue = 0; queue < layout->queues.count; queue++)
        for (uint32_t item = uw_queue_length(m, queue); item-- > 0;)
            uw_record_drop(m, queue, item);
    for (uint32_t frame = (uint32_t)m->frames.count; frame-- > 0;)
        uw_record_exit(m, frame);
    uw_save_words(m->store, m->state.items, layout->globals.size);
}
