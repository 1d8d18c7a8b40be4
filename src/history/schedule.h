/* schedule.h: executions as text. `0*4 0.1:2` is four steps of thread 0, then the third move of thread 0.1.
 */
#ifndef UW_SCHEDULE_H
#define UW_SCHEDULE_H

#include "base/diagnostics.h"

/* One word of a schedule. Start with `{.schedule = text}`. */
typedef struct {
    const char *schedule;
    size_t start, thread_size, end; /* where the word lies, and how much of it is the thread's name */
    uint64_t choice, steps_left;
} uw_schedule_reader;

typedef enum { UW_SCHEDULE_STEP, UW_SCHEDULE_END, UW_SCHEDULE_MALFORMED } uw_schedule_status;

/* Moves on by one step, reading a new word when the last is used up. */
uw_schedule_status uw_schedule_next(uw_schedule_reader *reader);
bool uw_schedule_names(const uw_schedule_reader *reader, const char *thread);
/* The position of the current word, for a diagnostic. */
uw_position uw_schedule_position(uw_arena *arena, const uw_schedule_reader *reader);
/* Reports the first malformed word, if there is one. */
bool uw_schedule_is_well_formed(uw_arena *arena, const char *schedule, uw_diagnostics *diagnostics);

/* Start with the text's arena set. */
typedef struct {
    uw_text text;
    size_t word; /* where the last one starts */
    uint64_t choice, repeats;
} uw_schedule_writer;

void uw_schedule_add(uw_schedule_writer *writer, const char *thread, uint64_t choice);
void uw_schedule_repeat(uw_schedule_writer *writer, const char *thread, uint64_t choice, uint64_t times);
const char *uw_schedule_finish(uw_schedule_writer *writer);

#endif
