/* The values of shared options that were not given. */
#include <time.h>
#include <unistd.h>

#include "common/common.h"

uint64_t seed_of(const command *c) {
    enum { SEEDS = 1000000 };
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return c->seed.given
               ? c->seed.value
               : ((uint64_t)now.tv_nsec / 1000 + (uint64_t)now.tv_sec * 7919 + (uint64_t)getpid()) % SEEDS;
}

uint64_t steps_to_show(const command *c, uint64_t usually) {
    return c->show.given ? c->show.value : usually;
}
