/* Unbounded queues. Their lengths are among the globals, and their items at the end of the state. */
#include <stdlib.h>

#include "machine/runtime.h"

static void change_length(uw_machine *m, uint32_t queue, int32_t change) {
    const uw_variable *variable = m->program->layout.queues.items[queue];
    uint8_t *length = m->state.items + m->program->layout.offsets[variable->id];
    uw_write_i32(length, uw_read_i32(length) + change);
    if (m->observer.queued)
        m->observer.queued(m->observer.context, variable);
}

bool uw_append_item(uw_machine *m, uint32_t queue, int64_t value) {
    uint32_t end = uw_queue_offset(m, queue + 1);
    if (!uw_insert_bytes(m, end, UW_QUEUE_ITEM))
        return false;
    uw_write_i64(m->state.items + end, value);
    change_length(m, queue, 1);
    return true;
}

void uw_drop_item(uw_machine *m, uint32_t queue, int64_t position) {
    uw_remove_bytes(m, uw_queue_offset(m, queue) + (size_t)position * UW_QUEUE_ITEM, UW_QUEUE_ITEM);
    change_length(m, queue, -1);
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
    uint32_t length = (uw_queue_offset(m, queue + 1) - start) / UW_QUEUE_ITEM;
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
