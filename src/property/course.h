/* course.h: a run as a claim sees it: the states between its transitions, and who moved in each. */
#ifndef UW_COURSE_H
#define UW_COURSE_H

#include "history/scheduler.h"

typedef struct {
    const char *thread;
    const char *role; /* its proctype, or NULL */
} uw_thread;

typedef UW_LIST(uw_thread) uw_threads;

typedef struct {
    const char *thread;
    uint64_t choice;
} uw_named_step;

/* A state that the claim reads. */
typedef struct {
    const uint8_t *state;
    size_t size;
    uint64_t step; /* the next to be made */
} uw_stop;

typedef struct {
    /* Given */
    uw_arena *arena;
    uw_machine *machine;
    uw_scheduler scheduler;
    uint64_t most_steps, most_transitions;
    uint64_t cycle_start; /* a step; UINT64_MAX for none */

    /* Found */
    UW_LIST(uw_stop) stops;
    UW_LIST(uw_named_step) steps;
    uw_threads starved; /* able at each stop from `cycle_start` on, and never moving */
    bool has_stopped;   /* nothing can move at the last stop */
    bool is_whole;      /* it was followed to its end, where no step failed */
} uw_course;

/* Starts the machine, and follows the scheduler. If the course is not whole, the machine may have a fault. */
void uw_follow_course(uw_course *course);
bool uw_is_same_stop(const uw_stop *a, const uw_stop *b);

#endif
