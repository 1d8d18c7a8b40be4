/* records.h: what the numbers in the auxiliary store mean.
 *
 * They form records, each with its tag on top. A step leaves one or more, and the first one's tag says that
 * it opens a step. A tag is
 *
 *   frame << 2 | opening             the frame passed an edge; `opening` is below UW_OPENS_EDIT
 *   (kind << 2 | opening) << 2 | 3   anything else; if it opens a held step, the holder is its second number
 *
 * Under the first form lies what the edge's inverse routine takes: see compile_inverse.c. An edge that has no
 * inverse of its own leaves a record of the second form for each change as it makes it, so that a step which
 * fails half way is undone like any other. */
#ifndef UW_RECORDS_H
#define UW_RECORDS_H

#include "machine/machine.h"

/* Change this whenever the meaning of a saved number does: trails that hold other ones are then run again. */
enum { UW_RECORDS_VERSION = 1 };

enum { UW_OPENS_NOTHING, UW_OPENS_STEP, UW_OPENS_HELD_STEP, UW_OPENS_EDIT };

/* The numbers under each tag, topmost first. The commonest come first, because their tags are one byte. */
typedef enum {
    UW_RECORD_STEPS,      /* frame, count: so many steps in a row, each with an inverse routine */
    UW_RECORD_WRITE,      /* offset, size, the old words */
    UW_RECORD_SEND,       /* channel, position */
    UW_RECORD_RECEIVE,    /* channel, position, the message's words */
    UW_RECORD_START,      /* frame */
    UW_RECORD_EXIT,       /* frame, pc, how far back its parent is (unless it is a call), its other words */
    UW_RECORD_APPEND,     /* queue */
    UW_RECORD_DROP,       /* queue, position, item */
    UW_RECORD_START_EACH, /* frame, count */
    UW_RECORD_WAKE,       /* frame */
    UW_RECORD_FAILURE     /* frame, edge: it changed nothing more */
} uw_record_kind;

enum { UW_OTHER_RECORD = 3 };

static inline void uw_record_edge(uw_aux_store *store, uint32_t frame) {
    uw_save_number(store, (uint64_t)frame << 2 | store->opening);
    store->opening = UW_OPENS_NOTHING;
}

/* Ends a record with its topmost number, and its tag. */
void uw_record(uw_aux_store *store, uw_record_kind kind, uint64_t about);
void uw_record_failure(uw_aux_store *store, uint32_t frame, uint32_t edge);
/* Each of these is called just before the change. */
void uw_record_write(uw_machine *m, uint32_t offset, uint32_t size);
void uw_record_receive(uw_machine *m, uint32_t channel, uint32_t position, const uint8_t *message);
void uw_record_exit(uw_machine *m, uint32_t frame);
void uw_record_drop(uw_machine *m, uint32_t queue, uint32_t position);

/* Bytes go in as 64-bit values, the last perhaps in part. */
void uw_save_words(uw_aux_store *store, const uint8_t *bytes, size_t size);
void uw_take_saved_words(uw_aux_store *store, uint8_t *bytes, size_t size);

#endif
