/* host.h: what the machine we run on has to offer. */
#ifndef UW_HOST_H
#define UW_HOST_H

#include <stdint.h>
#include <time.h>

/* Seconds since some fixed moment. */
double uw_clock(void);
/* So many seconds from now, for pthread_cond_timedwait. */
struct timespec uw_deadline(double seconds);
unsigned uw_core_count(void);
/* Bytes that can be taken without swapping, or passing a cgroup's limit. `root` is the folder that holds
 * proc/ and sys/. */
uint64_t uw_machine_memory(const char *root);
/* That, within this process's ulimits. */
uint64_t uw_free_memory(void);
/* Most of it, for so many threads, in one of several processes that are about to share the machine. */
uint64_t uw_default_memory(unsigned threads, unsigned sharers);

#endif
