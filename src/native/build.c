#include "native/build.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "native/translator.h"

extern char **environ; /* NOLINT(readability-redundant-declaration): only glibc declares it. */

enum {
    LONG_PROGRAM = 500, /* instructions; the compiler is then asked for less, which halves its time */
    TRIES_TO_REMOVE = 50,
    MICROSECONDS_BETWEEN_TRIES = 2000
};

static const double seconds_to_start = 0.05, seconds_per_instruction = 2e-4;

typedef struct {
    uw_arena arena;
    uw_native_build *build;
    const uw_program *program;
} job;

double uw_native_build_cost(const uw_program *program) {
    return seconds_to_start + seconds_per_instruction * program->code_size;
}

static bool make_folder(job *j) {
    const char *parent = getenv("TMPDIR");
    char *folder =
        strdup(uw_format(&j->arena, "%s/unweave-XXXXXX", parent && *parent == '/' ? parent : "/tmp"));
    if (folder && mkdtemp(folder))
        j->build->folder = folder;
    else
        free(folder);
    return j->build->folder != NULL;
}

/* Listing a folder takes memory, which may have run out. */
static void remove_known_files(const char *folder) {
    static const char *const known_files[] = {"model.c", "model.so"};
    char path[PATH_MAX];
    for (size_t i = 0; i < UW_COUNT(known_files); i++)
        if (snprintf(path, sizeof path, "%s/%s", folder, known_files[i]) < (int)sizeof path)
            unlink(path);
}

/* A compiler that has just been killed may still be making a file. */
static void remove_folder(uw_native_build *build) {
    for (int tries = 0; build->folder && tries < TRIES_TO_REMOVE; tries++) {
        remove_known_files(build->folder);
        DIR *listing = opendir(build->folder);
        for (const struct dirent *entry = NULL; listing && (entry = readdir(listing));)
            unlinkat(dirfd(listing), entry->d_name, 0);
        if (listing)
            closedir(listing);
        if (rmdir(build->folder) == 0 || errno == ENOENT)
            break;
        usleep(MICROSECONDS_BETWEEN_TRIES);
    }
    free(build->folder);
    build->folder = NULL;
}

/* The compiler's own temporary files go in the folder too. */
static char **compiler_environment(job *j) {
    UW_LIST(char *) settings = {0};
    UW_PUSH(&j->arena, settings, uw_format(&j->arena, "TMPDIR=%s", j->build->folder));
    for (char **setting = environ; setting && *setting; setting++)
        if (strncmp(*setting, "TMPDIR=", strlen("TMPDIR=")) != 0)
            UW_PUSH(&j->arena, settings, *setting);
    UW_PUSH(&j->arena, settings, NULL);
    return settings.items;
}

/* It gets a process group of its own, so that it can be stopped with all that it starts. */
static pid_t start_quietly(const char *const *words, char **environment) {
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t none;
    pid_t child = 0;
    sigemptyset(&none);
    if (posix_spawn_file_actions_init(&files) != 0)
        return 0;
    if (posix_spawnattr_init(&attributes) == 0) {
        bool fine =
            posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK) == 0 &&
            posix_spawnattr_setsigmask(&attributes, &none) == 0;
        for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
            fine = fine && posix_spawn_file_actions_addopen(&files, stream, "/dev/null", O_RDWR, 0) == 0;
        if (!fine ||
            posix_spawnp(&child, words[0], &files, &attributes, (char *const *)words, environment) != 0)
            child = 0;
        posix_spawnattr_destroy(&attributes);
    }
    posix_spawn_file_actions_destroy(&files);
    return child;
}

static void begin(void *context) {
    job *j = context;
    const char *source = uw_translate_to_c(&j->arena, j->program);
    if (!make_folder(j))
        return;
    const char *named = getenv("UNWEAVE_CC");
    const char *input = uw_format(&j->arena, "%s/model.c", j->build->folder);
    const char *output = uw_format(&j->arena, "%s/model.so", j->build->folder);
    const char *words[] = {named ? named : "cc",
                           j->program->code_size < LONG_PROGRAM ? "-O1" : "-Og",
                           "-w",
                           "-pipe",
                           "-fPIC",
                           "-fno-stack-protector",
                           "-fno-asynchronous-unwind-tables",
                           "-shared",
#ifndef __APPLE__ /* Its linker insists on the system's library. */
                           "-nostdlib",
#endif
                           "-o",
                           output,
                           input,
                           NULL};
    if (uw_file_replace(input, source, strlen(source)) == 0)
        j->build->compiler = start_quietly(words, compiler_environment(j));
}

void uw_native_build_begin(uw_native_build *build, const uw_program *program) {
    job j = {.build = build, .program = program};
    build->has_begun = true;
    if (uw_suits_native_code(program))
        uw_arena_try(&j.arena, begin, &j);
    uw_arena_free(&j.arena);
    if (!build->compiler)
        remove_folder(build);
}

static void load(uw_native_build *build) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/model.so", build->folder) < (int)sizeof path)
        build->library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    build->stands = build->library ? dlsym(build->library, UW_NATIVE_TABLE) : NULL;
}

bool uw_native_build_poll(uw_native_build *build) {
    int status = 0;
    pid_t ended = build->compiler ? waitpid(build->compiler, &status, WNOHANG) : 0;
    if (ended == 0)
        return build->compiler != 0;
    if (ended > 0 && WIFEXITED(status) && WEXITSTATUS(status) == 0)
        load(build);
    build->compiler = 0;
    remove_folder(build);
    return false;
}

void uw_native_build_end(uw_native_build *build) {
    if (build->compiler) {
        kill(-build->compiler, SIGKILL);
        while (waitpid(build->compiler, NULL, 0) < 0 && errno == EINTR) {
        }
    }
    remove_folder(build);
    if (build->library)
        dlclose(build->library);
    *build = (uw_native_build){0};
}
