/* Keeps what an input makes the product do inside one scratch folder. The linker sends the product's calls of
 * each function in CMakeLists.txt's GUARDED list here. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fuzz.h"

#define GUARD(type, name, ...)                               \
    type real_##name(__VA_ARGS__) __asm__("__real_" #name);  \
    type guard_##name(__VA_ARGS__) __asm__("__wrap_" #name); \
    type guard_##name(__VA_ARGS__)

static char folder[PATH_MAX];
static const char *findings; /* libFuzzer writes there while the product is still confined */
static atomic_bool confined, has_files;

static void empty_folder(void) {
    DIR *listing = opendir(folder);
    REQUIRE(listing);
    for (const struct dirent *entry = NULL; (entry = readdir(listing));)
        unlinkat(dirfd(listing), entry->d_name, 0);
    closedir(listing);
}

static void close_sandbox(void) {
    empty_folder();
    rmdir(folder);
}

void fuzz_open_sandbox(const char *findings_folder) {
    const char *parent = getenv("TMPDIR");
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s/unweave-fuzz-XXXXXX", parent && *parent ? parent : "/tmp");
    REQUIRE(mkdtemp(name) && realpath(name, folder) && chdir(folder) == 0 && atexit(close_sandbox) == 0);
    REQUIRE(setenv("TMPDIR", folder, 1) == 0);
    findings = findings_folder;
    FILE *output = tmpfile();
    REQUIRE(output && dup2(fileno(output), STDOUT_FILENO) >= 0 && fclose(output) == 0);
}

void fuzz_confine(bool is_confined) {
    confined = is_confined;
    rewind(stdout);
    if (atomic_exchange(&has_files, false))
        empty_folder();
}

static bool is_below(const char *path, const char *parent) {
    size_t size = parent ? strlen(parent) : 0;
    return size && strncmp(path, parent, size) == 0 && (!path[size] || path[size] == '/');
}

/* Nothing makes a link in the folder, so the spelling of a path decides. */
static bool allows(const char *path) {
    bool is_inside = *path != '/' || is_below(path, folder) || is_below(path, findings);
    if (!confined || (is_inside && !strstr(path, "..")))
        return true;
    errno = EACCES;
    return false;
}

GUARD(int, open, const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int mode = flags & O_CREAT ? va_arg(rest, int) : 0;
    va_end(rest);
    has_files |= (flags & O_CREAT) != 0;
    return allows(path) ? real_open(path, flags, mode) : -1;
}

GUARD(FILE *, fopen, const char *path, const char *mode) {
    return allows(path) ? real_fopen(path, mode) : NULL;
}

GUARD(int, rename, const char *from, const char *to) {
    return allows(from) && allows(to) ? real_rename(from, to) : -1;
}

GUARD(int, unlink, const char *path) {
    return allows(path) ? real_unlink(path) : -1;
}

GUARD(int, chdir, const char *path) {
    errno = EACCES;
    return confined ? -1 : real_chdir(path);
}

GUARD(int, posix_spawnp, pid_t *child, const char *file, const posix_spawn_file_actions_t *files,
      const posix_spawnattr_t *attributes, char *const *words, char *const *environment) {
    return confined ? EACCES : real_posix_spawnp(child, file, files, attributes, words, environment);
}

/* Nothing here need outlast a power cut. */
GUARD(int, fsync, int descriptor) {
    (void)descriptor;
    return 0;
}
