/* libFuzzer's way in. FUZZ_TARGET names the target. If FUZZ_SEEDS names a folder, its seeds are written
 * there. */
#include <stdio.h>
#include <stdlib.h>

#include "fuzz.h"

int LLVMFuzzerInitialize(int *count, char ***words);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static const fuzz_target *target;

static void write_seeds(const char *folder) {
    uw_arena arena = {0};
    fuzz_seeds seeds = {.arena = &arena, .most = SIZE_MAX};
    target->add_seeds(&seeds);
    for (uint32_t i = 0; i < seeds.inputs.count; i++)
        fuzz_write(uw_format(&arena, "%s/seed-%u", folder, i), seeds.inputs.items[i].bytes,
                   seeds.inputs.items[i].size);
    uw_arena_free(&arena);
}

int LLVMFuzzerInitialize(int *count, char ***words) {
    (void)count, (void)words;
    target = fuzz_find_target(getenv("FUZZ_TARGET"));
    if (!target) {
        for (const fuzz_target *const *known = fuzz_targets; *known; known++)
            puts((*known)->name);
        exit(0);
    }
    fuzz_open_sandbox(getenv("FUZZ_FINDINGS"));
    const char *folder = getenv("FUZZ_SEEDS");
    if (folder) {
        write_seeds(folder);
        exit(0);
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    fuzz_try(target, (const char *)bytes, size);
    return 0;
}
