/* scheduler.h: chooses each move of a run: by a search's decisions, by a schedule, or at random. */
#ifndef UW_SCHEDULER_H
#define UW_SCHEDULER_H

#include "base/random.h"
#include "history/schedule.h"
#include "machine/transition.h"

typedef struct {
    uw_machine *machine;
    uw_diagnostics *diagnostics;
    const uw_decisions *decisions; /* if given, these alone decide */
    size_t decisions_used;
    uw_schedule_reader schedule;
    bool improvises; /* goes on at random after the schedule */
    bool offers_all; /* even when any thread would do */
    uw_random random;
    uint64_t step;
    uw_text thread; /* its arena must be set */
} uw_scheduler;

typedef enum {
    UW_CHOSEN,
    UW_NOTHING_ENABLED,
    UW_NOTHING_PLANNED,
    UW_CANNOT_FOLLOW, /* the error has been reported */
    UW_CANNOT_OFFER   /* the machine has the fault */
} uw_choice_status;

typedef struct {
    size_t move;     /* in the machine's moves, which stay there until the next choice */
    uint64_t within; /* its span */
} uw_choice;

/* With `only_look`, it just finds out whether anything is enabled. */
uw_choice_status uw_choose(uw_scheduler *s, bool only_look, uw_choice *choice);
/* Puts the chosen move's thread in `thread`, and says which of that thread's moves it is. False on a fault.
 */
bool uw_name_choice(uw_scheduler *s, uw_choice choice, uint64_t *number);

/* Among the moves that have been offered, of which there must be one. */
uw_choice uw_choose_at_random(const uw_machine *m, uw_random *random);
/* Only puts a move's thread in `thread`. */
bool uw_name_move(uw_scheduler *s, size_t index);

/* Fuel for the chosen move, in a program compiled with `runs_alone`: how many steps, up to `most`, may follow
 * it without another choice. Then say how many were made in all. */
uint32_t uw_steps_alone(const uw_scheduler *s, uint64_t most);
void uw_count_steps(uw_scheduler *s, uint64_t steps);

#endif
