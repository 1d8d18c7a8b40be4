#include "common/heap.h"

#include <gmp.h>
#include <jansson.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/command.h"

/* What must be printed before the next member of the JSON answer; NULL if no answer is owed. */
static const char *before_member;

void answer_in_json(bool json) {
    before_member = json ? "{" : NULL;
}

void print_json_piece(const char *piece, const char *ending) {
    fputs(piece, stdout);
    before_member = ending;
}

_Noreturn void out_of_memory(void) {
    static atomic_flag is_ending = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&is_ending))
        pause();
    if (before_member)
        printf("%s\"verdict\": \"incomplete\", \"limit\": \"memory\", \"errors\": [{\"file\": null, "
               "\"line\": 0, "
               "\"column\": 0, \"message\": \"out of memory\"}]}\n",
               before_member);
    fflush(stdout);
    fputs("unweave: out of memory\n", stderr);
    _exit(STATUS_INCOMPLETE); /* Other threads may be at work, and this one may be inside a stream. */
}

void *must_have(void *allocated) {
    if (!allocated)
        out_of_memory();
    return allocated;
}

void discard_diagnostics(uw_diagnostics *diagnostics) {
    if (uw_diagnostics_out_of_memory(diagnostics))
        out_of_memory();
    uw_diagnostics_free(diagnostics);
}

char *formatted(const char *format, ...) {
    va_list arguments;
    char *text = NULL;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    return must_have(size < 0 ? NULL : text);
}

static void *allocate(size_t size) {
    return must_have(malloc(size));
}

static void *reallocate(void *old, size_t old_size, size_t size) {
    (void)old_size;
    return must_have(realloc(old, size));
}

void guard_heap(void) {
    json_set_alloc_funcs(allocate, free);
    mp_set_memory_functions(allocate, reallocate, NULL);
}

/* ---- Files in memory ---- */

#ifdef __GLIBC__
static ssize_t append(void *cookie, const char *bytes, size_t size) {
    memory_file *file = cookie;
    if (size >= file->capacity - file->size) {
        file->capacity = file->size + file->size / 2 + size + 1;
        file->text = must_have(realloc(file->text, file->capacity));
    }
    memcpy(file->text + file->size, bytes, size);
    file->size += size;
    file->text[file->size] = '\0';
    return (ssize_t)size;
}

FILE *open_memory(memory_file *file) {
    *file = (memory_file){.text = must_have(calloc(1, 1)), .capacity = 1};
    return file->stream = must_have(fopencookie(file, "w", (cookie_io_functions_t){.write = append}));
}
#else
FILE *open_memory(memory_file *file) {
    *file = (memory_file){0};
    return file->stream = must_have(open_memstream(&file->text, &file->size));
}
#endif

char *close_memory(memory_file *file) {
    bool is_whole = !ferror(file->stream);
    return must_have(fclose(file->stream) == 0 && is_whole ? file->text : NULL);
}
