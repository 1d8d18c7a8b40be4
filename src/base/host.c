#include "base/host.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

double uw_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

unsigned uw_core_count(void) {
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return (unsigned)CPU_COUNT(&allowed);
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (unsigned)online : 1;
}

/* Lowers `least` to the number after `key` in the file, if there is one. */
static void lower_to_file(uint64_t *least, const char *path, const char *key, uint64_t unit) {
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    char line[256];
    while (fgets(line, sizeof line, file)) {
        if (strncmp(line, key, strlen(key)) != 0)
            continue;
        char *end = NULL;
        uint64_t number = strtoull(line + strlen(key), &end, 10);
        if (end != line + strlen(key) && number < *least / unit)
            *least = number * unit;
    }
    fclose(file);
}

static void lower_to_ulimit(uint64_t *least, int resource) {
    struct rlimit limit;
    if (getrlimit((__typeof__(RLIMIT_AS))resource, &limit) == 0 && limit.rlim_cur < *least)
        *least = limit.rlim_cur;
}

uint64_t uw_free_memory(void) {
    long pages = sysconf(_SC_PHYS_PAGES);
    uint64_t least = pages > 0 ? (uint64_t)pages * (uint64_t)sysconf(_SC_PAGESIZE) : UINT64_C(1) << 32;
    lower_to_file(&least, "/proc/meminfo", "MemAvailable:", 1024);
    lower_to_file(&least, "/sys/fs/cgroup/memory.max", "", 1);
    lower_to_file(&least, "/sys/fs/cgroup/memory/memory.limit_in_bytes", "", 1);
    lower_to_ulimit(&least, RLIMIT_AS);
    lower_to_ulimit(&least, RLIMIT_DATA);
    return least;
}
