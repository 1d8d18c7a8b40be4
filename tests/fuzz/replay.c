/* A test, for any compiler: each target gets through its seeds, and survives all of findings/TARGET/.
 * With arguments it tries those files instead:  fuzz_replay TARGET FILE... */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fuzz.h"

enum { SEED_FILES = 6 };

static void check_sandbox(uw_arena *arena) {
    const char *outside = PROJECT_ROOT "/README.md";
    const char *scratch = getenv("TMPDIR");
    REQUIRE(scratch);
    const char *roundabout = uw_format(arena, "..%s/file", strrchr(scratch, '/'));
    fuzz_confine(true);
    REQUIRE(open(outside, O_RDONLY) < 0 && errno == EACCES);
    REQUIRE(!fopen(outside, "r") && errno == EACCES);
    fuzz_write("file", "", 0);
    REQUIRE(open(roundabout, O_WRONLY) < 0 && errno == EACCES);
    REQUIRE(rename("file", roundabout) != 0 && unlink(roundabout) != 0 && chdir(".") != 0);
    REQUIRE(posix_spawnp(&(pid_t){0}, "true", NULL, NULL, (char *[]){"true", NULL}, (char *[]){NULL}) ==
            EACCES);
    fuzz_confine(false);
    REQUIRE(access("file", F_OK) != 0);
}

static void replay(uw_arena *arena, const fuzz_target *target, const char *path) {
    fprintf(stderr, "%s\n", path);
    uw_text input = fuzz_read(arena, path);
    fuzz_try(target, input.bytes, input.size);
}

static void test_target(uw_arena *arena, const fuzz_target *target) {
    fuzz_seeds seeds = {.arena = arena, .most = SEED_FILES};
    target->add_seeds(&seeds);
    uint32_t accepted = 0;
    UW_EACH (seed, seeds.inputs)
        accepted += fuzz_try(target, seed->bytes, seed->size);
    fprintf(stderr, "%s: %u of %u seeds get past the parser\n", target->name, accepted, seeds.inputs.count);
    REQUIRE(accepted > seeds.inputs.count * 3 / 4);
    uw_string_list findings = fuzz_glob(arena, uw_format(arena, "tests/fuzz/findings/%s/*", target->name));
    UW_EACH (path, findings)
        replay(arena, target, *path);
}

int main(int count, char **words) {
    const fuzz_target *named = count > 2 ? fuzz_find_target(words[1]) : NULL;
    if (count > 1 && !named) {
        fputs("usage: fuzz_replay [TARGET FILE...]\n", stderr);
        return 2;
    }
    uw_arena arena = {0};
    char *start = getcwd(NULL, 0);
    fuzz_open_sandbox(NULL);
    check_sandbox(&arena);
    for (int i = 2; i < count; i++)
        replay(&arena, named, *words[i] == '/' ? words[i] : uw_format(&arena, "%s/%s", start, words[i]));
    for (const fuzz_target *const *target = fuzz_targets; !named && *target; target++)
        test_target(&arena, *target);
    free(start);
    uw_arena_free(&arena);
    return 0;
}
