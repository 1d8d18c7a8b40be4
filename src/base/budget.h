/* budget.h: counted memory, shared by threads. What grows with a search is charged here, so that a limit
 * ends the search with a verdict. Each function fails cleanly when the limit or the system refuses. */
#ifndef UW_BUDGET_H
#define UW_BUDGET_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    uint64_t limit;
    _Atomic uint64_t used;
} uw_budget;

bool uw_budget_charge(uw_budget *budget, size_t size);
void uw_budget_refund(uw_budget *budget, size_t size);

/* Zeroed pages straight from the system, huge ones where that is allowed. */
void *uw_pages_new(uw_budget *budget, size_t size);
void uw_pages_free(uw_budget *budget, void *pages, size_t size);

/* An array on the heap. All zeros is an empty one. */
#define UW_BUFFER(type)         \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

/* Makes room for `wanted` items in all. New room is zeroed. */
#define UW_RESERVE(budget, buffer, wanted)                               \
    (((wanted) <= (buffer).capacity && (buffer).items) ||                \
     uw_buffer_grow(budget, &(buffer).items, &(buffer).capacity, wanted, \
                    sizeof(__typeof__(*(buffer).items))))
#define UW_RELEASE(budget, buffer) \
    uw_buffer_free(budget, &(buffer).items, &(buffer).capacity, sizeof(__typeof__(*(buffer).items)))

/* Adds the items of one buffer to another of the same type, or replaces them. `items` is never left NULL. */
#define UW_APPEND(budget, to, from)                           \
    (UW_RESERVE(budget, to, (to).count + (from).count + 1) && \
     uw_buffer_append((to).items, &(to).count, (from).items, (from).count, sizeof *(to).items))
#define UW_ASSIGN(budget, to, from) ((to).count = 0, UW_APPEND(budget, to, from))

static inline bool uw_buffer_append(void *to, size_t *count, const void *from, size_t added, size_t size) {
    if (added)
        memcpy((char *)to + *count * size, from, added * size);
    *count += added;
    return true;
}

/* `items` is the address of the buffer's pointer. Buffers never share a cache line. */
bool uw_buffer_grow(uw_budget *budget, void *items, size_t *capacity, size_t wanted, size_t size);
void uw_buffer_free(uw_budget *budget, void *items, size_t *capacity, size_t size);

enum { UW_CACHE_LINE = 64 };

#endif
