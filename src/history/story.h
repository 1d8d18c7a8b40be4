/* story.h: an execution in the user's terms: its steps, its failing statement, who waits for what. */
#ifndef UW_STORY_H
#define UW_STORY_H

#include "base/names.h"
#include "machine/machine.h"

typedef struct {
    uint32_t offset;
    const char *thread;
} uw_lock_hold;

typedef struct {
    const char *name;
    int64_t before, after;
    const char *text;
    bool was_chosen; /* so it is news even if the value is the old one */
} uw_change;

/* Start with `arena` and `machine`, whose program must have been compiled with notes. */
typedef struct {
    uw_arena *arena;
    uw_machine *machine;
    UW_LIST(uw_step) steps;
    UW_LIST(uw_lock_hold) holds;
    uw_names holder_names;

    /* The step under way */
    const char *thread;
    bool is_shown, is_rendezvous;
    uw_string_list effects;
    UW_LIST(uw_change) changes;
    UW_LIST(uw_transfer) transfers;
} uw_story;

/* Makes the story the machine's observer. */
void uw_story_listen(uw_story *story);
/* Brackets each move. Steps that are not shown are still followed, to know who holds which lock. */
void uw_story_begin_step(uw_story *story, const uw_move *move, const char *thread, uint64_t number,
                         bool is_shown);
void uw_story_end_step(uw_story *story);
/* Its observer's `printed`, for a caller that puts its own there. */
void uw_story_print(void *context, const uw_action *print, const int64_t *values);

/* That `thread` has taken or given up the lock at an offset. */
void uw_story_note_hold(uw_story *story, uint32_t offset, bool acquired);
/* That the lock's number of holders has been set by hand. */
void uw_story_set_holders(uw_story *story, uint32_t offset, int64_t count);
/* "held by 0.1", or "free". */
const char *uw_story_holders(const uw_story *story, uint32_t offset);

/* The statement to blame for the machine's fault, with its operands; NULL if there is none. */
const uw_statement *uw_story_failure(uw_story *story);
/* In a deadlock, each statement that a stuck thread could go on with. */
const uw_statement *uw_story_waiting(uw_story *story, size_t *count);

/* Adds to a result what its verdict calls for: the message, and one of the two above. */
void uw_story_conclude(uw_story *story, uw_run_result *result);

/* A statement that belongs to no thread in particular. */
uw_statement uw_describe_edge(uw_arena *arena, const uw_model *model, const uw_edge *edge);

#endif
