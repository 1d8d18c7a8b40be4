/* Where a verb saves its trail. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "common/common.h"

static char other_trail[PATH_MAX];

const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

int stem_size(const char *path) {
    const char *dot = strrchr(base_name(path), '.');
    return (int)(dot && dot != base_name(path) ? (size_t)(dot - path) : strlen(path));
}

char *path_with_ending(const char *path, const char *ending) {
    return formatted("%.*s%s", stem_size(path), path, ending);
}

char *save_trail(const command *c, const uw_trail *trail, uw_diagnostics *diagnostics) {
    *other_trail = '\0';
    char *path = c->trail ? formatted("%s", c->trail) : path_with_ending(base_name(c->file), ".uwt");
    if (!uw_trail_write(trail, path, diagnostics)) {
        free(path);
        return NULL;
    }
    char *second = uw_trail_other(trail) ? path_with_ending(path, ".other.uwt") : NULL;
    if (second && uw_trail_write(uw_trail_other(trail), second, diagnostics))
        snprintf(other_trail, sizeof other_trail, "%s", second);
    free(second);
    return path;
}

const char *other_trail_path(void) {
    return *other_trail ? other_trail : NULL;
}
