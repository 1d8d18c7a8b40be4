/* Linked into unweave-faulty, it makes chosen calls fail. UNWEAVE_FAULT is "KIND FIRST LAST": of the calls of
 * that kind, counted from 1, those from FIRST to LAST fail. The kinds are
 *
 *   memory   malloc and its family, in any library; mmap; starting a thread or a process
 *   write    open, write, fsync, close, rename and mkdtemp; each line of standard output
 *
 * It reports to the file UNWEAVE_FAULT_LOG, a line each:
 *
 *   call CALLER...   with FIRST 0, for every call: offsets in the program, innermost first
 *   failed CALLER... likewise for the first call that fails
 *   left WHAT        at the exit, for what was not given back. LeakSanitizer sees to the heap. */
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name): the linker,
 * glibc and the sanitizers choose these names. */

typedef enum { NO_KIND, MEMORY, WRITE } fault_kind;

enum { MOST_CALLERS = 64, SECTOR = 512, MOST_DESCRIPTORS = 64, SECONDS_TO_HANG = 60 };

extern char __executable_start, etext;

/* The calls that faults.cmake has the linker wrap. */
#define WRAPPED(name) __typeof__(name) __real_##name, __wrap_##name
WRAPPED(mmap);
WRAPPED(munmap);
WRAPPED(pthread_create);
WRAPPED(pthread_join);
WRAPPED(posix_spawnp);
WRAPPED(open);
WRAPPED(write);
WRAPPED(pwrite);
WRAPPED(fsync);
WRAPPED(close);
WRAPPED(rename);
WRAPPED(mkdtemp);

static fault_kind chosen;
static unsigned long first, last;
static int log_file;
static atomic_ulong calls;
static _Thread_local bool is_spared;
static atomic_long mapped_bytes, threads;
static atomic_bool is_open[MOST_DESCRIPTORS];

static void note(const char *line) {
    if (__real_write(log_file, line, strlen(line)) < 0)
        abort();
}

__attribute__((noinline)) static void note_callers(const char *heading) {
    void *callers[MOST_CALLERS];
    char line[MOST_CALLERS * 20];
    size_t size = (size_t)snprintf(line, sizeof line, "%s", heading);
    int count = backtrace(callers, MOST_CALLERS);
    for (int i = 2; i < count; i++) { /* The first two are this function and `fails`. */
        const char *caller = callers[i];
        if (caller > &__executable_start && caller <= &etext)
            size +=
                (size_t)snprintf(line + size, sizeof line - size, " %tx", caller - 1 - &__executable_start);
    }
    snprintf(line + size, sizeof line - size, "\n");
    note(line);
}

__attribute__((noinline)) static bool fails(fault_kind kind, int error) {
    if (kind != chosen || is_spared)
        return false;
    unsigned long number = ++calls;
    if (!first || number == first)
        note_callers(first ? "failed" : "call");
    if (number < first || number > last)
        return false;
    errno = error;
    return true;
}

/* ---- Memory ---- */

#define NEXT(name) (__interceptor_##name ? __interceptor_##name : __libc_##name)
#define DECLARE_NEXT(name, ...)       \
    void *__libc_##name(__VA_ARGS__); \
    void *__interceptor_##name(__VA_ARGS__) __attribute__((weak))

DECLARE_NEXT(malloc, size_t);
DECLARE_NEXT(calloc, size_t, size_t);
DECLARE_NEXT(realloc, void *, size_t);
DECLARE_NEXT(memalign, size_t, size_t);

void *malloc(size_t size) {
    return fails(MEMORY, ENOMEM) ? NULL : NEXT(malloc)(size);
}

void *calloc(size_t count, size_t size) {
    return fails(MEMORY, ENOMEM) ? NULL : NEXT(calloc)(count, size);
}

void *realloc(void *old, size_t size) {
    return size && fails(MEMORY, ENOMEM) ? NULL : NEXT(realloc)(old, size);
}

void *aligned_alloc(size_t alignment, size_t size) {
    return fails(MEMORY, ENOMEM) ? NULL : NEXT(memalign)(alignment, size);
}

/* A sanitizer's own would pass malloc by. */
char *strndup(const char *text, size_t most) {
    size_t size = strnlen(text, most);
    char *copy = calloc(size + 1, 1);
    return copy ? memcpy(copy, text, size) : NULL;
}

char *strdup(const char *text) {
    return strndup(text, strlen(text));
}

void *__wrap_mmap(void *at, size_t size, int rights, int flags, int descriptor, off_t offset) {
    void *pages =
        fails(MEMORY, ENOMEM) ? MAP_FAILED : __real_mmap(at, size, rights, flags, descriptor, offset);
    mapped_bytes += pages == MAP_FAILED ? 0 : (long)size;
    return pages;
}

int __wrap_munmap(void *pages, size_t size) {
    mapped_bytes -= (long)size;
    return __real_munmap(pages, size);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*life)(void *),
                          void *context) {
    int error = fails(MEMORY, EAGAIN) ? EAGAIN : __real_pthread_create(thread, attributes, life, context);
    threads += !error;
    return error;
}

int __wrap_pthread_join(pthread_t thread, void **result) {
    threads--;
    return __real_pthread_join(thread, result);
}

int __wrap_posix_spawnp(pid_t *child, const char *file, const posix_spawn_file_actions_t *files,
                        const posix_spawnattr_t *attributes, char *const words[], char *const environment[]) {
    return fails(MEMORY, ENOMEM) ? ENOMEM
                                 : __real_posix_spawnp(child, file, files, attributes, words, environment);
}

/* A sanitizer calls this as each thread starts, and cannot go on if it fails. */
int pthread_getattr_np(pthread_t thread, pthread_attr_t *attributes) {
    is_spared = true;
    __typeof__(pthread_getattr_np) *next = NULL;
    *(void **)&next = dlsym(RTLD_NEXT, "pthread_getattr_np");
    int error = next(thread, attributes);
    is_spared = false;
    return error;
}

/* ---- Writes ---- */

/* A long write is always cut short, so the disk can fill in the middle of it. */
static size_t part_of(size_t size) {
    return size > SECTOR ? size - size / 8 : size;
}

int __wrap_open(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    unsigned mode = flags & O_CREAT ? va_arg(rest, unsigned) : 0;
    va_end(rest);
    int descriptor =
        (flags & O_ACCMODE) != O_RDONLY && fails(WRITE, ENOSPC) ? -1 : __real_open(path, flags, mode);
    if (descriptor > STDERR_FILENO && descriptor < MOST_DESCRIPTORS)
        is_open[descriptor] = true;
    return descriptor;
}

ssize_t __wrap_write(int descriptor, const void *bytes, size_t size) {
    return fails(WRITE, ENOSPC) ? -1 : __real_write(descriptor, bytes, part_of(size));
}

ssize_t __wrap_pwrite(int descriptor, const void *bytes, size_t size, off_t at) {
    return fails(WRITE, ENOSPC) ? -1 : __real_pwrite(descriptor, bytes, part_of(size), at);
}

int __wrap_fsync(int descriptor) {
    return fails(WRITE, ENOSPC) ? -1 : __real_fsync(descriptor);
}

int __wrap_close(int descriptor) {
    bool was_written = (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_WRONLY;
    if (descriptor >= 0 && descriptor < MOST_DESCRIPTORS)
        is_open[descriptor] = false;
    return __real_close(descriptor) != 0 || (was_written && fails(WRITE, ENOSPC)) ? -1 : 0;
}

int __wrap_rename(const char *from, const char *to) {
    return fails(WRITE, ENOSPC) ? -1 : __real_rename(from, to);
}

char *__wrap_mkdtemp(char *pattern) {
    return fails(WRITE, ENOSPC) ? NULL : __real_mkdtemp(pattern);
}

/* glibc's streams call write directly, so standard output is replaced. */
static ssize_t write_output(void *cookie, const char *bytes, size_t size) {
    (void)cookie;
    ssize_t written = fails(WRITE, ENOSPC) ? -1 : __real_write(STDOUT_FILENO, bytes, size);
    return written < 0 ? 0 : written;
}

/* NOLINTEND(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name) */

/* ---- The start and the end ---- */

static void note_what_is_left(void) {
    chosen = NO_KIND;
    note(mapped_bytes ? "left pages\n" : "");
    note(threads ? "left a thread\n" : "");
    note(waitpid(-1, NULL, WNOHANG) >= 0 ? "left a process\n" : "");
    for (int descriptor = 0; descriptor < MOST_DESCRIPTORS; descriptor++)
        note(is_open[descriptor] ? "left a file open\n" : "");
}

__attribute__((constructor)) static void arm(void) {
    const char *fault = getenv("UNWEAVE_FAULT");
    const char *log_path = getenv("UNWEAVE_FAULT_LOG");
    if (!fault || !log_path)
        return;
    fault_kind kind = strncmp(fault, "memory", strlen("memory")) == 0 ? MEMORY : WRITE;
    char *rest = NULL;
    first = strtoul(fault + strcspn(fault, " "), &rest, 10);
    last = strtoul(rest, NULL, 10);
    log_file = __real_open(log_path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
    backtrace((void *[1]){NULL}, 1); /* The first call allocates. */
    if (kind == WRITE) {
        stdout = fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_output});
        stdout->_fileno = STDOUT_FILENO;
        setvbuf(stdout, NULL, _IOLBF, 0);
    }
    alarm(SECONDS_TO_HANG);
    atexit(note_what_is_left);
    chosen = kind;
}
