#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    int descriptor, error;
    size_t most;
    uw_text *text;
} reading;

static void read_all(void *context) {
    reading *r = context;
    char buffer[16384];
    for (;;) {
        ssize_t size = read(r->descriptor, buffer, sizeof buffer);
        if (size < 0 && errno == EINTR)
            continue;
        if (size <= 0 || r->text->size + (size_t)size > r->most) {
            r->error = size < 0 ? errno : size > 0 ? EFBIG : 0;
            return;
        }
        uw_text_append(r->text, buffer, (size_t)size);
    }
}

int uw_file_read(const char *path, size_t most, uw_text *text) {
    reading r = {.descriptor = open(path, O_RDONLY | O_CLOEXEC), .most = most, .text = text};
    if (r.descriptor < 0)
        return errno;
    bool had_memory = uw_arena_try(text->arena, read_all, &r);
    close(r.descriptor);
    if (!had_memory)
        uw_arena_escape(text->arena);
    return r.error;
}

static int write_and_close(int descriptor, const char *bytes, size_t size, bool durably) {
    int error = 0;
    while (size && !error) {
        ssize_t written = write(descriptor, bytes, size);
        if (written >= 0) {
            bytes += written;
            size -= (size_t)written;
        } else if (errno != EINTR) {
            error = errno;
        }
    }
    if (!error && durably && fsync(descriptor) != 0 && errno != EINVAL)
        error = errno;
    if (close(descriptor) != 0 && !error)
        error = errno;
    return error;
}

static bool is_same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* /dev/stdout may lead to a log, which must be added to and not replaced. Returns -1 for any other file. */
static int standard_stream_at(const struct stat *file) {
    struct stat status;
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++)
        if (fstat(stream, &status) == 0 && is_same_file(&status, file))
            return stream;
    return -1;
}

/* Its name is short, since the file's own may be as long as a name can be. Returns -1 with errno set. */
static int create_beside(const char *path, mode_t mode, char temporary[PATH_MAX]) {
    const char *slash = strrchr(path, '/');
    int folder_size = slash ? (int)(slash + 1 - path) : 0;
    for (unsigned attempt = 0;; attempt++) {
        if (snprintf(temporary, PATH_MAX, "%.*sunweave-%ld-%u.tmp", folder_size, path, (long)getpid(),
                     attempt) >= PATH_MAX) {
            errno = ENAMETOOLONG;
            return -1;
        }
        int descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (descriptor >= 0 || errno != EEXIST)
            return descriptor;
    }
}

int uw_file_replace(const char *path, const void *bytes, size_t size) {
    struct stat status;
    bool exists = stat(path, &status) == 0;
    int stream = exists && S_ISREG(status.st_mode) ? standard_stream_at(&status) : -1;
    if (stream >= 0 || (exists && !S_ISREG(status.st_mode))) {
        int descriptor = stream >= 0 ? fcntl(stream, F_DUPFD_CLOEXEC, 0) : open(path, O_WRONLY | O_CLOEXEC);
        return descriptor < 0 ? errno : write_and_close(descriptor, bytes, size, false);
    }
    char target[PATH_MAX];
    if (exists && realpath(path, target)) /* Replace what a link points to, not the link. */
        path = target;
    char temporary[PATH_MAX];
    int descriptor = create_beside(path, exists ? status.st_mode & 0666 : 0666, temporary);
    if (descriptor < 0)
        return errno;
    int error = write_and_close(descriptor, bytes, size, exists);
    if (!error && rename(temporary, path) != 0)
        error = errno;
    if (error)
        unlink(temporary);
    return error;
}

bool uw_file_is_regular(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool uw_file_is_same(const char *a, const char *b) {
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && is_same_file(&first, &second);
}

bool uw_file_starts_with(const char *path, const char *bytes, size_t size) {
    char start[16];
    int descriptor = size <= sizeof start && uw_file_is_regular(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return false;
    bool same = read(descriptor, start, size) == (ssize_t)size && memcmp(start, bytes, size) == 0;
    close(descriptor);
    return same;
}
