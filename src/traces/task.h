/* task.h: what every part of `traces` shares: limits, progress, and memory that is freed however it ends.
 *
 * A limit or an error leaves the whole call at once, so no function here has a failure to pass on. */
#ifndef UW_TASK_H
#define UW_TASK_H

#include <gmp.h>

#include "base/byte_set.h"
#include "base/diagnostics.h"
#include "base/ids.h"
#include "model/model.h"

typedef struct uw_pool uw_pool;

typedef struct {
    const uw_model *model;
    const uw_traces_options *options;
    uw_traces_result *result;
    uw_diagnostics *diagnostics;
    uw_arena *arena; /* the result's */
    uw_budget budget;
    uw_pool *pools;
    double started;
    int64_t patience; /* effort left until the clock is read */
    const char *doing;
    mpz_srcptr found;      /* classes so far; may be NULL */
    const char *violation; /* the schedule of the first one found */
} uw_task;

_Noreturn void uw_task_stop(uw_task *task, uw_limit limit);
/* Ends the work with an error, about the whole file if `at` has no source. */
_Noreturn void uw_task_refuse(uw_task *task, uw_position at, const char *format, ...) UW_PRINTF(3);
/* Reports progress, and says whether the work should stop. */
uw_limit uw_task_limit(uw_task *task);

/* Call it from every loop that may be long. A unit of effort is a few nanoseconds. */
static inline void uw_task_tick(uw_task *task, size_t effort) {
    uw_limit limit = (task->patience -= (int64_t)effort + 1) < 0 ? uw_task_limit(task) : UW_LIMIT_NONE;
    if (limit)
        uw_task_stop(task, limit);
}

void uw_task_note_violation(uw_task *task, uw_verdict verdict, const char *schedule);
/* Passes it to the caller's `list`. */
void uw_task_list(uw_task *task, const uw_trace *trace);
void uw_task_write(uw_task *task, const char *path, const uw_text *text);
const char *uw_decimal(uw_arena *arena, mpz_srcptr number);

/* ---- Pools ---- */

typedef struct {
    void (*release)(uw_budget *budget, void *item, size_t size);
    void *item;
    size_t size;
} uw_holding;

/* An arena, and the buffers, sets and numbers that go with it. */
struct uw_pool {
    uw_arena arena;
    uw_task *task;
    uw_pool *older;
    UW_LIST(uw_holding) holdings;
};

uw_pool *uw_pool_open(uw_task *task);
/* Closes it, and every pool opened since. */
void uw_pool_close(uw_pool *pool);
/* Has `release` called when the pool closes. The item must lie in the pool's arena. */
void uw_pool_hold(uw_pool *pool, uw_holding holding);

#define UW_ARRAY(pool, type, count) UW_NEW_ARRAY(&(pool)->arena, type, count)
/* Zeroed, and charged to the budget: for what grows with a search. */
void *uw_pool_counted(uw_pool *pool, size_t count, size_t size) __attribute__((returns_nonnull));
mpz_ptr uw_pool_numbers(uw_pool *pool, size_t count);
uw_byte_set *uw_pool_set(uw_pool *pool);

void uw_pool_grow(uw_pool *pool, void *items, size_t *capacity, size_t wanted, size_t size);

/* Makes room in a UW_BUFFER for `wanted` items. The pool frees it. */
#define UW_ROOM(pool, buffer, wanted)                                      \
    ((wanted) <= (buffer).capacity && (buffer).items                       \
         ? (void)0                                                         \
         : uw_pool_grow(pool, &(buffer).items, &(buffer).capacity, wanted, \
                        sizeof(__typeof__(*(buffer).items))))
#define UW_ADD(pool, buffer, ...)                        \
    do {                                                 \
        __typeof__(*(buffer).items) added = __VA_ARGS__; \
        UW_ROOM(pool, buffer, (buffer).count + 1);       \
        (buffer).items[(buffer).count++] = added;        \
    } while (0)

typedef UW_BUFFER(uint32_t) uw_indices;

/* The member's index in the set, to which it is added if need be. `is_new` may be NULL. */
uint32_t uw_intern(uw_task *task, uw_byte_set *set, const void *bytes, size_t size, bool *is_new);

static inline const void *uw_member_at(const uw_byte_set *set, size_t index) {
    return set->bytes.items + set->members.items[index].start;
}

#endif
