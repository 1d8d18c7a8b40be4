#include "search/crew.h"

#include <signal.h>

/* Expressions are walked recursively, and some systems give a thread as little as 128 KB. */
enum { LEAST_STACK = 8 << 20 };

typedef struct {
    pthread_t thread;
    void (*job)(void *context, unsigned member);
    void *context;
    unsigned number;
} member_thread;

static void *work(void *context) {
    member_thread *member = context;
    member->job(member->context, member->number);
    return NULL;
}

bool uw_start_thread(pthread_t *thread, void *(*life)(void *context), void *context) {
    pthread_attr_t attributes;
    size_t stack = 0;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    if (pthread_attr_getstacksize(&attributes, &stack) != 0 || stack < LEAST_STACK)
        pthread_attr_setstacksize(&attributes, LEAST_STACK);
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(thread, &attributes, life, context) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

void uw_crew_run(uw_crew *crew, void (*job)(void *context, unsigned member), void *context) {
    member_thread members[UW_LARGEST_CREW];
    unsigned count = 1;
    for (; count < crew->size && count < UW_LARGEST_CREW; count++) {
        members[count] = (member_thread){.job = job, .context = context, .number = count};
        if (!uw_start_thread(&members[count].thread, work, &members[count]))
            break;
    }
    job(context, 0);
    while (--count > 0)
        pthread_join(members[count].thread, NULL);
}

bool uw_crew_goes_on(uw_crew *crew, unsigned member) {
    if (member == 0 && crew->keep_going && !crew->keep_going(crew->context))
        atomic_store(&crew->stopped, true);
    return !atomic_load_explicit(&crew->stopped, memory_order_relaxed);
}
