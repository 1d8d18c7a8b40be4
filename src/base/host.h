/* host.h: what the machine we run on has to offer. */
#ifndef UW_HOST_H
#define UW_HOST_H

#include <stdint.h>

/* Seconds since some fixed moment. */
double uw_clock(void);
unsigned uw_core_count(void);
/* Bytes that this process can take without swapping, or passing a cgroup's or a ulimit's bound. */
uint64_t uw_free_memory(void);

#endif
