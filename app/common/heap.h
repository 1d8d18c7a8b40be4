/* heap.h: the program's own memory. It holds little, and nothing that outlives it, so when an allocation
 * fails the program says so and ends. The library's allocations fail softly instead, as `incomplete`. */
#ifndef COMMON_HEAP_H
#define COMMON_HEAP_H

#include <stdio.h>

#include "unweave.h"

/* Makes jansson and GMP allocate by this rule, so that no JSON value is ever NULL or short of a member. */
void guard_heap(void);
/* With `json`, an object says so too, unless the answer has been printed. */
void answer_in_json(bool json);
_Noreturn void out_of_memory(void);
/* As in `must_have(strdup(text))`. */
void *must_have(void *allocated) __attribute__((returns_nonnull));
/* Frees diagnostics that nobody will be shown. If memory has run out, that is not passed over. */
void discard_diagnostics(uw_diagnostics *diagnostics);
/* To be freed. */
char *formatted(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* Like open_memstream, which in glibc drops bytes without a word. It must stay where it is while it is open.
 */
typedef struct {
    FILE *stream;
    char *text;
    size_t size, capacity;
} memory_file;

/* Returns its stream. */
FILE *open_memory(memory_file *file) __attribute__((returns_nonnull));
/* Returns all that was written, with a zero after it, to be freed. `size` is then its length. */
char *close_memory(memory_file *file) __attribute__((returns_nonnull));

/* Prints a piece of an answer that is too long to keep. `ending` would close the members so far, with a
 * comma. NULL says that the answer is whole. */
void print_json_piece(const char *piece, const char *ending);

#endif
