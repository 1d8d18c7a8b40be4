/* crew.h: one job on several threads, the caller's among them. */
#ifndef UW_CREW_H
#define UW_CREW_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

enum { UW_LARGEST_CREW = 28 }; /* A node of uw_split_components has a bit for each member. */

typedef struct {
    unsigned size;
    bool (*keep_going)(void *context); /* may be NULL; it is called on the caller's thread */
    void *context;
    _Atomic bool stopped;
} uw_crew;

/* The caller is member 0. Some of the others may never start, so they must share the work as they go. */
void uw_crew_run(uw_crew *crew, void (*job)(void *context, unsigned member), void *context);
/* Each member must ask this many times a second. */
bool uw_crew_goes_on(uw_crew *crew, unsigned member);

/* pthread_create, for a thread with a roomy stack that takes no signals: those are the caller's business. */
bool uw_start_thread(pthread_t *thread, void *(*life)(void *context), void *context);

#endif
