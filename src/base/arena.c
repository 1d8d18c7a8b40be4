#include "base/arena.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* With 0 each object has a chunk of its own, which lets tests/faults/ fail each in turn. */
#ifndef CHUNK_SIZE
#define CHUNK_SIZE 65536
#endif

enum { ALIGNMENT = 8 };

#ifdef __has_feature
#if __has_feature(address_sanitizer)
#define __SANITIZE_ADDRESS__ 1 /* NOLINT(bugprone-reserved-identifier): gcc's name for it */
#endif
#endif

/* ASan is told where each piece of a chunk ends, or it would see an overrun only at the chunk's end. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
enum { GAP = 16 };
#else
#define ASAN_POISON_MEMORY_REGION(bytes, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(bytes, size) ((void)0)
enum { GAP = 0 };
#endif

struct uw_chunk {
    struct uw_chunk *next;
    char bytes[];
};

bool uw_arena_try(uw_arena *arena, void (*job)(void *context), void *context) {
    jmp_buf here;
    jmp_buf *outer = arena->escape;
    if (setjmp(here)) {
        arena->escape = outer;
        return false;
    }
    arena->escape = &here;
    job(context);
    arena->escape = outer;
    return true;
}

_Noreturn void uw_arena_escape(uw_arena *arena) {
    assert(arena->escape);
    longjmp(*arena->escape, 1);
}

void uw_arena_free(uw_arena *arena) {
    struct uw_chunk *chunk = arena->chunks;
    *arena = (uw_arena){0};
    while (chunk) {
        struct uw_chunk *next = chunk->next;
        free(chunk);
        chunk = next;
    }
}

static char *add_chunk(uw_arena *arena, size_t size) {
    struct uw_chunk *chunk = calloc(1, sizeof *chunk + size);
    if (!chunk)
        uw_arena_escape(arena);
    chunk->next = arena->chunks;
    arena->chunks = chunk;
    return chunk->bytes;
}

void *uw_alloc(uw_arena *arena, size_t count, size_t size) {
    if (size && count > SIZE_MAX / 2 / size)
        uw_arena_escape(arena);
    size_t total = (count * size + GAP + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (total > CHUNK_SIZE / 4)
        return add_chunk(arena, total - GAP);
    if (!arena->at || total > arena->room) {
        arena->at = add_chunk(arena, CHUNK_SIZE);
        arena->room = CHUNK_SIZE;
        ASAN_POISON_MEMORY_REGION(arena->at, CHUNK_SIZE);
    }
    char *bytes = arena->at;
    arena->at += total;
    arena->room -= total;
    ASAN_UNPOISON_MEMORY_REGION(bytes, count * size);
    return bytes;
}

void *uw_list_room(uw_arena *arena, void *items, uint32_t count, uint32_t *capacity, size_t size) {
    if (count < *capacity)
        return items;
    if (count > UINT32_MAX / 2)
        uw_arena_escape(arena);
    uint32_t larger = count ? count * 2 : 2;
    void *copy = uw_alloc(arena, larger, size);
    if (count)
        memcpy(copy, items, count * size);
    *capacity = larger;
    return copy;
}

char *uw_copy(uw_arena *arena, const char *bytes, size_t size) {
    char *copy = uw_alloc(arena, size + 1, 1);
    if (size)
        memcpy(copy, bytes, size);
    return copy;
}

char *uw_vformat(uw_arena *arena, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    size_t size = length < 0 ? 1 : (size_t)length + 1;
    char *string = uw_alloc(arena, size, 1);
    vsnprintf(string, size, format, arguments);
    return string;
}

char *uw_format(uw_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *string = uw_vformat(arena, format, arguments);
    va_end(arguments);
    return string;
}

void uw_text_append(uw_text *text, const void *bytes, size_t size) {
    if (!text->bytes || text->size + size >= text->capacity) {
        size_t capacity = text->size * 2 + size + 24;
        char *larger = uw_alloc(text->arena, capacity, 1);
        if (text->bytes)
            memcpy(larger, text->bytes, text->size);
        text->bytes = larger;
        text->capacity = capacity;
    }
    if (size)
        memcpy(text->bytes + text->size, bytes, size);
    text->size += size;
    text->bytes[text->size] = '\0';
}

void uw_text_add(uw_text *text, const char *string) {
    uw_text_append(text, string, strlen(string));
}

void uw_text_number(uw_text *text, int64_t number) {
    char digits[24];
    size_t at = sizeof digits;
    uint64_t rest = number < 0 ? 0 - (uint64_t)number : (uint64_t)number;
    do {
        digits[--at] = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest);
    if (number < 0)
        digits[--at] = '-';
    uw_text_append(text, digits + at, sizeof digits - at);
}

void uw_text_code_point(uw_text *text, uint32_t code_point) {
    static const uint8_t lead[] = {0x00, 0xc0, 0xe0, 0xf0};
    size_t extra = code_point < 0x80 ? 0 : code_point < 0x800 ? 1 : code_point < 0x10000 ? 2 : 3;
    uint8_t bytes[4];
    for (size_t i = extra; i > 0; i--, code_point >>= 6)
        bytes[i] = (uint8_t)(0x80 | (code_point & 0x3f));
    bytes[0] = (uint8_t)(lead[extra] | code_point);
    uw_text_append(text, bytes, extra + 1);
}

const char *uw_text_string(const uw_text *text) {
    return text->size ? text->bytes : "";
}
