/* arena.h: memory that is freed all at once, and lists and text that grow inside it.
 * Allocation never returns NULL: it leaves the enclosing uw_arena_try instead. */
#ifndef UW_ARENA_H
#define UW_ARENA_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All zeros is an empty arena. */
typedef struct {
    struct uw_chunk *chunks;
    char *at;
    size_t room;
    jmp_buf *escape;
} uw_arena;

/* Runs `job`, and returns false if it was left early, by uw_arena_escape or for want of memory. */
bool uw_arena_try(uw_arena *arena, void (*job)(void *context), void *context);
_Noreturn void uw_arena_escape(uw_arena *arena);
void uw_arena_free(uw_arena *arena);

/* Zeroed, and aligned for any scalar. */
void *uw_alloc(uw_arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
#define UW_NEW(arena, type) ((type *)uw_alloc(arena, 1, sizeof(type)))
#define UW_NEW_ARRAY(arena, type, count) ((type *)uw_alloc(arena, count, sizeof(type)))
#define UW_COUNT(array) (sizeof(array) / sizeof *(array))

#define UW_LIST(type)             \
    struct {                      \
        type *items;              \
        uint32_t count, capacity; \
    }

/* Returns `items`, or a larger copy if the list is full. */
void *uw_list_room(uw_arena *arena, void *items, uint32_t count, uint32_t *capacity, size_t size)
    __attribute__((returns_nonnull));

/* The item is computed first, so computing it may push to the same list. */
#define UW_PUSH(arena, list, ...)                                                                          \
    do {                                                                                                   \
        __typeof__(*(list).items) pushed = __VA_ARGS__;                                                    \
        (list).items =                                                                                     \
            uw_list_room(arena, (list).items, (list).count, &(list).capacity, sizeof(__typeof__(pushed))); \
        (list).items[(list).count++] = pushed;                                                             \
    } while (0)

/* Walks a list that does not grow meanwhile; `item` points to each element. */
#define UW_EACH(item, list) \
    for (__typeof__((list).items + 0) item = (list).items; item && item < (list).items + (list).count; item++)

typedef UW_LIST(const char *) uw_string_list;

char *uw_copy(uw_arena *arena, const char *bytes, size_t size);
char *uw_format(uw_arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3)));
char *uw_vformat(uw_arena *arena, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

/* Text under construction. Start with `uw_text text = {.arena = arena}`. */
typedef struct {
    uw_arena *arena;
    char *bytes;
    size_t size, capacity;
} uw_text;

void uw_text_append(uw_text *text, const void *bytes, size_t size);
void uw_text_add(uw_text *text, const char *string);
void uw_text_number(uw_text *text, int64_t number);
void uw_text_code_point(uw_text *text, uint32_t code_point);
/* Valid until the text next changes. */
const char *uw_text_string(const uw_text *text);

#endif
