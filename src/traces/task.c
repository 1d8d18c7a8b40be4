#include "traces/task.h"

#include <stdlib.h>

#include "base/host.h"

enum { EFFORT_BETWEEN_POLLS = 200000 };

_Noreturn void uw_task_stop(uw_task *task, uw_limit limit) {
    task->result->limit = limit;
    if (task->found)
        task->result->classes_at_least = uw_decimal(task->arena, task->found);
    uw_arena_escape(task->arena);
}

_Noreturn void uw_task_refuse(uw_task *task, uw_position at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = uw_vformat(task->arena, format, arguments);
    va_end(arguments);
    if (at.source)
        uw_error(task->diagnostics, at, "%s", message);
    else
        uw_file_error(task->diagnostics, uw_model_path(task->model), "%s", message);
    uw_arena_escape(task->arena);
}

uw_limit uw_task_limit(uw_task *task) {
    const uw_traces_options *options = task->options;
    uw_traces_progress progress = {task->doing, task->found ? mpz_get_d(task->found) : 0,
                                   uw_clock() - task->started};
    task->patience = EFFORT_BETWEEN_POLLS;
    if (options->timeout > 0 && progress.seconds > options->timeout)
        return UW_LIMIT_TIME;
    return !options->progress || options->progress(options->context, &progress) ? UW_LIMIT_NONE
                                                                                : UW_LIMIT_CANCELLED;
}

void uw_task_note_violation(uw_task *task, uw_verdict verdict, const char *schedule) {
    if (!task->violation) {
        task->violation = uw_copy(task->arena, schedule, strlen(schedule));
        task->result->verdict = verdict;
    }
}

void uw_task_list(uw_task *task, const uw_trace *trace) {
    if (!task->options->list(task->options->context, trace))
        uw_task_stop(task, UW_LIMIT_CANCELLED);
    uw_task_tick(task, trace->size);
}

void uw_task_write(uw_task *task, const char *path, const uw_text *text) {
    if (!uw_write_file(path, text->bytes, text->size, task->model, task->diagnostics))
        uw_arena_escape(task->arena);
}

const char *uw_decimal(uw_arena *arena, mpz_srcptr number) {
    return mpz_get_str(uw_alloc(arena, mpz_sizeinbase(number, 10) + 2, 1), 10, number);
}

uint32_t uw_intern(uw_task *task, uw_byte_set *set, const void *bytes, size_t size, bool *is_new) {
    size_t index = uw_byte_set_find(set, bytes, size);
    if (is_new)
        *is_new = index == SIZE_MAX;
    if (index != SIZE_MAX)
        return (uint32_t)index;
    if (set->members.count >= UW_NONE / 2 || uw_byte_set_add(&task->budget, set, bytes, size) == UW_SET_FULL)
        uw_task_stop(task, UW_LIMIT_MEMORY);
    return (uint32_t)set->members.count - 1;
}

/* ---- Pools ---- */

uw_pool *uw_pool_open(uw_task *task) {
    uw_pool *pool = malloc(sizeof *pool);
    if (!pool)
        uw_task_stop(task, UW_LIMIT_MEMORY);
    *pool = (uw_pool){.arena.escape = task->arena->escape, .task = task, .older = task->pools};
    return task->pools = pool;
}

void uw_pool_close(uw_pool *pool) {
    uw_task *task = pool->task;
    for (const uw_pool *end = pool->older; task->pools != end;) {
        uw_pool *newest = task->pools;
        task->pools = newest->older;
        UW_EACH (holding, newest->holdings)
            holding->release(&task->budget, holding->item, holding->size);
        uw_arena_free(&newest->arena);
        free(newest);
    }
}

void uw_pool_hold(uw_pool *pool, uw_holding holding) {
    UW_PUSH(&pool->arena, pool->holdings, holding);
}

static void release_bytes(uw_budget *budget, void *item, size_t size) {
    uw_buffer_free(budget, &item, &size, 1);
}

void uw_pool_grow(uw_pool *pool, void *items, size_t *capacity, size_t wanted, size_t size) {
    void *old = NULL;
    memcpy(&old, items, sizeof old);
    if (!old)
        uw_pool_hold(pool, (uw_holding){.release = release_bytes});
    uw_holding *holding = pool->holdings.items + pool->holdings.count - 1;
    while (holding->item != old)
        holding--;
    if (wanted >= UW_NONE || !uw_buffer_grow(&pool->task->budget, items, capacity, wanted, size))
        uw_task_stop(pool->task, UW_LIMIT_MEMORY);
    memcpy(&holding->item, items, sizeof old);
    holding->size = *capacity * size;
}

void *uw_pool_counted(uw_pool *pool, size_t count, size_t size) {
    void *items = NULL;
    size_t capacity = 0;
    uw_pool_grow(pool, &items, &capacity, count, size);
    return items;
}

static void release_numbers(uw_budget *budget, void *item, size_t count) {
    for (size_t i = 0; i < count; i++)
        mpz_clear((mpz_ptr)item + i);
    uw_budget_refund(budget, count * 3 * sizeof(mpz_t));
}

mpz_ptr uw_pool_numbers(uw_pool *pool, size_t count) {
    mpz_ptr numbers = uw_alloc(&pool->arena, count, sizeof(mpz_t));
    uw_pool_hold(pool, (uw_holding){release_numbers, numbers, 0});
    if (!uw_budget_charge(&pool->task->budget, count * 3 * sizeof(mpz_t))) /* with a few limbs each */
        uw_task_stop(pool->task, UW_LIMIT_MEMORY);
    for (size_t i = 0; i < count; i++)
        mpz_init(numbers + i);
    pool->holdings.items[pool->holdings.count - 1].size = count;
    return numbers;
}

static void release_set(uw_budget *budget, void *item, size_t size) {
    (void)size;
    uw_byte_set_free(budget, item);
}

uw_byte_set *uw_pool_set(uw_pool *pool) {
    uw_byte_set *set = UW_NEW(&pool->arena, uw_byte_set);
    uw_pool_hold(pool, (uw_holding){release_set, set, 0});
    return set;
}
