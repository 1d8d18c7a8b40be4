/* The list of targets, and the calling of one. */
#include <string.h>

#include "fuzz.h"

const fuzz_target *const fuzz_targets[] = {
    &promela_target,    &par_target,     &pv_target,  &ltl_target,  &schedule_target, &trail_target,
    &checkpoint_target, &console_target, &dap_target, &http_target, &options_target,  NULL};

const fuzz_target *fuzz_find_target(const char *name) {
    for (const fuzz_target *const *target = fuzz_targets; name && *target; target++)
        if (strcmp((*target)->name, name) == 0)
            return *target;
    return NULL;
}

bool fuzz_try(const fuzz_target *target, const char *bytes, size_t size) {
    uw_arena arena = {0};
    fuzz_confine(true);
    bool is_accepted = target->try_input(&arena, bytes, size);
    fuzz_confine(false);
    uw_arena_free(&arena);
    return is_accepted;
}
