/* The method of Fajstrup, Goubault, Haucourt, Mimram and Raussen.
 *
 * A 1 in row i and column j extends box i downwards in every direction but j, so that axis j cannot enter the
 * box's range until another has left it. A matrix is alive if a run still reaches the end, which is when it
 * holds no dead one. The classes are the components of the maximal alive matrices that have no empty row. */
#include "traces/methods.h"

enum { MOST_ROWS = 2048 };

typedef struct {
    uint32_t row;
    uint64_t bit;
} entry;

typedef UW_BUFFER(uint64_t) matrix_buffer;

typedef struct {
    uw_pool *pool;
    const uw_geometry *g;
    const uw_box *boxes;
    uint32_t rows, columns;
    uint32_t row_of[64]; /* by column, in the dead matrix being made; UW_NONE for an empty column */
    matrix_buffer dead, alive;
    size_t dead_count, alive_count;
    UW_BUFFER(entry) entries; /* of each dead matrix in turn */
    uw_indices first_entry;   /* by dead matrix, and one more */
    uint64_t *matrix, *kept;  /* the alive matrix being made, and the 1s that it must keep */
    uint64_t *needed;
    uint32_t zeros;
} finder;

static uint64_t bit_of(uint32_t column) {
    return UINT64_C(1) << column;
}

static void keep(finder *f, matrix_buffer *buffer, const uint64_t *matrix) {
    UW_ROOM(f->pool, *buffer, buffer->count + f->rows);
    uw_buffer_append(buffer->items, &buffer->count, matrix, f->rows, sizeof *matrix);
}

/* ---- Dead matrices ---- */

/* Runs every axis as far as the extended boxes allow, with one column left empty. */
static bool is_dead_without(const finder *f, uint32_t emptied) {
    uint32_t at[64];
    bool is_held_up = false;
    for (uint32_t j = 0; j < f->columns; j++)
        at[j] = j == emptied || f->row_of[j] == UW_NONE ? f->g->axes[j].step_count
                                                        : f->boxes[f->row_of[j]].low[j] - 1;
    for (bool moved = true; moved;) {
        moved = is_held_up = false;
        for (uint32_t j = 0; j < f->columns; j++) {
            uint32_t k = 0;
            if (at[j] == f->g->axes[j].step_count)
                continue;
            while (k < f->columns && at[k] <= f->boxes[f->row_of[j]].high[k])
                k++;
            at[j] = k < f->columns ? f->g->axes[j].step_count : at[j];
            moved |= k < f->columns;
            is_held_up |= k == f->columns;
        }
    }
    return is_held_up;
}

static void add_if_minimal(finder *f) {
    for (uint32_t j = 0; j < f->columns; j++)
        if (f->row_of[j] != UW_NONE && is_dead_without(f, j))
            return;
    memset(f->matrix, 0, f->rows * sizeof *f->matrix);
    for (uint32_t j = 0; j < f->columns; j++) {
        if (f->row_of[j] != UW_NONE) {
            f->matrix[f->row_of[j]] |= bit_of(j);
            UW_ADD(f->pool, f->entries, (entry){f->row_of[j], bit_of(j)});
        }
    }
    keep(f, &f->dead, f->matrix);
    UW_ADD(f->pool, f->first_entry, (uint32_t)f->entries.count);
    f->dead_count++;
}

/* The slides' test: each axis is stopped before it can leave the range of any box that is used. */
static bool stays_stuck(const finder *f, uint32_t column, uint32_t row) {
    for (uint32_t j = 0; j < f->columns; j++) {
        uint32_t other = f->row_of[j];
        if (other != UW_NONE && (f->boxes[other].low[j] > f->boxes[row].high[j] + 1 ||
                                 f->boxes[row].low[column] > f->boxes[other].high[column] + 1))
            return false;
    }
    return f->boxes[row].low[column] > 0;
}

/* A column must be filled if its axis could leave one of the boxes used. `first` is the first one filled. */
static void fill_column(finder *f, uint32_t first, uint32_t column, uint64_t unfilled) {
    for (uint32_t row = 0; row < f->rows; row++) {
        uw_task_tick(f->pool->task, f->columns);
        if (!stays_stuck(f, column, row))
            continue;
        f->row_of[column] = row;
        uint64_t left = unfilled & ~bit_of(column);
        for (uint32_t j = 0; j < f->columns; j++)
            if (f->row_of[j] == UW_NONE && f->boxes[row].high[j] < f->g->axes[j].step_count)
                left |= bit_of(j);
        if (!left)
            add_if_minimal(f);
        else if ((uint32_t)__builtin_ctzll(left) > first)
            fill_column(f, first, (uint32_t)__builtin_ctzll(left), left);
        f->row_of[column] = UW_NONE;
    }
}

/* ---- Maximal alive matrices ---- */

static bool may_clear(const finder *f, const entry *e) {
    return !(f->kept[e->row] & e->bit) && f->matrix[e->row] != e->bit;
}

static unsigned ways_to_spoil(const finder *f, uint32_t dead) {
    unsigned ways = 0;
    for (uint32_t i = f->first_entry.items[dead]; i < f->first_entry.items[dead + 1]; i++)
        ways += may_clear(f, &f->entries.items[i]);
    return ways;
}

/* Returns the dead matrix within this one that leaves the least choice, or UW_NONE. Sets `is_tight` if each 0
 * that was put in is the only one to spoil some dead matrix; otherwise nothing maximal lies below. */
static uint32_t survey(finder *f, bool *is_tight) {
    uint32_t held = UW_NONE;
    unsigned fewest = UINT32_MAX;
    uint32_t needed = 0;
    memset(f->needed, 0, f->rows * sizeof *f->needed);
    for (uint32_t d = 0; d < f->dead_count; d++) {
        const entry *missing = NULL;
        unsigned count = 0;
        for (uint32_t i = f->first_entry.items[d]; i < f->first_entry.items[d + 1] && count < 2; i++) {
            if (!(f->matrix[f->entries.items[i].row] & f->entries.items[i].bit)) {
                missing = &f->entries.items[i];
                count++;
            }
        }
        if (!count && ways_to_spoil(f, d) < fewest) {
            fewest = ways_to_spoil(f, d);
            held = d;
        }
        if (count == 1) {
            needed += !(f->needed[missing->row] & missing->bit);
            f->needed[missing->row] |= missing->bit;
        }
    }
    uw_task_tick(f->pool->task, f->entries.count + f->rows);
    *is_tight = needed == f->zeros;
    return held;
}

static void revive(finder *f) {
    bool is_tight = false;
    uint32_t dead = survey(f, &is_tight);
    if (is_tight && dead == UW_NONE) {
        keep(f, &f->alive, f->matrix);
        f->alive_count++;
    }
    if (!is_tight || dead == UW_NONE)
        return;
    uint64_t tried = 0; /* columns */
    const entry *first = f->entries.items + f->first_entry.items[dead];
    const entry *end = f->entries.items + f->first_entry.items[dead + 1];
    for (const entry *e = first; e < end; e++) {
        if (!may_clear(f, e))
            continue;
        f->matrix[e->row] ^= e->bit;
        f->zeros++;
        revive(f);
        f->zeros--;
        f->matrix[e->row] ^= e->bit;
        f->kept[e->row] |= e->bit;
        tried |= e->bit;
    }
    for (const entry *e = first; e < end; e++)
        f->kept[e->row] &= ~(tried & e->bit);
}

/* Two are connected if they share a 1 in every row. */
static void connect(finder *f, uw_geometry *g) {
    uint32_t *links = UW_NEW_ARRAY(f->pool->task->arena, uint32_t, f->alive_count);
    for (uint32_t a = 0; a < f->alive_count; a++) {
        const uint64_t *one = f->alive.items + (size_t)a * f->rows;
        links[a] = a;
        for (uint32_t b = 0; b < a; b++) {
            const uint64_t *other = f->alive.items + (size_t)b * f->rows;
            uint32_t row = 0;
            while (row < f->rows && one[row] & other[row])
                row++;
            if (row == f->rows)
                uw_unite(links, a, b);
        }
        uw_task_tick(f->pool->task, a);
    }
    for (uint32_t a = 0; a < f->alive_count; a++)
        links[a] = links[a] == a ? g->class_count++ : links[links[a]];
    g->class_of = links;
}

static uw_matrices publish(const finder *f, const matrix_buffer *buffer, size_t count) {
    uint64_t *rows = UW_NEW_ARRAY(f->pool->task->arena, uint64_t, buffer->count);
    size_t copied = 0;
    uw_buffer_append(rows, &copied, buffer->items, buffer->count, sizeof *rows);
    return (uw_matrices){rows, count};
}

void uw_find_matrices(uw_task *task, uw_geometry *g) {
    if (g->forbidden.count > MOST_ROWS)
        uw_task_refuse(task, (uw_position){0},
                       "this program has %zu forbidden boxes, and a matrix at most %d rows",
                       g->forbidden.count, MOST_ROWS);
    uw_pool *pool = uw_pool_open(task);
    finder f = {.pool = pool,
                .g = g,
                .boxes = g->forbidden.items,
                .rows = (uint32_t)g->forbidden.count,
                .columns = g->axis_count,
                .matrix = UW_ARRAY(pool, uint64_t, g->forbidden.count),
                .kept = UW_ARRAY(pool, uint64_t, g->forbidden.count),
                .needed = UW_ARRAY(pool, uint64_t, g->forbidden.count)};
    task->doing = "finding the matrices";
    memset(f.row_of, 0xff, sizeof f.row_of);
    UW_ADD(pool, f.first_entry, 0);
    for (uint32_t j = 0; j < f.columns; j++)
        fill_column(&f, j, j, 0);
    for (uint32_t row = 0; row < f.rows; row++) {
        f.matrix[row] = 0; /* An axis that starts within a box's range cannot be the last to reach it. */
        for (uint32_t j = 0; j < f.columns; j++)
            f.matrix[row] |= f.boxes[row].low[j] ? bit_of(j) : 0;
    }
    revive(&f);
    connect(&f, g);
    g->dead = publish(&f, &f.dead, f.dead_count);
    g->alive = publish(&f, &f.alive, f.alive_count);
    uw_pool_close(pool);
}
