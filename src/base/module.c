#include "base/module.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Where modules lie: in a build, from an installed library, and from an installed program. */
static const char *const folders[] = {".", "unweave", UW_MODULES_FROM_PROGRAM};

static bool find_near(const char *neighbour, const char *name, char path[PATH_MAX]) {
    char home[PATH_MAX];
    if (!strchr(neighbour, '/') || !realpath(neighbour, home))
        return false;
    *strrchr(home, '/') = '\0';
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
        if (snprintf(path, PATH_MAX, "%s/%s/%s", home, folders[i], name) < PATH_MAX &&
            access(path, F_OK) == 0)
            return true;
    return false;
}

/* dladdr names the file that holds this code, but on Linux it gives a program's name only as it was typed. */
void *uw_open_module(const char *name, int mode) {
    char path[PATH_MAX];
    Dl_info self = {0};
    bool found =
        (dladdr((const void *)folders, &self) && self.dli_fname && find_near(self.dli_fname, name, path)) ||
        find_near("/proc/self/exe", name, path);
    return dlopen(found ? path : name, mode);
}
