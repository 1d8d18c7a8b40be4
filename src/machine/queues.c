/* Unbounded queues. Their lengths are among the globals, and their items at the end of the state. */
#include <stdlib.h>

#include "machine/records.h"
#include "machine/runtime.h"

static uint8_t *length_at(const uw_machine *m, uint32_t queue) {
    return m->state.items + m->program->layout.offsets[m->program->layout.queues.items[queue]->id];
}

uint32_t uw_queue_length(const uw_machine *m, uint32_t index) {
    return uw_read_u32(length_at(m, index));
}

bool uw_insert_item(uw_machine *m, uint32_t queue, uint32_t position, int64_t value) {
    size_t offset = uw_queue_offset(m, queue) + (size_t)position * UW_QUEUE_ITEM;
    if (!uw_insert_bytes(m, offset, UW_QUEUE_ITEM))
        return false;
    uw_write_i64(m->state.items + offset, value);
    uw_write_u32(length_at(m, queue), uw_queue_length(m, queue) + 1);
    return true;
}

void uw_remove_item(uw_machine *m, uint32_t queue, uint32_t position) {
    uw_remove_bytes(m, uw_queue_offset(m, queue) + (size_t)position * UW_QUEUE_ITEM, UW_QUEUE_ITEM);
    uw_write_u32(length_at(m, queue), uw_queue_length(m, queue) - 1);
}

static void announce(const uw_machine *m, uint32_t queue) {
    if (m->observer.queued)
        m->observer.queued(m->observer.context, m->program->layout.queues.items[queue]);
}

bool uw_append_item(uw_machine *m, uint32_t queue, int64_t value) {
    uw_touch(m, UW_TOUCH_APPEND, queue, uw_queue_length(m, queue));
    if (!uw_insert_item(m, queue, uw_queue_length(m, queue), value))
        return false;
    if (m->store)
        uw_record(m->store, UW_RECORD_APPEND, queue);
    announce(m, queue);
    return true;
}

void uw_drop_item(uw_machine *m, uint32_t queue, int64_t position) {
    uw_touch(m, UW_TOUCH_DROP, queue, (uint32_t)position);
    if (m->store)
        uw_record_drop(m, queue, (uint32_t)position);
    uw_remove_item(m, queue, (uint32_t)position);
    announce(m, queue);
}

/* While they are sorted, the moves keep their item in `value` and its position in `span`. */
static int by_item(const void *left, const void *right) {
    const uw_move *a = left;
    const uw_move *b = right;
    if (a->value != b->value)
        return a->value < b->value ? -1 : 1;
    return a->span < b->span ? -1 : 1;
}

bool uw_offer_items(uw_machine *m, uint32_t frame, uint32_t edge, uint32_t queue) {
    size_t first = m->moves.count;
    uint32_t start = uw_queue_offset(m, queue);
    uint32_t length = uw_queue_length(m, queue);
    for (size_t i = 0; i < length; i++) {
        uw_move *move = uw_push_move(m, frame, edge);
        if (!move)
            return false;
        move->value = uw_read_i64(m->state.items + start + i * UW_QUEUE_ITEM);
        move->span = i;
        move->special = true;
    }
    uw_move *moves = m->moves.items + first;
    qsort(moves, length, sizeof *moves, by_item);
    for (size_t i = 0; i < length; i++) {
        moves[i].value = (int64_t)moves[i].span;
        moves[i].span = 0;
    }
    return true;
}
