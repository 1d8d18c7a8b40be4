/* file.h: whole files in and out. An int result is 0, or an errno value. */
#ifndef UW_FILE_H
#define UW_FILE_H

#include "base/arena.h"

/* Appends the file to `text`. Gives EFBIG once it has passed `most` bytes, so a device cannot hang it. */
int uw_file_read(const char *path, size_t most, uw_text *text);
/* Writes beside `path` and renames, so a failure leaves the old file whole. A device or a pipe is
 * written to directly. */
int uw_file_replace(const char *path, const void *bytes, size_t size);
bool uw_file_is_regular(const char *path);
bool uw_file_is_same(const char *a, const char *b);
/* False for anything but a regular file, whose first bytes can be read without being used up. */
bool uw_file_starts_with(const char *path, const char *bytes, size_t size);

#endif
