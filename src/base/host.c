#include "base/host.h"

#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define UNKNOWN UINT64_MAX

/* Where /proc and /sys are. Without them, the limits are the machine's whole memory and the ulimits. */
#ifdef UW_PORTABLE
#define ROOT "/dev/null"
#else
#define ROOT ""
#endif

double uw_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

struct timespec uw_deadline(double seconds) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    long nanoseconds = deadline.tv_nsec + (long)(seconds * 1e9);
    deadline.tv_sec += nanoseconds / 1000000000;
    deadline.tv_nsec = nanoseconds % 1000000000;
    return deadline;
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

/* ---- Memory ---- */

static uint64_t least(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static uint64_t left_of(uint64_t limit, uint64_t used) {
    return limit == UNKNOWN || used == UNKNOWN ? limit : limit - least(used, limit);
}

static FILE *open_in(const char *folder, const char *name) {
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX ? fopen(path, "re") : NULL;
}

/* The number after `key` at the start of a line, times `unit`. */
static uint64_t read_number(const char *folder, const char *name, const char *key, uint64_t unit) {
    FILE *file = open_in(folder, name);
    uint64_t found = UNKNOWN;
    char line[256];
    while (file && found == UNKNOWN && fgets(line, sizeof line, file)) {
        char *end = NULL;
        if (strncmp(line, key, strlen(key)) != 0)
            continue;
        uint64_t number = strtoull(line + strlen(key), &end, 10);
        found = end != line + strlen(key) && number < UNKNOWN / unit ? number * unit : UNKNOWN;
    }
    if (file)
        fclose(file);
    return found;
}

/* The two versions of cgroups have their own names for the same things. */
typedef struct {
    const char *file_system, *controller;
    const char *limits[2], *usage;
    const char *caches[2]; /* in memory.stat: file pages, which the kernel takes back before it kills */
} cgroup_kind;

static const cgroup_kind cgroup_kinds[] = {
    {"cgroup2", "", {"memory.max", "memory.high"}, "memory.current", {"inactive_file ", "active_file "}},
    {"cgroup",
     "memory",
     {"memory.limit_in_bytes", NULL},
     "memory.usage_in_bytes",
     {"total_inactive_file ", "total_active_file "}}};

static bool lists(const char *list, const char *word) {
    for (size_t size = 0;; list += size + 1) {
        size = strcspn(list, ",");
        if (size == strlen(word) && strncmp(list, word, size) == 0)
            return true;
        if (!list[size])
            return false;
    }
}

/* A line of /proc/self/cgroup is NUMBER:CONTROLLERS:PATH. */
static bool find_own_group(const char *root, const cgroup_kind *kind, char group[PATH_MAX]) {
    FILE *file = open_in(root, "proc/self/cgroup");
    char line[PATH_MAX];
    bool found = false;
    while (file && !found && fgets(line, sizeof line, file)) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        found = rest && lists(controllers, kind->controller);
        if (found)
            snprintf(group, PATH_MAX, "%s", strsep(&rest, "\n"));
    }
    if (file)
        fclose(file);
    return found;
}

/* A line of /proc/self/mountinfo is ID PARENT DEVICE TOP POINT ... - TYPE SOURCE OPTIONS. In a container, the
 * top of a mount may be the container's own group. Returns how much of `folder` is the mount's, or 0. */
static size_t find_folder(const char *root, const cgroup_kind *kind, const char *group,
                          char folder[PATH_MAX]) {
    FILE *file = open_in(root, "proc/self/mountinfo");
    char line[PATH_MAX];
    size_t mount_size = 0;
    while (file && !mount_size && fgets(line, sizeof line, file)) {
        char top[1024];
        char point[1024];
        char type[16];
        char options[256];
        const char *tail = strstr(line, " - ");
        if (!tail || sscanf(line, "%*s %*s %*s %1023s %1023s", top, point) != 2 ||
            sscanf(tail, " - %15s %*s %255s", type, options) != 2 || strcmp(type, kind->file_system) != 0 ||
            (*kind->controller && !lists(options, kind->controller)))
            continue;
        size_t shared = strcmp(top, "/") == 0 ? 0 : strlen(top);
        const char *below = strncmp(group, top, shared) == 0 && !strstr(group, "/..") ? group + shared : "";
        if (snprintf(folder, PATH_MAX, "%s%s%s", root, point, below) < PATH_MAX)
            mount_size = strlen(root) + strlen(point);
    }
    if (file)
        fclose(file);
    return mount_size;
}

static uint64_t left_in_group(const char *folder, const cgroup_kind *kind) {
    uint64_t limit = UNKNOWN;
    for (size_t i = 0; i < 2 && kind->limits[i]; i++)
        limit = least(limit, read_number(folder, kind->limits[i], "", 1));
    if (limit >= UINT64_C(1) << 60) /* The first version says "none" with a large number. */
        return UNKNOWN;
    uint64_t used = read_number(folder, kind->usage, "", 1);
    for (size_t i = 0; i < 2; i++)
        used = left_of(used, read_number(folder, "memory.stat", kind->caches[i], 1));
    return left_of(limit, used);
}

/* The limit may be on any group above this process's own, as with systemd and Slurm. */
static uint64_t left_in_groups(const char *root, const cgroup_kind *kind) {
    char group[PATH_MAX];
    char folder[PATH_MAX];
    size_t mount_size = find_own_group(root, kind, group) ? find_folder(root, kind, group, folder) : 0;
    uint64_t left = UNKNOWN;
    for (char *end = mount_size ? strchr(folder, '\0') : NULL; end; end = strrchr(folder + mount_size, '/')) {
        *end = '\0';
        left = least(left, left_in_group(folder, kind));
    }
    return left;
}

uint64_t uw_machine_memory(const char *root) {
    long pages = sysconf(_SC_PHYS_PAGES);
    uint64_t left = pages > 0 ? (uint64_t)pages * (uint64_t)sysconf(_SC_PAGESIZE) : UINT64_C(1) << 32;
    left = least(left, read_number(root, "proc/meminfo", "MemAvailable:", 1024));
    for (size_t i = 0; i < sizeof cgroup_kinds / sizeof *cgroup_kinds; i++)
        left = least(left, left_in_groups(root, &cgroup_kinds[i]));
    return left;
}

/* It converts both to glibc's enum and to the int of other systems. */
typedef unsigned char resource_number;

static uint64_t ulimit_of(resource_number resource) {
    struct rlimit limit;
    bool is_set = getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
    return is_set ? (uint64_t)limit.rlim_cur : UNKNOWN;
}

/* Each thread's stack counts against it in full, and so does address space that is only set aside. */
static uint64_t left_under_ulimit(resource_number resource, const char *key, uint64_t set_aside) {
    uint64_t limit = ulimit_of(resource);
    if (limit == UNKNOWN)
        return UNKNOWN;
    uint64_t left = left_of(limit, read_number(ROOT, "proc/self/status", key, 1024));
    return left - least(set_aside, left / 8 * 7);
}

static uint64_t free_memory(unsigned threads, unsigned sharers) {
    enum { USUAL_STACK = 8 << 20, MALLOC_ARENA = 64 << 20 };
    uint64_t stack = ulimit_of(RLIMIT_STACK) == UNKNOWN ? USUAL_STACK : ulimit_of(RLIMIT_STACK);
    uint64_t left = least(uw_machine_memory(ROOT) / sharers, SIZE_MAX / 2);
    left = least(left, left_under_ulimit(RLIMIT_AS, "VmSize:", threads * (stack + MALLOC_ARENA)));
    return least(left, left_under_ulimit(RLIMIT_DATA, "VmData:", threads * stack));
}

uint64_t uw_free_memory(void) {
    return free_memory(0, 1);
}

uint64_t uw_default_memory(unsigned threads, unsigned sharers) {
    enum { PERCENT = 85 };
    return free_memory(threads, sharers) / 100 * PERCENT + 1;
}
